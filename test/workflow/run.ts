// Runs a workflow through the built tea.
import { stringify } from "yaml";

/** `workflow` is YAML text, or the same as an object. The result has the final state as `result`. */
export function startWorkflow(rig, workflow, args = [], options = {}) {
  rig.write("flow.yaml", typeof workflow === "string" ? workflow : stringify(workflow, { version: "1.1" }));
  return rig.startWithResult(["run", "flow.yaml", ...args], options);
}

export const runWorkflow = (...parameters) => startWorkflow(...parameters).done;
export const withInput = (input) => ["--input", JSON.stringify(input)];
