import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { createProgram } from "../../../src/cli/program.ts";
import { ATTRIBUTES } from "../../../src/plan/attributes/table.ts";
import { ROOT } from "../../rig.ts";
import { PAGES, read } from "./pages.ts";

const allCommands = (command) => command.commands.flatMap((each) => [each, ...allCommands(each)]);
const COMMANDS = allCommands(createProgram("0", () => {})).filter((command) => command.description());

test("the reference names every command and option, and the agents' guide every option of run", () => {
  const assertNames = (page, words) => {
    for (const word of words) assert.match(read(page), new RegExp(`${word}(?![\\w-])`), `${page} lacks ${word}`);
  };
  for (const command of COMMANDS) {
    const options = command.options.filter(({ hidden }) => !hidden).map(({ long }) => long);
    assertNames("docs/cli-reference.md", [`${command.parent.name()} ${command.name()}`, ...options]);
    if (command.name() === "run" && command.parent.name() === "tea") assertNames("docs/llm-guide.md", options);
  }
});

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link between pages leads to a file, and to a heading in it", () => {
  for (const page of PAGES) {
    for (const [link, file, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(join(ROOT, target)), `${page}: ${link}`);
      if (anchor) assert.ok(anchorsOf(target).includes(anchor), `${page}: ${link}`);
    }
  }
});

test("the table of attributes has each one, with its help, and says which keep a success", () => {
  const rows = [...read("docs/attributes.md").matchAll(/^\| \[`(\w+)`\]\S+ +\| Node +\|(.*)\|(.*)\|$/gm)];
  const documented = rows.map(([, name, meaning, undoes]) => [
    name,
    meaning.trim().replaceAll("`", "").toLowerCase(),
    undoes.trim(),
  ]);
  const known = Object.entries(ATTRIBUTES).map(([name, row]) => [
    name,
    row.help.toLowerCase(),
    row.keepsSuccess ? "No" : "Yes",
  ]);
  assert.deepEqual(documented.sort(), known.sort());
});
