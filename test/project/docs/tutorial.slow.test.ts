import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../../rig.ts";
import { blocksOf } from "./pages.ts";
import { replay } from "./reader.ts";

async function typeIntoNode(rig, command) {
  const terminal = rig.terminal();
  terminal.type(command);
  await terminal.shows(/Name the release:/);
  terminal.type("Aurora");
  await rig.nodeIs("ship", "waiting");
  terminal.keys("C-b", "d");
  await terminal.shows(/detached/);
  terminal.type("exit");
}

test("the tutorial's files and commands give the output that it shows", async (t) => {
  const rig = new Rig(t);
  rig.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
  for (const { kind, text, file } of blocksOf("docs/tutorial.md")) {
    if (file) rig.write(file, text);
    else if (kind === "console") await replay(rig, text);
    else await typeIntoNode(rig, text.trim());
  }
  assert.match(rig.read("report.html"), /task\.dot/);
  await rig.assertNothingLeft();
});
