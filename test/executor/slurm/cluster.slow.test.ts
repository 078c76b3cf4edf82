// These share the sandbox's four CPUs, so they are in one file, whose tests run in turn.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { findProgram } from "../../../src/system/processes/find-program.ts";
import { dot, HELD, NOTED, Rig, ROOT, until } from "../../rig.ts";

const { TEA_SLURM_SANDBOX: SANDBOX, SLURM_CONF } = process.env;
const SLURM = ["--dot-executor", "slurm"];
const onCluster = { skip: !SANDBOX && 'there is no cluster; start one with eval "$(scripts/slurm-sandbox up)"' };
const WHOLE_HOST = { command: HELD, slurm: "-c 2" };

const slurm = (program, ...words) => execFileSync(program, words, { encoding: "utf8" }).trim();
const queue = () => slurm("squeue", "-h");

async function clusterRig(t) {
  await until(() => queue() === "", "the queue to empty");
  const rig = new Rig(t);
  rig.env.SLURM_CONF = SLURM_CONF;
  return rig;
}

async function assertAllGone(rig) {
  assert.equal(queue(), "");
  await rig.assertNothingLeft();
}

test(
  "work spreads over both hosts, and on a full cluster a node is queued, with no timeout running",
  onCluster,
  async (t) => {
    const rig = await clusterRig(t);
    const late = { command: NOTED, timeout: "3s" };
    const plan = dot(
      { a: WHOLE_HOST, b: WHOLE_HOST, local: { command: HELD, executor: "local" }, late },
      "local -> late",
    );
    const running = rig.startPlan(plan, [...SLURM, "--dot-schedule", "eager"]);
    await rig.started("a", "b");
    rig.finish("local");
    await rig.nodeIs("late", "queued");
    const queuedAt = Date.now();
    await until(async () => (await rig.status()).nodes.late.queue_reason && Date.now() - queuedAt > 3000);
    assert.match(
      (await rig.tea(["status"])).stdout,
      /a .*running .*job \d+ on node\d[\s\S]*late .*queued .*job \d+: \w+/,
    );
    assert.match((await rig.tea(["report"])).stdout, /"Slurm job","\d+"\],\["Queued for","\w+"/);
    for (const id of "ab") rig.finish(id);
    const { code, nodes } = await running.done;
    assert.deepEqual(
      [code, [nodes.a.host, nodes.b.host].sort(), nodes.local.job_id],
      [0, ["node1", "node2"], undefined],
    );
  },
);

test("exit codes, signals, keys, outputs, retries and tasks work as they do locally", onCluster, async (t) => {
  const rig = await clusterRig(t);
  const nodes = {
    three: "echo out; exit 3",
    killed: "kill -9 $$",
    typed: `${NOTED}; read line; echo "word=$line" >> "$TEA_OUTPUT"`,
    second: {
      command: "echo {{ typed.word }} $GIVEN; [ $TEA_ATTEMPT = 2 ]",
      retries: 1,
      retry_delay: 0,
      slurm: "--comment='$(touch x) y'",
    },
    task: { command: "true", test: "test -e fixed", fix: "echo $SLURM_JOB_ID > fixed" },
    refused: { command: NOTED, slurm: "-p nowhere" },
    ranks: { command: "exit $((SLURM_PROCID * 7))", slurm: "-n 2" },
    both: { command: "true", slurm: "-n 2" },
    stray: { command: NOTED, slurm: "true" },
  };
  const running = rig.startPlan(dot(nodes, "typed -> second"), [...SLURM, "--dot-keep-going", "-j", "4"], {
    env: { GIVEN: "given" },
  });
  await rig.started("typed");
  rig.tmux("send-keys", "-t", rig.window("typed"), "hello", "Enter");
  const ended = (await running.done).nodes;
  assert.deepEqual([ended.three.exit_code, ended.killed.exit_code, ended.second.attempts], [3, 137, 2]);
  assert.deepEqual([ended.ranks.exit_code, ended.both.status], [7, "succeeded"]);
  assert.match(rig.log(ended.three), /^out\r?\n/);
  assert.match(rig.log(ended.second), /^hello given\r?\n$/);
  assert.equal(rig.read("fixed"), `${ended.task.job_id}\n`);
  assert.match(ended.refused.error, /^Slurm refused the job: .*Invalid partition name/);
  assert.match(ended.stray.error, /did not run tea's script/);
  assert.deepEqual([rig.ran(), rig.exists("x")], [["typed"], false]);
});

test(
  "a cancel while queued and while running leaves nothing, and a directory that the host lacks is named",
  onCluster,
  async (t) => {
    const rig = await clusterRig(t);
    mkdirSync(rig.path("gone"));
    const stubborn = { ...WHOLE_HOST, command: `trap '' TERM; ${HELD}` };
    const plan = dot(
      {
        a: WHOLE_HOST,
        b: stubborn,
        gate: { command: HELD, executor: "local" },
        c: NOTED,
        d: { command: NOTED, cwd: "gone" },
      },
      "gate -> {c d}",
    );
    const running = rig.startPlan(plan, [...SLURM, "--dot-schedule", "eager", "--dot-keep-going", "-j", "4"]);
    await rig.started("a", "b");
    rig.finish("gate");
    await until(() => queue().split("\n").length === 4);
    await rig.tea(["cancel", "c"]);
    rmSync(rig.path("gone"), { recursive: true });
    await rig.tea(["cancel", "a"]);
    assert.match(
      (await rig.nodeIs("d", "failed")).nodes.d.error,
      /^The host node\d lacks the working directory .*gone$/,
    );
    running.kill("SIGINT");
    assert.deepEqual([(await running.done).code, rig.ran().sort()], [130, ["a", "b", "gate"]]);
    await assertAllGone(rig);
  },
);

test("a job that answers a timeout, or somebody's scancel, with exit 0 has not succeeded", onCluster, async (t) => {
  const rig = await clusterRig(t);
  const polite = `trap 'exit 0' TERM; ${HELD}`;
  const running = rig.startPlan(dot({ timed: { command: polite, timeout: "2s" }, other: polite }), SLURM);
  await rig.started("other");
  slurm("scancel", (await rig.nodeIs("other", "running")).nodes.other.job_id);
  const { nodes } = await running.done;
  assert.deepEqual([nodes.timed.error, nodes.other.status], ["Timeout", "failed"]);
  await assertAllGone(rig);
});

test("a command that exits 0 the instant that Slurm stops it has not succeeded", onCluster, async (t) => {
  const rig = await clusterRig(t);
  const ids = Array.from({ length: 12 }, (_, index) => `n${index}`);
  const command = "trap 'exit 0' TERM; (scancel $SLURM_JOB_ID &); sleep 60 & wait";
  const { nodes } = await rig.runPlan(dot(Object.fromEntries(ids.map((id) => [id, command]))), [...SLURM, "-j", "4"]);
  for (const { error } of Object.values(nodes)) assert.match(error, /^Slurm stopped the job/);
});

test("after kill -9, a resume adopts a live job and cancels one whose srun is gone", onCluster, async (t) => {
  const rig = await clusterRig(t);
  await rig.crashOnce(
    dot({ kept: HELD, orphan: `trap '' HUP; [ $TEA_ATTEMPT = 2 ] || { ${HELD}; }` }),
    ["kept", "orphan"],
    SLURM,
  );
  const { nodes } = await rig.status();
  for (const { pid } of await rig.processes(/^srun .*orphan/)) process.kill(pid, "SIGKILL");
  await rig.nodeIs("orphan", "failed");
  const resumed = rig.startWithResult(["resume"]);
  await rig.nodeIs("orphan", "succeeded");
  assert.doesNotMatch(slurm("squeue", "-h", "-o", "%i"), new RegExp(`^${nodes.orphan.job_id}$`, "m"));
  rig.finish("kept");
  const ended = await resumed.done;
  assert.deepEqual([ended.code, ended.nodes.kept.job_id, rig.ran().sort()], [0, nodes.kept.job_id, ["kept", "orphan"]]);
  await rig.assertNothingLeft();
});

test("with slurmd killed under a job, the node fails and is stopped", onCluster, async (t) => {
  const rig = await clusterRig(t);
  const running = rig.startPlan(dot({ a: { command: HELD, slurm: "-w node2" } }), SLURM);
  await rig.started("a");
  process.kill(Number(readFileSync(join(SANDBOX, "node2.pid"), "utf8")), "SIGKILL");
  try {
    const { code, nodes } = await running.done;
    assert.match(nodes.a.error, /Slurm/);
    assert.equal(code, 1);
    await assertAllGone(rig);
  } finally {
    slurm(join(ROOT, "scripts/slurm-sandbox"), "up");
  }
});

test("without srun on PATH, nothing runs", async (t) => {
  const rig = new Rig(t);
  symlinkSync(findProgram("tmux"), rig.path("../bin/tmux"));
  const { code, stderr } = await rig.runPlan(dot({ a: NOTED, b: { command: NOTED, executor: "slurm" } }), [], {
    env: { PATH: rig.path("../bin") },
  });
  assert.match(stderr, /srun was not found on PATH/);
  assert.deepEqual([code, rig.ran()], [2, []]);
});

test(
  "a job that is given none of the environment still has its placeholders and tea's variables",
  onCluster,
  async (t) => {
    const rig = await clusterRig(t);
    const command = 'echo "{{ model }} $TEA_NODE [$PRIVATE]"';
    const plan = dot({ none: { command, slurm: "--export=NONE" }, some: { command, slurm: "--export=HOME" } });
    const { nodes } = await rig.runPlan(plan, [...SLURM, "--dot-input", '{"model": "it\'s"}'], {
      env: { PRIVATE: "x" },
    });
    assert.match(rig.log(nodes.none), /^it's none \[\]$/m);
    assert.match(rig.log(nodes.some), /^it's some \[\]$/m);
    const ofTheSite = { env: { PRIVATE: "x", SLURM_EXPORT_ENV: "NONE" } };
    const site = await rig.runPlan(dot({ site: command }), [...SLURM, "--set", "model=m"], ofTheSite);
    assert.match(rig.log(site.nodes.site), /^m site \[\]$/m);
  },
);
