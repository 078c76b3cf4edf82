// The states that a supervisor takes an attempt through, and what each thing that can happen does in each.
//
//   opening ──> running <──> waiting
//      │           │            │
//      ├───────────┴─────┬──────┘
//      │                 ├──> stopping ──┐
//      │                 └───────────────┴──> closing ──> ended
//      └── the command never started ───────────┘

export type SupervisorState =
  /** Its window is being opened or looked for. Whether its command starts is not known yet. */
  | "opening"
  /** Its command runs, and so does its timeout. */
  | "running"
  /** It waits for an answer, for a slot after one, or in an executor's queue. Its timeout stands still. */
  | "waiting"
  /** Its processes are being ended. Whatever they exit with is no result. */
  | "stopping"
  /** Its processes are gone. The end of its log is awaited, and then its outcome is recorded. */
  | "closing"
  | "ended";

export type Happening =
  | "cancel"
  /** Its `timeout` has passed, or it has printed nothing for the time of its `stall`. */
  | "timeout"
  /** The scheduler took its gate's question back or released its service, or a person retried or skipped the node. That is recorded already. */
  | "withdrawal"
  /** There may be a step, a question, an answer or word of its job in its mailbox. */
  | "mail"
  /** It was answered, and has a slot again. */
  | "slot"
  | "exit"
  /** Its wrapper is gone, and left no exit code. */
  | "loss";

export type Reaction =
  /** Record the reason. Once the window is known, the supervisor sees that record and stops. */
  | "recordStop"
  /** Record the reason, and end its processes. */
  | "stop"
  /** It is ending already, and keeps its result. Record that no retry may follow, or the cancel would be lost. */
  | "barRetry"
  | "readMail"
  | "goOn"
  | "close"
  /** Launch it again if its command never started. Else end whatever ignored the hang-up. */
  | "recover";

const _ = undefined;

// biome-ignore format: a table
export const REACTIONS: Record<SupervisorState, Record<Happening, Reaction | undefined>> = {
  opening:  { cancel: "recordStop", timeout: _,      withdrawal: _,      mail: _,          slot: _,      exit: _,       loss: _ },
  running:  { cancel: "stop",       timeout: "stop", withdrawal: "stop", mail: "readMail", slot: "goOn", exit: "close", loss: "recover" },
  waiting:  { cancel: "stop",       timeout: _,      withdrawal: "stop", mail: "readMail", slot: "goOn", exit: "close", loss: "recover" },
  stopping: { cancel: "barRetry",   timeout: _,      withdrawal: _,      mail: _,          slot: _,      exit: _,       loss: _ },
  closing:  { cancel: "barRetry",   timeout: _,      withdrawal: _,      mail: _,          slot: _,      exit: _,       loss: _ },
  ended:    { cancel: _,            timeout: _,      withdrawal: _,      mail: _,          slot: _,      exit: _,       loss: _ },
};
