// Follows a file of JSON lines that another program appends to.

import { resolve } from "node:path";
import { globFrom } from "../../system/files/glob.ts";
import { chunksOf, forEachLine } from "../../system/files/lines.ts";
import { Json } from "./json.ts";

export class GrowingFile {
  readonly path: string;
  private offset = 0;

  constructor(path: string) {
    this.path = path;
  }

  /** Undefined until there is a file that matches. */
  static matching(folder: string, glob: string): GrowingFile | undefined {
    const [path] = globFrom(folder, [glob]);
    return path === undefined ? undefined : new GrowingFile(resolve(folder, path));
  }

  /** The whole lines that are new. */
  read(): Json[] {
    const rows: Json[] = [];
    this.offset += forEachLine(chunksOf(this.path, this.offset), (line) => {
      const row = Json.parse(line);
      if (row) rows.push(row);
    });
    return rows;
  }
}
