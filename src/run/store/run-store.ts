// The runs of one state folder. `git clean` can delete anything in a checkout but git's own folder, so inside a
// checkout a run is kept in that, and the state folder has a link to it.

import { existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { checkoutAround, createIgnoredFolder, isWithin, realPath } from "../../system/files/paths.ts";
import { createdFirst, unlessMissing } from "../../system/system-error.ts";
import { RUN_ID } from "../model/events.ts";
import { RunFolder } from "./run-folder.ts";

const namesIn = (folder: string) =>
  (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => RUN_ID.test(name));

interface Shelter {
  /** Holds the runs of all the checkout's state folders, so that a run outlasts a move of its folder within it. */
  readonly runs: string;
  /** Has an empty file for each run of this state folder. */
  readonly list: string;
  readonly records: string;
}

function shelterOf(stateFolder: string): Shelter | undefined {
  const real = realPath(stateFolder);
  const checkout = checkoutAround(real);
  if (!checkout || isWithin(real, checkout.gitFolder)) return undefined;
  const folder = join(checkout.gitFolder, "tea");
  const [list = "", records = ""] = ["run-lists", "records"].map((name) =>
    join(folder, name, relative(checkout.root, real)),
  );
  return { runs: join(folder, "runs"), list, records };
}

export class RunStore {
  readonly runsFolder: string;
  private readonly shelter: Shelter | undefined;

  constructor(readonly stateFolder: string) {
    this.runsFolder = `${stateFolder}/runs`;
    this.shelter = shelterOf(stateFolder);
  }

  ids(): string[] {
    const linked = namesIn(this.runsFolder);
    if (!this.shelter) return linked;
    const known = new Set(linked);
    const unlinked = namesIn(this.shelter.list).filter((id) => !known.has(id) && this.shelteredPath(id));
    for (const id of unlinked) this.restoreLink(id);
    return [...linked, ...unlinked];
  }

  folderOf(id: string): RunFolder {
    return new RunFolder(this.stateFolder, id, this.shelteredPath(id) ?? `${this.runsFolder}/${id}`);
  }

  folders(): RunFolder[] {
    return this.ids().map((id) => this.folderOf(id));
  }

  /** The successes that outlast their runs. They are sheltered wherever runs are, and stay where they have begun. */
  recordsFolder(): string {
    const [own, { shelter }] = [join(this.stateFolder, "records"), this];
    return shelter && !existsSync(own) && existsSync(shelter.list) ? shelter.records : own;
  }

  create(id: string): RunFolder {
    this.createRunsFolder({ recursive: true });
    if (this.createSheltered(id)) this.link(id);
    else mkdirSync(join(this.runsFolder, id), { mode: 0o700 });
    const folder = this.folderOf(id);
    mkdirSync(join(folder.path, "logs"), { mode: 0o700 });
    return folder;
  }

  remove(id: string): void {
    const sheltered = this.shelter ? [this.shelter.runs, this.shelter.list] : [];
    for (const folder of [...sheltered, this.runsFolder]) rmSync(join(folder, id), { recursive: true, force: true });
  }

  /** tea itself needs no link, so a failure here harms nothing. */
  restoreLink(id: string): void {
    try {
      if (!this.shelteredPath(id) || existsSync(join(this.runsFolder, id))) return;
      // Not its parents: that would bring back a project folder that was renamed, and nodes would work in it.
      this.createRunsFolder({ recursive: false });
      this.link(id);
    } catch {}
  }

  private shelteredPath(id: string): string | undefined {
    const path = this.shelter && `${this.shelter.runs}/${id}`;
    return path && existsSync(path) ? path : undefined;
  }

  private createRunsFolder({ recursive }: { recursive: boolean }): void {
    const isNew = !existsSync(this.stateFolder);
    if (isNew) createdFirst(() => mkdirSync(this.stateFolder, { recursive, mode: 0o700 }));
    mkdirSync(this.runsFolder, { recursive: true, mode: 0o700 });
    // A folder that was there already may hold the user's own files, which git must still see.
    createIgnoredFolder(isNew ? this.stateFolder : this.runsFolder);
  }

  /** False where git's folder is read-only, or where the user has put the state folder on another disk. */
  private createSheltered(id: string): boolean {
    if (!this.shelter) return false;
    const { runs, list } = this.shelter;
    try {
      for (const folder of [runs, list]) mkdirSync(folder, { recursive: true });
      if (statSync(runs).dev !== statSync(this.runsFolder).dev) return false;
      writeFileSync(join(list, id), "");
      mkdirSync(join(runs, id), { mode: 0o700 });
      return true;
    } catch {
      return false;
    }
  }

  private link(id: string): void {
    const path = join(this.runsFolder, id);
    rmSync(path, { force: true });
    // Whoever lists the runs just now, such as the web page, makes the same link.
    createdFirst(() => symlinkSync(relative(realPath(this.runsFolder), this.folderOf(id).path), path));
  }
}
