// How far a task has come, so that a later try goes on from there.

import { readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod/mini";
import { OwnerLock } from "../system/files/owner-lock.ts";
import { unlessMissing } from "../system/system-error.ts";
import { TeaError } from "../text/diagnostic.ts";
import { PRESETS } from "../text/presets.ts";
import { linkFromSandbox, progressFolders, unlinkFromSandbox } from "./places.ts";
import { digest, say, type Task } from "./task.ts";

// What a task keeps of its preset agents from one try to the next.

const usageShape = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cost_usd: z.optional(z.number()),
});
export const conversationShape = z.looseObject({ id: z.string(), totals: z.optional(usageShape) });

export const agentRecord = z.object({
  /** By preset: a fallback has its own. */
  conversations: z.record(z.string(), conversationShape),
  /** The one that had the last turn. */
  preset: z.optional(z.enum(PRESETS)),
  isInTurn: z.optional(z.boolean()),
  /** Tokens have been spent since its CLI last told a cost. */
  owesCost: z.optional(z.boolean()),
  lastMessage: z.optional(z.string()),
  /** Of earlier releases, which had no ledger: what was spent, and how much of that when its budget was allowed again. */
  spent: z.optional(usageShape),
  allowedAt: z.optional(usageShape),
});

export type AgentRecord = z.infer<typeof agentRecord>;

export const NEW_AGENT: AgentRecord = { conversations: {} };

const MOST_NOTICES = 20;
const MOST_AT_ONCE = 1000;

const text = z.string();

const shape = z.object({
  /** Each finished step, with a digest of what it was given. */
  done: z.record(z.string(), z.string()),
  basis: z.optional(z.number()),
  hasImplemented: z.boolean(),
  /** `exitCode` is missing for one that was interrupted. */
  fixes: z.array(z.object({ failureLog: z.string(), analysis: z.string(), exitCode: z.optional(z.number()) })),
  /** How many of the fixes came before the present round. */
  roundStart: z.number(),
  testRuns: z.number(),
  /** The name of the log of the last test that passed. */
  passedLog: z.optional(text),
  failure: z.optional(z.object({ log: z.string(), exitCode: z.number() })),
  /** What it wrote to `$TEA_OUTPUT` in earlier tries. */
  outputs: z.string(),
  /** The git tree of its directory before the first step. */
  snapshot: z.optional(z.string()),
  /** A digest of what that tree leaves out. */
  unlisted: z.optional(text),
  /** Set once it has been seen to change something. */
  hasChanged: z.optional(z.boolean()),
  /** With `tdd`, the git tree once the tests had been written. */
  afterTests: z.optional(text),
  /** Whether the agent's step that implements changed nothing, once that has been judged. */
  wasIdle: z.optional(z.boolean()),
  /** The git tree before `write_test`, until that step is done. */
  beforeTest: z.optional(text),
  /** Files that no step may change, or of which only these `lines` must stay. */
  protected: z.optional(z.array(z.object({ path: text, lines: z.optional(z.array(text)) }))),
  /** Of earlier releases: the step whose changes to those files have not been checked yet. */
  unchecked: z.optional(text),
  /** The processes of a try that has not ended in good order. */
  running: z.optional(z.object({ tag: text, step: z.optional(z.object({ pid: z.number(), started: text })) })),
  worktree: z.optional(text),
  /** The branch to merge into, once its worktree is there. */
  target: z.optional(text),
  /** The git tree of the worktree before `copy` and `setup`, until what they made has been noted. */
  beforeSetup: z.optional(text),
  /** A digest of those two, once they have finished in this worktree. */
  prepared: z.optional(text),
  /** A digest of the files that the setup read when it last ran. It is empty unless that run passed. */
  preparedFor: z.optional(text),
  /** With `merge=ask`: the git tree that was approved, and the note of a rejection that is yet to be worked in. */
  approved: z.optional(text),
  objection: z.optional(text),
  /** With `merge=never`, the branch that has the finished work. */
  kept: z.optional(z.object({ branch: text, from: text, to: text, work: text })),
  /** The commit that the task's change is against. */
  base: z.optional(text),
  /** The commit that was last put forward, or "" once work was sent back. Commits before a rework are not kept. */
  offered: z.optional(text),
  /** While the worktree shows other files than the task's own, the commit to go back to. */
  beforeCatchUp: z.optional(text),
  /** Once those are the task's change on top of another commit: that commit, and the tree. */
  trial: z.optional(z.object({ onto: text, tree: text })),
  /** A digest of the changes to older tests that need no further approval. */
  testChanges: z.optional(text),
  /** The user's stash, while a step runs. */
  stash: z.optional(z.array(text)),
  /** Without a worktree: the tests and plans that changed during an agent's step, a plan with its signature before it. */
  unapproved: z.optional(z.record(text, text)),
  /** What tea has to tell the agent with its next turn. */
  notes: z.optional(z.array(text)),
  /** Noted before the target moves, so only git can tell whether it did. `work` is from `workOf`. */
  merge: z.optional(z.object({ from: text, to: text, work: text })),
  /** Its worktree was removed with all its work on its branch, so its steps still count. */
  isPutAway: z.optional(z.boolean()),
  /** With `once`: what the trailers of that merge call it. */
  mergeKey: z.optional(text),
  agent: z.optional(agentRecord),
  reviewer: z.optional(agentRecord),
  /** The reviewer's last word, and the git tree that it was about. `roundStart` is how many rounds a person has let go. */
  review: z.optional(
    z.object({
      tree: text,
      verdict: z.enum(["approve", "reject"]),
      findings: text,
      rounds: z.number(),
      roundStart: z.number(),
      earlier: z.optional(z.array(z.object({ verdict: z.enum(["approve", "reject"]), findings: text }))),
      usage: z.optional(usageShape),
    }),
  ),
  /** For the reports: a step, and what its agent said at the end of it. */
  words: z.optional(z.array(z.tuple([text, text]))),
  /** What a person should look at, once the task has ended. */
  notices: z.optional(z.array(text)),
  /** What people have said, until the agent has finished a turn with it. */
  messages: z.optional(z.array(text)),
  /** What its agent has asked and nobody has answered, with a digest of the step. */
  question: z.optional(z.object({ about: text, text })),
  /** Its agent's questions, each with its answer. */
  replies: z.optional(z.array(z.tuple([text, text]))),
  /** From here on, its worktree may be half removed. */
  isMerged: z.optional(z.boolean()),
});

export type ProgressRecord = z.infer<typeof shape>;

export function readProgress(folder: string): ProgressRecord {
  const file = join(folder, "progress.json");
  const saved = unlessMissing(() => readFileSync(file, "utf8"));
  const fresh = { done: {}, hasImplemented: false, fixes: [], roundStart: 0, testRuns: 0, outputs: "" };
  try {
    return saved === undefined ? fresh : shape.parse(JSON.parse(saved));
  } catch {
    throw new TeaError(`${file} is damaged`, { hint: "Delete it to start the task over." });
  }
}

export const keyOf = (name: string, identity: string) =>
  `${
    name
      .replace(/[^A-Za-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 30) || "task"
  }-${digest(identity)}`;

export class TaskProgress {
  readonly record: ProgressRecord;

  /** It also names the worktree and its branch. */
  readonly key: string;

  private constructor(
    private readonly home: string,
    readonly folder: string,
  ) {
    this.key = basename(folder);
    this.record = readProgress(folder);
    // The project may have been renamed since.
    const here = (log: string) => log && this.path(basename(log));
    const { failure, fixes } = this.record;
    if (failure) failure.log = here(failure.log);
    for (const fix of fixes) Object.assign(fix, { failureLog: here(fix.failureLog), analysis: here(fix.analysis) });
    linkFromSandbox(home, "tasks", this.key, folder);
  }

  /** The same task, started again while it still runs, gets a folder of its own. */
  static async claim(task: Task): Promise<TaskProgress> {
    const { home, name, identity } = task;
    const folderOf = await progressFolders(task);
    const base = keyOf(name, identity);
    for (let count = 1; count <= MOST_AT_ONCE; count++) {
      const folder = folderOf(count === 1 ? base : `${base}-${count}`);
      if (!(await new OwnerLock(join(folder, "owner")).take())) return new TaskProgress(home, folder);
    }
    throw new TeaError(`This task is already running ${MOST_AT_ONCE} times`);
  }

  /** Undefined while its task runs. */
  static async of(home: string, folder: string): Promise<TaskProgress | undefined> {
    return (await new OwnerLock(join(folder, "owner")).take()) ? undefined : new TaskProgress(home, folder);
  }

  /** Marks what its steps start, in any try. */
  get tag(): string {
    return `work-${digest(this.folder)}`;
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  save(change: Partial<ProgressRecord> = {}): void {
    writeFileAtomic.sync(this.path("progress.json"), JSON.stringify(Object.assign(this.record, change)));
  }

  /** Says it in the window, and to the agent, which would otherwise do the same again. */
  tell(note: string): void {
    say(note);
    this.save({ notes: [...new Set([...(this.record.notes ?? []), note])] });
  }

  /** Keeps it for the summary and the reports. */
  notice(text: string): void {
    this.save({ notices: [...new Set([...(this.record.notices ?? []), text])].slice(-MOST_NOTICES) });
  }

  startOver(): void {
    this.save({
      done: {},
      agent: this.record.agent && { ...this.record.agent, conversations: {}, lastMessage: undefined },
      hasImplemented: false,
      roundStart: this.record.fixes.length,
      failure: undefined,
      hasChanged: undefined,
      beforeTest: undefined,
      afterTests: undefined,
      wasIdle: undefined,
      question: undefined,
      protected: undefined,
      unchecked: undefined,
      merge: undefined,
      approved: undefined,
      words: undefined,
      review: undefined,
      reviewer: undefined,
      testChanges: undefined,
      notes: undefined,
      objection: undefined,
      kept: undefined,
      isMerged: undefined,
      outputs: "",
    });
  }

  remove(): void {
    unlinkFromSandbox(this.home, "tasks", this.key);
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** It is there from the start of a step until its changes have been checked. */
export const GUARDED_NOTE = "guarded.json";

export function forgetGuarded(progress: TaskProgress): void {
  rmSync(progress.path(GUARDED_NOTE), { force: true });
  if (progress.record.unchecked !== undefined) progress.save({ unchecked: undefined });
}
