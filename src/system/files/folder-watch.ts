// Calls back at once when a folder changes, and at an interval too: a network file system sends no events.
import { type FSWatcher, watch } from "node:fs";

export function tryWatch(folder: string, onChange: (name: string) => void): FSWatcher | undefined {
  try {
    return watch(folder, (_, name) => onChange(name ?? "")).on("error", () => undefined);
  } catch {
    // The system is out of file watches. Every caller polls as well.
    return undefined;
  }
}

/** Returns the function that ends it. */
export function watchFolder(folder: string, intervalMs: number, onChange: () => void): () => void {
  const watcher = tryWatch(folder, onChange);
  const timer = setInterval(onChange, intervalMs);
  return () => {
    watcher?.close();
    clearInterval(timer);
  };
}

const POLL_MS = 500;

/** Resolves with the first truthy thing that `find` finds. */
export function untilFolderShows<T>(
  folder: string,
  find: () => T | undefined | false,
  signal?: AbortSignal,
): Promise<T> {
  let stop: (() => void) | undefined;
  return new Promise<T>((resolve, reject) => {
    const check = () => {
      const found = find();
      if (found) resolve(found);
    };
    signal?.addEventListener("abort", () => reject(signal.reason));
    stop = watchFolder(folder, POLL_MS, check);
    check();
  }).finally(() => stop?.());
}
