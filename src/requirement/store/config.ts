// The project's `.trae/workflow/config.yaml`.
import { join } from "node:path";
import * as z from "zod/mini";
import { TeaError } from "../../text/diagnostic.ts";
import { readDocument } from "./documents.ts";
import { workflowFolder } from "./find.ts";
import { maybe, text } from "./shapes.ts";
import { type Requirement, readChecked } from "./store.ts";

const commands = { agent: maybe(text), notify: maybe(text), test: maybe(text) };
const shape = z.object(commands);

export function readConfig(root: string): z.infer<typeof shape> {
  return readChecked(readDocument({ root, folder: workflowFolder(root) }, "config.yaml"), (file) => {
    file.allowOnly(Object.keys(commands), "in config.yaml");
    return file.isSet ? file.as(shape) : {};
  });
}

export function testCommandOf({ record, root }: Requirement): string | undefined {
  return record.test?.trim() || readConfig(root).test?.trim() || undefined;
}

export function noTestCommand({ source, root }: Requirement): TeaError {
  const hint = `Set one, as in test: "npm test", in ${source.name} or, for all requirements, in ${join(workflowFolder(root), "config.yaml")}.`;
  return new TeaError("No test command is set", { hint });
}
