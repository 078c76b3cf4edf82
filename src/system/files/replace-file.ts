// tea's own small files. Each is replaced in one step, and a cache is sealed, so that damage shows.

import { hash } from "node:crypto";
import { closeSync, fsyncSync, openSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { ifSound, unlessMissing } from "../system-error.ts";

// Replaces a private file in one step. Writing in place would cut it short under a script that is still reading it.

export function replaceFile(path: string, text: string): void {
  const draft = `${path}.${process.pid}.new`;
  writeFileSync(draft, text, { mode: 0o600 });
  renameSync(draft, path);
}

/** Makes the names in it outlast a power cut. */
export function syncFolder(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

// JSON in a file whose first line is a checksum. One that is damaged, or is for another key, is as good as missing.

/** A part of each checksum. Files that were sealed with another are lost. */
const FORMAT = "2";

export const digestOf = (text: string) => hash("sha256", text, "base64url").slice(0, 24);

/** Hex, since a file system may ignore case. */
export const fileNameFor = (key: string) => hash("sha256", key, "hex").slice(0, 32);

export function sealed(key: string, value: unknown): string {
  const json = JSON.stringify(value);
  return `${digestOf(FORMAT + key + json)}\n${json}`;
}

export function readSealed<Value>(path: string, key: string): Value | undefined {
  const [check, json = ""] = ifSound(() => readFileSync(path, "utf8"))?.split("\n") ?? [];
  return check && check === digestOf(FORMAT + key + json) ? JSON.parse(json) : undefined;
}

/** In a folder whose files are numbered, each of which can be made once. It is 0 without any. */
export function highestNumberIn(folder: string): number {
  return Math.max(0, ...(unlessMissing(() => readdirSync(folder)) ?? []).map(Number).filter(Number.isInteger));
}
