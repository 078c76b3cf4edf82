// What an agent may do unasked, and whether a sandbox holds it to that on this machine. No process is started.
import { existsSync, readFileSync } from "node:fs";
import type { Environment } from "../system/processes/environment.ts";
import { findProgram } from "../system/processes/find-program.ts";
import type { Permissions, Preset } from "../text/presets.ts";

export interface SandboxFault {
  readonly why: string;
  readonly remedy: string;
}

const CAP_SYS_ADMIN = 1n << 21n;

function kernelText(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8").trim();
  } catch {
    return "";
  }
}

/** On Linux, both sandboxes are built of namespaces. */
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

/** Why the CLI's sandbox cannot work here. */
export function sandboxFault(preset: "claude" | "codex", environment: Environment): SandboxFault | undefined {
  if (process.platform === "darwin") return undefined;
  const missing = preset === "claude" ? ["bwrap", "socat"].filter((name) => !findProgram(name, environment)) : [];
  if (missing.length > 0)
    return { why: `it needs ${missing.join(" and ")}`, remedy: "Install the packages bubblewrap and socat." };
  if (!namespacesAreForbidden()) return undefined;
  return { why: "user namespaces are forbidden here", remedy: "Let bwrap create user namespaces." };
}

/** It follows the agent's name, as in "claude may ...". */
export function describePermissions(preset: Preset, permissions: Permissions, environment: Environment): string {
  if (permissions === "all") return "may do anything unasked, with no sandbox";
  const may = permissions === "read" ? "may only read" : "may change files and run commands unasked";
  const unconfined =
    permissions === "read" ? `${may} and runs no commands, with no sandbox` : `${may}, with no sandbox`;
  if (preset === "gemini" || preset === "opencode") return unconfined;
  const fault = sandboxFault(preset, environment);
  if (!fault) return `${may}, inside its own sandbox`;
  return preset === "claude"
    ? `${unconfined} (${fault.why})`
    : `${may}, but its sandbox may refuse every command (${fault.why})`;
}
