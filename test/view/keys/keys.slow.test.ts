import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig } from "../../rig.ts";

const PLAN = dot(
  { held: `echo holding; ${HELD}`, broken: `${NOTED}; echo first; echo cause; test -e mended`, after: NOTED },
  "broken -> after; held -> after",
);

for (const command of ["run plan.dot", "status --wait", "watch"]) {
  test(`the keys steer a run from tea ${command}`, async (t) => {
    const rig = new Rig(t);
    rig.write("plan.dot", PLAN);
    if (command !== "run plan.dot") await rig.tea(["run", "plan.dot", "--detach"]);
    const terminal = rig.terminal({ columns: 100 });
    const press = (key, pattern) => {
      terminal.keys(key);
      return terminal.shows(pattern);
    };
    terminal.type(`tea ${command}; echo ended $?`);
    await terminal.shows(/(?=.*1 failed)(?=.*\? keys)/s);
    if (command === "watch") await press("Tab", /r retry/);
    else await terminal.shows(/Phase 1 · 1 of 2 done\n >✗ broken .* exit code 1 · cause\n {2}▸ held .*\n· Phase 2/);
    await press("o", /broken: the end of its log[\s\S]*^first\ncause/m);
    await press("a", /"broken" has no open question/);
    await press("s", /Skip broken.*y\/N/);
    await press("n", /^(?!.*y\/N)/s);
    await press("p", /Paused the run/);
    await terminal.shows(/p go on/);
    rig.write("mended", "");
    await press("r", /Retrying broken/);
    await press("p", /Going on/);
    await rig.nodeIs("broken", "succeeded");
    await press("?", /Cancel the whole run/);
    await press("C", /stop all that runs\? y\/N/);
    await press("y", /ended \d+/);
    assert.deepEqual([rig.ran().sort(), (await rig.status()).status], [["broken", "broken", "held"], "cancelled"]);
  });
}

test("an answer takes a note, and the live view goes to a window and comes back when the run ends", async (t) => {
  const rig = new Rig(t);
  rig.write(
    "plan.dot",
    dot({ gate: { approve: "Ship?", prompt: "Ship", agent: `grep -q "pasted lines" && echo inside; ${HELD}` } }),
  );
  const terminal = rig.terminal({ columns: 50, rows: 10 });
  terminal.type("tea run plan.dot --ask wait; echo ended $?");
  await terminal.shows(/a answer/);
  terminal.keys("a");
  await terminal.shows(/1 approve · 2 reject/);
  terminal.keys("1");
  await terminal.shows(/Note/);
  terminal.type("pasted\rlines");
  await terminal.shows(/pasted lines _/);
  terminal.keys("Enter");
  await terminal.shows(/▸ gate .*inside/);
  terminal.keys("Tab");
  await terminal.shows(/>▸ gate/);
  terminal.keys("Enter");
  await terminal.shows(/^inside/m);
  rig.finish("gate");
  await terminal.shows(/ended 0/);
});

test("tea watch gives the screen back on Ctrl-Z and on a signal that ends it", async (t) => {
  const rig = new Rig(t);
  rig.startPlan(dot({ a: HELD }));
  await rig.started("a");
  const terminal = rig.terminal();
  const modes = () => terminal.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")[0];
  terminal.type("ulimit -c 0; tea watch");
  await terminal.shows(/1 a .*running/);
  terminal.keys("C-z");
  await terminal.shows(/Stopped/);
  assert.equal(modes(), "0 1 1");
  terminal.type("fg");
  await terminal.shows(/1 a .*running/);
  terminal.keys("C-\\");
  await terminal.shows(/Quit/);
  assert.equal(modes(), "0 1 1");
});
