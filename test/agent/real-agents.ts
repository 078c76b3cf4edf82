// A Rig in which the real agent CLIs talk to a scripted model. All that it starts, tmux servers too, is in one network
// namespace that has only loopback, with the rig's own environment and home, and made-up keys.
//
//   test("an agent writes a file", { skip: NO_REAL_AGENTS }, async (t) => {
//     const rig = await AgentRig.open(t, steps({ run: "echo hi > f" }, { say: "I wrote f." }));
//     await rig.runPlan(dot({ a: { agent: "claude", prompt: "Write f", test: "test -f f" } }));
//     assert.equal(rig.model.requests[0].prompt, "Write f");
//     rig.model.script = ({ agent }) => (agent === "codex" ? { fail: "usage limit", seconds: 5 } : { say: "Done." });
//   });
//
// Start things only through the rig (`spawn`, `tea`, `tmux`, `terminal`), or with the words of `rig.inside(...)`.
// TEA_TEST_AGENTS names the folder in which scripts/install-agents.sh has installed the CLIs.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { PRESETS } from "../../src/text/presets.ts";
import { Rig } from "../rig.ts";
import { type Script, ScriptedModel } from "./scripted-model.ts";

const installed = (name) => resolve(process.env.TEA_TEST_AGENTS ?? "", "node_modules/.bin", name);

// An ordinary user needs a user namespace to own the network namespace.
const isRoot = process.getuid() === 0;
const UNSHARE = [...(isRoot ? [] : ["--user", "--map-current-user", "--keep-caps"]), "--net"];
const ENTER = [...(isRoot ? [] : ["--user", "--preserve-credentials"]), "--net"];
const LOOPBACK_UP = "PATH=$PATH:/usr/sbin:/sbin ip link set lo up";

function whyNot() {
  if (!process.env.TEA_TEST_AGENTS) return "TEA_TEST_AGENTS does not name a folder with the agent CLIs";
  const missing = PRESETS.filter((name) => !existsSync(installed(name)));
  if (missing.length > 0) return `TEA_TEST_AGENTS lacks ${missing.join(", ")}`;
  return spawnSync("unshare", [...UNSHARE, "sh", "-c", LOOPBACK_UP]).status !== 0 && "no network namespace can be made";
}

/** For a test's `skip`: the reason, or false. */
export const NO_REAL_AGENTS = whyNot();

/** Keeps the namespace open, and hands the test a socket that listens inside it. */
const HOLDER = `
  const server = require("net").createServer().listen(0, "127.0.0.1", () => process.send("", server, () => server.close()));
  process.on("disconnect", () => process.exit());`;

export class AgentRig extends Rig {
  model: ScriptedModel;
  private holder: number;

  /** `options` are those of a Rig. */
  static async open(t, script: Script, options = {}) {
    if (NO_REAL_AGENTS) throw new Error(NO_REAL_AGENTS);
    const rig = new AgentRig(t, { isConfined: true, ...options });
    const holder = spawn(
      "unshare",
      [...UNSHARE, "sh", "-c", `${LOOPBACK_UP} && exec "$0" -e "$1"`, process.execPath, HOLDER],
      {
        env: { PATH: process.env.PATH },
        stdio: ["ignore", "ignore", "inherit", "ipc"],
      },
    );
    rig.holder = holder.pid;
    rig.model = new ScriptedModel(script);
    t.after(() => {
      rig.model.close();
      holder.kill();
    });
    const [, socket] = await once(holder, "message");
    await once(rig.model.server.listen(socket), "listening");
    rig.installAgents();
    rig.pointAgentsAt(`http://127.0.0.1:${rig.model.server.address().port}`);
    return rig;
  }

  /** The words that run a program in the namespace. Give them `rig.env`. */
  inside(...words: string[]) {
    return ["nsenter", "--target", String(this.holder), ...ENTER, "--", ...words];
  }

  spawn(program, args, options) {
    const [enter, ...words] = this.inside(program, ...args);
    return super.spawn(enter, words, options);
  }

  tmux(...args) {
    const [enter, ...words] = this.inside("tmux", "-u", ...args);
    return spawnSync(enter, words, { env: this.env, cwd: this.cwd, encoding: "utf8" }).stdout.split("\n").slice(0, -1);
  }

  useOpencode2() {
    const link = join(this.root, "agents/opencode");
    rmSync(link);
    symlinkSync(resolve(process.env.TEA_TEST_AGENTS, "opencode-2/node_modules/.bin/opencode"), link);
  }

  /** Links the CLIs into `$RIG/agents`. No other copy is left on the PATH, even if a test removes a link. */
  private installAgents() {
    const linked = (name, targets) => {
      const folder = join(this.root, name);
      mkdirSync(folder);
      for (const [program, target] of targets) symlinkSync(target, join(folder, program));
      return folder;
    };
    const [own, ...others] = this.env.PATH.split(":");
    const withoutAgents = others.map((folder, index) => {
      if (!PRESETS.some((name) => existsSync(join(folder, name)))) return folder;
      const programs = readdirSync(folder).filter((name) => !PRESETS.includes(name));
      return linked(
        `path-${index}`,
        programs.map((name) => [name, resolve(folder, name)]),
      );
    });
    const agents = linked(
      "agents",
      PRESETS.map((name) => [name, installed(name)]),
    );
    this.env.PATH = [own, agents, ...withoutAgents].join(":");
  }

  private pointAgentsAt(url) {
    Object.assign(this.env, {
      ANTHROPIC_BASE_URL: url,
      // Claude tells of a usage limit only to a subscriber, and its screen would ask before it used an API key.
      CLAUDE_CODE_OAUTH_TOKEN: "made-up",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      SCRIPTED_KEY: "made-up",
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: "made-up",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
    });
    const atHome = (name, text) => this.write(join(this.env.HOME, name), text);
    atHome(".claude.json", JSON.stringify({ hasCompletedOnboarding: true }));
    atHome(
      ".codex/config.toml",
      `model_provider = "scripted"\ncheck_for_update_on_startup = false\n\n[model_providers.scripted]\nname = "scripted"\nbase_url = "${url}/v1"\nenv_key = "SCRIPTED_KEY"\n`,
    );
    atHome(
      ".gemini/settings.json",
      JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    );
    atHome(
      ".config/opencode/opencode.json",
      JSON.stringify({
        model: "anthropic/claude-sonnet-4-5",
        provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: "made-up" } } },
      }),
    );
  }
}
