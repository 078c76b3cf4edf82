import assert from "node:assert/strict";
import { test } from "node:test";
import { sandboxFault } from "../../src/agent/sandbox.ts";
import { isLinux } from "../mac/play.ts";
import { dot } from "../rig.ts";
import { StandIns } from "../task/agent/stand-in.ts";

const task = (...more) => ["task", "--agent", "gemini", "--prompt", "Go", ...more];

test("where nothing can confine an agent, the run is refused with the remedy", {
  skip: !isLinux && "not Linux",
}, async (t) => {
  const rig = new StandIns(t).agent("gemini", "true");
  rig.write("../bin/bwrap", "#!/bin/sh\nexit 1\n", 0o755);
  const plan = (more) => dot({ first: "touch began", a: { agent: "gemini", prompt: "Go", ...more } }, "first -> a");
  const { code, stderr } = await rig.runPlan(plan());
  assert.deepEqual([code, rig.exists("began"), (await rig.tea(task())).code], [2, false, 2]);
  assert.match(stderr, /gemini cannot be confined: user namespaces.*confine=false/s);
  assert.match((await rig.tea(["doctor", "plan.dot"])).stdout, /^fault +gemini .* cannot be confined/m);
  assert.match(
    (await rig.runPlan(plan({ confine: false }))).stderr,
    /gemini, edit, confine=false.*no sandbox.*2\/2 succeeded/s,
  );
  assert.equal((await rig.tea(task("--no-confine"))).code, 0);
});

test("tea's sandbox lets an agent write its folder, its commits, the temp folder and its state, and nothing else", {
  skip: sandboxFault(process.env)?.why,
}, async (t) => {
  const rig = new StandIns(t, { isConfined: true });
  const places = `mine "$TMPDIR/a" ~/.gemini/a ~/a "$RIG/a" '${rig.cwd}/theirs'`;
  const script = `for path in ${places}; do touch "$path" 2>/dev/null && echo yes || echo no; done | xargs
git add -A; git commit -qm Own; git update-ref refs/heads/tea/other HEAD; git branch --list tea/other; git log -1 --format=%s`;
  rig.write("../bin/gemini", `#!/bin/sh\ncat >/dev/null; exec 2>/dev/null\n${script}\n`, 0o755);
  assert.match((await rig.tea(task("--permissions", "read"))).stdout, /^no yes yes no no no\nWork$/m);
  assert.match((await rig.tea(task("--sandbox", "worktree"))).stdout, /^yes yes yes no no no\nOwn$/m);
  assert.deepEqual([rig.exists("mine"), rig.git("log", "-1", "--format=%s")], [true, "Own"]);
});

for (const [deed, named] of [
  ["echo x >> shared.txt", "shared.txt"],
  ["echo x >> notes", "notes"],
  ["echo x >> plan.dot", "plan.dot"],
  ["git commit -q --allow-empty -m x", "refs/heads/main"],
  ["git switch -qc other", "refs/heads/other, HEAD"],
  ["git tag v1", "refs/tags/v1"],
])
  test(`without a sandbox, a reader fails for: ${deed}`, async (t) => {
    const rig = new StandIns(t).agent("gemini", deed);
    for (const name of ["notes", "plan.dot"]) rig.write(name, "mine\n");
    const { code, stderr } = await rig.tea(task("--permissions", "read", "--no-confine"));
    assert.deepEqual(
      [code, /permissions=read: (.*)\./.exec(stderr)?.[1].split(", ").sort()],
      [1, named.split(", ").sort()],
    );
  });

test("a reader is not blamed for another task's merge, or for the run's own log", async (t) => {
  const rig = new StandIns(t).agent(
    "gemini",
    'touch "$RIG/reading"; until [ -e work ]; do sleep 0.02; done; held reader',
  );
  const writer = { sandbox: "worktree", command: 'until [ -e "$RIG/reading" ]; do sleep 0.02; done; touch work' };
  rig.write(
    "plan.dot",
    dot({ reader: { agent: "gemini", prompt: "Go", permissions: "read", confine: false }, writer }),
  );
  const run = rig.spawn("sh", ["-c", "tea run > run.log 2>&1"]);
  await rig.nodeIs("writer", "succeeded");
  rig.finish("reader");
  assert.equal((await run.done).code, 0, rig.read("run.log"));
});
