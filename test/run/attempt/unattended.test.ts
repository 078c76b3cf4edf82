import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, Rig } from "../../rig.ts";

const COMMIT = "git init -q . && git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first";
const PAGED = { command: `${COMMIT} && git -c core.pager='touch paged; cat' log`, timeout: "30s" };

test("when nobody can answer, no pager starts, and git and ssh do not wait for a password", async (t) => {
  const rig = new Rig(t);
  const password = { command: "printf 'protocol=https\\nhost=localhost\\n' | git credential fill", timeout: "30s" };
  const { nodes } = await rig.runPlan(
    dot({ log: PAGED, password, ssh: "echo $SSH_ASKPASS_REQUIRE $SSH_ASKPASS $PAGER" }),
    [],
    {
      env: { PAGER: "less", SSH_ASKPASS: "mine" },
    },
  );
  assert.deepEqual([nodes.log.status, rig.exists("paged"), nodes.password.exit_code], ["succeeded", false, 128]);
  assert.equal(rig.log(nodes.ssh), "force mine cat\n");
});

test("a run that waits for answers leaves pagers and prompts alone", async (t) => {
  const rig = new Rig(t);
  const { nodes } = await rig.runPlan(dot({ log: PAGED, a: 'echo "[$GIT_TERMINAL_PROMPT]"' }), ["--ask", "wait"]);
  assert.deepEqual([rig.exists("paged"), rig.log(nodes.a)], [true, "[]\n"]);
});
