import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../rig.ts";
import { runWorkflow, withInput } from "./run.ts";

const AGENT = `#!/usr/bin/env node
const fs = require("fs"), args = process.argv.slice(2);
const file = args[0] === "--file" ? fs.readFileSync(args[1], "utf8") : undefined;
console.log(JSON.stringify({ args: file ? [] : args, stdin: fs.readFileSync(0, "utf8"), file, key: process.env.KEY }));
`;
const call = (shell_provider, messages = [{ role: "user", content: "{{ state.prompt }}" }], more = {}) => ({
  name: shell_provider,
  uses: "llm.call",
  with: { provider: "shell", shell_provider, model: "ignored", messages, ...more },
  output: shell_provider,
});

test("file actions, and the three forms of output", async (t) => {
  const rig = new Rig(t);
  const read = (name, path, output) => ({ name, uses: "file.read", with: { path }, output });
  const write = {
    name: "w",
    uses: "file.write",
    with: { path: "a/b/{{ state.name }}", content: "é" },
    output: "written",
  };
  const nodes = [
    write,
    read("merged", "a/b/c"),
    read("whole", "gone", "whole"),
    read("mapped", "a/b/c", { size: "{{ result.content | length }}" }),
  ];
  const { result } = await runWorkflow(rig, { nodes }, withInput({ name: "c" }));
  assert.deepEqual([result.content, result.success, result.whole.success, result.size], ["é", true, false, 1]);
});

test("the prompt goes to an argument, to stdin or to a file", async (t) => {
  const rig = new Rig(t);
  for (const name of ["claude", "codex", "gemini"]) rig.write(`../bin/${name}`, AGENT, 0o755);
  const settings = {
    shell_providers: { argument: { command: "${WHO}", args: ["-p", "{prompt}"], env: { KEY: "${WHO}!" } } },
    llm: { shell_providers: { file: { command: "claude", args: ["--file", "{input_file}"], stdin_mode: "file" } } },
  };
  const messages = ["system", "user", "assistant"].map((role) => ({ role, content: role[0] }));
  const workflow = {
    settings,
    nodes: [call("argument"), call("file"), call("claude", messages), call("codex"), call("gemini")],
  };
  const run = async (prompt) => {
    const { result } = await runWorkflow(rig, workflow, ["-i", "-"], {
      env: { WHO: "claude" },
      input: JSON.stringify({ prompt }),
    });
    return { result, seen: (name) => JSON.parse(result[name].content) };
  };
  const prompt = "$(touch x) ${WHO} $& {input_file} 'q'";
  const { result, seen } = await run(prompt);
  assert.deepEqual(seen("argument"), { args: ["-p", prompt], stdin: "", key: "claude!" });
  assert.equal(seen("file").file, prompt);
  assert.deepEqual(seen("claude"), { args: ["-p"], stdin: "System: s\n\nu\n\nAssistant: a" });
  assert.deepEqual(
    { ...result.codex, content: "" },
    { content: "", usage: {}, provider: "shell", shell_provider: "codex" },
  );
  const long = "x".repeat(100_001);
  assert.deepEqual((await run(long)).seen("argument"), { args: ["-p"], stdin: long, key: "claude!" });
  await rig.assertNothingLeft();
});

test("a failure, a timeout and a missing program are results, and leave no process", async (t) => {
  const rig = new Rig(t);
  const sh = (text, more) => ({ command: "sh", args: ["-c", text], ...more });
  const shell_providers = {
    fails: sh("echo why >&2; exit 3", { verbose: true }),
    hangs: sh("trap '' TERM; nohup sleep 9200 & wait", { timeout: 0.5 }),
    absent: { command: "no-such-agent" },
  };
  const { code, result, stderr } = await runWorkflow(rig, {
    settings: { shell_providers },
    nodes: Object.keys(shell_providers).map((name) => call(name)),
  });
  assert.deepEqual([code, stderr], [0, "why\n"]);
  for (const [name, error] of [
    ["fails", /exit code 3: why/],
    ["hangs", /timed out/],
    ["absent", /not found/],
  ]) {
    assert.equal(result[name].success, false);
    assert.match(result[name].error, error);
  }
  assert.deepEqual(await rig.processes(), []);
});

test("a path may start in a home folder, and a failure tells its type", async (t) => {
  const rig = new Rig(t);
  const read = (name, path, output = name) => ({ name, uses: "file.read", with: { path }, output });
  const write = (name, path) => ({ name, uses: "file.write", with: { path, content: "text" }, output: name });
  const nodes = [
    write("home", "~/notes/a"),
    write("plain", "~no-such-user/~/b"),
    write("refused", "flow.yaml/c"),
    read("back", "file://~/notes/a"),
    read("gone", "~/gone"),
    read("folder", "~"),
    read("mapped", "gone", { text: "{{ result.content }}", found: "{{ result.success }}", none: null }),
  ];
  const { result } = await runWorkflow(rig, { nodes });
  assert.deepEqual([result.home.path, rig.read("../home/notes/a"), result.back.content], ["~/notes/a", "text", "text"]);
  assert.equal(rig.read("~no-such-user/~/b"), "text");
  assert.deepEqual(result.gone, { success: false, error: "File not found: ~/gone", error_type: "not_found" });
  assert.deepEqual([result.folder.error_type, result.refused.error_type], ["read_error", "write_error"]);
  assert.deepEqual([result.text, result.found, result.none], ["", false, null]);
});

test("a failed write fails its node, unless the workflow looks at the outcome", async (t) => {
  const rig = new Rig(t);
  const write = { name: "write", uses: "file.write", with: { path: "flow.yaml/a", content: "text" } };
  assert.equal((await runWorkflow(rig, { nodes: [write] })).code, 1);
  const goto = [{ if: "not state.success", to: "__end__" }];
  const { code, result, stderr } = await runWorkflow(rig, { nodes: [{ ...write, goto }] });
  assert.deepEqual([code, result.error_type, /^Cannot write/.test(stderr)], [0, "write_error", true]);
});

test("providers are templates, the one under llm replaces the other, and llm gives a call's defaults", async (t) => {
  const rig = new Rig(t);
  for (const name of ["claude", "other"]) rig.write(`../bin/${name}`, AGENT, 0o755);
  rig.write("../home/agent", AGENT, 0o755);
  const settings = {
    shell_providers: {
      mine: { command: "false", env: { KEY: "bare" } },
      other: { env: { KEY: "{{ env.WANTED }}" }, timeout: 0.001 },
      claude: { command: "other" },
      unused: { command: "{{ env.UNSET }}" },
    },
    llm: {
      shell_provider: "{{ variables.who }}",
      system: "Be {{ variables.size }}.",
      timeout: "{{ 60 * 10 }}",
      shell_providers: { mine: { command: "~/agent", args: ["--model={{ variables.size }}", "${size}"] } },
    },
  };
  const ask = (name, more) => ({ name, uses: "llm.call", with: { prompt: "Hi", ...more }, output: name });
  const nodes = [
    { name: "late", run: "variables['size'] = 'small'" },
    ask("mine"),
    ask("other", { shell_provider: "other", system: "" }),
    ask("claude", { shell_provider: "claude", system: "Own." }),
  ];
  const workflow = { variables: { who: "mine", size: "large" }, settings, nodes };
  const { result, stderr } = await runWorkflow(rig, workflow, [], { env: { WANTED: "high" } });
  assert.deepEqual(
    ["mine", "other", "claude"].map((name) => JSON.parse(result?.[name].content ?? stderr)),
    [
      { args: ["--model=large", "large"], stdin: "System: Be large.\n\nHi" },
      { args: [], stdin: "Hi", key: "high" },
      { args: [], stdin: "System: Own.\n\nHi" },
    ],
  );
});
