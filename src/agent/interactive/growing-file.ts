// Follows a file of JSON lines that another program appends to.

import { chunksOf, forEachLine } from "../../system/files/lines.ts";
import { Json } from "../adapters/json.ts";

export class GrowingFile {
  readonly path: string;
  private offset = 0;

  constructor(path: string) {
    this.path = path;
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
