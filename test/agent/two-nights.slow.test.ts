// The demo's project, with the real Claude as its author and the real Codex as its reviewer, against the scripted model.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { test } from "node:test";
import { authorsReply, reviewersReply } from "../../fixtures/agents/script.mjs";
import { PRESETS } from "../../src/text/presets.ts";
import { fixture, until } from "../rig.ts";
import { AgentRig, NO_REAL_AGENTS } from "./real-agents.ts";
import { steps } from "./scripted-model.ts";

const storyOf = ({ prompts }) => /^id: (\d)/m.exec(prompts[0])[1];

test("two nights, with a person in the checkout and the controller killed in a review and in the queue", {
  skip: NO_REAL_AGENTS,
}, async (t) => {
  let inReview = () => undefined;
  const rig = await AgentRig.open(t, async (request) => {
    const { agent, prompt, results } = request;
    if (agent === "codex") await inReview();
    if (agent === "codex") return { say: reviewersReply(prompt) };
    const { words, commands } = authorsReply(storyOf(request), prompt);
    return results.length === 0 && commands.length > 0 ? { run: commands.join("\n") } : { say: words };
  });
  const shell = async (script) => {
    const { code, stdout, stderr } = await rig.spawn("sh", ["-ec", script]).done;
    assert.equal(code, 0, `${script}\n${stdout}${stderr}`);
    return stdout.trim();
  };
  const kill = (run) => run.kill("SIGKILL") && run.done;
  const turns = (agent) =>
    rig.model.requests
      .filter((each) => each.agent === agent && each.results.length === 0)
      .map(storyOf)
      .sort()
      .join("");
  cpSync(fixture("agents/project"), rig.cwd, { recursive: true });
  await shell("mv stories/4* stories/6* ..; git init -q -b main; git config user.name a; git config user.email a@b");
  await shell("git add .; git commit -qm Start; tea init --backlog stories");
  assert.match(rig.read("plan.dot"), /agent=claude, review=codex, test="npm test"/);
  // Only a test in the queue sees two stories that need nothing of each other.
  const held = `[ ! -e src/cart.js ] || [ ! -e src/format.js ] || { touch "$RIG/queued"; until [ -e "$RIG/go" ]; do sleep 0.05; done; }`;
  rig.write(
    "plan.dot",
    rig.read("plan.dot").replace('"npm test"', () => JSON.stringify(`npm test && { ${held}; }`)),
  );

  const first = rig.start(["run"]);
  await new Promise((killed) => {
    inReview = () => {
      inReview = () => undefined;
      return kill(first).then(killed);
    };
  });
  await shell(
    "git switch -qc mine; echo notes > NOTES; git add NOTES; git commit -qm Notes; echo broken > src/prices.js",
  );
  const second = rig.start(["resume"]);
  await until(() => rig.exists("../queued") && second.stderr !== "");
  await kill(second);
  rig.write("../go", "");
  const night = await rig.startWithResult(["resume"]).done;
  assert.equal(night.code, 0, night.stderr);
  assert.deepEqual([turns("claude"), turns("codex")], ["1122333555", "123355"]);
  assert.equal(night.result.usage.input_tokens, 1000 * rig.model.requests.length);
  const report = await shell("tea report --format pr");
  assert.match(report, /^## To look at\n\n- .*sales tax.*An earlier version.*test\/prices\.js\n\n## 4 of 4/);
  for (const commit of (await shell("git rev-list main..tea/backlog")).split("\n")) assert.ok(report.includes(commit));

  rig.model.requests.length = 0;
  await shell("mv ../4* ../6* stories");
  const next = rig.startWithResult(["run", "--ask", "wait"]);
  await rig.nodeIs("stories[4]", "waiting");
  await shell("tea answer 'stories[4]' reply --note '20 percent'");
  assert.equal((await next.done).code, 0, next.stderr);
  assert.deepEqual([turns("claude"), turns("codex")], ["44466", "46"]);
  assert.match(await shell("tea report --format pr"), /How many percent[\s\S]*6 of 6[\s\S]*Done before this run: 4/);
  assert.equal(
    await shell("git branch --show-current; cat src/prices.js; git rev-list --count main..tea/backlog"),
    "mine\nbroken\n6",
  );
  await shell(
    "git clone -q . ../clone; cd ../clone; for c in $(git rev-list origin/tea/backlog); do git checkout -q $c; node check.js; done",
  );
});

for (const preset of PRESETS)
  test(`${preset} finds the skill`, { skip: NO_REAL_AGENTS }, async (t) => {
    const rig = await AgentRig.open(t, steps());
    await rig.spawn("sh", ["-c", "git init -q; tea init --skill"]).done;
    await rig.tea(["task", "--agent", preset, "--prompt", "Go", "--allow-empty"]);
    assert.match(JSON.stringify(rig.model.requests[0].body), /Write, run and steer plans for tea|\/tea\/SKILL\.md/);
  });
