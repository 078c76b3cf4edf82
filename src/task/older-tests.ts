// Finds the changes by which work could pass a test that it ought to fail: to older tests, and to the runner's settings.

import { posix } from "node:path";
import { splitWords } from "../text/shell/words.ts";
import type { Git } from "./worktree/git.ts";

const TEST_FOLDER = /(?:^|\/)(?:tests?|__tests__|specs?|e2e|t|testdata|__snapshots__)\//i;
const TEST_NAME =
  /^(?:(?:.*[._-])?(?:tests?|spec)(?:\.\w+)?|test[_-].*|.*[a-z\d]Tests?\.\w+|.*\.(?:feature|snap|bats))$/;
const SETTINGS =
  /^(?:\.mocharc(?:\..+)?|mocha\.opts|(?:vitest|vite|jest|ava|karma|playwright|cypress)\.(?:conf|config|workspace|setup)\..+|conftest\.py|sitecustomize\.py|\.?pytest\.(?:ini|toml)|\.rspec|\.taprc|\.npmrc|phpunit\.xml.*|bunfig\.toml)$/;
/** By the program that reads them. */
const RECIPES = [
  [/\bg?make\b/, /^(?:(?:GNU)?[Mm]akefile|.+\.mk)$/],
  [/\bjust\b/, /^\.?justfile$/i],
  [/\btask\b/, /^Taskfile\.ya?ml$/],
  [/\b[tn]ox\b/, /^(?:tox\.ini|noxfile\.py)$/],
] as const;
const TEST_RECIPE = /^[\w -]*(?:test|check)[\w -]*:.*(?:\r?\n\t.*)+/gm;
/** Such a test keeps all others from running. */
const FOCUS = /\b(?:(?:it|test|describe|context|suite)\.only|fit|fdescribe)\(["'`]/;
const PYTHON_SETTINGS = /^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/;
const PYTEST_SECTION = /^\[(?:tool[.:])?pytest\b.*\n(?:(?!\[).*\n?)*/gm;
const RUNNER_KEYS = ["scripts", "mocha", "jest", "ava", "tap", "jasmine", "nyc", "c8"];
/** The word after one of these is a program too. */
const RUNS_NEXT = /^(?:(?:ba|da|z|k)?sh|node|tsx|python[\d.]*|ruby|perl|php|env|exec|source|\.|!|-.*|\w+=.*)$/;

export interface TestChange {
  /** From git's top. */
  readonly path: string;
  readonly isNew: boolean;
  /** What to put there in place of the whole older file. */
  readonly content?: string;
}

export const isTestFile = (path: string) => TEST_FOLDER.test(path) || TEST_NAME.test(posix.basename(path));

/** The files that a shell text runs, as opposed to those that it only reads. */
export function scriptsIn(text: string): string[] {
  return text.split(/&&|\|\||[;|\n(){}]/).flatMap((command) => {
    const word = (splitWords(command) ?? []).find((each) => !RUNS_NEXT.test(posix.basename(each)));
    return word ?? [];
  });
}

function objectIn(text: string | undefined): Record<string, unknown> {
  try {
    return Object(JSON.parse(text ?? "{}"));
  } catch {
    return {};
  }
}

/** `prefix` leads from git's top to where the test runs. */
export async function testChangesBetween(git: Git, from: string, to: string, test: string, prefix: string) {
  const read = (tree: string, path: string) => git.ask("cat-file", "blob", `${tree}:${path}`);
  const listed = await git.list("diff-tree", "-r", "--name-status", "--no-renames", from, to);
  const { scripts = {} } = objectIn(await read(from, posix.join(prefix, "package.json")));
  const ofPackage = Object.entries(Object(scripts)).filter(([name]) => /test/.test(name) || test.includes(name));
  const makefile = /\bg?make\b/.test(test) ? await read(from, posix.join(prefix, "Makefile")) : undefined;
  const recipes = makefile?.match(TEST_RECIPE)?.map((rule) => rule.replace(/^\S.*|^\t[@+-]*/gm, "")) ?? [];
  const commands = [test, ...ofPackage.map(([, text]) => String(text)), ...recipes].join("\n");
  const named = new Set(scriptsIn(commands).map((word) => posix.join(prefix, word)));
  let hadTests: boolean | undefined;
  const changes: TestChange[] = [];
  for (let index = 0; index < listed.length; index += 2) {
    const [isNew, path = ""] = [listed[index] === "A", listed[index + 1]];
    const name = posix.basename(path);
    const isRecipe = RECIPES.some(([runner, file]) => runner.test(commands) && file.test(name));
    const isFocused = isNew && isTestFile(path) && FOCUS.test((await read(to, path)) ?? "");
    const isSetting = SETTINGS.test(name) || isRecipe || isFocused;
    if (name === "package.json" && !isNew) {
      const [before, now] = [objectIn(await read(from, path)), objectIn(await read(to, path))];
      const content = JSON.stringify({ ...now, ...Object.fromEntries(RUNNER_KEYS.map((key) => [key, before[key]])) });
      if (RUNNER_KEYS.some((key) => JSON.stringify(before[key]) !== JSON.stringify(now[key])))
        changes.push({ path, isNew, content });
    } else if (!isNew && (isSetting || isTestFile(path) || named.has(path))) changes.push({ path, isNew });
    else if (isSetting || PYTHON_SETTINGS.test(name)) {
      const sectionIn = async (tree: string) => `${(await read(tree, path))?.match(PYTEST_SECTION) ?? ""}`.trim();
      if (!isSetting && (await sectionIn(from)) === (await sectionIn(to))) continue;
      // In a project without tests, the first settings can silence none.
      hadTests ??= (await git.list("ls-tree", "-r", "--name-only", from)).some(isTestFile);
      if (hadTests || (isRecipe && makefile !== undefined)) changes.push({ path, isNew });
    }
  }
  return changes;
}
