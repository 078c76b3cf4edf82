// What an agent may do unasked, and which sandboxes hold it to that on this machine.
// A CLI's own sandbox also keeps commands from the network, but the user's allow rules widen it. tea's holds regardless.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Environment } from "../system/processes/environment.ts";
import { findProgram } from "../system/processes/find-program.ts";
import { TeaError } from "../text/diagnostic.ts";
import { type Confinement, standInFor } from "./adapters/adapter.ts";
import { ADAPTERS } from "./adapters/adapters.ts";
import { rulesFor } from "./adapters/codex.ts";
import { isMac, NO_NAMESPACES, type SandboxFault, sandboxFault, sandboxFor } from "./sandbox.ts";
import type { TurnEnding, TurnRequest } from "./turn.ts";
import { failure } from "./turn-reader.ts";

export type Rights = Pick<TurnRequest, "preset" | "permissions" | "confine"> & {
  readonly isScreen?: boolean | undefined;
};

const CAP_SYS_ADMIN = 1n << 21n;

function kernelText(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8").trim();
  } catch {
    return "";
  }
}

/** For Codex, which brings a bwrap of its own. */
function namespacesAreForbidden(): boolean {
  if (kernelText("sys/user/max_user_namespaces") === "0") return true;
  const status = kernelText("self/status");
  if (BigInt(`0x${/^CapEff:\s*(\w+)/m.exec(status)?.[1] ?? 0}`) & CAP_SYS_ADMIN) return false;
  const hasProfile = ["bwrap", "bwrap-userns-restrict"].some((name) => existsSync(`/etc/apparmor.d/${name}`));
  return (
    kernelText("sys/kernel/unprivileged_userns_clone") === "0" ||
    (kernelText("sys/kernel/apparmor_restrict_unprivileged_userns") === "1" && !hasProfile) ||
    (existsSync("/.dockerenv") && /^Seccomp:\s*2/m.test(status))
  );
}

/** Without tea's sandbox, Codex can be told to pass over its rules only all together, and its screen not at all. */
function codexFault({ isScreen }: Rights, cwd: string, environment: Environment): SandboxFault | undefined {
  if (!isMac && (findProgram("bwrap", environment) || namespacesAreForbidden())) return NO_NAMESPACES;
  const { allows, denies } = rulesFor(cwd, environment);
  if (!allows || !(denies || isScreen)) return undefined;
  const remedy = `Take out those that allow${isMac ? "" : ", or install bubblewrap"}.`;
  return { why: "its rules allow commands outside its sandbox", remedy };
}

/** With a `fault`, it must not run. */
export function confinementOf(
  rights: Rights,
  environment: Environment,
  cwd = ".",
): Confinement & { readonly fault?: SandboxFault | undefined } {
  const { preset, permissions, confine = true } = rights;
  if (permissions === "all" || !confine)
    return { byTea: false, byItself: preset === "codex" && permissions === "read" };
  const fault = sandboxFault(environment);
  if (preset === "gemini" || preset === "opencode") return { byTea: !fault, byItself: false, fault };
  // Around these two, tea's sandbox makes up for the user's settings. A script in their place reads none.
  const byTea = !fault && standInFor(preset, environment) === undefined;
  // On macOS, one sandbox cannot start inside another.
  if (preset === "claude") return { byTea, byItself: !fault && !isMac && !!findProgram("socat", environment), fault };
  if (!fault && !isMac) return { byTea, byItself: true };
  return { byTea: false, byItself: true, fault: codexFault(rights, resolve(cwd), environment) };
}

/** Throws unless it can be confined as it is to be. One that is not installed fails in its own way. */
export function requireConfinement(rights: Rights, environment: Environment, how: string): void {
  const { fault } = findProgram(rights.preset, environment) ? confinementOf(rights, environment) : {};
  if (fault)
    throw new TeaError(`${rights.preset} cannot be confined: ${fault.why}`, {
      hint: `${fault.remedy} Or give ${how}, and it may write anywhere.`,
    });
}

/** It follows the agent's name, as in "claude may ...". */
export function describePermissions(rights: Rights, environment: Environment): string {
  const { preset, permissions } = rights;
  if (permissions === "all") return "may do anything unasked, with no sandbox";
  const { byTea, byItself, fault } = confinementOf(rights, environment);
  if (fault) return `cannot be confined, and will not run (${fault.why})`;
  const may = permissions === "read" ? "may only read" : "may change files and run commands unasked";
  if (byTea) return `${may}, inside tea's sandbox${byItself ? " and its own" : ""}`;
  const checked = permissions === "read" ? ", and tea checks that afterwards" : "";
  if (standInFor(preset, environment) !== undefined) return `${may}${checked}; it is a script here, with no sandbox`;
  return `${may}, ${byItself ? "inside its own sandbox" : "with no sandbox"}${checked}`;
}

/** The whole command of a turn, or why there can be none. `amend` changes the CLI's own arguments. */
export async function confinedCommand(
  request: TurnRequest,
  screen?: { readonly prompt: string; readonly amend?: (args: readonly string[]) => string[] },
) {
  const { preset, child } = request;
  const [cwd, environment] = [resolve(child.cwd ?? "."), { ...process.env, ...child.env }];
  const refused = (ending: TurnEnding) => ({ refusal: ending });
  if (!findProgram(preset, environment)) return refused(failure(preset, "missing", "it is not on PATH"));
  const { fault, ...confinement } = confinementOf({ ...request, isScreen: !!screen }, environment, cwd);
  if (fault) return refused(failure(preset, "sandbox", fault.why));
  try {
    const launch = await ADAPTERS[preset].launch({ ...request, ...confinement, cwd, screen }, environment);
    const sandbox = confinement.byTea ? await sandboxFor(request, launch, cwd, environment) : undefined;
    const words = [...(sandbox?.words ?? []), preset, ...(screen?.amend?.(launch.args) ?? launch.args)];
    // opencode believes PWD, and would work in tea's own folder.
    return { ...launch, words, env: { ...child.env, ...launch.env, ...sandbox?.env, PWD: cwd } };
  } catch (error) {
    if (error instanceof TeaError) return refused(failure(preset, "error", error.message));
    throw error;
  }
}
