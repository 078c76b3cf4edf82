// Waits until a watched file has changed. An event of the file system only says when to look.

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { watch } from "chokidar";
import { foldersUpFrom, isWithin } from "../system/files/paths.ts";
import { reasonOf } from "../system/system-error.ts";
import { EXIT, TeaError } from "../text/diagnostic.ts";
import { excludedBy, isExclusion, partsOf, withoutBraces } from "../text/globs.ts";
import type { Change, Watched, WatchedFiles } from "./watched-files.ts";

/** A save or a checkout is many events. */
const SETTLE_MS = 100;

/** The part of the file system in which a glob can match. */
interface Area {
  readonly base: string;
  /** How many names a path in it can have. */
  readonly depth: number;
  readonly isExcluded: (path: string) => boolean;
}

const depthOf = (path: string) => path.split("/").length;

function areasOf({ folder, sources, files }: Watched): Area[] {
  const isExcluded = excludedBy(sources, folder);
  const ofGlob = (glob: string): Area => {
    const parts = partsOf(glob);
    const wild = parts.findIndex((part) => typeof part !== "string");
    const names = parts.slice(0, wild === -1 ? undefined : wild).map(String);
    const base = resolve(glob.startsWith("/") ? "/" : folder, ...names);
    const isFlat = !glob.includes("**") && /\*\.\w+$/.test(glob);
    return { base, depth: isFlat ? depthOf(base) + parts.length - wild : Number.POSITIVE_INFINITY, isExcluded };
  };
  return [
    ...files.map((base) => ({ base, depth: depthOf(base), isExcluded: () => false })),
    ...sources.flatMap((glob) => (isExclusion(glob) ? [] : withoutBraces(glob))).map(ofGlob),
  ];
}

function watcherOf(all: readonly Watched[], directory: string, stateFolder: string) {
  const areas = all.flatMap(areasOf);
  // From above, so that a folder or a file is still seen after it has been made, removed or replaced.
  const rootOf = ({ base }: Area) =>
    isWithin(base, directory) ? directory : (foldersUpFrom(dirname(base)).find(existsSync) ?? "/");
  const roots = [...new Set(areas.map(rootOf))];
  const matters = (path: string) =>
    areas.some(
      ({ base, depth, isExcluded }) =>
        isWithin(base, path) || (isWithin(path, base) && depthOf(path) <= depth && !isExcluded(path)),
    );
  return watch(
    roots.filter((root) => !roots.some((other) => other !== root && isWithin(root, other))),
    {
      ignored: (path) => /\/\.(git|tea)$/.test(path) || path === stateFolder || !matters(path),
      ignoreInitial: true,
      ignorePermissionErrors: true,
    },
  );
}

/** Undefined when `signal` ends the wait. `onIdle` is called once it is certain that nothing has changed so far. */
export async function nextChange(
  files: WatchedFiles,
  { directory, stateFolder }: { directory: string; stateFolder: string },
  signal: AbortSignal,
  onIdle?: () => void,
): Promise<Change | undefined> {
  if (signal.aborted) return undefined;
  const watcher = watcherOf(files.all, directory, stateFolder);
  let timer: NodeJS.Timeout | undefined;
  let onAbort = () => {};
  try {
    return await new Promise<Change | undefined>((found, fail) => {
      const look = (otherwise?: () => void) => {
        try {
          const change = files.change();
          if (change) found(change);
          else otherwise?.();
        } catch (error) {
          fail(error);
        }
      };
      const lookSoon = () => {
        timer ??= setTimeout(() => {
          timer = undefined;
          look();
        }, SETTLE_MS);
      };
      onAbort = () => found(undefined);
      signal.addEventListener("abort", onAbort);
      watcher.once("ready", () => look(onIdle));
      // chokidar drops a change that closely follows another, or that keeps the file's time. `raw` has those.
      watcher.on("all", lookSoon).on("raw", lookSoon);
      watcher.on("error", (error) => {
        const hint = 'Narrow the globs, as in sources="** !node_modules", or raise the system\'s limit on watches.';
        fail(new TeaError(`Cannot watch the sources: ${reasonOf(error)}`, { hint, exitCode: EXIT.failure }));
      });
    });
  } finally {
    signal.removeEventListener("abort", onAbort);
    await watcher.close();
    clearTimeout(timer);
  }
}
