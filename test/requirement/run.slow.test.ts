import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, until } from "../rig.ts";
import { Project } from "./project.ts";

test("a plan ticks its tasks, waits on a question, blocks on a failure, and is resumed", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING");
  const tasks = "\ufeff* [ ] api: Write it\r\n* [ ] Ship it.\r\n* [ ] ship the docs\r\n";
  rig.put("tasks.md", tasks);
  rig.put(
    "plan.dot",
    dot({ api: NOTED, ship: { label: "Ship it", approve: "Go?", command: "test -e ok" } }, "api -> ship"),
  );
  const approved = async (running) => {
    await until(() => rig.record().status === "WAITING");
    assert.deepEqual([rig.record().current_stage.progress, (await rig.req("run")).code], [50, 2]);
    await rig.tea(["answer", "ship", "approve"]);
    return (await running.done).code;
  };
  assert.equal(await approved(rig.start(["req", "run", "--ask", "wait"])), 1);
  const { status, blocked_info } = rig.record();
  assert.deepEqual(
    [status, blocked_info.affected_task, blocked_info.description],
    ["BLOCKED", "ship", "Ship it: Exit code 1"],
  );
  rig.write("ok", "");
  assert.equal(await approved(rig.start(["req", "run"])), 0);
  assert.deepEqual(
    [rig.record().status, rig.ran(), rig.text("tasks.md")],
    ["IMPLEMENTING", ["api"], tasks.replace(" ] api", "x] api").replace(" ] Ship", "x] Ship")],
  );
  await rig.req("block");
  assert.deepEqual([(await rig.req("run")).code, rig.record().status], [1, "BLOCKED"]);
});

test("without a plan, the unticked tasks go through the agent in order, as verified tasks", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING", { test: "test ! -e broken" });
  rig.put("tasks.md", '- [x] Old\n- [ ] Say "{{ id }}" $(touch x)\\\n- [ ] Break\n- [ ] Last\n');
  assert.match((await rig.req("run")).stderr, /no agent/);
  const agent =
    '[ "$TEA_STEP" = implement ] || exit 0; task=$(sed -n 3p); printf "%s\\n" "$task" | tee -a work >> "$RIG/ran"; [ "$task" != Break ] || touch broken';
  assert.equal((await rig.req("run", "--agent", agent, "--max-fixes", "1")).code, 1);
  const { blocked_info, current_stage } = rig.record();
  assert.deepEqual([blocked_info.affected_task, current_stage.tasks_completed], ["task_003", 2]);
  assert.match(rig.read(blocked_info.handoff), /Failing test/);
  await rig.tea(["debug", "--debugger", "rm broken"]);
  assert.equal((await rig.req("run")).code, 0);
  assert.deepEqual([rig.ran(), rig.exists("x")], [['Say "{{ id }}" $(touch x)\\', "Break", "Last"], false]);
  rig.put("tasks.md", rig.text("tasks.md").replace("[x] Last", "[ ] Last"));
  assert.equal((await rig.req("run")).code, 0);
  assert.deepEqual([rig.ran().slice(3), (await rig.req("advance")).code], [["Last"], 0]);
});

test("a task that ended while nobody followed the run is ticked, and not run again", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING", { test: "true" });
  rig.put("tasks.md", "- [ ] One\n- [ ] Two\n");
  const first = rig.start(["req", "run", "--agent", `[ "$TEA_STEP" = implement ] || exit 0; touch $TEA_NODE; ${HELD}`]);
  await rig.started("task_001");
  first.kill("SIGKILL");
  await first.done;
  for (const id of ["task_001", "task_002"]) rig.finish(id);
  await rig.nodeIs("task_001", "succeeded");
  assert.equal((await rig.req("run")).code, 0);
  assert.deepEqual([rig.ran(), rig.text("tasks.md")], [["task_001", "task_002"], "- [x] One\n- [x] Two\n"]);
});

test("a tick never moves to another task, and never outlasts a failure", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING");
  rig.put("tasks.md", "- [ ] Build\n- [ ] Migrate\n- [ ] Check\n");
  const check = (command) => ({ label: "Check", command });
  rig.put(
    "plan.dot",
    dot(
      { task_001: "true", task_002: "test -e ok", a: check("true"), b: check("test ! -e bad") },
      "{task_001 a} -> task_002 -> b",
    ),
  );
  await rig.req("run");
  rig.put("tasks.md", rig.text("tasks.md").replace("- [ ] Migrate", "- [ ] New\n- [ ] Migrate"));
  assert.equal(rig.text("tasks.md"), "- [x] Build\n- [ ] New\n- [ ] Migrate\n- [ ] Check\n");
  rig.write("ok", "");
  await rig.req("run");
  assert.equal(rig.text("tasks.md"), "- [x] Build\n- [ ] New\n- [ ] Migrate\n- [x] Check\n");
  rig.write("bad", "");
  await rig.req("run", "--fresh");
  assert.match(rig.text("tasks.md"), /\[ \] Check/);
});

test("fail cancels the run, and the requirement that starts from it keeps what had finished", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING");
  rig.put("plan.dot", dot({ a: NOTED, b: HELD }, "a -> b"));
  const running = rig.start(["req", "run"]);
  await rig.started("b");
  assert.match((await rig.req("pause")).stderr, /goes on/);
  await rig.req("fail");
  assert.equal((await running.done).code, 130);
  await rig.req("init", "--from", rig.location.folder);
  rig.finish("b");
  assert.deepEqual([(await rig.req("run")).code, rig.ran()], [0, ["a", "b", "b"]]);
});

test("an agent that only ticks its box has changed nothing, which --allow-empty accepts", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING", { test: "true" });
  rig.put("tasks.md", "- [ ] One\n");
  const agent = `echo '- [x] One' > '${rig.location.folder}/tasks.md'`;
  assert.equal((await rig.req("run", "--agent", agent)).code, 1);
  assert.match(rig.record().blocked_info.description, /changed nothing/);
  assert.equal((await rig.req("run", "--agent", agent, "--allow-empty")).code, 0);
});

test("tasks that are marked [P] run side by side, and are reviewed on a branch of the run's own", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING", { test: "true" });
  rig.put("tasks.md", "- [ ] T1 [P] Left\n- [ ] T2 [P] Right\n- [ ] T3 Join\n");
  const git = async (script) => (await rig.spawn("sh", ["-c", script]).done).stdout;
  await git("git init -q; git config user.name a; git config user.email a@b; git commit -q --allow-empty -m Start");
  const agent = `[ "$TEA_STEP" = implement ] || exit 0; touch $TEA_NODE; ${HELD}`;
  const words = ["req", "run", "--agent", agent, "--review", 'echo "$TEA_NODE" >> "$RIG/reviewed"', "--into", "night"];
  const dry = await rig.tea([...words, "--dry-run"]);
  assert.match(dry.stdout, /Phase 1.*Left.*Right.*Phase 2.*Join/s);
  assert.deepEqual(rig.ran(), []);
  const running = rig.start(words);
  await rig.started("task_001", "task_002");
  for (const id of ["task_001", "task_002", "task_003"]) rig.finish(id);
  assert.equal((await running.done).code, 0, running.stderr);
  assert.equal(await git("git ls-tree --name-only night"), await git('sort "$RIG/reviewed"'));
  assert.doesNotMatch(rig.text("tasks.md"), /\[ \]/);
});
