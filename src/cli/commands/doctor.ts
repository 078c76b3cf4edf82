// tea doctor

import { type Check, checkAgent } from "../../agent/check-agent.ts";
import { reviewerOf } from "../../plan/attributes/task-settings.ts";
import { MAX_PLAN_BYTES } from "../../plan/limits.ts";
import { type Job, jobsOf } from "../../plan/plan.ts";
import { readPlan } from "../../plan/read-plan.ts";
import { readSource } from "../../system/files/text-file.ts";
import { findProgram } from "../../system/processes/find-program.ts";
import { runTool } from "../../system/processes/tool.ts";
import { settingsFor } from "../../task/agent/host.ts";
import { checkVersion, Git } from "../../task/worktree/git.ts";
import { EXIT, firstFault, TeaError } from "../../text/diagnostic.ts";
import { PRESETS, type Preset, presetNamed } from "../../text/presets.ts";
import { oneLine } from "../../text/printable.ts";
import { requireTmux } from "../../tmux/server.ts";
import { paintFor, printLines } from "../../view/style.ts";
import { type InputFlags, inputOfFlags } from "../arguments/input-object.ts";
import { kindOfFile } from "../arguments/operands.ts";

const COLOURS = { ok: "green", warning: "yellow", fault: "red" } as const;

/** `require` throws what is wrong. */
async function checkTool(
  program: string,
  versionFlag: string,
  require: () => Promise<void>,
  level: Check["level"],
): Promise<Check[]> {
  try {
    await require();
    return [{ level: "ok", text: (await runTool(program, [versionFlag])).stdout }];
  } catch (error) {
    if (!(error instanceof TeaError)) throw error;
    return [{ level, text: error.message, remedy: error.hint }];
  }
}

async function jobsIn(file: string, flags: InputFlags): Promise<Job[]> {
  if (kindOfFile(file) !== "plan")
    throw new TeaError(`${file} is not a plan`, {
      hint: "Name a .dot file, or none to check every agent that is installed.",
    });
  const input = (await inputOfFlags(flags)) ?? {};
  const { plan, ...findings } = readPlan(await readSource(file, MAX_PLAN_BYTES), {
    input,
    missingWork: "warn",
  });
  if (!plan) throw firstFault(findings, file);
  return jobsOf(plan);
}

async function checkPreset(preset: Preset, jobs: readonly Job[]): Promise<Check[]> {
  const uses = jobs
    .filter(({ work }) => presetNamed(work.agent) === preset || work.fallback === preset)
    .map(({ work }) => ({ ...settingsFor(work, preset), model: undefined, isScreen: work.interactive }));
  const reviews = jobs.flatMap(({ work }) => reviewerOf(work)).filter((rights) => rights.preset === preset);
  const distinct = new Map(
    [...uses, ...reviews.map((rights) => ({ ...rights, args: [] }))].map((use) => [JSON.stringify(use), use]),
  );
  if (distinct.size > 0) return checkAgent(preset, [...distinct.values()], process.env);
  if (!findProgram(preset)) return [];
  const checks = await checkAgent(preset, [settingsFor({}, preset)], process.env);
  // A plan is not held up by an agent that it does not use.
  return checks.map((check) => (jobs.length > 0 && check.level === "fault" ? { ...check, level: "warning" } : check));
}

export async function doctor(file: string | undefined, flags: InputFlags): Promise<number> {
  const jobs = file === undefined ? [] : await jobsIn(file, flags);
  const needsGit = jobs.some(({ work }) => work.sandbox === "worktree");
  const [tmux = [], git = [], ...agents] = await Promise.all([
    checkTool("tmux", "-V", requireTmux, "fault"),
    checkTool("git", "--version", () => checkVersion(new Git(process.cwd())), needsGit ? "fault" : "warning"),
    ...PRESETS.map((preset) => checkPreset(preset, jobs)),
  ]);
  const checks = [...tmux, ...git, ...agents.flat()];
  if (agents.flat().length === 0)
    checks.push({
      level: "ok",
      text: `None of ${PRESETS.join(", ")} is installed; only a plan that names one needs it`,
    });
  const paint = paintFor(process.stdout);
  printLines(
    process.stdout,
    checks.flatMap(({ level, text, remedy }) => [
      `${paint(COLOURS[level], level.padEnd(7))}  ${oneLine(text)}`,
      ...(remedy ? [`         ${remedy}`] : []),
    ]),
  );
  return checks.some(({ level }) => level === "fault") ? EXIT.failure : EXIT.success;
}
