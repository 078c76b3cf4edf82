import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { addUsage, NO_USAGE } from "../../../src/text/usage.ts";
import { ndjson, until } from "../../rig.ts";
import { AgentRig, NO_REAL_AGENTS } from "../real-agents.ts";
import { steps } from "../scripted-model.ts";

const WAITING = "touch began; until [ -e go ]; do sleep 0.0517; done";

/** Runs the turns in a pane. Unless `isTrusted` is false, the folder has been trusted before. */
async function openScreen(t, preset, script, turns, { isTrusted = true, before = "" } = {}) {
  const rig = await AgentRig.open(t, script);
  if (isTrusted) {
    const projects = { [rig.cwd]: { hasTrustDialogAccepted: true } };
    rig.write("../home/.claude.json", JSON.stringify({ hasCompletedOnboarding: true, projects }));
    rig.write(
      "../home/.codex/config.toml",
      `${rig.read("../home/.codex/config.toml")}[projects."${rig.cwd}"]\ntrust_level = "trusted"\n`,
    );
  }
  rig.write("../turns", JSON.stringify(turns.map((turn) => ({ preset, ...turn }))));
  const program = `"${process.execPath}" --import "${import.meta.resolve("tsx")}" "${join(import.meta.dirname, "one-turn.ts")}"`;
  rig.write(
    "../go",
    `git init -q; stty -g >../modes; ${before} ${program} ../turns; stty -g >>../modes; echo Back.; exec cat`,
  );
  rig.tmux("new-session", "-d", "-x", "100", "-y", "30", "sh ../go");
  const screen = () => rig.tmux("capture-pane", "-p").join("\n");
  const told = (kind) => ndjson(rig.read("../told")).filter((event) => event.kind === kind);
  const sees = (condition) =>
    until(condition).catch((error) => assert.fail(`${error.message}\n${screen()}\n${rig.read("../told")}`));
  return {
    rig,
    told,
    sees,
    keys: (...keys) => rig.tmux("send-keys", ...keys),
    shows: (pattern) => sees(() => pattern.test(screen())),
    needs: (pattern) => sees(() => pattern.test(told("needs_person").at(-1)?.text ?? "nobody")),
    async say(text) {
      const count = told("said").length;
      rig.write("../say", text);
      return (await sees(() => told("said")[count])).isHeard;
    },
    async endings() {
      await sees(() => screen().includes("Back."));
      return told("ending").map(({ ending }) => ending);
    },
  };
}

describe("the screen of claude, alone", { skip: NO_REAL_AGENTS, concurrency: 2 }, () => {
  test("is not left to try a bad API key for minutes", async (t) => {
    const before = `unset CLAUDE_CODE_OAUTH_TOKEN; export ANTHROPIC_AUTH_TOKEN=made-up;`;
    const script = ({ prompt }) => ({ fail: Number(prompt) });
    const turns = ["401", "429"].map((prompt) => ({ prompt, conversation: null }));
    const { endings } = await openScreen(t, "claude", script, turns, { before });
    assert.deepEqual(
      (await endings()).map(({ kind, cause }) => cause ?? kind),
      ["key", "limit"],
    );
  });

  test("stays open while a hook of the user's sends the agent back to work", async (t) => {
    const command = "[ -e checked ] || { sleep 2; touch checked; echo Again >&2; exit 2; }";
    const args = [`--settings=${JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } })}`];
    const script = ({ body }) => ({ say: JSON.stringify(body.messages).includes("echo Again") ? "Second." : "First." });
    const { endings } = await openScreen(t, "claude", script, [{ prompt: "Work", args }]);
    assert.deepEqual(await endings(), [{ kind: "done", answer: "Second." }]);
  });
});

for (const preset of ["claude", "codex"]) {
  describe(`the screen of ${preset}`, { skip: NO_REAL_AGENTS, concurrency: 2 }, () => {
    test("tells of the trust dialog, closes after each turn, and goes on in one conversation", async (t) => {
      const script = steps({ run: "echo hi >> f" }, { say: "I wrote f." });
      const turns = [{ prompt: "--write 'f'\n$(now)" }, { prompt: "update" }];
      const { rig, told, needs, keys, shows, say, endings } = await openScreen(t, preset, script, turns, {
        isTrusted: false,
      });
      await needs(/asks whether to trust this folder/);
      assert.equal(await say("Yes"), false);
      if (preset === "claude") {
        keys("Down");
        await shows(/❯ Yes/);
      }
      keys("Enter");
      assert.deepEqual(await endings(), Array(2).fill({ kind: "done", answer: "I wrote f." }));
      assert.equal(rig.read("f"), "hi\nhi\n");
      assert.deepEqual(rig.model.requests.at(-1).prompts, ["--write 'f'\n$(now)", "update"]);
      assert.deepEqual(
        told("tool").map(({ summary }) => summary),
        ["echo hi >> f", "echo hi >> f"],
      );
      const usage = told("usage").reduce((sum, event) => addUsage(sum, event.usage), NO_USAGE);
      assert.deepEqual(usage, {
        input_tokens: 4000,
        output_tokens: 200,
        cost_usd: preset === "claude" ? 0.01 : undefined,
      });
      await needs(/nobody/);
      const [before, after] = rig.read("../modes").split("\n");
      assert.equal(after, before);
      assert.deepEqual(rig.tmux("display-message", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"), [
        "0 0 1",
      ]);
      assert.doesNotMatch(rig.read("../home/.codex/config.toml") + rig.read("../home/.claude/settings.json"), /hook/i);
    });

    test("waits for a person's permission, and types a message only outside the dialog", async (t) => {
      const asking =
        preset === "codex"
          ? {
              tool: "exec_command",
              input: {
                cmd: WAITING,
                sandbox_permissions: "require_escalated",
                justification: "May I?",
                yield_time_ms: 30_000,
              },
            }
          : { run: WAITING };
      const script = ({ prompts, results, body }) =>
        JSON.stringify(body).includes("and say so")
          ? { say: "Heard." }
          : results.length === 0 && prompts.length === 1
            ? asking
            : { say: "Deaf." };
      const args =
        preset === "codex" ? ["-a", "on-request"] : ["--settings", '{"permissions":{"ask":["Bash(touch *)"]}}'];
      const { rig, needs, keys, shows, sees, say, endings } = await openScreen(t, preset, script, [
        { prompt: "Wait", args },
      ]);
      await needs(/asks to use Bash touch began/);
      await shows(/1\. Yes/);
      assert.equal(await say("1"), false);
      assert.equal(rig.exists("began"), false);
      await sees(() => keys("Enter") && rig.exists("began"));
      await needs(/nobody/);
      assert.equal(await say("!touch escaped"), false);
      assert.equal(await say("Stop there;\nand say so @"), true);
      rig.write("go", "");
      assert.deepEqual(await endings(), [{ kind: "done", answer: "Heard." }]);
    });

    test("tells errors and limits apart", async (t) => {
      const script = ({ prompt }) => ({ fail: Number(prompt) || prompt });
      const turns = ["401", "usage limit", "context"].map((prompt) => ({ prompt, conversation: null }));
      const lost = { prompt: "Go on", conversation: { id: "11111111-2222-4333-8444-555555555555" } };
      const { endings } = await openScreen(t, preset, script, [...turns, lost]);
      const all = await endings();
      assert.deepEqual(
        all.map(({ kind, cause }) => cause ?? kind),
        ["key", "limit", "context", "conversation"],
      );
      assert.ok(Math.abs(all[1].until - Date.now() - 3600_000) < 180_000);
    });

    test("a stop ends its command too", async (t) => {
      const { rig, sees, endings } = await openScreen(t, preset, steps({ run: WAITING }), [{ prompt: "Wait" }]);
      await sees(() => rig.exists("began"));
      rig.write("../stop", "");
      assert.deepEqual(await endings(), [{ kind: "stopped" }]);
      assert.deepEqual(await rig.processes(/0\.0517|claude|codex/), []);
    });

    test("needs the person who has interrupted it, and is not done when they quit", async (t) => {
      const { rig, sees, needs, keys, shows, endings } = await openScreen(t, preset, steps({ run: WAITING }), [
        { prompt: "Wait" },
      ]);
      await sees(() => rig.exists("began"));
      keys("Escape");
      await needs(/was interrupted/);
      keys("-l", "/exit");
      await shows(/\/exit +\w/);
      keys("Enter");
      assert.equal((await endings())[0].cause, "cut");
    });
  });
}
