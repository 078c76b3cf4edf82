// Reads the hooks of a requirement: the project's first, then its own.
import * as z from "zod/mini";
import type { Source } from "../text/diagnostic.ts";
import type { Field } from "../text/formats/yaml-file.ts";
import { nearName } from "../text/near-name.ts";
import { type RequirementState, STATES, TRANSITIONS } from "./machine.ts";
import { readDocument } from "./store/documents.ts";
import { workflowFolder } from "./store/find.ts";
import { maybe, oneOf, text } from "./store/shapes.ts";
import { readChecked } from "./store/store.ts";

const action = <Name extends string, Fields extends z.core.$ZodShape>(name: Name, fields: Fields) =>
  z.object({
    action: oneOf([name]),
    ...fields,
  });

const ACTIONS = {
  log: action("log", { message: text, level: maybe(text) }),
  notify: action("notify", { template: maybe(text), message: maybe(text) }),
  validate: action("validate", { check: text }),
  invoke_skill: action("invoke_skill", { skill: text, target: maybe(text) }),
  run: action("run", { command: text }),
};
const actionName = oneOf(["log", "notify", "validate", "invoke_skill", "run"]);

export type HookAction = z.infer<(typeof ACTIONS)[keyof typeof ACTIONS]>;

export interface Hook {
  readonly name: string;
  readonly action: HookAction;
}

export const hooksBefore = (from: RequirementState, to: RequirementState) => [
  `pre_transition_${from}_${to}`,
  `on_exit_${from}`,
];
export const hooksAfter = (from: RequirementState | undefined, to: RequirementState) => [
  `on_enter_${to}`,
  ...(from ? [`post_transition_${from}_${to}`] : []),
];

const NAMES = [
  ...STATES.flatMap((state) => [`on_enter_${state}`, `on_exit_${state}`]),
  ...TRANSITIONS.flatMap(({ from, to }) => [`pre_transition_${from}_${to}`, `post_transition_${from}_${to}`]),
];

function actionIn(field: Field): HookAction | undefined {
  const name = field.as(z.object({ action: actionName }))?.action;
  if (!name) return undefined;
  field.allowOnly(Object.keys(ACTIONS[name].shape), `in the action ${name}`);
  return field.as<HookAction>(ACTIONS[name]);
}

function hooksIn(file: Field): Hook[] {
  const hooks = file.get("hooks");
  hooks.as(maybe(z.record(z.string(), maybe(z.array(z.unknown())))));
  return hooks.keys.flatMap((key) => {
    const name = NAMES.find((each) => each.toLowerCase() === key.toLowerCase());
    if (name)
      return hooks
        .get(key)
        .items.flatMap((item) => actionIn(item) ?? [])
        .map((each) => ({ name, action: each }));
    const near = nearName(key, NAMES);
    const hint = near
      ? `Did you mean ${near}?`
      : "Hooks are on_enter_STATE, on_exit_STATE, and pre_ or post_transition_FROM_TO for a transition that exists.";
    hooks.get(key).keyFault("errors", `There is no hook "${key}"`, hint);
    return [];
  });
}

/** `own` is the requirement's workflow.yaml. Throws on any fault, also in a hook that is not about to fire. */
export function readHooks(root: string, own: Source): Hook[] {
  const shared = readChecked(readDocument({ root, folder: workflowFolder(root) }, "hooks.yaml"), (file) => {
    if (file.isSet) file.as(z.object({}));
    file.allowOnly(["hooks"], "at the top of hooks.yaml");
    return hooksIn(file);
  });
  return [...shared, ...readChecked(own, hooksIn)];
}
