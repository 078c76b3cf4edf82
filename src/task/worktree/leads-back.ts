// Keeps a step in a worktree from reading the checkout's code: through an editable install of Python, or through the
// links in a `node_modules`. Its test would pass on code that is not the one to be merged.

import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isWithin } from "../../system/files/paths.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { TaskFailure } from "../task.ts";
import { statsOf } from "./folder.ts";
import { REDIRECTS_GIT } from "./git.ts";

/** The tops of the two, as real paths. */
export interface Twins {
  readonly checkout: string;
  readonly worktree: string;
}

const INSTALLED = /(?:^|\/)(?:node_modules|(?:site|dist)-packages)(?:\/|$)/;

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

const realOf = (path: string) => (existsSync(path) ? realpathSync(path) : undefined);

/** The worktree's counterpart of a path that is the checkout's own code. */
function twinOf(path: string, { checkout, worktree }: Twins): string | undefined {
  const real = realOf(path);
  const name = real && isWithin(real, checkout) ? relative(checkout, real) : undefined;
  return name !== undefined && !INSTALLED.test(name) && existsSync(join(worktree, name))
    ? join(worktree, name)
    : undefined;
}

/** Those of each Python that a step could run without a full path, or by one in either folder. */
function packageFolders(environment: Environment, folders: readonly string[]): string[] {
  const { PATH = "", VIRTUAL_ENV, CONDA_PREFIX, HOME } = environment;
  const prefixes = [
    ...PATH.split(":").filter(Boolean).map(dirname),
    ...[VIRTUAL_ENV, CONDA_PREFIX, HOME && join(HOME, ".local")].flatMap((each) => each || []),
    ...folders.flatMap((folder) => [".venv", "venv", "env"].map((name) => join(folder, name))),
  ];
  return [...new Set(prefixes)].flatMap((prefix) =>
    namesIn(join(prefix, "lib"))
      .filter((name) => name.startsWith("python"))
      .flatMap((name) => ["site-packages", "dist-packages"].map((kind) => join(prefix, "lib", name, kind))),
  );
}

/** `PYTHONPATH` comes before every editable install. `failure` is for one that it cannot stand in for. */
export function pythonPathFor(twins: Twins, prefix: string, environment: Environment) {
  const found = new Set<string>();
  let failure: TaskFailure | undefined;
  const folders = [twins.checkout, twins.worktree].flatMap((top) => [top, join(top, prefix)]);
  // An environment that the setup has made is the one that its steps mean.
  const own = packageFolders({}, folders.slice(2)).filter((each) => existsSync(each));
  for (const folder of own.length > 0
    ? [...own, ...packageFolders(environment, [])]
    : packageFolders(environment, folders))
    for (const name of namesIn(folder).filter((each) => /\.pth$|^_+editable_.*\.py$/.test(each))) {
      const text = unlessMissing(() => readFileSync(join(folder, name), "utf8")) ?? "";
      const lines = name.endsWith(".pth") ? text.split(/\r?\n/).filter((line) => line.trim()) : [];
      for (const line of lines) found.add(twinOf(resolve(folder, line.trim()), twins) ?? "");
      // setuptools and the package editables map each module to its place.
      for (const [, module = "", place = ""] of text.matchAll(/'([\w.]+)'[:,] '(\/[^']+)'/g)) {
        const twin = twinOf(place, twins) ?? twinOf(`${place}.py`, twins);
        const stem = twin?.replace(/(?:\/__init__)?\.py$/, "");
        const tail = `/${module.replaceAll(".", "/")}`;
        if (stem?.endsWith(tail)) found.add(stem.slice(0, -tail.length));
        else if (stem && (own.length === 0 || own.includes(folder)))
          failure ??= new TaskFailure(`Python would import ${module} from your checkout, and not from the worktree`, {
            isPermanent: true,
            more: `${join(folder, name)} leads there.`,
            remedy: 'Give it an install of its own: setup="python3 -m venv .venv && .venv/bin/pip install -e .".',
          });
      }
    }
  found.delete("");
  const PYTHONPATH = found.size > 0 ? [environment.PYTHONPATH, ...found].filter(Boolean).join(":") : undefined;
  return { PYTHONPATH, failure };
}

/** Points each package in it that is the checkout's own code at the worktree's. Packages, scopes and `.bin` are entries. */
export function repointModules(folder: string, twins: Twins): void {
  const isGroup = (name: string) => name.startsWith("@") || name === ".bin";
  const leadsBack = (path: string): boolean =>
    namesIn(path).some((name) => (isGroup(name) ? leadsBack(join(path, name)) : twinOf(join(path, name), twins)));
  if (!leadsBack(folder)) return;
  if (statsOf(folder)?.isSymbolicLink()) {
    // What is behind the link is the user's, so a folder of links takes its place.
    const real = realpathSync(folder);
    rmSync(folder);
    mkdirSync(folder);
    for (const name of namesIn(real)) symlinkSync(join(real, name), join(folder, name));
  }
  for (const path of namesIn(folder).map((name) => join(folder, name))) {
    const twin = twinOf(path, twins);
    if (isGroup(basename(path))) repointModules(path, twins);
    if (!twin) continue;
    rmSync(path);
    symlinkSync(twin, path);
  }
}

// Keeps inherited variables from leading a command in a worktree back to the checkout.

const SEARCH_PATHS = ["PATH", "NODE_PATH", "PYTHONPATH", "RUBYLIB", "PERL5LIB"];

/** What to change in the environment. A folder that the worktree lacks, such as a virtual environment, stays. */
export function variablesFor(worktree: string, checkout: string, environment: Environment = process.env): Environment {
  const moved = (folder: string) => {
    const twin = join(worktree, relative(checkout, folder));
    return isAbsolute(folder) && isWithin(folder, checkout) && existsSync(twin) ? twin : folder;
  };
  return Object.fromEntries([
    ...Object.keys(environment).flatMap((name) => (REDIRECTS_GIT.test(name) ? [[name, undefined]] : [])),
    ...SEARCH_PATHS.map((name) => [name, environment[name]?.split(":").map(moved).join(":")]),
  ]);
}
