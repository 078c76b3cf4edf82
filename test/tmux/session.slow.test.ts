import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../rig.ts";

const PLAN = dot(
  { a: "echo one", b: 'tmux rename-window -t "$TMUX_PANE" other; echo two', c: "exit 4" },
  "a -> b -> c",
);
const CONFS = [
  "set -g base-index 1\nset -g pane-base-index 1\nset -g renumber-windows on",
  "set -g remain-on-exit on",
  "set -g destroy-unattached on",
  "set -g default-shell /bin/false\nset -g default-command 'exit 9'",
  "set-hook -g after-new-window split-window",
  "this is no command",
];

for (const tmuxConf of CONFS) {
  test(`a plan runs under the tmux.conf ${JSON.stringify(tmuxConf)}`, async (t) => {
    const rig = new Rig(t, { tmuxConf });
    const { nodes } = await rig.runPlan(PLAN);
    assert.deepEqual([rig.log(nodes.a), rig.log(nodes.b), nodes.c.exit_code], ["one\n", "two\n", 4]);
    await rig.assertNothingLeft();
  });
}

test("LC_ALL=C, a session name with a dot, and a separate server", async (t) => {
  const rig = new Rig(t);
  const where = "tmux display -p -t $TMUX_PANE '#{session_name} #{b:socket_path}'";
  const args = ["--dot-session", "v1.2", "--dot-socket", "apart"];
  const { code, nodes } = await rig.runPlan(dot({ é: where }), args, { env: { LC_ALL: "C" } });
  assert.equal(code, 0);
  assert.equal(rig.log(nodes.é), "v1_2 apart\n");
  await rig.assertNothingLeft();
});

test("runs that start together share a session, and outlast each other", async (t) => {
  const rig = new Rig(t);
  const runs = ["x", "y", "z"].map((id) => {
    rig.write(`${id}.dot`, dot({ [id]: HELD, after: "true" }, `${id} -> after`));
    return rig.start(["run", `${id}.dot`]);
  });
  await rig.started("x", "y", "z");
  assert.deepEqual(rig.tmux("list-sessions", "-F", "#{session_name}"), ["tea-dot"]);
  for (const [n, id] of ["x", "y", "z"].entries()) {
    rig.finish(id, n);
    assert.equal((await runs[n].done).code, Math.min(n, 1));
  }
  await rig.assertNothingLeft();
});

for (const session of ["tea-dot", "tea-dot-mine"]) {
  test(`the user's session, windows and options are untouched by a run in ${session}`, async (t) => {
    const rig = new Rig(t, { tmuxConf: "set -g remain-on-exit on" });
    rig.tmux("new-session", "-d", "-s", "tea-dot-mine", "-n", "a_1_0");
    const snapshot = () => [
      ...rig.tmux(
        "list-panes",
        "-a",
        "-F",
        "#{session_name} #{window_name} #{pane_pid} #{window_active} #{pane_width}",
      ),
      ...["-s", "-g", "-gw", "-w"].flatMap((scope) => rig.tmux("show-options", scope)),
      ...["show-options", "show-hooks", "show-environment"].flatMap((command) =>
        rig.tmux(command, "-t", "tea-dot-mine"),
      ),
      ...rig.tmux("list-clients"),
    ];
    const before = snapshot();
    assert.equal(
      (await rig.runPlan(dot({ a: "true" }), ["--dot-session", session], { env: { DISPLAY: ":7" } })).code,
      0,
    );
    assert.deepEqual(snapshot(), before);
  });
}

test("a run carries on when its tmux client is detached", async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(dot({ a: HELD, b: NOTED }, "a -> b"));
  await rig.started("a");
  rig.tmux("detach-client", "-s", "tea-dot");
  await until(() => rig.tmux("list-clients").length === 0);
  rig.finish("a");
  assert.equal((await run.done).code, 0);
  assert.deepEqual(rig.ran(), ["a", "b"]);
  await rig.assertNothingLeft();
});

for (const [which, kept] of [
  ["failed", ["bad"]],
  ["all", ["good", "bad"]],
]) {
  test(`--dot-keep-windows ${which} leaves those windows with their output`, async (t) => {
    const rig = new Rig(t);
    const { nodes } = await rig.runPlan(dot({ good: "true", bad: "echo; echo look; false" }), [
      "--dot-keep-windows",
      which,
    ]);
    assert.deepEqual(
      rig.tmux("list-windows", "-a", "-F", "#{window_name}"),
      kept.map((id) => nodes[id].window),
    );
    assert.match(rig.tmux("capture-pane", "-p", "-S", "-", "-t", rig.window("bad")).join("\n"), /look/);
    assert.equal(rig.log(nodes.bad), "\nlook\n");
  });
}

test("a server of another version that never takes the client is named as the cause", async (t) => {
  const rig = new Rig(t);
  // As tmux 3.6 behaves with an older server: plain commands work, and a control client hangs in silence.
  const upgraded = `#!/bin/sh
case " $* " in *" -V "*) echo tmux 9.9 ;; *" -C "*) exec sleep 8001 ;; *) PATH=$OLD_PATH exec tmux "$@" ;; esac\n`;
  rig.write("new/tmux", upgraded, 0o755);
  rig.tmux("new-session", "-d", "-s", "desk");
  const env = { PATH: `${rig.path("new")}:${rig.env.PATH}`, OLD_PATH: rig.env.PATH };
  const { code, stderr } = await rig.runPlan(dot({ a: "true" }), [], { env });
  assert.equal(code, 2);
  assert.match(stderr, /is version \S+, and tmux 9\.9 cannot use it[\s\S]*--socket/);
  assert.deepEqual(await rig.processes(/^sleep 8001/), []);
});

test("runs that start and end at the same moment do not crash the server that they share", async (t) => {
  const rig = new Rig(t);
  const plan = rig.write("plans/shared.dot", dot({ a: "true" }));
  for (const name of ["one", "two"]) rig.write(`${name}/file`, "");
  const both = `for each in one two; do (cd $each; tea run -q '${plan}' || echo failed) & done; wait`;
  for (let round = 0; round < 10; round++) assert.equal((await rig.spawn("bash", ["-c", both]).done).stdout, "");
});
