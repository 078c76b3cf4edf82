// The branch as the record of tasks with `once`. Each merge has trailers, which outlast a clone, a rebase and a squash
// that keeps the messages. Nothing here rests on a commit's hash, or on the order of the lines in a squashed message.

import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { meaningOf } from "../../plan/backlog/item.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { oneLine } from "../../text/printable.ts";
import { digest, type OnceMark } from "../task.ts";
import { Git } from "./git.ts";

export interface Merge {
  readonly id: string;
  readonly commit: string;
  readonly subject: string;
  /** It tells this merge from any other, whatever becomes of its commit. */
  key: string;
  readonly prompts: string[];
  readonly needs: string[];
  /** Its commit has other tasks too. */
  isSquashed?: boolean;
}

const TRAILER = /^[ \t]*Tea-(Task|Merge|Prompt|Needs|Undo): (.*?)\s*$/gm;
const REVERT = /^[\s*-]*(?:(Revert|Reapply) "(.*)"\s*\n\s*)?This reverts commit ([\da-f]{7,})/gm;

const promptDigest = (rest: string, text: string) => digest(rest, meaningOf(text));

export const newMergeKey = () => randomBytes(6).toString("hex");

/** A step may have ticked or added to its own story, and that version of it is done too. */
export function trailersFor({ id, text, rest, file, needs }: OnceMark, key: string, directory: string): string[] {
  const now = file && unlessMissing(() => readFileSync(resolve(directory, file), "utf8"));
  const prompts = new Set([text, ...(now ? [now] : [])].map((each) => promptDigest(rest, each)));
  return [
    `Tea-Task: ${oneLine(id)}`,
    `Tea-Merge: ${key}`,
    ...[...prompts].map((each) => `Tea-Prompt: ${each}`),
    ...needs.map((each) => `Tea-Needs: ${oneLine(each)}`),
  ];
}

export const undoTrailer = ({ key }: Merge) => `Tea-Undo: ${key}`;

/** Only tea's own lines may tell what is done, and not a step's or a story's. */
export function withTrailers(message: string, trailers: readonly string[]): string {
  const own = message.replace(TRAILER, "").trimEnd();
  return trailers.length > 0
    ? `${own}${/\n\n(?:[\w-]+: .*\n?)+$/.test(own) ? "\n" : "\n\n"}${trailers.join("\n")}\n`
    : `${own}\n`;
}

function mergesIn(commit: string, message: string): Merge[] {
  const merges: Merge[] = [];
  for (const [, name, value = ""] of message.matchAll(TRAILER)) {
    const last = merges.at(-1);
    if (name === "Task")
      merges.push({ id: value, commit, subject: message.split("\n", 1)[0] ?? "", key: commit, prompts: [], needs: [] });
    else if (last && name === "Merge") last.key = value;
    else if (last && name !== "Undo") last[name === "Prompt" ? "prompts" : "needs"].push(value);
  }
  return merges.map((merge) => ({ ...merge, isSquashed: merges.length > 1 }));
}

export class Merges {
  /** Those that have not been reverted, the latest first. */
  readonly live: Merge[] = [];
  /** Also of those that have been reverted. */
  readonly keys = new Set<string>();
  private readonly byPrompt = new Map<string, Merge>();
  private readonly byId = new Map<string, Merge>();

  /** `commits` are hashes with their messages, the latest first. */
  constructor(commits: readonly (readonly [hash: string, message: string])[]) {
    const undone = new Set<string>();
    const reverts: { hash: string; subject: string | undefined }[] = [];
    const take = (fits: (revert: (typeof reverts)[number]) => boolean) => {
      const index = reverts.findIndex(fits);
      return index !== -1 && reverts.splice(index, 1).length > 0;
    };
    for (const [commit, message] of commits) {
      const [own] = message.split("\n", 1);
      const merges = mergesIn(commit, message);
      for (const { key } of merges) this.keys.add(key);
      if (take(({ hash, subject }) => commit.startsWith(hash) || (subject !== undefined && subject === own))) continue;
      const keys = [...message.matchAll(TRAILER)].flatMap(([, name, key = ""]) => (name === "Undo" ? key : []));
      for (const key of keys) undone.add(key);
      for (const [, verb, subject, hash = ""] of message.matchAll(REVERT)) {
        // After a rebase, only the subject tells which commit was meant.
        const isKnown = commits.some(([each]) => each.startsWith(hash));
        reverts.push({ hash, subject: isKnown ? undefined : verb === "Reapply" ? `Revert "${subject}"` : subject });
      }
      for (const merge of merges) {
        const isReverted = merge.isSquashed && take(({ subject }) => subject?.startsWith(`${merge.id}: `) === true);
        if (!undone.has(merge.key) && !isReverted) this.live.push(merge);
      }
    }
    for (const merge of [...this.live].reverse()) {
      this.byId.set(merge.id, merge);
      for (const prompt of merge.prompts) this.byPrompt.set(prompt, merge);
    }
  }

  static async on(git: Git, revision: string): Promise<Merges> {
    const options = [
      "--topo-order",
      "--no-show-signature",
      "--fixed-strings",
      "--grep=Tea-",
      "--grep=This reverts commit",
    ];
    const entries = await git.list("log", ...options, "--format=%H %B", revision, "--");
    return new Merges(
      entries.map((entry) => [entry.slice(0, entry.indexOf(" ")), entry.slice(entry.indexOf(" ") + 1)]),
    );
  }

  /** The merges of these tasks and of all that rest on them, the latest first. */
  withDependents(named: readonly Merge[]): Merge[] {
    const ids = new Set(named.map(({ id }) => id));
    for (const id of ids) for (const merge of this.live) if (merge.needs.includes(id)) ids.add(merge.id);
    return this.live.filter(({ id }) => ids.has(id));
  }

  /** `earlier` is a merge of the same task for another prompt. */
  of({ id, rest, text, isByPlace }: OnceMark): { merge: Merge | undefined; earlier: Merge | undefined } {
    return {
      merge: this.byPrompt.get(promptDigest(rest, text)),
      earlier: isByPlace ? undefined : this.byId.get(oneLine(id)),
    };
  }
}

/**
 * Where a branch that is not here yet starts. A clone has it only as a remote's, and that counts while it has merges
 * that `HEAD` lacks. Once they are all in `HEAD`, it is only what is left of a pull request.
 */
export async function startOf(git: Git, branch: string): Promise<string> {
  const listed = await git.run([
    "for-each-ref",
    "--sort=-committerdate",
    "--format=%(refname)",
    `refs/remotes/*/${branch}`,
  ]);
  for (const remote of listed.split("\n").filter(Boolean)) {
    const known = (await Merges.on(git, "HEAD")).keys;
    if ((await Merges.on(git, remote)).live.some(({ key }) => !known.has(key))) return remote;
  }
  return "HEAD";
}

/** On the branch that a run has for the repository at `folder`. For a dry run, that need not be there yet. */
export async function mergesOfRun(
  folder: string,
  branches: readonly (readonly [string, string])[],
  environment: Environment,
): Promise<Merges> {
  if (!existsSync(folder)) return mergesOfRun(dirname(folder), branches, environment);
  const git = new Git(folder, { environment });
  const branch = new Map(branches).get(await git.run(["rev-parse", "--show-toplevel"]));
  if (branch === undefined) return Merges.on(git, "HEAD");
  const own = `refs/heads/${branch}`;
  return Merges.on(git, (await git.ask("rev-parse", "--verify", "--quiet", own)) ? own : await startOf(git, branch));
}
