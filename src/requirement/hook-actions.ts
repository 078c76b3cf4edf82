// Carries out a hook's action.
import { appendFileSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Diagnostic } from "../text/diagnostic.ts";
import { oneLine } from "../text/printable.ts";
import { GUARDS, untickedAnywhere } from "./guards.ts";
import type { HookAction } from "./hooks.ts";
import type { RequirementState } from "./machine.ts";
import { type HookVariables, runShell } from "./shell.ts";
import { readConfig } from "./store/config.ts";
import { timestamp } from "./store/record.ts";
import type { Requirement } from "./store/store.ts";

/** Whoever is driving. */
export interface Messages {
  tell(line: string): void;
  /** For what must not be missed, when no command is set for it. */
  alert(line: string): Promise<void>;
  request(text: string): void;
  warn(problem: Diagnostic): void;
}

export interface Occasion {
  readonly requirement: Requirement;
  readonly to: RequirementState;
  readonly reason: string | undefined;
  readonly variables: HookVariables;
  readonly messages: Messages;
}

async function shell(
  { requirement, variables }: Occasion,
  script: string,
  more: HookVariables = {},
  input?: string,
): Promise<Diagnostic | undefined> {
  const code = await runShell(requirement, script, { ...variables, ...more }, input);
  return code === 0 ? undefined : { message: `exit code ${code} from: ${script}` };
}

function validate(check: string, occasion: Occasion): ReturnType<(typeof GUARDS)["tests pass"]> {
  const { requirement, variables } = occasion;
  const name = check.trim().toLowerCase();
  if (name === "all_tests_passed") return GUARDS["tests pass"](requirement, variables);
  if (name === "checklist_complete") return untickedAnywhere(requirement);
  const file = /^\s*(?:"(.+)"|'(.+)'|(\S+))\s+exists\s*$/i.exec(check)?.slice(1).find(Boolean);
  if (file === undefined) return shell(occasion, check);
  return [requirement.folder, requirement.root].some((base) => existsSync(resolve(base, file)))
    ? undefined
    : { message: `${file} does not exist` };
}

async function notify(
  { template, message }: HookAction & { action: "notify" },
  occasion: Occasion,
): Promise<Diagnostic | undefined> {
  const { requirement, to, reason, messages } = occasion;
  const news =
    template === "stage_started"
      ? `${to} has started`
      : template === "blocked_alert"
        ? "it is blocked"
        : `${to}${template ? ` (${template})` : ""}`;
  const text = oneLine(`${requirement.record.id}: ${message ?? news}${reason ? `: ${reason}` : ""}`);
  const command = readConfig(requirement.root).notify;
  if (command) return shell(occasion, command, { TEA_MESSAGE: text, TEA_TEMPLATE: template ?? "" }, `${text}\n`);
  await messages.alert(text);
  return undefined;
}

async function invokeSkill(
  { skill, target }: HookAction & { action: "invoke_skill" },
  occasion: Occasion,
): Promise<Diagnostic | undefined> {
  const { root, folder, record } = occasion.requirement;
  const path = [folder, root].map((base) => resolve(base, target ?? ".")).find(existsSync) ?? target ?? folder;
  const request = `Use the skill "${skill}" on ${path}, for the requirement ${record.id}.`;
  const { agent } = readConfig(root);
  if (agent) return shell(occasion, agent, { TEA_SKILL: skill, TEA_TARGET: path }, `${request}\n`);
  occasion.messages.request(request);
  return undefined;
}

/** Returns what went wrong, if anything. */
export async function perform(action: HookAction, occasion: Occasion): Promise<Diagnostic | undefined> {
  switch (action.action) {
    case "log": {
      const line = oneLine(`[${action.level ?? "info"}] ${action.message}`);
      appendFileSync(join(occasion.requirement.folder, "hooks.log"), `${timestamp()} ${line}\n`);
      occasion.messages.tell(line);
      return undefined;
    }
    case "notify":
      return notify(action, occasion);
    case "validate":
      return validate(action.check, occasion);
    case "invoke_skill":
      return invokeSkill(action, occasion);
    case "run":
      return shell(occasion, action.command);
  }
}
