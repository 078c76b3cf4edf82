// A patch for a terminal. What the changed files hold cannot drive it.

import { runsTask } from "../../../plan/plan.ts";
import { statOf } from "../../../task/diff.ts";
import { EXIT, TeaError } from "../../../text/diagnostic.ts";
import { printable } from "../../../text/printable.ts";
import { diffOfNode } from "../../../view/node-diff.ts";
import { type Colour, isTerminal, type Paint, paintFor, printLines } from "../../../view/style.ts";
import { namedNode, type RunFlag, runWithNode } from "../../arguments/stored-run.ts";

const COLOURS: Readonly<Record<string, Colour>> = { d: "bold", "@": "cyan", "+": "green", "-": "red" };

function diffForTerminal(patch: string, paint: Paint): string {
  return printable(patch).replace(/^(?:diff |[@+-]).*/gm, (line) => paint(COLOURS[line.charAt(0)] ?? "bold", line));
}

// tea diff

export async function diff(name: string, flags: RunFlag & { stat?: boolean }): Promise<number> {
  const { folder, state } = await runWithNode(flags, name);
  const node = namedNode(state, name);
  const { job, progress } = node;
  const patch = await diffOfNode(folder, node);
  if (!patch && !runsTask(job.work))
    throw new TeaError(`"${job.id}" is not a task, so its changes are not recorded`, {
      hint: "Give it a test, a prompt or sandbox=worktree.",
    });
  if (!patch) throw new TeaError(`"${job.id}" has no diff in run ${folder.runId}: it is ${progress.status}`);
  if (patch.length === 0) printLines(process.stderr, [`"${job.id}" has changed nothing.`]);
  else if (flags.stat) process.stdout.write(`${await statOf(patch)}\n`);
  else
    process.stdout.write(
      isTerminal(process.stdout) ? diffForTerminal(patch.toString(), paintFor(process.stdout)) : patch,
    );
  return EXIT.success;
}
