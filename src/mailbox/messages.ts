// Every file in an attempt's mailbox: who writes it, who reads it, and its shape.
// A live run that an earlier release started is adopted through these files, so no name or meaning may change.
import type { Preset } from "../text/presets.ts";
import type { Usage } from "../text/usage.ts";

export type Party =
  | "controller"
  /** The shell scripts of the window: the wrapper, and what an executor puts around the command. */
  | "script"
  /** The tea that the controller launched for the node: its task or its gate. */
  | "launched tea"
  /** Any program in the window, such as a `tea task` that is one command among others. It has no say in the verdict. */
  | "guest"
  /** `tea answer`, or whoever types in the window. */
  | "person";

export interface Shape<T> {
  encode(value: T): string;
  /** Undefined for a file that is still being written. */
  decode(text: string): T | undefined;
}

export interface Question {
  readonly text: string;
  /** The last one is the safe one, which ends the work. */
  readonly choices: readonly string[];
  /** It is asked before the node's command starts. */
  readonly isGate: boolean;
  /** It waits for an agent's limit, and gives itself the first answer at this time. It needs no person. */
  readonly until?: string | undefined;
  /** Nothing would read a note that came with the first choice. */
  readonly takesNoNote?: boolean | undefined;
}

/** What a node's agent is at. Each one replaces the one before. */
export interface AgentStatus {
  readonly preset: Preset;
  readonly session?: string | undefined;
  /** Of this attempt so far. */
  readonly usage: Usage;
  readonly activity?: string | undefined;
  /** What its own screen asks. */
  readonly needs_person?: string | undefined;
  /** The presets that it found at their limit, and until when. */
  readonly limits?: Readonly<Record<string, string>> | undefined;
}

/** What one agent has spent. Each one replaces the one before. */
export interface Spent {
  readonly preset?: Preset | undefined;
  readonly usage: Usage;
  /** During a turn: the dollars at which that process stops it. Until then, no other agent may count on them. */
  readonly claim?: { readonly upTo: number; readonly pid: number; readonly host: string } | undefined;
}

export interface Allowance {
  readonly budget: string;
  /** What had been spent when a person last allowed as much again. */
  readonly allowedAt: number;
}

/** A message for the agent, or the task's word that it takes no more, or takes them again. */
export type InboxMessage = { readonly text: string } | { readonly isClosed: boolean };

/** What a task has to tell a person. Each one replaces the one before. */
export interface TaskFacts {
  readonly commit?: string | undefined;
  /** With `once`: told before the merge, so that the run knows it for this task's own whatever becomes of the task. */
  readonly mergeKey?: string | undefined;
  /** The first of those that the commit changes. */
  readonly files?: readonly string[] | undefined;
  readonly review?:
    | {
        readonly verdict: "approve" | "reject";
        readonly rounds: number;
        readonly findings: string;
        readonly usage?: Usage | undefined;
      }
    | undefined;
  /** Each round of that review, in order. */
  readonly reviews?: readonly { readonly verdict: "approve" | "reject"; readonly findings: string }[] | undefined;
  /** What its agent said last in each kind of step, in order. */
  readonly words?: readonly (readonly [step: string, text: string])[] | undefined;
  /** Such as an edit that was undone, or an older test that has changed. */
  readonly notices?: readonly string[] | undefined;
}

export interface Given {
  readonly cwd: string;
  readonly values: readonly (readonly [string, string])[];
  readonly env: readonly (readonly [string, string])[];
}

/** What a task leaves when it is done. */
export interface Receipt {
  /** A digest of what it was asked to do. */
  readonly work: string;
  /** Its agent changed nothing. */
  readonly isUnchanged: boolean;
  /** The branch, and the commits between which the task moved it. */
  readonly merge?: { readonly target: string; readonly from: string; readonly to: string } | undefined;
  /** With `merge=never`, the branch that has the work, and its commits. */
  readonly kept?: { readonly branch: string; readonly from: string; readonly to: string } | undefined;
  readonly outputs: string;
  /** For each text that its merge changed and that may be a prompt, the digests before and after. */
  readonly rewrote?: [string, string][] | undefined;
}

/** What a node that comes after a merge must find. */
export interface BranchCheck {
  readonly repository: string;
  readonly branch: string;
  readonly merges: readonly { readonly node: string; readonly from: string; readonly to: string }[];
  /** The node is cut from the branch, so it does not matter what is checked out. */
  readonly hasWorktree: boolean;
  /** The repository is the run's own worktree. */
  readonly isOwn: boolean;
}

/** Whether a task may go on from what its earlier tries have left. */
export interface TaskKeys {
  /** When it differs, finished steps do not count. */
  readonly version: string;
  /** It differs once an ancestor has run again, after which nothing of an earlier try counts. */
  readonly basis: number;
}

export const FIRST_KEYS: TaskKeys = { version: "", basis: 0 };

/** Where a task works, for whoever wants to see its changes. */
export interface Workplace {
  readonly directory: string;
  /** That of its progress. */
  readonly folder: string;
  /** The branch that its worktree parts from, or else the git tree of its directory at the start. */
  readonly since: { readonly target: string } | { readonly tree: string };
}

const text: Shape<string> = { encode: (value) => value, decode: (value) => value };
/** Only its being there counts. */
const flag: Shape<true> = { encode: () => "", decode: () => true };
const lines: Shape<string[]> = {
  encode: (values) => values.map((value) => `${value}\n`).join(""),
  decode: (value) => value.split("\n").slice(0, -1),
};

const json = <T>(): Shape<T> => ({ encode: (value) => JSON.stringify(value), decode: (value) => JSON.parse(value) });

/** One thing that an agent has said or done. */
export interface LoggedAction {
  readonly at: number;
  readonly kind: "text" | "tool" | "denial" | "retry" | "needs_person";
  readonly text: string;
}

export const actionsShape: Shape<LoggedAction[]> = {
  encode: (actions) => lines.encode(actions.map((action) => JSON.stringify(action))),
  decode: (value) => lines.decode(value)?.map((line) => JSON.parse(line)),
};

export interface InnerRun {
  readonly key: string;
  readonly runId: string;
  /** Without it, that of the run around it. */
  readonly stateFolder?: string;
}

export const exitCode: Shape<number> = {
  encode: (code) => `${code}\n`,
  // The shell creates the file before it writes the number. Without the line end, "13" might be the start of "137".
  decode: (value) => (/^\d+\n$/.test(value) ? Number(value) : undefined),
};

const NO_NOTE = " without a note";

const question: Shape<Question> = {
  encode: ({ text, choices, isGate, until, takesNoNote }) =>
    [
      (isGate ? "gate" : until ? `until ${until}` : "task") + (takesNoNote ? NO_NOTE : ""),
      choices.join(" "),
      text,
    ].join("\n"),
  decode(value) {
    const [kind = "", choices, ...rest] = value.split("\n");
    return choices === undefined
      ? undefined
      : {
          text: rest.join("\n"),
          choices: choices.split(" "),
          isGate: kind.startsWith("gate"),
          until: /^until (\S*)/.exec(kind)?.[1],
          takesNoNote: kind.endsWith(NO_NOTE) || undefined,
        };
  },
};

const placement: Shape<{ id: string; host: string }> = {
  encode: ({ id, host }) => `${id} ${host}\n`,
  decode(value) {
    const [, id, host = ""] = /^(\S+) (\S*)\n/.exec(value) ?? [];
    return id ? { id, host } : undefined;
  },
};

interface Message {
  readonly from: readonly Party[];
  readonly to: Party;
  readonly shape: Shape<unknown>;
  /** There are many, as `question-1`, `question-2` and so on. */
  readonly isNumbered?: true;
  /** It becomes an event while the attempt runs. */
  readonly isProgress?: true;
}

const MESSAGES = {
  /** The script with the attempt's directory, variables and steps. */
  launch: { from: ["controller"], to: "script", shape: text },
  command: { from: ["controller"], to: "script", shape: text },
  when: { from: ["controller"], to: "script", shape: text },
  "ready-test": { from: ["controller"], to: "script", shape: text },
  /** The question of a gate. */
  gate: { from: ["controller"], to: "launched tea", shape: text },
  "task.json": { from: ["controller"], to: "launched tea", shape: text },
  /** What the attempt was given, without its secrets. There is none where the plan's text says it all. */
  given: { from: ["controller"], to: "person", shape: json<Given>() },
  /** A workflow's input that is too long for a command line. */
  "input.json": { from: ["controller"], to: "launched tea", shape: text },

  /** A file when the wrapper took it and started the command; a folder when a controller took it first. */
  claim: { from: ["script", "controller"], to: "controller", shape: flag },
  /** macOS: the wrapper's pid, written when its window closed without an exit code. */
  closed: { from: ["script"], to: "controller", shape: text },
  /** What `when` said. */
  met: { from: ["script"], to: "controller", shape: flag },
  unmet: { from: ["script"], to: "controller", shape: flag },
  /** A service has begun, and its `ready` has passed if it has one. */
  ready: { from: ["script", "launched tea"], to: "controller", shape: flag, isProgress: true },
  /** What its `ready` printed when it last failed. */
  unready: { from: ["launched tea"], to: "controller", shape: text },
  /** Its `ready_log` has matched. */
  matched: { from: ["controller"], to: "controller", shape: flag },
  exit: { from: ["script"], to: "controller", shape: exitCode },
  /** On a full disk, `exit` stays empty. A name needs no room, so this one's number is the exit code. */
  exited: { from: ["script"], to: "controller", shape: flag, isNumbered: true },
  /** It is there while the attempt's processes are being ended. */
  stopping: { from: ["controller"], to: "script", shape: flag },
  /** Why the node failed, where there is more to say than its exit code. */
  error: { from: ["script", "launched tea"], to: "controller", shape: text },
  /** Its gate was not approved, or its `ready` passed too early, so its command never began. */
  rejected: { from: ["launched tea"], to: "controller", shape: flag },
  /** A retry would not help, or must not start. */
  final: { from: ["script", "launched tea", "controller"], to: "controller", shape: flag },

  /** It was cancelled when the journal could not grow. An empty file needs no room on the disk. */
  stopped: { from: ["controller"], to: "controller", shape: flag },
  /** For a task, where the node has had an attempt before. */
  keys: { from: ["controller"], to: "guest", shape: json<TaskKeys>() },
  /** The windows of the node's unfinished attempts, each with whether its work is to be carried on. */
  earlier: { from: ["controller"], to: "guest", shape: json<{ window: string; goesOn: boolean }[]>() },
  /** A run that was started inside the attempt. Runs with the same key do the same work. */
  inner: { from: ["guest"], to: "guest", shape: json<InnerRun>(), isNumbered: true },

  "branch-check.json": { from: ["controller"], to: "launched tea", shape: json<BranchCheck>() },
  /** A person has let the node run without its ancestors' work. */
  "off-branch": { from: ["launched tea", "guest"], to: "guest", shape: flag },
  receipt: { from: ["launched tea"], to: "controller", shape: json<Receipt>() },

  facts: { from: ["launched tea", "guest"], to: "controller", shape: json<TaskFacts>() },
  workplace: { from: ["launched tea", "guest"], to: "person", shape: json<Workplace>(), isNumbered: true },
  /** The changes in the workplace of that number when its task was done, or when it failed. */
  diff: { from: ["launched tea", "guest"], to: "person", shape: text, isNumbered: true },
  "failed-diff": { from: ["launched tea", "guest"], to: "person", shape: text, isNumbered: true },

  /** `$TEA_OUTPUT`. */
  output: { from: ["launched tea", "guest", "controller"], to: "controller", shape: text },
  steps: { from: ["launched tea", "guest"], to: "controller", shape: lines, isProgress: true },
  /** The path of a failed task's handoff. */
  handoff: { from: ["launched tea", "guest"], to: "controller", shape: text },
  question: { from: ["launched tea", "guest"], to: "controller", shape: question, isNumbered: true, isProgress: true },
  answer: { from: ["person", "controller"], to: "guest", shape: text, isNumbered: true, isProgress: true },
  /** It goes with the answer of the same number, and is written first. */
  note: { from: ["person"], to: "guest", shape: json<{ choice: string; text: string }>(), isNumbered: true },
  /** The changes about which the open question asks, and those that a person had on screen at the answer of that number. */
  candidate: { from: ["guest"], to: "person", shape: text },
  seen: { from: ["person"], to: "guest", shape: text, isNumbered: true },
  say: { from: ["person", "guest"], to: "launched tea", shape: json<InboxMessage>(), isNumbered: true },
  agent: { from: ["guest"], to: "controller", shape: json<AgentStatus>(), isProgress: true },
  /** These two make a folder a ledger. */
  spent: { from: ["guest"], to: "controller", shape: json<Spent>(), isNumbered: true, isProgress: true },
  allowance: { from: ["guest"], to: "guest", shape: json<Allowance>() },
  actions: { from: ["guest"], to: "person", shape: actionsShape },
  /** The agent's, which becomes the output `answer`. */
  "last-message": { from: ["guest"], to: "controller", shape: text },
  /** What to do about `error`. */
  remedy: { from: ["launched tea"], to: "controller", shape: text },
  /** The node that asked has a slot again. */
  go: { from: ["controller"], to: "guest", shape: flag, isNumbered: true },

  /** Slurm: the script that calls srun, and the one that runs on the compute node. */
  submit: { from: ["controller"], to: "script", shape: text },
  remote: { from: ["controller"], to: "script", shape: text },
  submitted: { from: ["script"], to: "controller", shape: flag, isProgress: true },
  job: { from: ["script"], to: "controller", shape: placement, isProgress: true },
  /** What srun printed on stderr. */
  srun: { from: ["script"], to: "controller", shape: text },
  "job-exit": { from: ["script"], to: "controller", shape: exitCode },
  "several-tasks": { from: ["script"], to: "controller", shape: flag },
  /** Why a job that was to be cancelled may still be there. */
  uncancelled: { from: ["controller"], to: "controller", shape: text },
} as const satisfies Record<string, Message>;

type Messages = typeof MESSAGES;
type Kind = keyof Messages;
type NameOf<Each extends Kind> = Messages[Each] extends { isNumbered: true } ? `${Each}-${number}` : Each;

export type MessageName = { [Each in Kind]: NameOf<Each> }[Kind];
export type WrittenBy<Writer extends Party> = {
  [Each in Kind]: [Writer] extends [Messages[Each]["from"][number]] ? NameOf<Each> : never;
}[Kind];
export type ValueOf<Name extends MessageName> = {
  [Each in Kind]: Name extends NameOf<Each> ? (Messages[Each]["shape"] extends Shape<infer T> ? T : never) : never;
}[Kind];

function messageNamed(name: string): Message | undefined {
  const kind = name.replace(/-\d+$/, "");
  return Object.hasOwn(MESSAGES, kind) ? MESSAGES[kind as Kind] : undefined;
}

export function shapeOf<Name extends MessageName>(name: Name): Shape<ValueOf<Name>> {
  return messageNamed(name)?.shape as Shape<ValueOf<Name>>;
}

export const isProgressFile = (name: string) => messageNamed(name)?.isProgress === true;

/** The message's path as a shell word, for a script that has the folder in `$tea_mailbox`. */
export const inScript = (name: WrittenBy<"script"> | "launch" | "stopping") => `"$tea_mailbox/${name}"`;
