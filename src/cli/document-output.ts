// Where `tea graph` and `tea report` write, and in which format.
import { extname } from "node:path";
import { checkOutputPath, writeOutput } from "../system/write-output.ts";

export interface DocumentFlags<Format> {
  format?: Format;
  output?: string;
}

/** As asked for, else by the file's ending. */
export function formatOf<Format>(
  { format, output }: DocumentFlags<Format>,
  endings: Record<string, Format>,
): Format | undefined {
  if (output && output !== "-") checkOutputPath(output);
  return format ?? endings[extname(output ?? "").toLowerCase()];
}

export function writeDocument(output: string | undefined, text: string): Promise<void> {
  return writeOutput(output === undefined || output === "-" ? "/dev/stdout" : output, text);
}
