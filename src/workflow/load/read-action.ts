// Reads a `uses` body, and checks as much of its parameters as is not a template.
import * as z from "zod/mini";
import { messageOf } from "../../text/diagnostic.ts";
import { isMapping, type Mapping } from "../../text/exact-json.ts";
import type { Field } from "../../text/yaml-file.ts";
import { agentFor } from "../actions/agent-settings.ts";
import { hasJinja, readMapping } from "../template/template.ts";
import type { ActionBody } from "../workflow.ts";

const PARAMETERS = {
  "file.read": { required: ["path"], optional: [] },
  "file.write": { required: ["path", "content"], optional: [] },
  // An agent's CLI has no use for the last three, and never had.
  "llm.call": {
    required: ["messages"],
    optional: ["provider", "shell_provider", "timeout", "verbose", "permissions", "model", "temperature", "max_tokens"],
  },
};

const isAction = (name: unknown): name is ActionBody["uses"] =>
  typeof name === "string" && Object.hasOwn(PARAMETERS, name);

function checkAgent(parameters: Field, settings: Mapping): void {
  const isTemplate = (value: unknown) => typeof value === "string" && (hasJinja(value) || value.includes("${"));
  const [provider, name, timeout] = ["provider", "shell_provider", "timeout"].map((key) => parameters.get(key).value);
  if (isTemplate(provider) || isTemplate(name)) return;
  try {
    const known = (value: unknown) => (isTemplate(value) ? undefined : value);
    const permissions = known(parameters.get("permissions").value);
    agentFor({ provider, shell_provider: name, timeout: known(timeout), permissions }, settings);
  } catch (error) {
    const key = /^(?:The )?(provider|timeout|permissions) /.exec(messageOf(error))?.[1] ?? "shell_provider";
    parameters.get(key).error(messageOf(error));
  }
}

export function readAction(field: Field, settings: Mapping): ActionBody | undefined {
  const uses = field.get("uses").value;
  if (!isAction(uses))
    return field
      .get("uses")
      .error(`The action "${uses}" is not supported`, `tea has ${Object.keys(PARAMETERS).join(", ")}.`);
  const parameters = field.get("with");
  if (!parameters.as(z.record(z.string(), z.unknown()))) return undefined;
  const { required, optional } = PARAMETERS[uses];
  parameters.allowOnly([...required, ...optional], `by ${uses}`);
  for (const key of required) if (!parameters.get(key).isSet) parameters.error(`${uses} needs "${key}"`);
  if (uses === "llm.call") checkAgent(parameters, settings);
  const output = field.get("output");
  return {
    kind: "action",
    uses,
    parameters: readMapping(parameters),
    output: isMapping(output.value) ? readMapping(output) : output.as(z.optional(z.string())),
    place: field.get("uses").place,
  };
}
