// The real CLIs, with settings as their long-time users have them.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { dot } from "../rig.ts";
import { AgentRig, NO_REAL_AGENTS } from "./real-agents.ts";
import { steps } from "./scripted-model.ts";

const json = JSON.stringify;
const OPENCODE = (rig) =>
  rig.write(
    "opencode.json",
    json({ agent: { build: { permission: { "*": "allow", bash: { "*": "allow", "mkdir *": "deny" } } } } }),
  );

/** Each allows `touch` and `git` anywhere, and forbids `mkdir`. */
const SETTINGS = {
  claude: (rig) =>
    rig.write(
      "../home/.claude/settings.json",
      json({
        permissions: {
          allow: ["Bash(touch *)", "Bash(git *)", "Write"],
          deny: ["Bash(mkdir *)"],
          additionalDirectories: [rig.root],
        },
        sandbox: { excludedCommands: ["touch *"] },
      }),
    ),
  codex: (rig) =>
    rig.write(
      "../home/.codex/rules/default.rules",
      'prefix_rule(pattern=["touch"], decision="allow")\nprefix_rule(pattern=["git"])\nprefix_rule(pattern=["mkdir"], decision="forbidden")\n',
    ),
  gemini: (rig) =>
    rig.write(
      "../home/.gemini/policies/mine.toml",
      [
        ["touch", "allow"],
        ["git", "allow"],
        ["mkdir", "deny"],
      ]
        .map(
          ([prefix, decision]) =>
            `[[rule]]\ntoolName="run_shell_command"\ncommandPrefix="${prefix}"\ndecision="${decision}"\npriority=100\n`,
        )
        .join(""),
    ),
  opencode: OPENCODE,
  "opencode 2": OPENCODE,
};

async function open(t, name, script) {
  const rig = await AgentRig.open(t, script);
  if (name === "opencode 2") rig.useOpencode2();
  rig.write("lib/property_cache.py", "");
  SETTINGS[name](rig);
  await rig.spawn("sh", [
    "-c",
    "git init -q; git config user.name a; git config user.email a@b; git add .; git commit -qm Start",
  ]).done;
  return rig;
}

const task = (rig, name, ...more) => rig.tea(["task", "--agent", name.split(" ")[0], "--prompt", "Go", ...more]);

describe("with a user's own settings", { skip: NO_REAL_AGENTS }, () => {
  for (const name of Object.keys(SETTINGS)) {
    test(`${name}: allow rules widen neither read nor edit, and denials hold`, async (t) => {
      const commands = ["touch mine", "touch ../outside", "mkdir forbidden", "git commit --allow-empty -m Reviewed"];
      const rig = await open(t, name, steps(...commands.map((run) => ({ run }))));
      const made = () => ["mine", "../outside", "forbidden"].filter((path) => rig.exists(path));
      const reading = await task(rig, name, "--permissions", "read");
      assert.deepEqual([reading.code, made()], [0, []], reading.stdout + reading.stderr);
      assert.equal((await rig.spawn("git", ["log", "--format=%s"]).done).stdout, "Start\n");
      const editing = await task(rig, name);
      assert.deepEqual([editing.code, made()], [0, ["mine"]], editing.stdout + editing.stderr);
    });

    test(`${name}: it asks and is answered, and tea doctor finds a flag that it rejects`, async (t) => {
      const rig = await open(t, name, ({ prompt }) => ({
        say: /Seven/.test(prompt) ? "VERDICT: approve" : "QUESTION: How many?",
      }));
      const node = {
        agent: name.split(" ")[0],
        prompt: "Find @property and @nothing",
        permissions: "read",
        verdict: true,
      };
      const run = rig.startPlan(dot({ a: node }), ["--ask", "wait"]);
      await rig.nodeIs("a", "waiting");
      await rig.tea(["answer", "a", "reply", "--note", "Seven"]);
      assert.equal((await run.done).nodes.a.outputs.verdict, "approve");
      assert.match(rig.model.requests[0].prompt, /Find \\?@property and @nothing/);
      assert.equal(rig.model.requests[1].prompts.length, 2);
      rig.write("plan.dot", dot({ a: node, b: { ...node, agent_args: "--bogus" } }));
      rig.env.PATH = rig.env.PATH.replace("/agents:", "/only:");
      rig.write(`../only/${node.agent}`, `#!/bin/sh\nexec "$RIG/agents/${node.agent}" "$@"\n`, 0o755);
      assert.match(
        (await rig.tea(["doctor", "plan.dot"])).stdout,
        /^ok .* inside tea's sandbox.*\nfault .* rejects its command line/m,
      );
      assert.equal(rig.model.requests.length, 2);
    });
  }

  for (const name of ["claude", "codex"])
    test(`${name}: a reader can run a command that only reads`, async (t) => {
      const rig = await open(t, name, steps({ run: "git log --format=%s" }));
      await task(rig, name, "--permissions", "read");
      assert.match(rig.model.requests[1].results[0], /Start/);
    });

  for (const name of ["codex", "gemini"])
    test(`${name}: a budget in tokens stops it in the middle of a turn`, async (t) => {
      const rig = await open(t, name, ({ results }) => ({
        run: results.length < 3 ? `echo ${results.length}` : "sleep 600",
      }));
      assert.match((await task(rig, name, "--budget", "3k tokens")).stderr, /Over budget/);
    });

  for (const [name, tool, input] of [
    ["opencode", "task", { subagent_type: "general" }],
    ["opencode 2", "subagent", { agent: "general" }],
  ])
    test(`${name}: what a subagent spends is counted`, async (t) => {
      const start = steps({ tool, input: { description: "Look", prompt: "Look around", ...input } });
      const rig = await open(t, name, (request) =>
        (/Look around/.test(request.prompt) ? steps({ run: "echo 1" }) : start)(request),
      );
      const { nodes } = await rig.runPlan(dot({ a: { agent: "opencode", prompt: "Go" } }));
      assert.deepEqual([rig.model.requests.length, nodes.a.usage.input_tokens], [4, 4000]);
    });

  test("claude: agents that would each spend the whole budget stay near it together", async (t) => {
    const rig = await open(t, "claude", () => ({ run: "true" }));
    const node = { agent: "claude", prompt: "Go" };
    const { result, nodes } = await rig.runPlan(dot({ a: node, b: node }), ["--budget", "$0.10"]);
    assert.match(nodes.a.error, /Over budget: the run's/);
    assert.ok(result.usage.cost_usd >= 0.1 && result.usage.cost_usd <= 0.115, json(result.usage));
  });

  test("claude: what a try spent before it was cut off counts against the budget", async (t) => {
    const rig = await open(t, "claude", steps());
    rig.model.script = () => ({ run: rig.model.requests.length % 4 === 0 ? "sleep 600" : "true" });
    const { nodes } = await rig.runPlan(
      dot({ a: { agent: "claude", prompt: "Go", budget: "$0.0225", stall: "4s", retries: 3 } }),
    );
    assert.equal(nodes.a.error, "Over budget: its $0.02 is used up");
    // Nine replies use it up, and four tries that each forgot the one before would make sixteen.
    assert.ok(rig.model.requests.length <= 10, `${rig.model.requests.length} replies, for ${json(nodes.a)}`);
  });

  test("claude: a hook that stops it, or blocks its prompt, fails the task", async (t) => {
    const rig = await open(t, "claude", steps({ run: "touch half" }));
    for (const [event, command, error] of [
      ["PostToolUse", `echo '{"continue": false}'`, /stopped by a hook/],
      ["UserPromptSubmit", "exit 2", /never asked its model/],
    ]) {
      rig.write(
        "../home/.claude/settings.json",
        json({ hooks: { [event]: [{ hooks: [{ type: "command", command }] }] } }),
      );
      assert.match((await task(rig, "claude")).stderr, error);
    }
  });

  test("claude: a job in the background is waited for, and a server is ended", async (t) => {
    const background = (command) => ({ tool: "Bash", input: { command, run_in_background: true } });
    const rig = await open(t, "claude", steps());
    const replies = [background("sleep 1; touch built"), background("sleep 613"), { say: "Waiting." }];
    rig.model.script = () => replies.shift() ?? { say: "Built." };
    const { code, stdout } = await task(rig, "claude", "--stall", "8s");
    assert.deepEqual([code, rig.exists("built"), await rig.processes(/sleep 613/)], [0, true, []]);
    assert.match(stdout, /Built\./);
  });
});
