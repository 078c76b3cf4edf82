// Reads the `key=value` lines that a node appended to `$TEA_OUTPUT`.

import { readSourceFile } from "../system/files/text-file.ts";
import { TeaError } from "../text/diagnostic.ts";
import type { Mailbox } from "./mailbox.ts";

const MAX_OUTPUT_BYTES = 2 ** 20;

/** A key's last line wins. Throws when the file is too large, or is not text. */
export function readOutputs(mailbox: Mailbox): [key: string, value: string][] | undefined {
  const answer = mailbox.read("last-message");
  const outputs = new Map(answer === undefined ? [] : [["answer", answer]]);
  if (!mailbox.has("output")) return outputs.size > 0 ? [...outputs] : undefined;
  const { text } = readSourceFile(mailbox.path("output"), MAX_OUTPUT_BYTES);

  for (const line of text.split("\n")) {
    const [, key, padding, value = ""] = /^\s*([^\s=]+)(\s*)=(.*)$/s.exec(line) ?? [];
    // `key = value` is meant as `key=value`. Otherwise the value is taken as it is.
    if (key !== undefined) outputs.set(key, padding ? value.trimStart() : value);
  }
  return [...outputs];
}

/** Of a node that has not ended by itself, and may be in the middle of writing them. */
export function outputsSoFar(mailbox: Mailbox): ReturnType<typeof readOutputs> | undefined {
  try {
    return readOutputs(mailbox);
  } catch (error) {
    if (error instanceof TeaError) return undefined;
    throw error;
  }
}
