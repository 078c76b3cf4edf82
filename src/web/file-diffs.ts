// Splits a git patch by file.

import { shorten } from "../text/printable.ts";
import type { FileDiff } from "./protocol.ts";

const MOST_LINES = { ofAFile: 3000, inAll: 30_000 };
const LONGEST_LINE = 2000;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };
/** The lines of these look like those of any file. */
const KINDS: Record<string, string> = { 100755: "executable", 120000: "symbolic link", 160000: "submodule" };
/** What would hide or reorder a part of a line that a person is about to approve. */
const UNSEEN = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

const visible = (text: string) =>
  text.replace(UNSEEN, (char) => `‹${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}›`);

/** git quotes an unusual name as C would, byte by byte. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return visible(name);
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return visible(Buffer.from(bytes, "latin1").toString());
}

function headingOf([names = "", ...header]: readonly string[]): Pick<FileDiff, "path" | "change"> {
  const after = (start: string) => header.find((line) => line.startsWith(start))?.slice(start.length);
  const [from, to, mode] = [after("rename from "), after("rename to "), after("new mode ")];
  const keptMode = after("index ")?.match(/ (120000|160000)$/)?.[1];
  const changes = [
    after("new file mode ") && "new",
    after("deleted file mode ") && "deleted",
    KINDS[after("new file mode ") ?? keptMode ?? ""],
    from && `renamed from ${unquoted(from)}`,
    mode && `mode ${mode}`,
    after("Binary files ") && "binary",
  ];
  // Unless it is renamed, the line has the same name twice, which may have spaces.
  const path = to ? unquoted(to) : unquoted(names.slice((names.length + 1) / 2)).slice("b/".length);
  return { path, change: changes.filter(Boolean).join(", ") };
}

export function filesOfPatch(patch: string): FileDiff[] {
  let room = MOST_LINES.inAll;
  return `\n${patch.replace(/\n$/, "")}`
    .split("\ndiff --git ")
    .slice(1)
    .map((part) => {
      const all = part.split("\n");
      const firstHunk = all.findIndex((line) => line.startsWith("@@"));
      const body = firstHunk === -1 ? [] : all.slice(firstHunk);
      const lines = body
        .slice(0, Math.min(room, MOST_LINES.ofAFile))
        .map((line) => visible(shorten(line.replace(/\r$/, ""), LONGEST_LINE)));
      room -= lines.length;
      const count = (sign: string) => body.filter((line) => line.startsWith(sign)).length;
      const heading = headingOf(all.slice(0, all.length - body.length));
      return { ...heading, added: count("+"), removed: count("-"), lines, leftOut: body.length - lines.length };
    });
}
