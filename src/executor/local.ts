// Runs a command in its window itself, so there is no job apart from the window's processes.
import type { Executor, QueueJobs } from "./executor.ts";

const NO_JOBS: QueueJobs = {
  reportWait: () => undefined,
  stop: async () => undefined,
  mayBeLeft: () => false,
  adopt: async () => undefined,
};

export const local: Executor = {
  hasQueue: false,
  require: () => undefined,
  wrap: (command) => command,
  hasWrapped: () => false,
  progressOf: () => ({}),
  endingOf: (_, exit) => (exit ? { kind: "exited", exit } : { kind: "lost" }),
  jobsOfRun: () => NO_JOBS,
};
