// Reads `settings`. What they say of agents is a template, which is rendered once, here.
import { isMapping, type Mapping, mergeMappings } from "../../text/formats/exact-json.ts";
import type { Field } from "../../text/formats/yaml-file.ts";
import { checkAgentSettings } from "../actions/agent-settings.ts";
import { WorkflowFailure } from "../failure.ts";
import { readValue } from "../template/template.ts";
import { OTHER_PROGRAM } from "../unsupported.ts";

const OF_AGENTS = ["llm", "shell_providers"];

/** The Edge Agent acts on many more settings, such as `error_handling`. Here only a template can use them. */
function warnOfUnused(field: Field): void {
  const { text } = field.place.source;
  const isRead = (key: string) =>
    [".", '["', "['", '.get("', ".get('"].some((way) => text.includes(`settings${way}${key}`));
  for (const key of field.keys.filter((each) => !OF_AGENTS.includes(each) && !isRead(each)))
    field.get(key).keyFault("warnings", `settings.${key} has no effect`, OTHER_PROGRAM);
}

/** `names` are what the templates see. There is no state yet. */
export function readSettings(field: Field, names: { variables: Mapping; data: unknown; env: Mapping }): Mapping {
  const written = isMapping(field.value) ? field.value : {};
  let settings = written;
  for (const key of field.keys.filter((each) => OF_AGENTS.includes(each))) {
    try {
      settings = mergeMappings(settings, {
        [key]: readValue(field.get(key))({ ...names, settings: written, state: {} }),
      });
    } catch (error) {
      if (!(error instanceof WorkflowFailure)) throw error;
      field.error(error.message, error.hint, error.place);
    }
  }
  warnOfUnused(field);
  checkAgentSettings(field.holding(settings));
  return settings;
}
