import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

test("every kind of command gives its real exit code", async (t) => {
  const rig = new Rig(t);
  const cases = [
    ["exit 0", 0],
    ["exit 3", 3],
    ["kill -9 $$", 137],
    ["exec false", 1],
    ["set -e; false; true", 1],
    ["echo a # comment", 0, "a\n"],
    ["true &", 0],
    ["echo b;", 0, "b\n"],
    ["cat <<END\nline $((1 + 1))\nEND", 0, "line 2\n"],
    ['echo "hi!there"', 0, "hi!there\n"],
    ["echo 'open", 2],
    [`echo ${"x".repeat(100_000)}`, 0, `${"x".repeat(100_000)}\n`],
    ["test -t 0 && test -t 1 && test -t 2", 0, ""],
    ["printf 'no line end'", 0, "no line end"],
    ["no-such-program", 127],
  ];
  const { result } = await rig.runPlan(dot(Object.fromEntries(cases.map(([command], n) => [`n${n}`, command]))));
  for (const [n, [command, code, output]] of cases.entries()) {
    assert.equal(result.nodes[n].exit_code, code, command.slice(0, 40));
    assert.equal(result.nodes[n].success, code === 0);
    if (output !== undefined) assert.equal(rig.log(result.nodes[n]), output);
  }
  await rig.assertNothingLeft();
});

test("a node reads what is typed into its pane, and Ctrl-C there fails it alone", async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(
    dot({ ask: `${NOTED}; read -r name; echo "hello $name"`, held: `${NOTED}; exec sleep 600` }),
  );
  await rig.started("ask", "held");
  await until(async () => (await rig.processes(/^sleep 600/)).length);
  rig.tmux("send-keys", "-t", rig.window("ask"), "Ada", "Enter");
  rig.tmux("send-keys", "-t", rig.window("held"), "C-c");
  const { nodes } = await run.done;
  assert.equal(rig.log(nodes.ask), "Ada\nhello Ada\n");
  assert.equal(nodes.held.exit_code, 130);
});

const ODD = [
  "Bob's story",
  "a.b:c",
  "#(touch x)",
  "$(touch x)",
  "`touch x`",
  "y".repeat(300),
  "\x1b[31mred\x1b]0;t\x07",
  "same",
  "same",
  "-n",
  "a;",
  "../up",
  "构建 🚀",
  'say "hi"',
  "#[fg=red]%d ~",
];

test("labels, folder names and values stay text", async (t) => {
  const rig = new Rig(t, { folder: `it's "a" 100%d #(touch x) #[b] $(touch x) ##é;` });
  const command = `printf '%s|' {{ label }} "{{ v }}" '{{ v }}' {{ v }} "$PWD"`;
  const value = `$(touch x) '"; touch x #* \`touch x\` {{ label }}`;
  const plan = dot(Object.fromEntries(ODD.map((label, n) => [`n${n}`, { label, command }])));
  const { code, result, stderr } = await rig.runPlan(plan, [
    "--dot-input",
    JSON.stringify({ v: value }),
    "--dot-tmpdir",
    rig.cwd,
  ]);
  assert.equal(code, 0, stderr);
  assert.equal(new Set(result.nodes.map(({ window }) => window)).size, ODD.length);
  for (const [n, label] of ODD.entries())
    assert.equal(rig.log(result.nodes[n]), `${label}|${value}|${value}|${value}|${rig.cwd}|`);
  assert.ok(!stderr.includes("\x1b"));
  assert.deepEqual(
    readdirSync(rig.root, { recursive: true }).filter((path) => /(^|\/)x$/.test(path)),
    [],
  );
  assert.deepEqual(readdirSync(rig.cwd).sort(), [".tea", "plan.dot"]);
});

test("a node has the caller's environment, and no value shows in ps or stays on disk", async (t) => {
  const rig = new Rig(t);
  await rig.spawn("tmux", ["new-session", "-d", "-s", "mine"], { env: { CHANGED: "old", GONE: "stale\nexport X=1" } })
    .done;
  const secret = `s3cret-${process.pid}`;
  const env = {
    CHANGED: "new",
    ADDED: `${secret} 'q' "d" $x\nline`,
    "odd.name-1": secret,
    "BASH_FUNC_greet%%": "() { echo hi; }",
  };
  const command = `"${process.execPath}" -p 'JSON.stringify(process.env)' > env.json; greet; ${HELD}`;
  const run = rig.startPlan(dot({ a: { command, label: "Ay" } }), [], { env });
  await rig.started("a");
  const seen = JSON.parse(rig.read("env.json"));
  assert.deepEqual([seen.CHANGED, seen.ADDED, seen["odd.name-1"], seen.GONE], ["new", env.ADDED, secret, undefined]);
  assert.deepEqual(
    [seen.TEA_NODE, seen.TEA_LABEL, seen.TEA_ATTEMPT, seen.TEA_STATE_DIR],
    ["a", "Ay", "1", rig.path(".tea")],
  );
  assert.match(seen.TMUX_PANE, /^%\d+$/);
  assert.match(seen.TERM, /^(tmux|screen)/);
  const { stdout: commandLines } = await rig.spawn("ps", ["axww", "-o", "command="]).done;
  assert.ok(commandLines.includes("tea-node:") && !commandLines.includes(secret));
  assert.ok(![...rig.tmux("show-messages"), ...rig.tmux("show-environment", "-t", "tea-dot")].join().includes(secret));
  const [temp] = readdirSync(rig.temp);
  assert.equal(statSync(join(rig.temp, temp)).mode & 0o777, 0o700);
  rig.finish("a");
  const { nodes, result } = await run.done;
  assert.equal(seen.TEA_RUN_ID, result.run_id);
  assert.equal(rig.log(nodes.a), "hi\n");
  const stored = readdirSync(rig.path(".tea"), { recursive: true }).map((path) => rig.path(`.tea/${path}`));
  assert.ok(!stored.some((path) => statSync(path).isFile() && readFileSync(path, "utf8").includes(secret)));
  assert.deepEqual(readdirSync(rig.temp), []);
});

test("cwd may be made by an earlier node, a missing one fails, and shell names the interpreter", async (t) => {
  const rig = new Rig(t);
  const { nodes } = await rig.runPlan(
    dot(
      {
        make: "mkdir made",
        inside: { command: "pwd", cwd: "made" },
        missing: { command: NOTED, cwd: "nowhere" },
        errexit: { command: "false; true", shell: "sh -e" },
        js: { command: "console.log(6 * 7 + '')", shell: process.execPath },
      },
      "make -> {inside missing errexit js}",
    ),
  );
  assert.equal(rig.log(nodes.inside), `${rig.path("made")}\n`);
  assert.match(nodes.missing.error, /working directory .*nowhere/);
  assert.deepEqual(rig.ran(), []);
  assert.equal(nodes.errexit.exit_code, 1);
  assert.equal(rig.log(nodes.js), "42\n");
});

test("200 short logs and one of 50 MB are whole", async (t) => {
  const rig = new Rig(t);
  const short = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`n${n}`, "seq 300; echo {{ id }}"]));
  const line = "0123456789".repeat(10).slice(1);
  const { code, result, nodes } = await rig.runPlan(dot({ big: `head -n 500000 <(yes ${line})`, ...short }), [
    "-j",
    "200",
  ]);
  assert.equal(code, 0);
  const counted = Array.from({ length: 300 }, (_, n) => `${n + 1}\n`).join("");
  for (const node of result.nodes.slice(1)) assert.equal(rig.log(node), `${counted}${node.id}\n`);
  assert.ok(rig.log(nodes.big) === `${line}\n`.repeat(500_000));
});
