// Reads an option that holds a JSON object, in place or as `@file`.
import { readSource } from "../system/text-file.ts";
import { messageOf, type Source, TeaError } from "../text/diagnostic.ts";

const MAX_INPUT_BYTES = 64 * 2 ** 20;

function parseJson(source: Source, flag: string): unknown {
  try {
    return JSON.parse(source.text);
  } catch (error) {
    const offset = Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? Number.NaN);
    throw new TeaError(`${flag} is not valid JSON: ${messageOf(error).replace(/ in JSON at position.*/, "")}`, {
      place: Number.isNaN(offset) ? undefined : { source, offset },
      hint: `Give an object, such as ${flag} '{"name": "value"}', or ${flag} @file.json.`,
    });
  }
}

export async function readInputObject(flag: string, value: string | undefined): Promise<Record<string, unknown>> {
  if (value === undefined) return {};
  const source = value.startsWith("@")
    ? await readSource(value.slice(1), MAX_INPUT_BYTES)
    : { name: flag, text: value };
  const parsed = parseJson(source, flag);
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) {
    throw new TeaError(`${flag} must be a JSON object`, { hint: `For example: ${flag} '{"name": "value"}'` });
  }
  return { ...parsed };
}
