import assert from "node:assert/strict";
import { test } from "node:test";
import { headlineOf } from "../../src/task/task.ts";

const check = (cases: [prompt: string | undefined, headline: string | undefined][]) => {
  for (const [prompt, headline] of cases) assert.equal(headlineOf({ prompt }), headline, JSON.stringify(prompt));
};

test("a headline is the prompt's first line, without the marks of a heading", () =>
  check([
    ["\n\nAdd it\nand more", "Add it"],
    ["## Export\r\nText", "Export"],
    ["#12 is broken", "#12 is broken"],
    [" \n", undefined],
    [undefined, undefined],
  ]));

test("front matter gives its title, or else is passed over", () =>
  check([
    ["---\nid: 3\ntitle: Export a file\n---\n# Other", "Export a file"],
    ['---\ntitle: "Export: CSV"\n---\n', "Export: CSV"],
    ["---\r\ntitle: 'Export'\r\n---\r\nText", "Export"],
    ["---\nsubtitle: No\nepic:\n  title: Nor this\n---\n\n# Export", "Export"],
    ["---\ntitle: >\n  Folded\n...\nExport", "Export"],
    ["---\n---\nExport", "Export"],
    ["---\nid: 3\n---", undefined],
    ["Export\n---\ntitle: No\n---", "Export"],
  ]));
