// Checks that a turn with `permissions=read` has left the files and the refs as they were.

import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { globFrom } from "../system/files/glob.ts";
import { realPath } from "../system/files/paths.ts";
import { replaceFile } from "../system/files/replace-file.ts";
import { hasProc } from "../system/processes/process-table.ts";
import { runTool } from "../system/processes/tool.ts";
import { unlessMissing } from "../system/system-error.ts";
import { someOf } from "../text/printable.ts";
import { confinementOf } from "./confinement.ts";
import type { Turn, TurnEnding, TurnRequest } from "./turn.ts";
import { failure } from "./turn-reader.ts";

/** What tea and the system write by themselves. */
const NOT_THE_AGENTS = /(?:^|\/)(?:\.tea|\.sandbox|\.trae\/workflow|\.DS_Store|__pycache__)(?:\/|$)/;
const BY_TEA = /^\w+ (?:merge [\da-f]{40,}: Fast-forward|tea: )/;
/** Another task's merge leaves the checkout half written for a moment. */
const SETTLE_MS = 1000;

/** By the path of a file or the name of a ref. */
type Marks = Record<string, string>;

async function git(cwd: string, ...words: string[]): Promise<string | undefined> {
  const { isOk, stdout } = await runTool("git", ["--no-optional-locks", ...words], { cwd });
  return isOk ? stdout : undefined;
}

function markOf(path: string): string {
  const stats = unlessMissing(() => lstatSync(path));
  return stats?.isDirectory() ? "folder" : `${stats?.size} ${stats?.mtimeMs} ${stats?.mode}`;
}

/** In a repository, only what differs from HEAD is marked, so that a merge of another task changes no mark. */
async function marksOf(cwd: string): Promise<{ top: string; files: Marks; refs: Marks }> {
  const top = await git(cwd, "rev-parse", "--show-toplevel");
  const options = ["--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames"];
  const entries = top
    ? ((await git(top, "status", ...options))?.split("\0") ?? [])
    : globFrom(cwd, ["**", "!**/node_modules"], { hidden: true }).map((path) => `?? ${path}`);
  const files = entries
    .filter((entry) => entry && !NOT_THE_AGENTS.test(entry.slice(3)))
    .map((entry) => [entry.slice(3), `${entry.slice(0, 2)} ${markOf(join(top ?? cwd, entry.slice(3)))}`]);
  const format = "--format=%(refname) %(objectname) %(if)%(HEAD)%(then)own%(else)%(worktreepath)%(end)";
  const listed = top && (await git(top, "for-each-ref", format, "refs/heads", "refs/tags", "refs/stash"));
  const refs = (listed?.split("\n") ?? []).map((line) => {
    const [name = "", commit, holder] = line.split(" ");
    // Other tasks and people are at work on these.
    const isAnothers = holder !== "own" && (holder || name.startsWith("refs/heads/tea/"));
    return [name, isAnothers ? "" : commit];
  });
  const head = top && ((await git(top, "symbolic-ref", "HEAD")) ?? (await git(top, "rev-parse", "HEAD")));
  return {
    top: top ?? cwd,
    files: Object.fromEntries(files),
    refs: Object.fromEntries([...refs, ["HEAD", head ?? ""]]),
  };
}

/** The agent's processes have ended, so such a file is another's, as is the log in `tea run > log`. */
async function isHeldOpen(path: string): Promise<boolean> {
  if (!hasProc) return (await runTool("/usr/sbin/lsof", ["-t", "--", path])).isOk;
  const holds = (folder: string) => {
    try {
      return readdirSync(folder).some((name) => unlessMissing(() => readlinkSync(join(folder, name))) === path);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").some((pid) => /^\d/.test(pid) && holds(`/proc/${pid}/fd`));
}

async function changesSince(before: Awaited<ReturnType<typeof marksOf>>, cwd: string): Promise<string[]> {
  const { top, files, refs } = await marksOf(cwd);
  const differing = (was: Marks, is: Marks) => Object.keys({ ...was, ...is }).filter((key) => was[key] !== is[key]);
  const changes: string[] = [];
  for (const path of differing(before.files, files)) {
    const mayBeLog = /^[?!]/.test(before.files[path] ?? "") && files[path] !== undefined;
    if (!mayBeLog || !(await isHeldOpen(realPath(join(top, path))))) changes.push(path);
  }
  for (const name of differing(before.refs, refs).filter((each) => before.refs[each] !== "" && refs[each] !== "")) {
    const log = await git(top, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", name, "--");
    const moves = log?.split("\n") ?? [];
    const count = moves.findIndex((move) => move.startsWith(`${before.refs[name]} `));
    if (count < 1 || !moves.slice(0, count).every((move) => BY_TEA.test(move))) changes.push(name);
  }
  return changes;
}

/** Inside tea's own sandbox it can change nothing, so that any change would be somebody else's. */
export function heldToReading(request: TurnRequest, start: () => Turn): Turn {
  const { preset, permissions, child, scratchFolder } = request;
  const cwd = resolve(child.cwd ?? ".");
  if (permissions !== "read" || confinementOf(request, { ...process.env, ...child.env }, cwd).byTea) return start();
  let turn: Turn | undefined;
  async function run(): Promise<TurnEnding> {
    // It stays through a stop or a crash, after which the next turn is held to it.
    const note = join(scratchFolder, "before-reading.json");
    const text = unlessMissing(() => readFileSync(note, "utf8")) ?? JSON.stringify(await marksOf(cwd));
    mkdirSync(scratchFolder, { recursive: true });
    replaceFile(note, text);
    turn = start();
    const ending = await turn.ended;
    if (ending.kind === "stopped") return ending;
    const look = () => changesSince(JSON.parse(text), cwd);
    const changes = (await look()).length > 0 ? await pause(SETTLE_MS).then(look) : [];
    rmSync(note);
    return changes.length > 0 ? failure(preset, "wrote", someOf(changes, 5)) : ending;
  }
  return { ended: run(), say: (text) => turn?.say(text) ?? false };
}
