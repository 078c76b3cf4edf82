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

test("the reference names every command and option", () => {
  const assertNames = (page, words) => {
    for (const word of words) assert.match(read(page), new RegExp(`${word}(?![\\w-])`), `${page} lacks ${word}`);
  };
  for (const command of COMMANDS) {
    const options = command.options.filter(({ hidden }) => !hidden).map(({ long }) => long);
    assertNames("docs/cli-reference.md", [`${command.parent.name()} ${command.name()}`, ...options]);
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

test("the list of attributes has each one, with its help, and says which keep a success", () => {
  const [, ...sections] = read("docs/attributes.md").split(/^## /m, 3);
  const documented = sections.flatMap((section, place) =>
    [...section.replaceAll("\n  ", " ").matchAll(/^- \[`(\w+)`\]\S+ (.*)$/gm)].map(([, name, meaning]) => [
      name,
      meaning.replaceAll("`", "").toLowerCase(),
      place === 0 ? "Yes" : "No",
    ]),
  );
  const known = Object.entries(ATTRIBUTES).map(([name, row]) => [
    name,
    row.help.toLowerCase(),
    row.keepsSuccess ? "No" : "Yes",
  ]);
  assert.deepEqual(documented.sort(), known.sort());
});
