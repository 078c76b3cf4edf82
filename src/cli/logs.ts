// tea logs
import { EXIT, TeaError } from "../text/diagnostic.ts";
import { plural } from "../text/printable.ts";
import { LogPrinter } from "../view/log-printer.ts";
import { namedNode, namedRun, type RunFlag } from "./stored-run.ts";

interface LogsFlags extends RunFlag {
  attempt?: number;
  raw?: boolean;
}

export async function logs(name: string, flags: LogsFlags): Promise<number> {
  const { folder, state } = namedRun(flags);
  const { job, attempts, progress } = namedNode(state, name);
  if (attempts.length === 0)
    throw new TeaError(`"${job.id}" has no log in run ${folder.runId}: it is ${progress.status}`);
  const attempt = attempts[(flags.attempt ?? attempts.length) - 1];
  if (!attempt) throw new TeaError(`"${job.id}" has had only ${plural(attempts.length, "attempt")}`);
  await new LogPrinter(folder.log(attempt.window), flags.raw === true).printNew();
  return EXIT.success;
}
