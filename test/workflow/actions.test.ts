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
