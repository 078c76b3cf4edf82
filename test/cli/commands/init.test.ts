import assert from "node:assert/strict";
import { test } from "node:test";
import { StandIns } from "../../task/agent/stand-in.ts";

const AGENT = String.raw`case $TEA_NODE,$TEA_STEP in
  *,review) done_ 'VERDICT: approve' ;;
  write,*) mkdir -p stories; printf '%s\n' --- 'id: 1' 'title: Greet' --- > stories/1.md; done_ Written ;;
  *) echo hello > hello.txt; done_ Written ;;
esac`;

/** Only Claude is installed, whatever the machine has. */
function project(t) {
  const rig = new StandIns(t).agent("claude", AGENT);
  rig.write("Makefile", "test:\n\ttest -e hello.txt\n");
  rig.write("../bin/make", '#!/bin/sh\n[ "$1" = test ] && test -e hello.txt\n', 0o755);
  rig.commit();
  rig.init = (...words) => rig.tea(["init", ...words], { env: { PATH: `${rig.root}/bin` } });
  return rig;
}

test("from stories to a reviewed branch takes two commands", async (t) => {
  const rig = project(t);
  rig.write("my stories/1.md", "# Greet\n");
  assert.equal((await rig.init("--backlog", "nowhere")).code, 2);
  const { stdout } = await rig.init("--backlog", "my stories");
  assert.match(
    stdout,
    /1 open item\. Each story is written by claude, tested with "make test", and reviewed by claude/,
  );
  const { code, stderr } = await rig.tea(["run"]);
  assert.equal(code, 0, stderr);
  assert.doesNotMatch(stderr, /warning/);
  assert.equal(rig.git("show", "tea/backlog:hello.txt"), "hello");
});

test("with a goal, an agent writes the stories and a gate shows them", async (t) => {
  const rig = project(t);
  await rig.init("--goal", 'Say "hello" {{ politely }}');
  const run = rig.start(["run", "--ask", "wait"]);
  const ended = run.done.then(({ stderr }) => assert.match(stderr, /4 succeeded/));
  assert.match((await Promise.race([rig.nodeIs("agree", "waiting"), ended])).nodes.agree.question, /Greet/);
  assert.match(rig.turn("write", 1), /Say "hello" \{\{ politely \}\}/);
  await rig.tea(["answer", "agree", "approve"]);
  await ended;
  const next = await rig.tea(["run"]);
  assert.equal(next.code, 0, next.stderr);
  assert.doesNotMatch(next.stderr, /not verified/);
  assert.equal(rig.ran().length, 4);
});

test("--skill writes the guide for both kinds of agent, and leaves a skill of the user's own alone", async (t) => {
  const rig = project(t);
  for (const _ of [1, 2]) assert.equal((await rig.init("--skill")).code, 0);
  for (const folder of [".claude", ".agents"])
    assert.match(
      rig.read(`${folder}/skills/tea/SKILL.md`),
      /^---\nname: tea\ndescription: .*\n---\n[\s\S]*tea validate/,
    );
  const mine = rig.read(".claude/skills/tea/SKILL.md").replace("# Guide", "# My guide");
  rig.write(".claude/skills/tea/SKILL.md", mine);
  assert.deepEqual([(await rig.init("--skill")).code, rig.read(".claude/skills/tea/SKILL.md")], [2, mine]);
});
