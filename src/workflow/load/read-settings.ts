// Reads `settings`. What they say of agents is a template, which is rendered once, here.
import { isMapping, type Mapping, mergeMappings } from "../../text/exact-json.ts";
import type { Field } from "../../text/yaml-file.ts";
import { checkAgentSettings } from "../actions/agent-settings.ts";
import { WorkflowFailure } from "../failure.ts";
import { readValue } from "../template/template.ts";

/** `names` are what the templates see. There is no state yet. */
export function readSettings(field: Field, names: { variables: Mapping; data: unknown; env: Mapping }): Mapping {
  const written = isMapping(field.value) ? field.value : {};
  let settings = written;
  for (const key of field.keys.filter((each) => each === "llm" || each === "shell_providers")) {
    try {
      settings = mergeMappings(settings, {
        [key]: readValue(field.get(key))({ ...names, settings: written, state: {} }),
      });
    } catch (error) {
      if (!(error instanceof WorkflowFailure)) throw error;
      field.error(error.message, error.hint, error.place);
    }
  }
  checkAgentSettings(field.holding(settings));
  return settings;
}
