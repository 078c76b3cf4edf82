// Values that are kept between runs. One that is damaged is as good as missing, and one that cannot be kept is lost.

import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { createIgnoredFolder } from "../../system/files/ignored-folder.ts";
import { replaceFile } from "../../system/files/replace-file.ts";

/** Raise it when the shape or the meaning of a value changes. */
const FORMAT = "2";

export const digestOf = (text: string) => createHash("sha256").update(text).digest("base64url").slice(0, 24);

export class CacheFolder<Value> {
  private readonly path: string;

  constructor(
    stateFolder: string,
    name: string,
    private readonly isReadOnly: boolean,
  ) {
    this.path = join(stateFolder, "cache", name);
  }

  read(key: string): Value | undefined {
    try {
      // A value that cannot be taken back may have been overtaken by a failure.
      accessSync(this.path, constants.W_OK);
      const [check, json = ""] = readFileSync(this.fileOf(key), "utf8").split("\n");
      return check === digestOf(FORMAT + key + json) ? JSON.parse(json) : undefined;
    } catch {
      return undefined;
    }
  }

  /** Undefined removes it. */
  write(key: string, value: Value | undefined): void {
    if (this.isReadOnly || (value === undefined && !existsSync(this.path))) return;
    try {
      // First, so that a full disk does not leave the old value.
      rmSync(this.fileOf(key), { force: true, recursive: true });
      if (value === undefined) return;
      if (!existsSync(this.path)) this.create();
      const json = JSON.stringify(value);
      replaceFile(this.fileOf(key), `${digestOf(FORMAT + key + json)}\n${json}`);
    } catch {
      // It only costs time.
    }
  }

  /** Never the state folder: that would bring back a project folder that was renamed. */
  private create(): void {
    accessSync(dirname(dirname(this.path)));
    createIgnoredFolder(this.path);
  }

  private fileOf(key: string): string {
    // Hex, since a file system may ignore case.
    return join(this.path, createHash("sha256").update(key).digest("hex").slice(0, 32));
  }
}
