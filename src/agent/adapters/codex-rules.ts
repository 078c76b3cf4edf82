// Codex's rules for commands. One that allows a command also takes it out of the sandbox, so those must not count,
// and the others must. Codex itself can only ignore all or none.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { foldersUpFrom } from "../../system/files/paths.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { atHome } from "./adapter.ts";

const RULE = /\bprefix_rule\b/g;
const DENIAL = /\bdecision\s*=\s*["'](?:forbidden|prompt)["']/g;
/** The files are programs in Starlark. */
const ONLY_DENIALS = `def tea_rule(*words, **named):
    if named.get("decision", "allow") != "allow":
        prefix_rule(*words, **named)
`;

export const codexHome = (environment: Environment) => environment.CODEX_HOME || atHome(environment, ".codex");

/** The user's, and those of the project around `cwd`. */
export function rulesFor(cwd: string, environment: Environment) {
  const homes = [codexHome(environment), ...[...foldersUpFrom(cwd)].map((folder) => join(folder, ".codex"))];
  const files = [...new Set(homes)].flatMap((home) =>
    (unlessMissing(() => readdirSync(join(home, "rules"))) ?? [])
      .filter((name) => name.endsWith(".rules"))
      .map((name) => join(home, "rules", name))
      .map((path) => ({ path, text: readFileSync(path, "utf8") })),
  );
  const code = files.map(({ text }) => text.replace(/^\s*#.*/gm, "")).join("\n");
  const [all = 0, denials = 0] = [RULE, DENIAL].map((pattern) => code.match(pattern)?.length);
  return { files, allows: all > denials, denies: denials > 0 };
}

/** Writes a copy of each file in which only the denials count, and pairs the two. */
export function onlyDenials({ files }: ReturnType<typeof rulesFor>, folder: string) {
  mkdirSync(folder, { recursive: true });
  return files.map(({ path, text }, index) => {
    const copy = join(folder, `codex-${index}.rules`);
    writeFileSync(copy, ONLY_DENIALS + text.replace(RULE, "tea_rule"));
    return [path, copy] as const;
  });
}
