// Whether an agent's CLI is fit to run. It asks no model, so it costs nothing.

import type { Environment } from "../system/processes/environment.ts";
import { findProgram } from "../system/processes/find-program.ts";
import { runTool } from "../system/processes/tool.ts";
import type { Permissions, Preset } from "../text/presets.ts";
import { ADAPTERS } from "./adapters/adapters.ts";
import { brief } from "./adapters/trouble.ts";
import { describePermissions, sandboxFault } from "./confinement.ts";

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

/** `levels` are the permissions that it is to run with. */
export async function checkAgent(
  preset: Preset,
  levels: readonly Permissions[],
  environment: Environment,
): Promise<Check[]> {
  const { install, tried } = ADAPTERS[preset];
  const remedy = `Install it with "${install}".`;
  if (!findProgram(preset, environment)) return [{ level: "fault", text: `${preset} was not found on PATH`, remedy }];
  const { isOk, stdout, complaint } = await runTool(preset, ["--version"], { environment, timeout: TIMEOUT_MS });
  if (!isOk) return [{ level: "fault", text: `${preset} does not run: ${brief(complaint)}`, remedy }];
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  const checks: Check[] = levels.map((level) => ({
    level: "ok",
    text: `${preset} ${version ?? "of an unknown version"} ${describePermissions(preset, level, environment)}`,
  }));
  if (version && version.localeCompare(tried, "en", { numeric: true }) < 0)
    checks.push({
      level: "warning",
      text: `${preset} is older than ${tried}, and may lack a flag that tea passes`,
      remedy: `Update it with "${install}".`,
    });
  const fault = preset === "claude" || preset === "codex" ? sandboxFault(preset, environment) : undefined;
  if (fault && levels.some((level) => level !== "all"))
    checks.push({ level: "warning", text: `${preset}'s sandbox cannot work: ${fault.why}`, remedy: fault.remedy });
  if (preset === "claude" && levels.includes("all") && process.getuid?.() === 0 && environment.IS_SANDBOX !== "1")
    checks.push({
      level: "fault",
      text: "claude refuses permissions=all as root",
      remedy: "Run tea as another user, or use permissions=edit.",
    });
  return [...checks, ...(await checkLogin(preset, environment))];
}
