// Runs the built tea in a temp folder, against a tmux server that belongs to one test.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { readProcesses } from "../src/system/processes/process-table.ts";
import { sendSignal } from "../src/system/processes/process-tree.ts";

import { isLinux, playMac } from "./mac/play.ts";

export const ROOT = resolve(import.meta.dirname, "..");
const TEA = join(ROOT, "dist/tea.cjs");
export const fixture = (path) => join(ROOT, "fixtures", path);

/** Shell text that says it has started, and then waits for `rig.finish(node, code)`. */
export const HELD =
  'echo "$TEA_NODE" >> "$RIG/ran"; until [ -s "$RIG/finish-$TEA_NODE" ]; do sleep 0.02 || true; done; exit $(cat "$RIG/finish-$TEA_NODE")';
/** Shell text that only says it ran. */
export const NOTED = 'echo "$TEA_NODE" >> "$RIG/ran"';

/**
 * Shell text for a process that shows as `sleep NUMBER`, in a session of its own. It is really Node: macOS hides
 * the environment of its own sleep, and a stop has nothing else to find a daemon by.
 */
export const sleepInOwnSession = (number) =>
  `perl -MPOSIX -e 'setsid; $node = shift; exec $node @ARGV' "${process.execPath}" 'sleep ${number}' -e 'setTimeout(Date, 9e6)'`;

/** macOS hides the environment of its own programs, so there a test's processes are also told by their folder. */
function workingUnder(root) {
  if (isLinux) return new Set();
  const { stdout } = spawnSync("lsof", ["-w", "-a", "-d", "cwd", "-u", String(process.getuid()), "-Fpn"], {
    encoding: "utf8",
  });
  const found = [...stdout.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)];
  return new Set(found.filter(([, , folder]) => `${folder}/`.startsWith(`${root}/`)).map(([, pid]) => Number(pid)));
}

/** Resolves with the first truthy value of the condition. */
export async function until(condition, what = String(condition)) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    const value = await condition();
    if (value) return value;
    assert.ok(Date.now() < deadline, `still waiting for: ${what}`);
    await pause(20);
  }
}

const quote = (text) => `"${String(text).replaceAll('"', '\\"')}"`;

/** A plan from `{ id: command }` or `{ id: { attribute: value } }`, and further statements. */
export function dot(nodes, statements = "") {
  const lines = Object.entries(nodes).map(([id, work]) => {
    const attributes = Object.entries(typeof work === "string" ? { command: work } : work);
    return `  ${quote(id)} [${attributes.map(([name, value]) => `${name}=${quote(value)}`).join(", ")}]`;
  });
  return `digraph {\n${lines.join("\n")}\n  ${statements}\n}\n`;
}

export const ndjson = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

const withNodesById = (run) => ({ ...run, nodes: Object.fromEntries(run.nodes.map((node) => [node.id, node])) });

const NO_SANDBOX = '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n';

export class Rig {
  /** `options.folder` names the working directory; `options.tmuxConf` is the user's tmux.conf. `isConfined` gives it the real bwrap. */
  constructor(t, { folder = "work", tmuxConf = "", isConfined = false } = {}) {
    this.root = realpathSync(mkdtempSync(join(tmpdir(), "tt-")));
    this.cwd = join(this.root, folder);
    this.temp = join(this.root, "tmp");
    const home = join(this.root, "home");
    for (const path of [this.cwd, this.temp, home]) mkdirSync(path, { recursive: true });
    writeFileSync(join(home, ".tmux.conf"), tmuxConf);
    mkdirSync(join(this.root, "bin"));
    writeFileSync(join(this.root, "bin/tea"), `#!/bin/sh\nexec "${process.execPath}" "${TEA}" "$@"\n`, { mode: 0o755 });
    // With its own TMUX_TMPDIR and no TMUX, even the "default" server is this test's.
    this.env = {
      PATH: `${join(this.root, "bin")}:${process.env.PATH}`,
      HOME: home,
      LANG: isLinux ? "C.UTF-8" : "en_US.UTF-8",
      BASH_SILENCE_DEPRECATION_WARNING: "1",
      SHELL: "/bin/sh",
      TERM: "xterm",
      TMPDIR: this.temp,
      TMUX_TMPDIR: this.root,
      RIG: this.root,
    };
    // Scripts that stand in for agents keep their trail outside their folder, on a machine that may have no bwrap.
    if (!isConfined)
      for (const name of ["bwrap", "socat"]) writeFileSync(join(this.root, "bin", name), NO_SANDBOX, { mode: 0o755 });
    if (process.env.TEA_TEST_AS_MAC) playMac(this.env);
    t.after(() => this.close());
  }

  path(name) {
    return resolve(this.cwd, name);
  }

  write(name, text, mode = 0o644) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text, { mode });
    return this.path(name);
  }

  exists(name) {
    return existsSync(this.path(name));
  }

  /** Empty for a missing file. */
  read(name) {
    return this.exists(name) ? readFileSync(this.path(name), "utf8") : "";
  }

  /** Starts a program. `stdout` and `stderr` grow as it prints, and `done` resolves when it has ended. */
  spawn(program, args, { env = {}, input, cwd = this.cwd, detached = false } = {}) {
    const stdio = [input === undefined ? "ignore" : "pipe", "pipe", "pipe"];
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env }, stdio, detached });
    child.stdin?.on("error", () => {}).end(input);
    const running = { child, stdout: "", stderr: "", kill: (signal) => child.kill(signal) };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        running[name] += text;
      });
    }
    running.done = new Promise((done, failed) => {
      child.on("error", failed);
      child.on("close", (code, signal) => done({ code, signal, stdout: running.stdout, stderr: running.stderr }));
    });
    return running;
  }

  start(args, options) {
    return this.spawn(process.execPath, [TEA, ...args], options);
  }

  tea(args, options) {
    return this.start(args, options).done;
  }

  /** Starts a plan. `done` also has the `--output` file as `result`, and its nodes by id as `nodes`. */
  startPlan(plan, args = [], options = {}) {
    this.write("plan.dot", plan);
    return this.startWithResult(["run", "--from-dot", "plan.dot", ...args], options);
  }

  startWithResult(args, options) {
    this.results = (this.results ?? 0) + 1;
    const output = join(this.root, `result-${this.results}.json`);
    const running = this.start([...args, "--output", output], options);
    running.done = running.done.then((ended) => {
      const result = this.exists(output) ? JSON.parse(this.read(output)) : undefined;
      return { ...ended, result, nodes: Object.fromEntries(result?.nodes?.map((node) => [node.id, node]) ?? []) };
    });
    return running;
  }

  runPlan(plan, args, options) {
    return this.startPlan(plan, args, options).done;
  }

  /** Starts a plan, and kills its controller once these nodes have started. */
  async crashOnce(plan, nodes, args) {
    const running = this.startPlan(plan, args);
    await this.started(...nodes);
    running.kill("SIGKILL");
    await running.done;
  }

  /** `tea status --json`, with the nodes by id. Before there is a run, it has no nodes. */
  async status() {
    return withNodesById(JSON.parse((await this.tea(["status", "--json"])).stdout || '{"nodes": []}'));
  }

  /** Resolves with the run's status, once the node has this one. It polls the library, which takes no new process. */
  async nodeIs(id, status) {
    const { readRun } = await import(join(ROOT, "dist/index.js"));
    return until(async () => {
      const context = { directory: this.cwd, environment: this.env };
      const run = withNodesById(await readRun(undefined, context).catch(() => ({ nodes: [] })));
      return run.nodes[id]?.status === status && run;
    }, `${id} to be ${status}`);
  }

  /** A node's log with plain line ends. */
  log(node) {
    return this.read(node.log).replaceAll("\r\n", "\n");
  }

  /** The HELD and NOTED nodes that have started, in order. */
  ran() {
    return this.read(join(this.root, "ran")).split("\n").slice(0, -1);
  }

  started(...nodes) {
    return until(() => nodes.every((node) => this.ran().includes(node)), `${nodes} to start`);
  }

  finish(node, code = 0) {
    this.write(join(this.root, `finish-${node}`), `${code}\n`);
  }

  /** The output lines of a tmux command; none when it fails. */
  tmux(...args) {
    const { stdout } = spawnSync("tmux", ["-u", ...args], { env: this.env, cwd: this.cwd, encoding: "utf8" });
    return stdout.split("\n").slice(0, -1);
  }

  /** The id of the window whose name starts with this node's label. */
  window(label) {
    const windows = this.tmux("list-windows", "-a", "-F", "#{window_id} #{window_name}").map((line) => line.split(" "));
    return windows.find(([, name]) => name.startsWith(`${label}_`))?.[0];
  }

  /** A user's terminal with a shell in it. It is a pane of a second tmux server, which tea knows nothing of. */
  terminal({ columns = 80, rows = 24 } = {}) {
    this.terminals = (this.terminals ?? 0) + 1;
    const server = `terminal${this.terminals}`;
    const tmux = (...args) => this.tmux("-L", server, "-f", "/dev/null", ...args);
    const size = ["-x", String(columns), "-y", String(rows)];
    tmux("new-session", "-d", ...size, "--", "env", "-u", "TMUX", "-u", "TMUX_PANE", "PS1=$ ", "bash", "--norc");
    const screen = () => tmux("capture-pane", "-p").join("\n");
    return {
      tmux,
      screen,
      keys: (...keys) => tmux("send-keys", ...keys),
      type: (line) => tmux("send-keys", "-l", `${line}\r`),
      shows: (pattern) => until(() => pattern.test(screen()) && screen(), `the screen to show ${pattern}`),
    };
  }

  /** The live processes that this test started, directly or not, whose command line matches. */
  async processes(pattern = /./) {
    const working = workingUnder(this.root);
    const ours = (entry) => working.has(entry.pid) || entry.environment().includes(`RIG=${this.root}`);
    return (await readProcesses()).filter(
      (entry) => ours(entry) && pattern.test(entry.commandLine().replaceAll("\0", " ")),
    );
  }

  async assertNothingLeft() {
    assert.deepEqual(readdirSync(this.temp), []);
    assert.deepEqual(this.tmux("list-panes", "-a", "-F", "#{window_name}"), []);
    await until(async () => (await this.processes()).length === 0, "every process to end");
  }

  async endProcesses() {
    await until(async () => {
      const left = await this.processes();
      for (const { pid } of left) sendSignal(pid, "SIGKILL");
      return left.length === 0;
    });
  }

  async close() {
    await this.endProcesses();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
