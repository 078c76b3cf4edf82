// tea's own sandbox, around a whole CLI: bwrap on Linux, and sandbox-exec on macOS. It limits writes, and nothing else.

import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin, realPath } from "../system/files/paths.ts";
import type { Environment } from "../system/processes/environment.ts";
import { findProgram } from "../system/processes/find-program.ts";
import { askShell, runTool } from "../system/processes/tool.ts";
import { shellQuote } from "../text/shell/words.ts";
import { atHome, type CliLaunch } from "./adapters/adapter.ts";
import { ADAPTERS } from "./adapters/adapters.ts";
import type { TurnRequest } from "./turn.ts";

export interface SandboxFault {
  readonly why: string;
  readonly remedy: string;
}

/** Of the rules for a path and the folders above it, the one for the deepest counts. */
export type Rule = readonly [path: string, access: "write" | "read"];

export const NO_NAMESPACES: SandboxFault = {
  why: "user namespaces are forbidden here",
  remedy: "Let bwrap create user namespaces.",
};
const ADDS_FOLDER = /^--(?:add-dir|include-directories)(?:=(.*))?$/s;

export const isMac = process.platform === "darwin";
const works = new Map<string, boolean>();

function canStart(program: string): boolean {
  try {
    const words = isMac ? sandboxExecWords([]) : bwrapWords([], []);
    askShell([program, ...words, "/bin/sh", "-c", ":"].map(shellQuote).join(" "));
    return true;
  } catch {
    return false;
  }
}

/** Why it cannot work here. It is tried once, since a kernel or a container can forbid it in many ways. */
export function sandboxFault(environment: Environment): SandboxFault | undefined {
  const program = findProgram(isMac ? "/usr/bin/sandbox-exec" : "bwrap", environment);
  if (program && !works.has(program)) works.set(program, canStart(program));
  if (program && works.get(program)) return undefined;
  if (isMac) return { why: "sandbox-exec cannot start", remedy: "Run tea outside any other sandbox." };
  return program
    ? NO_NAMESPACES
    : { why: "bwrap is not installed", remedy: "Install the packages bubblewrap and socat." };
}

function bwrapWords(rules: readonly Rule[], masks: NonNullable<CliLaunch["masks"]>): string[] {
  return [
    ...["--ro-bind", "/", "/", "--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"],
    ...rules.flatMap(([path, access]) => [access === "write" ? "--bind" : "--ro-bind", path, path]),
    ...masks.flatMap(([path, shown]) => ["--ro-bind", shown, realPath(path)]),
    "--",
  ];
}

/** The paths are parameters, so that none is read as a part of the profile. */
export function sandboxExecWords(rules: readonly Rule[]): string[] {
  const profile = [
    '(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))',
    ...rules.map(
      ([, access], index) => `(${access === "write" ? "allow" : "deny"} file-write* (subpath (param "P${index}")))`,
    ),
  ];
  return [...rules.flatMap(([path], index) => ["-D", `P${index}=${path}`]), "-p", profile.join(" ")];
}

/** What git needs for a commit on a detached HEAD in a task's worktree, and the repository's other places. */
async function gitPlaces(cwd: string, environment: Environment) {
  const words = ["rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir"];
  const { isOk, stdout } = await runTool("git", words, { cwd, environment });
  if (!isOk) return { whole: [], forCommits: [] };
  const [top = "", own = "", common = ""] = stdout.split("\n").map((path) => realPath(resolve(cwd, path)));
  const shared = ["objects", "lfs"].map((name) => join(common, name));
  return {
    whole: [top, common.endsWith("/.git") ? dirname(common) : common],
    forCommits: own === common ? [] : [own, ...shared],
  };
}

/** The words to put before the CLI's, and the variables that keep its tools from caches that they cannot write. */
export async function sandboxFor(
  request: TurnRequest,
  { masks = [] }: CliLaunch,
  cwd: string,
  environment: Environment,
) {
  const { preset, permissions, args } = request;
  const cache = atHome(environment, ".cache/tea/agents");
  const state = [...ADAPTERS[preset].state(environment), cache];
  for (const path of state) if (!path.endsWith(".json")) mkdirSync(path, { recursive: true });
  const added = args.flatMap((word, index) => {
    const match = ADDS_FOLDER.exec(word);
    return match ? (match[1] ?? args[index + 1] ?? "").split(",").map((path) => resolve(cwd, path)) : [];
  });
  const { whole, forCommits } = await gitPlaces(cwd, environment);
  const temp = realPath(environment.TMPDIR || "/tmp");
  const writable = [
    ...[temp, ...state, ...(request.writable ?? [])],
    // The system's caches are beside its temp folder, and a login is kept in the keychain.
    ...(isMac ? [join(temp, "../C"), atHome(environment, "Library/Keychains")] : []),
    ...(permissions === "edit" ? [request.folder ?? cwd, ...added, ...forCommits] : []),
  ];
  // These may lie in one of those, above all in the temp folder.
  const kept = [cwd, ...whole, atHome(environment)]
    .map(realPath)
    .filter((path) => isWithin(path, temp) || permissions === "read");
  const rules = [
    ...kept.map((path): Rule => [path, "read"]),
    ...writable.map((path): Rule => [realPath(path), "write"]),
  ]
    .filter(([path]) => existsSync(path))
    .sort(([one], [other]) => one.length - other.length);
  return {
    words: isMac ? ["/usr/bin/sandbox-exec", ...sandboxExecWords(rules)] : ["bwrap", ...bwrapWords(rules, masks)],
    env: { npm_config_cache: join(cache, "npm"), UV_CACHE_DIR: join(cache, "uv") },
  };
}
