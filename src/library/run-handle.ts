// Runs a run to its end in the background of this process, and gives the library's view of it.

import { resultJson } from "../facts/run-json.ts";
import type { ActiveRun } from "../run/control/active-run.ts";
import { streamed } from "../view/script-output.ts";
import type { Run, RunEvent, RunResult, Warning } from "./types.ts";

/** A copy, so that a caller cannot change the run's state, and sees just what the command line would print. */
export const asJson = <T>(value: T): T => JSON.parse(JSON.stringify(value));

async function finish(run: ActiveRun): Promise<RunResult> {
  try {
    await run.runToEnd();
    await run.writeResult();
    return asJson(resultJson(run.state, run.folder));
  } finally {
    run.release();
  }
}

export function handleOf(run: ActiveRun, warnings: readonly Warning[]): Run {
  const { state, folder } = run;
  const seen: RunEvent[] = run.opening.map((event) => asJson(streamed(event, state, folder)));
  const readers: (() => void)[] = [];
  let isOver = false;
  const wakeReaders = () => {
    for (const wake of readers.splice(0)) wake();
  };
  run.subscribe((event) => {
    seen.push(asJson(streamed(event, state, folder)));
    wakeReaders();
  });
  const result = finish(run).finally(() => {
    isOver = true;
    wakeReaders();
  });
  // A caller that only reads the events gets the error from those, and must not crash on an unhandled rejection.
  result.catch(() => undefined);
  async function* events(): AsyncGenerator<RunEvent> {
    for (let next = 0; next < seen.length || !isOver; ) {
      const event = seen[next];
      if (!event) await new Promise<void>((wake) => readers.push(wake));
      else {
        next++;
        yield event;
      }
    }
    await result;
  }
  const cancel = () => {
    run.cancel("request");
    return result;
  };
  return { id: folder.runId, warnings, events: { [Symbol.asyncIterator]: events }, result, cancel };
}
