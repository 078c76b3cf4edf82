// Everything that can happen in a run. These are the journal's lines and the lines of `--stream`.

import * as z from "zod/mini";
import { ATTRIBUTE_NAMES, ATTRIBUTES, EXECUTORS, type Work } from "../../plan/attributes/table.ts";
import type { ValueType } from "../../plan/attributes/value-types.ts";
import { lazily } from "../../text/lazily.ts";
import { LOG_MODES } from "../../text/log-modes.ts";
import { PRESETS } from "../../text/presets.ts";

export const JOURNAL_VERSION = 1;
export const RUN_ID = /^[a-z0-9]+$/;

function makeShapes() {
  const text = z.string();
  const number = z.number();
  const optionalText = z.optional(text);

  const pairs = z.array(z.tuple([text, text]));
  const optionalFlag = z.optional(z.boolean());
  /** It names a folder and a file, so it cannot hold a path. */
  const windowName = text.check(z.regex(/^[^/.\0]+$/));

  function shapeOf({ kind, choices = [] }: ValueType<unknown>) {
    return kind === "choice" ? z.enum(choices) : { text, count: number, duration: number, flag: z.boolean() }[kind];
  }

  // Both `Work` and these fields come from the table's rows, which the compiler cannot follow through a loop.
  const work = z.object(
    Object.fromEntries(ATTRIBUTE_NAMES.map((name) => [name, z.optional(shapeOf(ATTRIBUTES[name].type))])),
  ) as z.ZodMiniType<Work>;

  const drawn = { id: text, label: text, shown: z.optional(text), needs: z.readonly(z.array(text)) };
  const edgeConditions = z.optional(z.readonly(z.array(z.readonly(z.tuple([text, z.enum(["failure", "always"])])))));
  const origin = z.optional(z.object({ prefix: text, file: text, defaults: z.readonly(pairs) }));
  const texts = z.readonly(z.array(text));
  const story = z.optional(
    z.object({ title: text, text, after: texts, file: text, isShared: z.boolean(), key: text, warnings: texts }),
  );
  const instance = z.optional(
    z.object({ of: text, values: pairs, names: z.optional(texts), story, listed: optionalFlag, dropped: optionalFlag }),
  );
  const job = z.object({
    ...drawn,
    marker: z.literal(false),
    phase: number,
    index: number,
    work,
    origin,
    instance,
    on: edgeConditions,
    tearsDown: optionalText,
  });
  const planNode = z.discriminatedUnion("marker", [
    z.object({ ...drawn, marker: z.literal(true), plan: optionalText, sameAs: optionalText }),
    job,
  ]);

  const runOptions = z.object({
    on_failure: z.enum(["stop", "continue", "keep_going"]),
    schedule: z._default(z.enum(["phases", "eager"]), "phases"),
    ask: z._default(z.enum(["wait", "never"]), "never"),
    /** Whether `ask` was the user's word, which a resume keeps, or followed from the terminal. */
    ask_given: optionalFlag,
    /** The ids of `--only`. */
    only: z.optional(z.array(text)),
    /** The words after `--`, for those nodes. */
    args: z.optional(texts),
    /** What the graph says. A flag is the display's alone. */
    logs: z.optional(z.enum(LOG_MODES)),
    /** By repository, the branch on which the run started. Worktrees merge into it. */
    branches: z.optional(pairs),
    into: z.optional(z.object({ branch: text, worktree: text, directory: text, since: z.optional(number) })),
    executor: z._default(z.enum(EXECUTORS), "local"),
    max_parallel: number,
    /** Seconds; 0 is none. */
    timeout: number,
    poll_interval: number,
    keep_windows: z.enum(["none", "failed", "all"]),
    /** `--input` as JSON text, which keeps large integers whole. */
    input: text,
    /** The options that no flag gave, and the keys of `input` that the graph did. A resume takes them from the graph again. */
    defaulted: z.optional(z.object({ options: z.array(text), input: z.array(text) })),
    /** It was forced to start beside another run, and shares nothing with any. */
    beside: optionalFlag,
    /** Under `--watch`, its services stay up. `served` are those that have been ready in the watch's earlier runs. */
    watch: z.optional(z.object({ served: texts })),
    /** Nothing counts as up to date. */
    fresh: optionalFlag,
    /** The ids of `--redo`. */
    redo: z.optional(z.array(text)),
    /** For all its agents together. */
    budget: optionalText,
    /** Shell text. */
    notify: optionalText,
    /** The `--output` file, which a resume brings up to date. */
    output: optionalText,
    workflow: z.optional(
      z.object({
        file: text,
        digest: text,
        exec: z.nullable(z.readonly(z.array(text))),
        fail_on_state: z.readonly(z.array(text)),
      }),
    ),
  });

  /** A plan as its file has it, with the options that go with it. */
  const revision = z.object({
    nodes: z.readonly(z.array(planNode)),
    pools: z.optional(z.readonly(z.array(z.object({ name: text, size: number })))),
    options: runOptions,
    /** The `foreach` nodes as they are written, where `nodes` has instances that the run listed earlier. */
    templates: z.optional(z.array(job)),
  });

  /**
   * All that a result rests on, taken at each start. It holds digests, so it gives no value away. They go by name, so that
   * "why does this run again?" is a comparison of two of these.
   */
  const basis = z.object({
    /** The attributes that decide what the node does. */
    work: pairs,
    /** The placeholders in those, whether they stand for a value of the run, an item or an output. */
    values: z.optional(pairs),
    /** What `env`, `dotenv` and `sources_env` come to. The names serve only to say which one changed. */
    variables: optionalText,
    variable_names: z.optional(pairs),
    sources: optionalText,
    /** What each dependency gave a node that can be up to date. Within a run, the order of events tells that of any node. */
    needs: z.optional(pairs),
    /** For a set-up: the files that its dependencies had generated. Another run may share it only with the same. */
    given: optionalText,
    /** An ancestor had failed, so the node went without what that gives. */
    after_failure: optionalFlag,
    /** For a task with `once`: the merge of an earlier version of it, or the one that is to be done again. */
    over: optionalText,
  });

  /** What the success of a node with sources has left. */
  const evidence = z.object({
    generated: optionalText,
    /** The commits between which a task moved its branch, or those of the branch that it has kept. */
    merge: z.optional(z.object({ from: text, to: text, branch: optionalText })),
    /** For a task with `once`, the commit that says so. */
    commit: optionalText,
    /** The windows of the set-ups that were up, which it has filled for as long as they stay so. */
    filled: z.optional(texts),
    /** Why the success counts only until it is next looked at. */
    doubt: optionalText,
  });

  /** A node that is pending again. */
  const rerun = z.object({
    node: text,
    reason: z.enum([
      ...["failed", "cancelled", "lost", "skipped", "changed", "stale", "order", "from", "dependency"],
      // It is looked at in its turn, and keeps its result if nothing has changed by then.
      "undecided",
      // Its result counts, but its set-up is gone, or the set-up that it had filled is. Running it undoes nothing.
      ...["needed", "refill"],
    ] as const),
    /** Which attribute, value, file or dependency. */
    detail: optionalText,
    /** A person has asked for it, or for an ancestor, so no earlier result counts. */
    asked: optionalFlag,
  });
  /** All that becomes pending again is in one line, so that a crash cannot leave half of it done. */
  const reruns = z.array(rerun);
  /** `request` is the id by which one that is sent again is known. `nodes` are the ids that its `name` stands for. */
  const steering = { request: text, name: text, nodes: z.array(text), rerun: reruns };
  const controller = z.object({ pid: number, host: text, machine: optionalText });
  const counts = z.object({ total: number, succeeded: number, failed: number, skipped: number, cancelled: number });

  const usage = z.object({ input_tokens: number, output_tokens: number, cost_usd: z.optional(number) });
  const taskFacts = z.object({
    commit: optionalText,
    mergeKey: optionalText,
    files: z.optional(texts),
    review: z.optional(
      z.object({ verdict: z.enum(["approve", "reject"]), rounds: number, findings: text, usage: z.optional(usage) }),
    ),
    reviews: z.optional(z.readonly(z.array(z.object({ verdict: z.enum(["approve", "reject"]), findings: text })))),
    words: z.optional(z.readonly(z.array(z.readonly(z.tuple([text, text]))))),
    notices: z.optional(texts),
  });

  /** Where secrets stand in outputs: the key, the start and the length. A later reader may know them in no other way. */
  const masks = z.optional(z.array(z.tuple([text, number, number])));

  const ending = {
    node: text,
    status: z.enum(["succeeded", "failed", "skipped", "cancelled"]),
    exit_code: z.nullable(number),
    error: z.nullable(text),
    /** What `error` says in words. Logic goes by this alone. */
    cause: z.optional(
      z.enum([
        ...["exit", "timeout", "stall", "cancel", "retry"],
        // Its gate or the first try of its `ready` has refused it, or its window did not open. Its command never began.
        ...["rejected", "no_window"],
        // Its window went, and left no exit code.
        "lost",
        // Its executor ended it, its service ended by itself, or its outputs or files are not as they must be.
        ...["executor", "service", "products"],
      ] as const),
    ),
    /** Seconds, without the time that it waited. */
    elapsed: number,
    /** Earlier than `timestamp` when no controller was there. */
    ended_at: optionalText,
    skip_reason: z.optional(z.enum(["upstream", "condition", "user"])),
    /** The path of the file that a task wrote. */
    handoff: optionalText,
    remedy: optionalText,
    /** A task succeeded, and its agent changed nothing. */
    unchanged: z.optional(z.boolean()),
    /** It did not end within its `stop_timeout`. */
    killed: optionalFlag,
    task: z.optional(taskFacts),
  };

  function event<Type extends string, Fields extends z.core.$ZodShape>(type: Type, fields: Fields) {
    return z.object({ type: z.literal(type), timestamp: text, ...fields });
  }

  const startEvent = event("start", {
    version: number,
    run_id: text.check(z.regex(RUN_ID)),
    /** It counts the runs of a state folder. A clock may be set back, so it cannot tell which run is the latest. */
    sequence: z._default(number, 0),
    /** Shown in place of the file's name. */
    name: optionalText,
    /** The nodes that were named, and what followed `--`. A list of runs reads no further than this line. */
    asked: z.optional(texts),
    /** Null for a plan that came from no file. */
    plan_file: z.nullable(text),
    cwd: text,
    /** Tells a later controller that the project has moved. The first release did not write it. */
    state_folder: optionalText,
    parent: z.nullable(z.object({ run_id: text, node: text })),
    controller,
    tmux: z.object({ socket: text, session: text }),
    temp_folder: text,
  });

  const completeEvent = event("complete", {
    status: z.enum(["succeeded", "failed", "cancelled"]),
    exit_code: number,
    counts,
    /** Those of the skipped that the selection left out. */
    deselected: z.optional(number),
    /** Seconds, without the time in which the run lay stopped. The first release did not write it. */
    elapsed: z.optional(number),
  });

  const anyEvent = z.discriminatedUnion("type", [
    startEvent,
    /** Another controller took over. With `moved`, the paths that were in one folder are now in the other. */
    event("resume", { controller, moved: z.optional(z.object({ from: text, to: text })) }),
    /** The plan from here on. A resume writes a new one. */
    event("plan", {
      ...revision.shape,
      rerun: z.optional(reruns),
      /** The seconds that nodes took in earlier runs, by id. */
      history: z.optional(z.array(z.tuple([text, number]))),
      deselected: z.array(text),
    }),
    /** The instances that the `foreach` node `of` has from here on. Those that it had already keep their results. */
    event("expand", {
      of: text,
      items: z.array(z.object({ values: pairs, names: z.optional(texts), prompt: optionalText, story })),
      basis,
      /** It has only taken over the list of another node, and is listed again in its turn. */
      early: optionalFlag,
    }),
    event("phase_start", { phase: number }),
    event("node_start", {
      node: text,
      attempt: number,
      window: windowName,
      /** Why it runs again or, in a plan that has sources, why it is not up to date. */
      run_reason: optionalText,
      /** The globs of its sources that match nothing. */
      idle_sources: z.optional(z.array(text)),
      basis,
      /** Of its sources' metadata, which shows a change during the attempt even if that was undone. */
      stamps: optionalText,
      /** It runs for a set-up's sake alone, and so undoes nothing that came after it. */
      repeat: optionalFlag,
      /** It starts nothing, and uses what this attempt of another run has set up. `pid` is that of a service's wrapper. */
      shares: z.optional(z.object({ run: text.check(z.regex(RUN_ID)), window: windowName, pid: z.optional(number) })),
    }),
    /** In place of a start. It has succeeded, with the outputs of an earlier success. */
    event("node_up_to_date", { node: text, basis, evidence, outputs: z.optional(pairs), masks }),
    /** In place of a start. Nothing has changed for it after all, so it has its result of this run again. */
    event("node_kept", { node: text }),
    /** Another run is at work on the same node, and this one waits for that. */
    event("node_held", { node: text, by: text, detail: optionalText }),
    /** Another run still uses what the node has set up, and is now the one to stop it and to tear it down. */
    event("node_left", { node: text, to: text }),
    /** A node that is about to start needs what these had put into a set-up, or a failed repeat calls its handlers. */
    event("refill", { rerun: reruns }),
    /** The attempt's command never started, so the attempt does not count. */
    event("node_unstarted", { node: text }),
    /** Recorded before any signal is sent: a command that answers TERM with exit 0 has not succeeded. */
    event("node_stopping", { node: text, reason: z.enum(["timeout", "stall", "cancel", "withdraw", "done"]) }),
    /** A service can be used. */
    event("node_ready", { node: text, outputs: z.optional(pairs), masks }),
    /** A cancel came when the attempt was ending already. It keeps its result, but no other attempt may follow. */
    event("node_last_attempt", { node: text }),
    event("node_waiting", {
      node: text,
      question: text,
      choices: z.readonly(z.array(text)),
      gate: z.boolean(),
      /** It waits for an agent's limit, and needs no person. */
      until: optionalText,
      /** Nothing would read a note with its first choice. */
      no_note: optionalFlag,
      since: text,
    }),
    /** It went to Slurm. It comes again when the job's id or its reason for waiting becomes known. */
    event("node_queued", { node: text, job_id: optionalText, reason: optionalText, since: optionalText }),
    event("node_placed", { node: text, job_id: text, host: text, since: text }),
    event("node_step", { node: text, step: text }),
    /** What the attempt's agent is at now. `usage` is the attempt's so far. */
    event("node_agent", {
      node: text,
      preset: z.enum(PRESETS),
      session: optionalText,
      usage,
      activity: optionalText,
      needs_person: optionalText,
      limits: z.optional(z.record(text, text)),
    }),
    event("node_answered", { node: text, answer: text }),
    /** It has a slot again. */
    event("node_continued", { node: text }),
    /** An attempt failed, and another follows after `delay` seconds. */
    event("node_retry", { ...ending, delay: number }),
    event("node_complete", {
      ...ending,
      success: z.boolean(),
      evidence: z.optional(evidence),
      allowed: optionalFlag,
      /** From its task's receipt. */
      rewrote: z.optional(pairs),
      outputs: z.optional(pairs),
      masks,
    }),
    event("node_skipped", { node: text, skip_reason: z.enum(["upstream", "condition"]) }),
    /** Cancelled before it started. */
    event("node_cancelled", { node: text }),
    /** What a person asked of a live run. A retry brings the plan as it is now. */
    event("retry", { ...steering, plan: z.optional(revision), deselected: z.optional(z.array(text)) }),
    /** A round of the watch, in a run whose services stay up. `name` has the files, and `nodes` are those services. */
    event("change", { ...steering, plan: z.optional(revision), deselected: z.optional(z.array(text)) }),
    event("skip", steering),
    /** The machine has slept, or its clock was set. A moment before this event, the clock said `from`. */
    event("clock", { from: text }),
    event("pause", { request: text }),
    event("unpause", { request: text }),
    event("cancel", { by: z.enum(["SIGINT", "SIGTERM", "request"]) }),
    completeEvent,
  ]);

  return { anyEvent, completeEvent, revision };
}

/** Made when they are first needed, which a new run never does. */
export const eventShapes = lazily(makeShapes);

export type RunEvent = z.infer<ReturnType<typeof makeShapes>["anyEvent"]>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;
export type RunOptions = Revision["options"];
export type Revision = z.infer<ReturnType<typeof makeShapes>["revision"]>;
export type Basis = EventOf<"node_start">["basis"];
export type Evidence = EventOf<"node_up_to_date">["evidence"];
export type Rerun = EventOf<"refill">["rerun"][number];
export type RunStatus = EventOf<"complete">["status"] | "running" | "interrupted";
export type Counts = EventOf<"complete">["counts"];

type WithoutTimestamp<Event> = Event extends RunEvent ? Omit<Event, "timestamp"> : never;
/** An event as it is raised, before the journal stamps it. */
export type NewEvent = WithoutTimestamp<RunEvent>;

export function stamped<Event extends NewEvent>(event: Event): Event & { timestamp: string } {
  return Object.assign({ type: event.type, timestamp: new Date().toISOString() }, event);
}
