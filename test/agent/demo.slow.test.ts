// The demo of fixtures/agents, with each real CLI against the scripted model.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { replyTo } from "../../fixtures/agents/script.mjs";
import { PRESETS } from "../../src/text/presets.ts";
import { fixture, until } from "../rig.ts";
import { assertMerged } from "./demo.ts";
import { AgentRig, NO_REAL_AGENTS } from "./real-agents.ts";

for (const preset of PRESETS) {
  for (const isKilled of [false, true]) {
    test(`the demo with the real ${preset}${isKilled ? ", and the controller killed half way" : ""}`, {
      skip: NO_REAL_AGENTS,
    }, async (t) => {
      const rig = await AgentRig.open(t, ({ prompt, results }) => {
        const { words, commands } = replyTo(prompt);
        return results.length < commands.length ? { run: commands[results.length] } : { say: words };
      });
      cpSync(fixture("agents/project"), rig.cwd, { recursive: true });
      rig.write(
        "plan.dot",
        readFileSync(fixture("agents/plan.dot"), "utf8").replace("agent=claude", `agent=${preset}`),
      );
      const commit = "git -c user.name=test -c user.email=test@example.com commit -qm Start";
      await rig.spawn("sh", ["-c", `git init -q && git symbolic-ref HEAD refs/heads/main && git add . && ${commit}`])
        .done;
      let run = rig.startWithResult(["run", "plan.dot"]);
      if (isKilled) {
        await until(() => rig.model.requests.some(({ results }) => results.length > 0));
        run.kill("SIGKILL");
        await run.done;
        run = rig.startWithResult(["resume"]);
      }
      const { code, stderr, result } = await run.done;
      assert.equal(code, 0, stderr);
      await assertMerged(rig, rig.cwd);
      assert.deepEqual(
        result.nodes.map(({ attempts }) => attempts),
        [1, 1, 1],
      );
      assert.equal(result.usage.input_tokens, 1000 * rig.model.requests.length);
      const fix = rig.model.requests.find(({ prompt }) => /# Step: fix/.test(prompt));
      assert.match(fix.prompts[0], /Write sum\.sh[\s\S]*# Step: implement/);
      assert.ok(rig.model.requests.some(({ prompt }) => /conflict/i.test(prompt)));
    });
  }
}
