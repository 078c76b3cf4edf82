// The requirement state machine, as one table. The checks and the docs' diagram both come from it.

export const LEVELS = ["L1", "L2", "L3"] as const;
export const TYPES = ["feature", "bugfix", "refactor", "hotfix"] as const;
export const BLOCKER_TYPES = ["technical", "external", "resource", "unknown"] as const;
export const DEPENDENCY_TYPES = ["review", "approval", "resource", "external_api"] as const;
export const FAILURE_TYPES = ["unrecoverable_error", "user_cancelled", "timeout"] as const;

const WORKING = ["INIT", "ANALYZING", "PLANNING", "DESIGNING", "IMPLEMENTING", "TESTING", "DELIVERING"] as const;
/** Each returns to the state from which it was entered. */
const HOLDS = ["BLOCKED", "WAITING", "PAUSED"] as const;
export const STATES = [...WORKING, "DONE", ...HOLDS, "FAILED"] as const;

export type Level = (typeof LEVELS)[number];
export type RequirementState = (typeof STATES)[number];
export type Guard =
  "spec written" | "tasks defined" | "design approved" | "tasks ticked" | "tests pass" | "report exists";

export interface Transition {
  readonly from: RequirementState;
  readonly to: RequirementState;
  readonly levels?: readonly Level[];
  readonly guard?: Guard;
}

const L1 = ["L1"] as const;
const L2_UP = ["L2", "L3"] as const;

/** A state's first row is its way forward. */
export const TRANSITIONS: readonly Transition[] = [
  { from: "INIT", to: "ANALYZING", levels: L2_UP },
  { from: "INIT", to: "PLANNING", levels: L1 },
  { from: "ANALYZING", to: "PLANNING", levels: L2_UP, guard: "spec written" },
  { from: "PLANNING", to: "DESIGNING", levels: L2_UP, guard: "tasks defined" },
  { from: "PLANNING", to: "IMPLEMENTING", levels: L1, guard: "tasks defined" },
  { from: "DESIGNING", to: "IMPLEMENTING", levels: L2_UP, guard: "design approved" },
  { from: "IMPLEMENTING", to: "TESTING", guard: "tasks ticked" },
  { from: "TESTING", to: "DELIVERING", levels: L2_UP, guard: "tests pass" },
  { from: "TESTING", to: "DONE", levels: L1, guard: "tests pass" },
  { from: "TESTING", to: "IMPLEMENTING" },
  { from: "DELIVERING", to: "DONE", levels: L2_UP, guard: "report exists" },
  ...WORKING.flatMap((state) =>
    HOLDS.flatMap((hold) => [
      { from: state, to: hold },
      { from: hold, to: state },
    ]),
  ),
  ...[...WORKING, ...HOLDS].map((from) => ({ from, to: "FAILED" as const })),
];

export const isHold = (state: RequirementState) => HOLDS.some((hold) => hold === state);
export const isWorking = (state: RequirementState) => WORKING.some((working) => working === state);
export const isFinished = (state: RequirementState) => !isHold(state) && !isWorking(state);

export interface Position {
  readonly level: Level;
  readonly status: RequirementState;
  /** The primary state: for a hold, the one that it returns to. */
  readonly stage: RequirementState;
}

export function transitionsFrom({ level, status, stage }: Position): Transition[] {
  return TRANSITIONS.filter(
    ({ from, to, levels }) =>
      from === status && (levels?.includes(level) ?? true) && (!isHold(from) || !isWorking(to) || to === stage),
  );
}

const paths = new Map<Level, RequirementState[]>();

/** From INIT to DONE. */
export function pathOf(level: Level): readonly RequirementState[] {
  const known = paths.get(level);
  if (known) return known;
  const path: RequirementState[] = ["INIT"];
  paths.set(level, path);
  for (const status of path)
    path.push(
      ...transitionsFrom({ level, status, stage: status })
        .slice(0, 1)
        .map(({ to }) => to),
    );
  return path;
}

/** As Mermaid. The rows that every unfinished state shares are drawn once, from the box around them. */
export function diagramLines(): string[] {
  const arrow = ({ from, to, levels, guard }: Transition) => {
    const note = [levels?.join("/"), guard].filter(Boolean).join(", ");
    return `${from} --> ${to}${note && `: ${note}`}`;
  };
  const isOwn = ({ from, to }: Transition) => isWorking(from) && (isWorking(to) || to === "DONE");
  const boxed = (state: RequirementState) => (isWorking(state) ? "Unfinished" : state);
  const own = TRANSITIONS.filter(isOwn);
  const shared = TRANSITIONS.filter((row) => !isOwn(row)).map(({ from, to }) => `${boxed(from)} --> ${boxed(to)}`);
  return [
    "stateDiagram-v2",
    "  state Unfinished {",
    ...own.filter(({ to }) => to !== "DONE").map((row) => `    ${arrow(row)}`),
    "  }",
    ...[...own.filter(({ to }) => to === "DONE").map(arrow), ...new Set(shared)].map((line) => `  ${line}`),
  ];
}
