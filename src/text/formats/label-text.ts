// The text that Graphviz draws for a label, with a line end for each break.
import { decodeEntities } from "./entities.ts";

export interface Labelled {
  readonly id: string;
  /** As written. Scripts get this. */
  readonly label: string;
  /** What is drawn, where the label alone does not tell: HTML, a record, or text that never was DOT. */
  readonly shown?: string | undefined;
}

export function shownLabel({ label, shown }: Labelled): string {
  return shown ?? stringLabel(label);
}

/** `\n`, `\l` and `\r` are breaks, `\E` is empty for a node, and any other backslash only guards what follows it. */
export function stringLabel(label: string): string {
  const meaning = (_: string, char: string) => (char === "" || char === "E" ? "" : "nlr".includes(char) ? "\n" : char);
  return decodeEntities(label.replace(/\\([\s\S]?)/g, meaning));
}

/** Each field is a line, without its `<port>`. */
export function recordLabel(label: string): string {
  return stringLabel(
    label.replace(/\\[\s\S]|<[^<>]*>|[{|}]/g, (part) => (part[0] === "\\" ? part : part[0] === "<" ? "" : "\n")),
  );
}

/** For `label=<...>`. A break or a table's row ends a line, and white space does not. */
export function htmlLabel(label: string): string {
  const meaning = (tag: string) => (/^<(?:br|\/tr)\b/i.test(tag) ? "\n" : /^<\/td\b/i.test(tag) ? " " : "");
  return decodeEntities(label.replace(/\s+/g, " ").replace(/<[^<>]*>/g, meaning));
}
