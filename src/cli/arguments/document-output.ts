// Where `tea graph` and `tea report` write, and in which format.

import { extname } from "node:path";
import { checkOutputPath, writeOutput } from "../../system/files/write-output.ts";
import { TeaError } from "../../text/diagnostic.ts";

export interface DocumentFlags<Format> {
  format?: Format;
  output?: string;
}

const OTHER_ENDINGS = /\.(png|jpe?g|gif|webp|pdf|json|csv)$/i;

/** As asked for, else by the file's ending. */
export function formatOf<Format>(
  { format, output }: DocumentFlags<Format>,
  endings: Record<string, Format>,
): Format | undefined {
  if (output && output !== "-") checkOutputPath(output);
  if (!format && OTHER_ENDINGS.test(output ?? ""))
    throw new TeaError(`tea does not write ${extname(output ?? "")} files`, {
      hint: `Use one of ${Object.keys(endings).join(", ")}, or give --format.`,
    });
  return format ?? endings[extname(output ?? "").toLowerCase()];
}

export function writeDocument(output: string | undefined, text: string): Promise<void> {
  return writeOutput(output === undefined || output === "-" ? "/dev/stdout" : output, text);
}
