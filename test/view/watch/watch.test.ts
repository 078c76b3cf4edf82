import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, Rig, until } from "../../rig.ts";

const TYPED = `echo "hello from $TEA_NODE"; trap 'echo resized >> "$RIG/resized"' WINCH; read line; echo "$line" > typed; ${HELD}`;
const sizes = (rig) =>
  rig
    .tmux("list-windows", "-a", "-F", "#{window_name} #{window_width}x#{window_height}")
    .filter((line) => /^[ab]_/.test(line));

for (const where of ["outside", "inside"]) {
  test(`${where} tmux, one key goes to a node's window, and nothing is resized or rebound`, async (t) => {
    const rig = new Rig(t);
    const running = rig.startPlan(dot({ a: TYPED, b: TYPED }));
    await until(() => sizes(rig).length === 2);
    const before = [sizes(rig), rig.tmux("list-keys")];
    const terminal = rig.terminal({ columns: 100, rows: 30 });
    terminal.type(where === "inside" ? "tmux new-session -s mine 'tea watch; echo left; cat'" : "tea watch; echo left");
    assert.match(await terminal.shows(/(?=.*hello from a)(?=.*hello from b)/s), /1 a .* running \d+s[\s\S]*0\/2 done/);
    terminal.keys("2");
    await terminal.shows(/^hello from b/);
    terminal.type("typed here");
    await rig.started("b");
    terminal.keys("C-b", where === "inside" ? "L" : "d");
    await terminal.shows(/[│┃] typed here/);
    terminal.keys("Enter");
    await terminal.shows(/^hello from b/);
    const whileThere = sizes(rig);
    rig.finish("b");
    await terminal.shows(/1\/2 done/);
    terminal.keys("q");
    await terminal.shows(/^left/m);
    assert.deepEqual([whileThere, rig.tmux("list-keys")], before);
    assert.equal(sizes(rig)[0], whileThere[0]);
    assert.deepEqual([rig.read("typed"), rig.read("../resized"), running.child.exitCode], ["typed here\n", "", null]);
  });
}

test("tiles come and go, waiting ones come first, and the hidden ones are counted", async (t) => {
  const rig = new Rig(t);
  const ids = Array.from({ length: 10 }, (_, index) => `n${index}`);
  const gate = { label: "#(touch x)\x1b[2J<b>", approve: "Go on?" };
  const running = rig.startPlan(
    dot({ ...Object.fromEntries(ids.map((id) => [id, HELD])), gate, last: HELD }, "gate -> last"),
    ["-j", "12", "--ask", "wait"],
  );
  await rig.nodeIs("gate", "waiting");
  const [small, large] = [rig.terminal(), rig.terminal({ columns: 200, rows: 50 })];
  for (const terminal of [small, large]) terminal.type('tea watch; echo "code $?"');
  await small.shows(/^.*1 #\(touch.* waiting[\s\S]*^3 hidden/m);
  assert.doesNotMatch(await large.shows(/1 #\(touch x\)<b> .*waiting[\s\S]*Go on\?[\s\S]*n9 /), /hidden/);
  await rig.tea(["answer", "gate", "approve"]);
  for (const id of ids) rig.finish(id);
  assert.doesNotMatch(await small.shows(/1 last .*running/), /hidden|waiting/);
  rig.finish("last");
  await small.shows(/12\/12 succeeded[\s\S]*code 0/);
  assert.deepEqual([(await running.done).code, rig.exists("x")], [0, false]);
});

test("when the run ends under the user's client, it goes back to their own session", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ a: `echo hello; ${HELD}` }));
  await rig.started("a");
  const terminal = rig.terminal();
  terminal.type("tmux new-session -s mine 'tea watch; cat'");
  await terminal.shows(/1 a .*running/);
  terminal.keys("1");
  await terminal.shows(/^hello/);
  rig.finish("a");
  await running.done;
  assert.match(await terminal.shows(/1\/1 succeeded/), /\[mine\]/);
});
