// A run's private temp folder. It holds the exit files and the only copies on disk of nodes' environments.

import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { requireWritableFolder } from "../../system/files/paths.ts";
import { replaceFile } from "../../system/files/replace-file.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { reasonOf, unlessMissing, writeFault } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { environmentScript } from "./wrapper.ts";

export const tempFolderName = (runId: string) => `tea-${runId}`;

/** Holds the path of the run's folder. */
const RUN_FILE = "run";
const ENVIRONMENT_FILE = "environment";

/** This user's temp folders whose run has been deleted. */
export function findOrphanedTempFolders(root: string): { path: string; runId: string }[] {
  return (unlessMissing(() => readdirSync(root)) ?? []).flatMap((name) => {
    const [path, runId] = [join(root, name), /^tea-([a-z0-9]{12})$/.exec(name)?.[1]];
    const stats = runId ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
    if (!runId || !stats?.isDirectory() || stats.uid !== process.getuid?.()) return [];
    const runFolder = unlessMissing(() => readFileSync(join(path, RUN_FILE), "utf8"));
    return runFolder && !existsSync(runFolder) ? { path, runId } : [];
  });
}

export function requireTempRoot(root: string): void {
  try {
    requireWritableFolder(root);
  } catch (error) {
    throw new TeaError(`Cannot use the temp folder ${root}: ${reasonOf(error)}`, {
      hint: "Name another with --tmpdir.",
    });
  }
}

export class TempFolder {
  readonly environmentFile: string;
  /** The run's secrets, for whoever shows a log that has not been masked on disk yet. */
  readonly secretsFile: string;

  constructor(readonly path: string) {
    this.environmentFile = join(path, ENVIRONMENT_FILE);
    this.secretsFile = join(path, "secrets");
  }

  get intact(): boolean {
    return existsSync(this.environmentFile);
  }

  create(runFolder: string, environment: Environment): void {
    this.writing(() => mkdirSync(this.path, { recursive: true, mode: 0o700 }));
    const stats = lstatSync(this.path);
    if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077) {
      throw new Error(`${this.path} is not a private folder of this user`);
    }
    this.writing(() => writeFileSync(join(this.path, RUN_FILE), runFolder));
    this.writing(() => replaceFile(this.environmentFile, environmentScript(environment)));
  }

  /** For a window that has more than the caller's environment. Returns the file. */
  writeEnvironmentOf(window: string, environment: Environment): string {
    const file = `${this.environmentFile}-${window}`;
    this.writing(() => writeFileSync(file, environmentScript(environment), { mode: 0o600 }));
    return file;
  }

  /** For a set-up, whose teardown may be started by another controller, in another shell. */
  keepEnvironmentOf(window: string, environment: Environment): void {
    this.writing(() => replaceFile(`${this.environmentFile}-${window}.json`, JSON.stringify(environment)));
  }

  keptEnvironmentOf(window: string): Environment | undefined {
    return unlessMissing(() => JSON.parse(readFileSync(`${this.environmentFile}-${window}.json`, "utf8")));
  }

  /** Leaves the exit files, for a later controller. */
  forgetEnvironment(): void {
    for (const name of unlessMissing(() => readdirSync(this.path)) ?? [])
      if (name.startsWith(ENVIRONMENT_FILE)) rmSync(join(this.path, name), { force: true });
  }

  private writing(write: () => void): void {
    try {
      write();
    } catch (error) {
      throw writeFault(error, `Cannot write in the temp folder ${this.path}`, "TMPDIR or --tmpdir moves it.");
    }
  }

  remove(): void {
    rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
  }
}
