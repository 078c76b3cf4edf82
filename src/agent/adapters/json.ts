// A CLI's event, read without trust: a field that is missing, or of another type, is empty.
import { isMapping } from "../../text/formats/exact-json.ts";

const SUBJECTS = ["command", "file_path", "filePath", "pattern", "path", "dir_path", "url", "query", "description"];

export class Json {
  readonly value: unknown;

  constructor(value: unknown) {
    this.value = value;
  }

  /** Undefined unless the line is one object. */
  static parse(line: string): Json | undefined {
    if (!line.trimStart().startsWith("{")) return undefined;
    try {
      return new Json(JSON.parse(line));
    } catch {
      return undefined;
    }
  }

  /** `path` has dots between its keys. */
  at(path: string): Json {
    return new Json(path.split(".").reduce((value, key) => (isMapping(value) ? value[key] : undefined), this.value));
  }

  text(path: string): string {
    const { value } = this.at(path);
    return typeof value === "string" ? value : "";
  }

  number(path: string): number | undefined {
    const { value } = this.at(path);
    return typeof value === "number" && Number.isFinite(value) ? value : undefined;
  }

  sum(...paths: string[]): number {
    return paths.reduce((sum, path) => sum + (this.number(path) ?? 0), 0);
  }

  list(path: string): Json[] {
    const { value } = this.at(path);
    return Array.isArray(value) ? value.map((item) => new Json(item)) : [];
  }

  /** Of a tool's input: the command, the file or the like. */
  get subject(): string {
    return SUBJECTS.map((key) => this.text(key)).find(Boolean) ?? "";
  }
}

/** The second wins, and lists are joined. */
export function merged(one: unknown, other: unknown): unknown {
  if (Array.isArray(one) && Array.isArray(other)) return [...one, ...other];
  if (!isMapping(one) || !isMapping(other)) return other ?? one;
  return Object.fromEntries(Object.keys({ ...one, ...other }).map((key) => [key, merged(one[key], other[key])]));
}
