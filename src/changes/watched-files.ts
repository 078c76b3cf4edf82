// Remembers how the files of a plan and of its nodes were, and tells which have changed since.
// It compares, and does not collect events, so a change at any moment is found.

import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { dotenvNamesIn } from "../plan/dotenv.ts";
import { axesIn } from "../plan/foreach/axes.ts";
import { listingFolder } from "../plan/foreach/instances.ts";
import { scopeOf } from "../plan/inner/scope.ts";
import { globsOf, type NodeGlobs } from "../plan/node-globs.ts";
import { fillPlaceholders, type Scope } from "../plan/placeholders/placeholders.ts";
import type { Job } from "../plan/plan.ts";
import type { Context } from "../run/store/context.ts";
import { filesMatching } from "../system/files/glob.ts";

/** By absolute path. A file that is missing has none. */
type Stamps = Map<string, string | undefined>;

export interface Watched extends NodeGlobs {
  /** Those that it names one by one, by absolute path. */
  readonly files: readonly string[];
  /** For the list of a `foreach`: only which files there are counts. */
  readonly isList?: boolean;
}

export interface Change {
  readonly files: readonly string[];
  /** Undefined when the plan itself has changed. */
  readonly nodes: readonly string[] | undefined;
}

const LISTED = "listed";

/** The id under which a plan that has just been read has this job. */
export const plannedId = ({ id, instance }: Job) => (instance?.listed ? instance.of : id);

function stampOf(path: string): string | undefined {
  try {
    const { ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
    return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
  } catch {
    return undefined;
  }
}

export class WatchedFiles {
  private readonly plans: Stamps = new Map();
  private readonly nodes = new Map<string, { owner: string; watched: Watched; stamps: Stamps }>();

  constructor(
    private readonly planFile: string,
    private readonly context: Pick<Context, "directory" | "stateFolder">,
  ) {
    this.addPlan(planFile);
  }

  /** All that has to be watched. */
  get all(): Watched[] {
    const plans = { folder: this.context.directory, sources: [], generates: [], files: [...this.plans.keys()] };
    return [plans, ...[...this.nodes.values()].map(({ watched }) => watched)];
  }

  addPlan(path: string): void {
    if (!this.plans.has(path)) this.plans.set(path, stampOf(path));
  }

  /** Before the plan is read, or an edit while it is read would be lost. */
  notePlans(): void {
    for (const path of this.plans.keys()) this.plans.set(path, stampOf(path));
  }

  keepOnly(ids: ReadonlySet<string>): void {
    for (const [id, { owner }] of this.nodes) if (!ids.has(owner)) this.nodes.delete(id);
  }

  /** For a run that could not start. Else the same change would start it again and again. */
  noteAgain(): void {
    for (const node of this.nodes.values()) node.stamps = this.stampsOf(node.watched);
  }

  has(id: string): boolean {
    return this.nodes.has(id);
  }

  /** From now on, a change of its files counts. */
  note(job: Job, scope: Scope): void {
    const watched = this.watchedOf(job, scope);
    this.nodes.set(job.id, { owner: plannedId(job), watched, stamps: this.stampsOf(watched) });
  }

  /** For a job that is new, or whose globs have gained the outputs that they use. */
  noteIfOther(job: Job, scope: Scope): void {
    if (!isDeepStrictEqual(this.nodes.get(job.id)?.watched, this.watchedOf(job, scope))) this.note(job, scope);
  }

  /** What a node has generated is no change for the others either, or two nodes could wake each other for ever. */
  acceptGenerated(id: string, earlier: readonly string[]): void {
    const paths = [...earlier, ...this.generatedBy(id)];
    if (paths.length === 0) return;
    const now = paths.map((path) => [path, stampOf(path)] as const);
    for (const { watched, stamps } of this.nodes.values()) {
      const sources = new Set(this.sourcesOf(watched));
      for (const [path, stamp] of now)
        if (stamps.has(path) || sources.has(path)) stamps.set(path, stamp && watched.isList ? LISTED : stamp);
    }
  }

  generatedBy(id: string): string[] {
    const watched = this.nodes.get(id)?.watched;
    return watched ? this.matching(watched.generates, watched.folder) : [];
  }

  change(): Change | undefined {
    const plans = [...this.plans].flatMap(([path, stamp]) => (stampOf(path) === stamp ? [] : path));
    if (plans.length > 0) return { files: plans, nodes: undefined };
    const [files, nodes] = [new Set<string>(), new Set<string>()];
    for (const { owner, watched, stamps } of this.nodes.values()) {
      const now = this.stampsOf(watched);
      for (const path of new Set([...stamps.keys(), ...now.keys()])) {
        if (stamps.get(path) === now.get(path)) continue;
        files.add(path);
        nodes.add(owner);
      }
    }
    return nodes.size > 0 ? { files: [...files], nodes: [...nodes] } : undefined;
  }

  private watchedOf(job: Job, scope: Scope): Watched {
    const { directory } = this.context;
    const { sources, foreach, prompt_file, dotenv } = job.work;
    const fill = (text: string) => fillPlaceholders(text, scopeOf(job, scope), job).script;
    // Its instances have the sources.
    if (foreach !== undefined) {
      const parts = sources === undefined ? [] : (axesIn(foreach) ?? []).flatMap((axis) => axis.parts);
      const lists = parts.flatMap((part) => ("globs" in part ? part.globs.map(fill) : []));
      return { folder: resolve(directory, listingFolder(job)), sources: lists, generates: [], files: [], isList: true };
    }
    const globs = globsOf(job, directory, scope);
    const folders = [globs.folder, dirname(resolve(directory, job.origin?.file ?? this.planFile))];
    const names = [
      ...dotenvNamesIn(dotenv).map(({ name }) => name),
      ...(prompt_file === undefined ? [] : [prompt_file.trim()]),
    ];
    return { ...globs, files: names.flatMap((name) => folders.map((folder) => resolve(folder, fill(name)))) };
  }

  private stampsOf(watched: Watched): Stamps {
    return new Map(this.sourcesOf(watched).map((path) => [path, watched.isList ? LISTED : stampOf(path)]));
  }

  private sourcesOf({ folder, sources, generates, files }: Watched): string[] {
    const own = new Set(sources.length > 0 ? this.matching(generates, folder) : []);
    return [...files, ...this.matching(sources, folder).filter((path) => !own.has(path))];
  }

  private matching(globs: readonly string[], folder: string): string[] {
    if (globs.length === 0) return [];
    return filesMatching(globs, folder, this.context.stateFolder).map((file) => resolve(folder, file));
  }
}
