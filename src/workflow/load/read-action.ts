// Reads a `uses` body, and checks as much of its parameters as is not a template.
import * as z from "zod/mini";
import { messageOf } from "../../text/diagnostic.ts";
import { entriesOf, isMapping, type Mapping, mappingOf } from "../../text/formats/exact-json.ts";
import type { Field } from "../../text/formats/yaml-file.ts";
import { agentFor, within } from "../actions/agent-settings.ts";
import { isRemote, remoteRefusal } from "../paths.ts";
import { hasJinja, type Rendered, readMapping } from "../template/template.ts";
import { allowOnly, OTHER_PROGRAM, orOtherProgram, Unsupported } from "../unsupported.ts";
import type { ActionBody } from "../workflow.ts";

const PARAMETERS = {
  "file.read": { required: ["path"], optional: [] },
  "file.write": { required: ["path", "content"], optional: [] },
  // An agent's CLI has no use for the last three, and never had.
  "llm.call": {
    required: [],
    optional: [
      "messages",
      "prompt",
      "system",
      "provider",
      "shell_provider",
      "timeout",
      "verbose",
      "permissions",
      "confine",
      "model",
      "temperature",
      "max_tokens",
    ],
  },
};

/** A template, a condition or a body that looks at the outcome of an action that has no `output`. */
const READS_OUTCOME =
  /(?:\b(?:state|result)(?:\.|\[["']|\.get\(["'])|\b(?:if|when|condition): *["']?!?)(?:success|error_type)\b/;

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
    parameters.get(key).error(messageOf(error), error instanceof Unsupported ? OTHER_PROGRAM : undefined);
  }
}

function checkPrompt(parameters: Field, defaults: Mapping): void {
  if (parameters.get("messages").isSet) {
    for (const key of ["prompt", "system"].filter((each) => parameters.get(each).isSet))
      parameters.get(key).keyFault("errors", `"${key}" cannot stand beside "messages"`, "Make it one of the messages.");
  } else if (!parameters.get("prompt").isSet && !(defaults.messages ?? defaults.prompt))
    parameters.error('llm.call needs "messages" or "prompt"');
}

/** A template that gives none stores empty text, which the next node can search or join. */
function readOutput(field: Field): Rendered<Mapping> {
  const render = readMapping(field);
  const isTemplate = field.keys.map((key) => typeof field.get(key).value === "string");
  return (scope) =>
    mappingOf(entriesOf(render(scope)).map(([key, value], at) => [key, value ?? (isTemplate[at] ? "" : null)]));
}

export function readAction(field: Field, settings: Mapping): ActionBody | undefined {
  const uses = field.get("uses").value;
  if (!isAction(uses))
    return field
      .get("uses")
      .error(`The action "${uses}" is not supported`, orOtherProgram(`tea has ${Object.keys(PARAMETERS).join(", ")}.`));
  const parameters = field.get("with");
  if (!parameters.as(z.record(z.string(), z.unknown()))) return undefined;
  const { required, optional } = PARAMETERS[uses];
  if (uses === "llm.call") {
    checkAgent(parameters, settings);
    checkPrompt(parameters, within(settings, "llm"));
  }
  allowOnly(parameters, [...required, ...optional], `by ${uses}`);
  for (const key of required) if (!parameters.get(key).isSet) parameters.error(`${uses} needs "${key}"`);
  const path = parameters.get("path");
  if (typeof path.value === "string" && isRemote(path.value)) path.error(remoteRefusal(path.value), OTHER_PROGRAM);
  const output = field.get("output");
  const { place } = field.get("uses");
  return {
    kind: "action",
    uses,
    parameters: readMapping(parameters),
    output: isMapping(output.value) ? readOutput(output) : output.as(z.optional(z.string())),
    isChecked: uses === "file.write" && (output.isSet || READS_OUTCOME.test(place.source.text)),
    place,
  };
}
