// Reads YAML 1.1 as Python's reader does, and points at the line of anything in it.
import { isNumber } from "lossless-json";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, parseDocument, type Tags, visit } from "yaml";
import type * as z from "zod/mini";
import { type Diagnostic, type Findings, messageOf, type Place, type Source } from "../diagnostic.ts";
import { nearName } from "../near-name.ts";
import { floatOf, integerOf, isMapping, mappingOf, WrittenNumber } from "./exact-json.ts";

type Path = readonly PropertyKey[];

/** `y` and `n` are names, `1e3` and `.` are text, and a date stays as it was written. */
function asPythonReads(tags: Tags): Tags {
  return tags.flatMap((tag): Tags => {
    if (typeof tag === "string" || !("test" in tag) || !tag.test) return [tag];
    if (tag.tag.endsWith(":timestamp")) return [];
    const guard = tag.tag.endsWith(":bool")
      ? "(?![yYnN]$)"
      : tag.tag.endsWith(":float")
        ? String.raw`(?=.*\.)(?![-+]?[._]+$)`
        : "";
    return [{ ...tag, test: new RegExp(`^${guard}(?:${tag.test.source})`, tag.test.flags) }];
  });
}

function yamlFault(
  source: Source,
  { message, pos, code }: { message: string; pos: [number, number]; code: string },
): Diagnostic {
  const line = source.text.slice(source.text.lastIndexOf("\n", pos[0] - 1) + 1).split("\n", 1)[0] ?? "";
  const hint = /: +\{\{/.test(line) ? "Put quotes around a value that starts with {{." : undefined;
  return {
    message: `Bad YAML: ${code === "MULTIPLE_DOCS" ? "the file holds several documents" : message}`,
    place: { source, offset: pos[0] },
    hint,
  };
}

function withMappings(value: unknown, around: readonly unknown[] = []): unknown {
  if (!(value instanceof Map || Array.isArray(value))) return value;
  if (around.includes(value)) throw new Error("an alias refers to what it stands in");
  const inner = (item: unknown) => withMappings(item, [...around, value]);
  return Array.isArray(value) ? value.map(inner) : mappingOf([...value].map(([key, item]) => [key, inner(item)]));
}

/**
 * Undefined, with errors in the findings, when the text is not YAML. With `asWritten`, a value keeps its spelling:
 * `1.10` as a number, and `01234` or `NO` as text.
 */
export function readYaml(source: Source, findings: Findings, { asWritten = false } = {}): Field | undefined {
  const document = parseDocument(source.text, {
    version: "1.1",
    customTags: asPythonReads,
    intAsBigInt: true,
    prettyErrors: false,
  });
  // What follows the first fault is mostly its echo.
  let fault: Parameters<typeof yamlFault>[1] | undefined =
    document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  visit(document, {
    Pair(_, { key }) {
      if (isMap(key) || isSeq(key))
        fault ??= { message: "a key must be plain text", pos: [key.range?.[0] ?? 0, 0], code: "" };
    },
    Scalar(role, scalar) {
      if (typeof scalar.value === "bigint") scalar.value = integerOf(scalar.value);
      else if (typeof scalar.value === "number" && role !== "key") scalar.value = floatOf(scalar.value);
      const { source: text = "", value, tag } = scalar;
      if (asWritten && role !== "key" && value !== null && !tag && String(value) !== text)
        scalar.value = isNumber(text) ? new WrittenNumber(text) : text;
    },
  });
  try {
    const value = () => withMappings(document.toJS({ maxAliasCount: 1000, mapAsMap: true }));
    if (!fault) return new Field({ source, document, findings }, [], value());
    findings.errors.push(yamlFault(source, fault));
  } catch (error) {
    findings.errors.push({ message: `Bad YAML: ${messageOf(error)}`, place: { source, offset: 0 } });
  }
  return undefined;
}

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

function expectation(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_type") return TYPE_WORDS[issue.expected] ?? issue.expected;
  if (issue.code === "invalid_value") return `one of ${issue.values.join(", ")}`;
  if (issue.code === "too_small") return issue.origin === "number" ? `${issue.minimum} or more` : "filled in";
  if (issue.code === "too_big") return `${issue.maximum} or less`;
  return issue.message;
}

/** A value in a YAML file, which knows where it stands. */
export class Field {
  constructor(
    private readonly file: { readonly source: Source; readonly document: Document; readonly findings: Findings },
    private readonly path: Path,
    readonly value: unknown,
  ) {}

  get isSet(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get name(): string {
    return String(this.path.findLast((key) => typeof key === "string") ?? "The file");
  }

  /** Where the value starts; for a block of text, its first line. */
  get place(): Place {
    return this.locate("value");
  }

  get(key: PropertyKey): Field {
    const { value } = this;
    const isThere = typeof value === "object" && value !== null && Object.hasOwn(value, key);
    return new Field(this.file, [...this.path, key], isThere ? Reflect.get(value, key) : undefined);
  }

  /** The same place, with what its value has become. */
  holding(value: unknown): Field {
    return new Field(this.file, this.path, value);
  }

  get items(): Field[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.get(index)) : [];
  }

  get keys(): string[] {
    return isMapping(this.value) ? Object.keys(this.value) : [];
  }

  error(message: string, hint?: string, place = this.place): undefined {
    this.file.findings.errors.push({ message, hint, place });
  }

  keyFault(severity: keyof Findings, message: string, hint?: string): void {
    this.file.findings[severity].push({ message, hint, place: this.locate("key") });
  }

  /** The value if it has this shape. Otherwise each fault is reported at its own line. */
  as<T>(schema: z.ZodMiniType<T>): T | undefined {
    const parsed = schema.safeParse(this.value);
    for (const issue of parsed.error?.issues ?? []) {
      const field = issue.path.reduce((parent: Field, key) => parent.get(key), this);
      const problem = field.value === undefined ? "is missing" : `must be ${expectation(issue)}`;
      field.error(`${field.path.length > 0 ? `"${field.name}"` : field.name} ${problem}`);
    }
    return parsed.data;
  }

  allowOnly(known: readonly string[], where: string): void {
    for (const key of this.keys.filter((each) => !known.includes(each))) {
      const near = nearName(key, known);
      this.get(key).keyFault(
        "errors",
        `"${key}" is not supported ${where}`,
        near ? `Did you mean "${near}"?` : `tea knows: ${known.join(", ")}.`,
      );
    }
  }

  /** A missing or merged key is shown at the nearest thing around it. */
  private locate(part: "key" | "value"): Place {
    const { source, document } = this.file;
    let node: unknown = document.contents;
    let keyNode: unknown;
    for (const key of this.path) {
      const parent = isAlias(node) ? node.resolve(document) : node;
      const pair = isMap(parent)
        ? parent.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
        : undefined;
      const child = pair ? (pair.value ?? pair.key) : isSeq(parent) ? parent.items[Number(key)] : undefined;
      if (!child) break;
      [node, keyNode] = [child, pair?.key];
    }
    const shown = part === "key" ? (keyNode ?? node) : node;
    const offset = (isNode(shown) && shown.range?.[0]) || 0;
    const isBlock = isScalar(shown) && shown.type?.startsWith("BLOCK");
    const firstLine = isBlock ? /^.*\n[ \t]*/.exec(source.text.slice(offset, offset + 1000)) : null;
    return { source, offset: offset + (firstLine?.[0].length ?? 0) };
  }
}
