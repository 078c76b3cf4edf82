// Reads the `key=value` lines that a node appended to `$TEA_OUTPUT`.

import { readSourceFile } from "../system/text-file.ts";
import type { Mailbox } from "./mailbox.ts";

const MAX_OUTPUT_BYTES = 2 ** 20;

/** A key's last line wins. Throws when the file is too large, or is not text. */
export function readOutputs(mailbox: Mailbox): [key: string, value: string][] | undefined {
  if (!mailbox.has("output")) return undefined;
  const { text } = readSourceFile(mailbox.path("output"), MAX_OUTPUT_BYTES);
  const outputs = new Map<string, string>();
  for (const line of text.split("\n")) {
    const [, key, padding, value = ""] = /^\s*([^\s=]+)(\s*)=(.*)$/s.exec(line) ?? [];
    // `key = value` is meant as `key=value`. Otherwise the value is taken as it is.
    if (key !== undefined) outputs.set(key, padding ? value.trimStart() : value);
  }
  return [...outputs];
}
