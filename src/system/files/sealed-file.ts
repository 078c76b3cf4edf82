// JSON in a file whose first line is a checksum. One that is damaged, or is for another key, is as good as missing.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

/** A part of each checksum. Files that were sealed with another are lost. */
const FORMAT = "2";

export const digestOf = (text: string) => createHash("sha256").update(text).digest("base64url").slice(0, 24);

/** Hex, since a file system may ignore case. */
export const fileNameFor = (key: string) => createHash("sha256").update(key).digest("hex").slice(0, 32);

export function sealed(key: string, value: unknown): string {
  const json = JSON.stringify(value);
  return `${digestOf(FORMAT + key + json)}\n${json}`;
}

export function readSealed<Value>(path: string, key: string): Value | undefined {
  try {
    const [check, json = ""] = readFileSync(path, "utf8").split("\n");
    return check === digestOf(FORMAT + key + json) ? JSON.parse(json) : undefined;
  } catch {
    return undefined;
  }
}

/** For a JSON file that can be made again: undefined when it is missing or is not of this shape. */
export function readIfSound<T>(file: string, shape: { parse(value: unknown): T }): T | undefined {
  try {
    return shape.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}
