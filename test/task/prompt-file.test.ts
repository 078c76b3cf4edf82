import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../rig.ts";

const agent = 'cat > "$RIG/told-$TEA_NODE"; echo "$TEA_NODE" >> "$RIG/ran"';
const plan = (statements) =>
  `digraph {\n node [agent=${JSON.stringify(agent)}, test=true, write_test=true]\n ${statements}\n}`;

test("a prompt_file has placeholders, and only a change of its text is changed work", async (t) => {
  const rig = new Rig(t);
  rig.write("a.md", "\ufeffBuild {{ id }}\r\nfor {{ first.user }}\r\n");
  const statements =
    'node [prompt_file="{{ id }}.md"] first [prompt=own, command="echo user=Ann >> $TEA_OUTPUT"] first -> a';
  const { code, stderr } = await rig.runPlan(plan(statements));
  assert.equal(code, 0, stderr);
  assert.match(rig.read("../told-a"), /^Build a\nfor Ann$/m);
  rig.write("a.md", "Build {{ id }}\nfor {{ first.user }}");
  await rig.tea(["resume"]);
  assert.deepEqual(rig.ran(), ["a"]);
  rig.write("a.md", "Other work");
  await rig.tea(["resume"]);
  assert.deepEqual(rig.ran(), ["a", "a"]);
  await rig.tea(["task", "--agent", agent, "--prompt-file", "a.md"]);
  assert.match(rig.read("../told-"), /Other work/);
});

test("a prompt_file that cannot be used is refused at its line", async (t) => {
  const rig = new Rig(t);
  rig.write("empty.md", "\n");
  rig.write("early.md", "{{ b.value }}");
  const cases = [
    ['prompt_file="gone.md"', /gone.md: no such file/],
    ['prompt_file="empty.md"', /is empty/],
    ['prompt_file="early.md"', /not one of its ancestors/],
    ['prompt_file="early.md", prompt=x', /both prompt and prompt_file/],
  ];
  for (const [attributes, message] of cases) {
    rig.write("plan.dot", plan(`b [prompt=b] a [${attributes}]`));
    const { code, stderr } = await rig.tea(["run", "--from-dot", "plan.dot"]);
    assert.deepEqual([code, rig.ran()], [2, []]);
    assert.match(stderr, message);
    assert.match(stderr, /plan.dot:3:/);
  }
});
