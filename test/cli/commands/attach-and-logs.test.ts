import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, Rig } from "../../rig.ts";

const PLAN = dot({ a: `echo window-of-a; ${HELD}`, b: `echo window-of-b; ${HELD}` });

test("attach goes to a node's window from outside tmux", async (t) => {
  const rig = new Rig(t);
  rig.startPlan(PLAN, ["--dot-socket", "apart"]);
  await rig.started("a", "b");
  const terminal = rig.terminal();
  terminal.type("tea attach b; echo back $?");
  await terminal.shows(/window-of-b/);
  terminal.keys("C-b", "d");
  await terminal.shows(/back 0/);
  assert.match((await rig.tea(["attach"])).stderr, /needs a terminal/);
});

for (const session of ["tea-dot", "mine"]) {
  test(`attach switches the user's client from inside tmux, with the run in ${session}`, async (t) => {
    const rig = new Rig(t);
    const terminal = rig.terminal();
    // A login shell would reset PATH, and might find another tmux.
    terminal.type("tmux new-session -s mine sh");
    await terminal.shows(/\[mine\]/);
    rig.startPlan(PLAN, ["--dot-session", session]);
    await rig.started("a", "b");
    rig.tmux("send-keys", "-t", "mine:0", `${rig.root}/bin/tea attach`, "Enter");
    assert.match(await terminal.shows(/window-of-a/), new RegExp(`\\[${session}\\]`));
  });
}

test("logs gives a pipe plain text, and names what it cannot find", async (t) => {
  const rig = new Rig(t);
  assert.match((await rig.tea(["logs", "a"])).stderr, /There is no run/);
  const { result } = await rig.runPlan(
    dot(
      { build: { label: "The build", command: "printf '\\033[31mred\\033[0m é\\n'; false" }, next: "true" },
      "build -> next",
    ),
  );
  await rig.runPlan(dot({ other: "true" }));
  const run = ["--run", result.run_id.slice(0, 6)];
  assert.equal((await rig.tea(["logs", "The build", ...run])).stdout, "red é\n");
  assert.equal((await rig.tea(["logs", "build", "--raw", ...run])).stdout, "\x1b[31mred\x1b[0m é\r\n");
  for (const [args, message] of [
    [["logs", "biuld", ...run], /"build"/],
    [["logs", "next", ...run], /skipped/],
    [["logs", "build", "--attempt", "2", ...run], /only 1 attempt/],
    [["logs", "build", "--run", "0"], new RegExp(result.run_id)],
    [["attach", "build", ...run], /no open window/],
  ]) {
    const { code, stderr } = await rig.tea(args);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});
