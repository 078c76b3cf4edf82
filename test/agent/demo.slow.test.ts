import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, Rig } from "../rig.ts";

test("the demo needs no model, merges six stories, and says which need a look", async (t) => {
  const rig = new Rig(t);
  const { code, stdout, stderr } = await rig.spawn("sh", [fixture("agents/demo.sh")], { env: { DEMO_PAUSE: "0" } })
    .done;
  assert.equal(code, 0, stderr);
  assert.match(stderr, /Show a price: review 2\/3/);
  assert.match(stderr, /Look at Give a discount: It asked.*How many percent/);
  assert.match(stderr, /Look at Add the sales tax: An earlier version was passing only by.*test\/prices\.js/);
  assert.match(stderr, /Keep a cart \(src\/cart\.js, test\/cart\.js; 1 review; .*\)\n +A cart is a list/);
  const cwd = /^The project is in (.*)/m.exec(stdout)[1];
  const shell = async (script) => (await rig.spawn("sh", ["-c", script], { cwd }).done).stdout;
  assert.equal(await shell("git rev-list --count main..tea/backlog; git status --porcelain"), "6\n");
  assert.equal(await shell("git diff main tea/backlog -- test/prices.js src/prices.js"), "");
  assert.match(await shell("git show tea/backlog:src/format.js"), /toFixed/);
});
