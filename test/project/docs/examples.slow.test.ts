// Every fenced block of the README and the docs is a test. scenes.ts has what some need, and says which are only checked.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { blocksOf, PAGES } from "./pages.ts";
import { Reader, replay } from "./reader.ts";
import { namesRealScripts, SCENES } from "./scenes.ts";

/** A file that needs options opens with its command line. */
function runFile(name) {
  return (reader, text) => {
    const command = /^(?:\/\/|#) (tea run .*)/.exec(text)?.[1] ?? `tea run ${name}`;
    reader.write(command.split(" ")[2], text);
    return reader.type(command);
  };
}

const BY_KIND = {
  dot: runFile("plan.dot"),
  yaml: runFile("workflow.yaml"),
  sh: (reader, text) => (/^npm /m.test(text) ? namesRealScripts(reader, text) : reader.type(text)),
  console: replay,
};

// The tutorial's blocks build on each other, in tutorial.test.ts. The architecture's plain text is a drawing.
const EXAMPLES = PAGES.filter((page) => page !== "docs/tutorial.md")
  .flatMap(blocksOf)
  .filter(({ page, kind }) => !(page === "docs/architecture.md" && kind === "text"));

describe("the examples", { concurrency: 3 }, () => {
  for (const { page, kind, text, line } of EXAMPLES) {
    test(`${page}:${line}`, async (t) => {
      const scene = Object.entries(SCENES[page] ?? {}).find(([key]) => text.includes(key))?.[1] ?? BY_KIND[kind];
      assert.ok(scene, `Nothing runs a block of the kind "${kind}". Give it a scene in scenes.ts.`);
      await scene(new Reader(t), text, page);
    });
  }
});

test("each scene belongs to exactly one example", () => {
  for (const [page, scenes] of Object.entries(SCENES)) {
    for (const key of Object.keys(scenes))
      assert.equal(
        EXAMPLES.filter((each) => each.page === page && each.text.includes(key)).length,
        1,
        `${page}: ${key}`,
      );
  }
});
