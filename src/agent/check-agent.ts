// Whether an agent's CLI is fit to run. It asks no model, so it costs nothing.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../system/processes/environment.ts";
import { findProgram } from "../system/processes/find-program.ts";
import { runTool } from "../system/processes/tool.ts";
import type { Preset } from "../text/presets.ts";
import { ADAPTERS } from "./adapters/adapters.ts";
import { brief, troubleAtStart } from "./adapters/trouble.ts";
import { confinedCommand, confinementOf, describePermissions, type Rights } from "./confinement.ts";
import type { TurnRequest } from "./turn.ts";

export interface Check {
  readonly level: "ok" | "warning" | "fault";
  readonly text: string;
  readonly remedy?: string | undefined;
}

const TIMEOUT_MS = 30_000;

async function checkLogin(preset: Preset, environment: Environment): Promise<Check[]> {
  const { login, loginCheck } = ADAPTERS[preset];
  if (!loginCheck || loginCheck.keys.some((name) => environment[name])) return [];
  const { isOk } = await runTool(preset, loginCheck.args, { environment, timeout: TIMEOUT_MS });
  // Its settings may name a provider that needs no login.
  return isOk ? [] : [{ level: "warning", text: `${preset} is not logged in`, remedy: `To log in, ${login}.` }];
}

/** Starts it as for a turn, in an empty folder and with no prompt. Each CLI then ends before it asks a model. */
async function rejectionOf(rights: Rights & Pick<TurnRequest, "args">, environment: Environment) {
  const cwd = mkdtempSync(join(tmpdir(), "tea-doctor-"));
  try {
    const turn = { prompt: "", streamFile: "", scratchFolder: cwd, maxCostUsd: 1, onEvent: () => undefined };
    const command = await confinedCommand({ ...rights, ...turn, child: { tag: "doctor", cwd, env: environment } });
    if ("refusal" in command) return undefined;
    const [program = "", ...words] = command.words;
    const { isOk, stdout, complaint } = await runTool(program, words, {
      cwd,
      environment: command.env,
      timeout: TIMEOUT_MS,
    });
    const lines = isOk ? [] : `${complaint}\n${stdout}`.split("\n");
    const named = lines.map(troubleAtStart).find((trouble) => trouble?.kind === "fault" && trouble.cause === "flags");
    if (named && "detail" in named) return brief(named.detail);
    return lines.some((line) => /^(?:usage|options:)/i.test(line)) ? "it only prints its help" : undefined;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** `uses` are the ways in which it is to run. */
export async function checkAgent(
  preset: Preset,
  uses: readonly (Rights & Pick<TurnRequest, "args">)[],
  environment: Environment,
): Promise<Check[]> {
  const { install, tried } = ADAPTERS[preset];
  const remedy = `Install it with "${install}".`;
  if (!findProgram(preset, environment)) return [{ level: "fault", text: `${preset} was not found on PATH`, remedy }];
  const { isOk, stdout, complaint } = await runTool(preset, ["--version"], { environment, timeout: TIMEOUT_MS });
  if (!isOk) return [{ level: "fault", text: `${preset} does not run: ${brief(complaint)}`, remedy }];
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  const name = `${preset} ${version ?? "of an unknown version"}`;
  const checks: Check[] = [];
  for (const use of uses) {
    const { fault } = confinementOf(use, environment);
    const rejection = await rejectionOf(use, environment);
    const text = `${name} ${rejection ? `rejects its command line: ${rejection}` : describePermissions(use, environment)}`;
    const remedy = fault
      ? `${fault.remedy} Or give confine=false.`
      : rejection && `Check agent_args, and update it with "${install}".`;
    if (!checks.some((check) => check.text === text)) checks.push({ level: remedy ? "fault" : "ok", text, remedy });
  }
  if (version && version.localeCompare(tried, "en", { numeric: true }) < 0)
    checks.push({
      level: "warning",
      text: `${preset} is older than ${tried}, with which tea is tested`,
      remedy: `Update it with "${install}".`,
    });
  if (
    preset === "claude" &&
    uses.some(({ permissions }) => permissions === "all") &&
    process.getuid?.() === 0 &&
    environment.IS_SANDBOX !== "1"
  )
    checks.push({
      level: "fault",
      text: "claude refuses permissions=all as root",
      remedy: "Run tea as another user, or use permissions=edit.",
    });
  return [...checks, ...(await checkLogin(preset, environment))];
}
