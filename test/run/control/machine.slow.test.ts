// What the machine does to a run: it sleeps, its clock is set, and its disks fill up.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { sendSignal } from "../../../src/system/processes/process-tree.ts";
import { dot, HELD, Rig, until } from "../../rig.ts";

test("the time in which the machine slept is no stall and no timeout", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(
    dot({ quiet: { command: HELD, stall: "5s" }, limited: { command: HELD, timeout: "5s" } }),
  );
  await rig.started("quiet", "limited");
  const all = await rig.processes();
  for (const { pid } of all) sendSignal(pid, "SIGSTOP");
  // The length of the sleep is what is tested.
  await pause(5500);
  for (const { pid } of all) sendSignal(pid, "SIGCONT");
  const { run_id } = await rig.status();
  await until(() => /"clock"|node_stopping/.test(rig.read(`.tea/runs/${run_id}/journal.ndjson`)));
  for (const id of ["quiet", "limited"]) rig.finish(id);
  const { code, nodes } = await running.done;
  assert.equal(code, 0);
  assert.ok(nodes.limited.elapsed < 5, `${nodes.limited.elapsed}`);
});

test("a step of the clock, either way, changes no timeout", async (t) => {
  const check = async (hours, timeout) => {
    const rig = new Rig(t);
    const script = `const { existsSync } = require("fs"), Real = Date;
      const now = () => Real.now() + (existsSync(process.env.RIG + "/ran") ? ${hours} * 3.6e6 : 0);
      globalThis.Date = class extends Real { constructor(...parts) { super(...(parts.length ? parts : [now()])); } static now = now; };`;
    const env = { NODE_OPTIONS: `--require ${rig.write("clock.cjs", script)}` };
    const running = rig.startPlan(dot({ work: { command: `${HELD}`, timeout } }), ["--stream"], { env });
    await until(() => /"clock"|node_stopping/.test(running.stdout));
    if (hours > 0) rig.finish("work");
    return (await running.done).nodes.work.error;
  };
  assert.deepEqual(await Promise.all([check(2, "1h"), check(-2, "2s")]), [null, "Timeout"]);
});

test("a log has what a helper prints just after the command has ended", async (t) => {
  const rig = new Rig(t);
  const build = "exec > >(sleep 1; cat) 2>&1; echo the cause; exit 1";
  const { stderr } = await rig.runPlan(dot({ build }), ["--logs", "group"]);
  assert.match(stderr, /Log of build ---\nthe cause\n/);
});

const skip =
  spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "tmpfs", "/mnt"]).status !== 0 && "needs a tmpfs of its own";

/** `$disk` is a small disk that `fill` fills. */
function onSmallDisk(rig, script) {
  const start = `disk=$RIG/disk; mkdir $disk; mount -t tmpfs -o size=2m tmpfs $disk
    fill() { cat /dev/zero > $disk/filler 2>/dev/null; }
    await() { for try in $(seq 1200); do eval "$1" 2>/dev/null && return; sleep 0.05; done; exit 9; }`;
  return rig.spawn("unshare", ["-rm", "bash", "-c", `${start}\n${script}`]).done;
}

test("a job that ends on a full disk keeps its result", { skip }, async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ pay: HELD }));
  const { stdout } = await onSmallDisk(
    rig,
    `mkdir $disk/tmp; export TEA_STATE_DIR=$disk/state TMPDIR=$disk/tmp
    tea run -q & await 'test -s $RIG/ran'; kill -9 $!; fill
    echo 0 > $RIG/finish-pay; await '! tmux list-windows -a | grep -q pay_'
    rm $disk/filler; tea resume -q; echo $?`,
  );
  assert.deepEqual([stdout, rig.ran()], ["0\n", ["pay"]]);
});

test("a log goes on after a full disk", { skip }, async (t) => {
  const rig = new Rig(t);
  const waits = (file) => `until test -e ${file}; do sleep 0.02; done`;
  rig.write("plan.dot", dot({ work: `touch began; ${waits("full")}; seq 5000; ${waits("free")}; echo last words` }));
  const { stdout } = await onSmallDisk(
    rig,
    `export TEA_STATE_DIR=$disk/state
    tea run -q & await 'test -e began'; fill; touch full; await 'tmux capture-pane -p -t tea-dot:1 | grep -q 5000'
    rm $disk/filler; touch free; wait; tea logs work`,
  );
  assert.match(stdout, /last words\n$/);
});

test("an error names the folder that is really full", { skip }, async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ work: "true" }));
  const { stderr } = await onSmallDisk(rig, "fill; XDG_STATE_HOME=$disk tea run -q; TMPDIR=$disk tea run -q");
  assert.match(stderr, /disk\/tea\/live-runs: no space[\s\S]*temp folder \S+\/disk\/tea-\w+: no space/);
  assert.doesNotMatch(stderr, /\.tea/);
});
