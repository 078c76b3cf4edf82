// Three agents on one repository, with a fix and a conflict: each real CLI against the scripted model.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PRESETS } from "../../../src/text/presets.ts";
import { until } from "../../rig.ts";
import { AgentRig, NO_REAL_AGENTS } from "../real-agents.ts";
import { replyTo } from "./script.mjs";

const here = (name) => join(import.meta.dirname, name);

async function assertMerged(rig, cwd) {
  const shell = async (script) => (await rig.spawn("sh", ["-c", script], { cwd }).done).stdout;
  assert.equal(await shell("git ls-files | xargs"), "FEATURES check.sh farewell.sh greeting.sh plan.dot sum.sh\n");
  assert.equal(await shell("sort FEATURES | xargs; sh sum.sh 2 3"), "checks farewell greeting\n5\n");
  assert.equal(await shell("git status --porcelain; git branch --list 'tea/*'"), "");
}

for (const preset of PRESETS) {
  for (const isKilled of [false, true]) {
    test(`three tasks with the real ${preset}${isKilled ? ", and the controller killed half way" : ""}`, {
      skip: NO_REAL_AGENTS,
    }, async (t) => {
      const rig = await AgentRig.open(t, ({ prompt, results }) => {
        const { words, commands } = replyTo(prompt);
        return results.length < commands.length ? { run: commands[results.length] } : { say: words };
      });
      cpSync(here("project"), rig.cwd, { recursive: true });
      rig.write("plan.dot", readFileSync(here("plan.dot"), "utf8").replace("agent=claude", `agent=${preset}`));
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
