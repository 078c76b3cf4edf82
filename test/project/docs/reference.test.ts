import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { createProgram } from "../../src/cli/program.ts";
import { ATTRIBUTES } from "../../src/plan/attributes/table.ts";
import { Rig, ROOT } from "../rig.ts";

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const allCommands = (command) => command.commands.flatMap((each) => [each, ...allCommands(each)]);
const COMMANDS = allCommands(createProgram("0", () => {})).filter((command) => command.description());

for (const page of PAGES) {
  const examples = [...read(page).matchAll(/^```(dot|yaml)\n([\s\S]*?)^```/gm)].filter(
    ([, kind, text]) => kind === "dot" || /^nodes:/m.test(text),
  );
  for (const [index, [, kind, text]] of examples.entries()) {
    test(`example ${index + 1} of ${page} runs`, async (t) => {
      const rig = new Rig(t);
      rig.write(`example.${kind}`, text);
      // An example that needs options opens with its command line.
      const command =
        /^(?:\/\/|#) (tea (?:run|validate) .*)/.exec(text)?.[1].replace(/\S+\.(dot|yaml)/, `example.${kind}`) ??
        `tea run example.${kind}`;
      const { code, stderr } = await rig.spawn("sh", ["-c", command]).done;
      assert.equal(code, 0, stderr);
      assert.doesNotMatch(stderr, /warning/);
    });
  }
}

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

test("every link between pages leads somewhere", () => {
  for (const page of PAGES) {
    for (const [, target] of read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g))
      assert.ok(existsSync(join(ROOT, dirname(page), target)), `${page}: ${target}`);
  }
});

test("the table of attributes has each one, with its help, and says which keep a success", () => {
  const rows = [...read("docs/attributes.md").matchAll(/^\| `(\w+)` +\|(.*)\|(.*)\|$/gm)];
  const documented = rows.map(([, name, meaning, undoes]) => [name, meaning.trim().replaceAll("`", ""), undoes.trim()]);
  const capital = (text) => text[0].toUpperCase() + text.slice(1);
  const known = Object.entries(ATTRIBUTES).map(([name, row]) => [
    name,
    capital(row.help),
    row.keepsSuccess ? "No" : "Yes",
  ]);
  assert.deepEqual(documented.sort(), known.sort());
});
