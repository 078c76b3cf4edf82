// Reads an option that holds an object: JSON in place, `@file.json`, `@file.yaml`, or `-` for stdin.
import { readSource, STDIN } from "../../system/files/text-file.ts";
import { type Findings, messageOf, type Source, TeaError } from "../../text/diagnostic.ts";
import { isMapping, type Mapping, mergeMappings, parseJson } from "../../text/formats/exact-json.ts";
import { withHome } from "../../workflow/paths.ts";

const MAX_INPUT_BYTES = 64 * 2 ** 20;

function fromJson(source: Source, flag: string, asWritten: boolean): unknown {
  try {
    return parseJson(source.text, undefined, { asWritten });
  } catch (error) {
    const offset = Number(/at position (\d+)/.exec(messageOf(error))?.[1] ?? 0);
    throw new TeaError(`${flag} is not valid JSON: ${messageOf(error).replace(/ at position.*/, "")}`, {
      place: { source, offset },
      hint: `Give an object, such as ${flag} '{"name": "value"}', or ${flag} @file.json.`,
    });
  }
}

async function fromYaml(source: Source, asWritten: boolean): Promise<unknown> {
  const findings: Findings = { errors: [], warnings: [] };
  const root = (await import("../../text/formats/yaml-file.ts")).readYaml(source, findings, { asWritten });
  const [fault] = findings.errors;
  if (fault) throw new TeaError(fault.message, fault);
  return root?.value;
}

export interface InputFlags {
  input?: string | undefined;
  set?: Record<string, string> | undefined;
}

/** `--set` is the stronger. Undefined when neither is given. A workflow's state has the types that Python would give it. */
export async function inputOfFlags({ input, set }: InputFlags, { isState = false } = {}): Promise<Mapping | undefined> {
  return input === undefined ? set : mergeMappings(await readInputObject("--input", input, isState), set ?? {});
}

async function readInputObject(flag: string, value: string, isState: boolean): Promise<Mapping> {
  const isFile = value === STDIN || value.startsWith("@");
  // A shell leaves the ~ after an @ as it is.
  const source = isFile
    ? await readSource(withHome(value.replace(/^@/, "")), MAX_INPUT_BYTES)
    : { name: flag, text: value };
  const parsed = /\.ya?ml$/i.test(source.name) ? await fromYaml(source, !isState) : fromJson(source, flag, !isState);
  if (isMapping(parsed)) return parsed;
  throw new TeaError(`${flag} must be a JSON object`, {
    place: { source, offset: 0 },
    hint: `For example: ${flag} '{"name": "value"}'`,
  });
}
