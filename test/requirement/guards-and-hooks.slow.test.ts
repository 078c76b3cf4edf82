import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readChecklist, withTicks } from "../../src/plan/backlog/checklist.ts";
import { ROOT, until } from "../rig.ts";
import { Project } from "./project.ts";

const HOOKS = ".trae/workflow/hooks.yaml";

test("each guard refuses with what is missing, until that is there", async (t) => {
  const rig = await new Project(t).at("ANALYZING");
  const refused = async (message) => {
    const before = rig.text();
    const { code, stderr } = await rig.req("advance");
    assert.match(stderr, message);
    assert.deepEqual([code, rig.text()], [1, before]);
  };
  const passes = async () => assert.equal((await rig.req("advance")).code, 0);
  rig.put("spec.md", `\ufeff${rig.text("spec.md").replaceAll("\n", "\r\n")}## More\n- \n`);
  await refused(/spec.md has nothing beyond its template/);
  rig.put("spec.md", "It must work.");
  await passes();
  await refused(/tasks.md has no tasks/);
  rig.put("tasks.md", "- [ ] Do it\n");
  await passes();
  assert.equal((await rig.req("approve")).code, 1);
  rig.put("design.md", "Simply.\n");
  await refused(/not approved/);
  await rig.req("approve");
  rig.put("design.md", "Not so simply.\n");
  await refused(/withdrew its approval/);
  await rig.req("approve");
  await passes();
  await refused(/1 task not ticked\n +tasks.md:1: Do it/);
  rig.put("tasks.md", "- [x] Do it\n");
  await passes();
  await refused(/no test command is set\n.*test: "npm test"/);
  rig.write(".trae/workflow/config.yaml", "test: test -e works");
  await refused(/the test fails with exit code 1/);
  rig.write("works", "");
  await passes();
  await refused(/no report.md/);
  await rig.req("advance", "--force", "--reason", "In a killNow");
  assert.match((await rig.req("status", "--history")).stdout, /DONE .*forced, In a killNow/);
});

test("checkboxes are read as people type them, and ticking changes no other byte", () => {
  const text =
    "* [X] a\n1. [ ] T2: b\n   more\n\t+ [ x ] c\n2) [] **api** d\n> - [-] e\n- [x](link)\n````md\n```\n- [ ] example\n````\n<!--\n- [ ] old\n-->\n  ~~~\n  - [ ] example\n  ~~~\n-[✓] f";
  const items = readChecklist({ name: "tasks.md", text });
  assert.deepEqual(
    items.map(({ id, text, isTicked }) => `${id ?? ""}:${text.at(-1)}:${+isTicked}`),
    [":a:1", "T2:b:0", ":c:1", "api:d:0", ":e:0", ":f:1"],
  );
  assert.equal(
    withTicks("\xef\xbb\xbf- [ ] a\r\n- [ ] b [ ]\r\n", [{ line: 1 }]),
    "\xef\xbb\xbf- [ ] a\r\n- [x] b [ ]\r\n",
  );
  assert.throws(() => readChecklist({ name: "tasks.md", text: "- [x] a\n```\n- [ ] b\n" }), /never closed/);
});

test("hooks fire in order around the write, the project's first, and not for --validate", async (t) => {
  const rig = await new Project(t).at("INIT");
  const note = (name, whose) =>
    `  ${name}: [{action: run, command: 'echo "${whose} $TEA_REQ_HOOK $(grep ^status "$TEA_REQ_PATH/workflow.yaml")" >> "$RIG/ran"'}]\n`;
  const names = [
    "post_transition_INIT_ANALYZING",
    "on_enter_analyzing",
    "on_exit_INIT",
    "pre_transition_INIT_ANALYZING",
  ];
  rig.write(HOOKS, `hooks:\n${names.map((name) => note(name, "all")).join("")}`);
  rig.put("workflow.yaml", `${rig.text()}hooks:\n${note("on_exit_INIT", "own")}`);
  const before = rig.text();
  const checked = await rig.spawn(join(ROOT, "scripts/advance-stage.sh"), [
    "-r",
    ".",
    "--validate",
    "--to",
    "ANALYZING",
  ]).done;
  assert.deepEqual([checked.code, rig.text(), rig.ran()], [0, before, []]);
  await rig.req("advance");
  assert.deepEqual(rig.ran(), [
    "all pre_transition_INIT_ANALYZING status: INIT",
    "all on_exit_INIT status: INIT",
    "own on_exit_INIT status: INIT",
    "all on_enter_ANALYZING status: ANALYZING",
    "all post_transition_INIT_ANALYZING status: ANALYZING",
  ]);
});

test("a hook that fails stops the transition before it, and is only reported after it", async (t) => {
  const rig = await new Project(t).at("INIT", { test: "false" });
  rig.put("notes.md", "- [ ] open\n");
  for (const [hook, code, message] of [
    ["on_exit_INIT: [{action: validate, check: nothing.md exists}]", 1, /nothing.md does not exist/],
    ["on_exit_INIT: [{action: validate, check: all_tests_passed}]", 1, /The test fails/],
    ["on_exit_INIT: [{action: validate, check: checklist_complete}]", 1, /notes.md:1: open/],
    ["on_exit_INIT: [{action: validate, check: test -d nowhere}]", 1, /exit code 1 from: test/],
    ["on_exit_INIT: [{action: run, command: tea req pause}]", 1, /cannot change its own requirement/],
    ["on_entr_DONE: []", 2, /hooks.yaml:2:3: .*no hook[\s\S]*on_enter_DONE/],
    ["on_enter_DONE: [{action: email}]", 2, /hooks.yaml:2:\d+: .*one of log, notify/],
    [
      "on_enter_ANALYZING: [{action: run, command: exit 3}, {action: log, level: warn, message: next}]",
      0,
      /exit code 3[\s\S]*\[warn\] next/,
    ],
  ]) {
    rig.write(HOOKS, `hooks:\n  ${hook}\n`);
    const ended = await rig.req("advance");
    assert.match(ended.stderr, message);
    assert.deepEqual([ended.code, rig.record().status], [code, code ? "INIT" : "ANALYZING"]);
  }
});

test("a skill goes to the agent, or else to whoever is driving; a notice goes to tmux as text", async (t) => {
  const rig = await new Project(t).at("INIT");
  rig.write(
    HOOKS,
    "hooks:\n  on_exit_INIT: [{action: invoke_skill, skill: reviewer, target: design.md}]\n  on_enter_BLOCKED: [{action: notify}]",
  );
  assert.match((await rig.req("pause")).stdout, /"reviewer" on \/.*design.md/);
  await rig.req("resume");
  rig.write(".trae/workflow/config.yaml", "agent: cat > asked");
  const terminal = rig.terminal({ columns: 120 });
  terminal.type(
    "tmux start \\; set -g display-time 0 \\; new-session \"tea req block --reason '#(touch x) 100%d;' >/dev/null 2>&1; cat\"",
  );
  await terminal.shows(/BLOCKED: #\(touch x\) 100%d;/);
  await until(() => /reviewer/.test(rig.read("asked")));
  assert.ok(!rig.exists("x"));
});

test("the walk in the docs goes from INIT to DONE", async (t) => {
  const rig = new Project(t);
  const [, walk] = /```sh\n([\s\S]*?)```/.exec(readFileSync(join(ROOT, "docs/requirements.md"), "utf8"));
  const { code, stdout, stderr } = await rig.spawn("sh", ["-ec", walk]).done;
  assert.equal(code, 0, stderr);
  assert.match(stdout, /\(L2\): DONE/);
  assert.match(rig.read(/^.*report\.md$/m.exec(stdout)[0]), /Tasks: 1 of 1 done[\s\S]*The test passed/);
});

test("an exit hook guards the way forward, also for --validate, but not the way to a hold or to FAILED", async (t) => {
  const rig = await new Project(t).at("INIT");
  const check = "{action: validate, check: notes.md exists}";
  rig.write(HOOKS, `hooks:\n  on_exit_INIT: [{action: run, command: touch notes.md}, ${check}]`);
  const unsure = await rig.req("advance", "--validate");
  assert.match(unsure.stderr, /may still refuse it: on_exit_INIT/);
  assert.deepEqual([unsure.code, rig.exists("notes.md")], [0, false]);
  rig.write(HOOKS, `hooks:\n  on_exit_INIT: [${check}]\n  on_exit_BLOCKED: [${check}]`);
  for (const [words, code, status] of [
    [["advance", "--validate"], 1, "INIT"],
    [["block"], 0, "BLOCKED"],
    [["fail"], 0, "FAILED"],
  ]) {
    const ended = await rig.req(...words);
    assert.match(ended.stderr, /notes.md does not exist/);
    assert.deepEqual([ended.code, rig.record().status], [code, status]);
  }
});
