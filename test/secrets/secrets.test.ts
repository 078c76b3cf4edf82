import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { logText, maskOnDisk, readMasked, startAndEnd } from "../../src/secrets/logs.ts";
import { learnVariables } from "../../src/system/secret-variables.ts";
import { shortenLine, withoutEscapes } from "../../src/text/printable.ts";
import { addSecret, masked } from "../../src/text/secrets.ts";
import { planOf } from "../plan/reading.ts";
import { dot, HELD, Rig, until } from "../rig.ts";
import { tempFolder } from "../run/paper-run.ts";

test("a secret is told by its variable's name, by a URL, or by being named", () => {
  const secret = {
    ...{ GITHUB_TOKEN: "a1-0123456", PGPASSWORD: "a2-0123456", STRIPE_KEY: "a3-0123456", apiKey: "a4-0123456" },
    ...{ SECRET_KEY_BASE: "a5-0123456", AWS_SECRET_ACCESS_KEY: "/a6-0123456", DB_PASS: "a7-0123456", PIN: "sesame" },
    DB_PASSWORD: "Xkqzvbnmwp",
  };
  const plain = {
    ...{ POSTGRES_PASSWORD: "postgres", API_TOKEN: "b1-01", MAX_TOKENS: "b2-0123456", CACHE_KEY: "b3-0123456" },
    ...{ TOKEN_URL: "https://b4.example", APP_CREDENTIALS: process.execPath, DB: "postgres://shop:changeme@db/shop" },
  };
  learnVariables({ ...secret, ...plain, DATABASE_URL: "mysql://me:p%40ss-9@db/x" }, ["PIN"]);
  for (const value of Object.values(secret)) assert.equal(masked(value), "***", value);
  for (const value of Object.values(plain)) assert.equal(masked(value), value);
  assert.equal(masked("mysql://me:p%40ss-9@db p@ss-9"), "mysql://me:***@db ***");
});

test("a line is never cut inside what may be the runner's own secret", () => {
  assert.equal(shortenLine(`failed with ${"k9".repeat(50)}`, 40), "failed with …");
});

test("a secret is masked as programs spell it, and wherever a log is cut", (t) => {
  const [secret, key] = ['it\'s "sé/cret" 4711', "-----BEGIN KEY-----\nQUJDREVGR0hJSktM\n-----END KEY-----"];
  for (const each of [secret, key]) addSecret(each);
  const spellings = [
    ...[secret, JSON.stringify(secret), encodeURIComponent(secret), Buffer.from(secret).toString("base64")],
    ...[secret.replace("'", "'\\''"), secret.replace("cret", "\x1b[31mcret\x1b[m"), key.replaceAll("\n", "\r\n")],
  ];
  const log = join(tempFolder(t), "log");
  writeFileSync(log, spellings.map((each) => `<${each}>\r\n`).join(""));
  const whole = readMasked(log, 0, 1000).bytes;
  assert.match(logText(whole), /^(?:[<>"=\r\n]|\*\*\*)+$/);
  for (let cut = 1; cut < whole.length; cut++) {
    assert.deepEqual(Buffer.concat([readMasked(log, 0, cut).bytes, readMasked(log, cut, 1000).bytes]), whole);
    if (cut % 4 === 0) assert.doesNotMatch(withoutEscapes(startAndEnd(log, cut)).replace(/\[….*\]/, ""), /\w/);
  }
  maskOnDisk(log);
  assert.deepEqual(readFileSync(log), whole);
  appendFileSync(log, "it's \"s");
  assert.equal(readMasked(log, whole.length, 100, true).bytes.length, 0);
});

const SECRETS = ["callers-7c41e09b", "dotenvs-52d8f3a6", "urls-90ab33", "named-1", "minted-c0ffee17", "given-4455aa77"];
const leaksIn = (texts) =>
  Object.entries(texts).flatMap(([name, text]) =>
    SECRETS.flatMap((secret) => (text.includes(secret) ? `${secret} in ${name}` : [])),
  );

test("no secret is in what a run prints or writes for others, then or later from another shell", async (t) => {
  const rig = new Rig(t);
  rig.write(".env", `DEPLOY_TOKEN=${SECRETS[1]}\nDB=postgres://me:${SECRETS[2]}@db\nPIN=${SECRETS[3]}\n`);
  rig.write("minted", SECRETS[4]);
  const prints = 'echo "$CI_SECRET $DEPLOY_TOKEN $DB $PIN {{ mint.key }} {{ api_key }}"';
  const given = { dotenv: ".env", secrets: "PIN" };
  const nodes = {
    mint: "cat minted; echo; echo ::add-mask::$(cat minted); echo key=$(cat minted) >> $TEA_OUTPUT",
    ship: { ...given, command: `${prints}; printf '%290s' ''; echo x$CI_SECRET; exit 1` },
    task: {
      ...given,
      prompt: "Mend it",
      agent: "cat >> prompts",
      test: `${prints}; false`,
      max_fixes: 1,
      allow_empty: true,
    },
    gate: { approve: "Use {{ mint.key }}?" },
    asks: { ...given, prompt: "Ask", agent: "cat >/dev/null; echo QUESTION: Is it $PIN?" },
  };
  const env = { CI_SECRET: SECRETS[0], CI: "true", GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: rig.path("summary") };
  const flags = ["--stream", "--set", `api_key=${SECRETS[5]}`, "--notify", 'echo "$TEA_MESSAGE" >> notices'];
  const run = await rig.runPlan(dot(nodes, "mint -> {ship task gate asks}"), flags, { env });
  assert.match(run.stderr, /^\*\*\* \*\*\* postgres:\/\/me:\*\*\*@db \*\*\* \*\*\* \*\*\*$/m);
  await rig.spawn("rm", [".env"]).done;
  const texts = {
    stream: run.stdout,
    log: run.stderr,
    output: JSON.stringify(run.result),
    handoff: rig.read(run.nodes.task.handoff),
  };
  for (const file of ["summary", "prompts", "notices", run.nodes.mint.log]) texts[file] = rig.read(file);
  const commands = [
    ["status"],
    ["status", "--json"],
    ["logs", "ship", "--raw"],
    ["logs", "task"],
    ...["html", "junit", "markdown"].map((format) => ["report", "--format", format]),
  ];
  for (const words of commands) texts[words.join(" ")] = (await rig.tea(words)).stdout;
  for (const [name, text] of Object.entries(texts)) assert.match(text.replaceAll("\\", ""), /\*\*\*/, name);
  assert.deepEqual(leaksIn(texts), []);
  assert.doesNotMatch(run.stderr + texts.summary, /xcall/);
});

test("the log of a node that still runs is masked from another shell, and its own window is not", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ work: `echo ::add-mask::$MINTED; echo "<$CI_SECRET $MINTED>"; ${HELD}` });
  const running = rig.startPlan(plan, ["--logs", "stream"], { env: { CI_SECRET: SECRETS[0], MINTED: SECRETS[4] } });
  await until(() => running.stderr.includes("<*** ***>"));
  assert.equal((await rig.tea(["logs", "work"])).stdout, "::add-mask::***\n<*** ***>\n");
  assert.ok(rig.tmux("capture-pane", "-p", "-t", rig.window("work")).includes(`<${SECRETS[0]} ${SECRETS[4]}>`));
  rig.finish("work");
  assert.deepEqual(leaksIn({ log: (await running.done).stderr }), []);
});

test("a secret in an output, an item or a nested value is masked, also when its node is up to date", async (t) => {
  const rig = new Rig(t);
  rig.write("vault", "made-up-1a2b3c");
  rig.write("values.yaml", "db: { password: made-up-nested-1 }");
  const fetch = `v=$(cat vault); echo ::add-mask::$v-1; printf '%s\\n' one=$v-1 two=$v-2 SESSION_TOKEN=$v-3 >> $TEA_OUTPUT`;
  const use = { env: "API_TOKEN={{ login.two }}", command: "echo {{ login.one }} {{ login.SESSION_TOKEN }} {{ db }}" };
  const each = { foreach: "api_token=made-up-item-1,made-up-item-2", command: "echo {{ api_token }}" };
  const plan = dot({ login: { sources: "vault", command: fetch }, use, each }, "login -> use");
  for (const isUpToDate of [undefined, true]) {
    const { code, nodes, stdout, stderr } = await rig.runPlan(plan, ["-s", "--logs", "stream", "-i", "@values.yaml"]);
    assert.deepEqual([code, nodes.login.up_to_date], [0, isUpToDate]);
    assert.doesNotMatch(stderr, /made-up/);
    const later = [await rig.tea(["status", "--json"]), await rig.tea(["report"])].map((ended) => ended.stdout);
    for (const text of [stdout, rig.log(nodes.use), ...later]) assert.doesNotMatch(text, /made-up/);
  }
});

test("instances whose items are secrets are told apart without them, and a resume keeps the one that is done", async (t) => {
  const rig = new Rig(t);
  const scan = 'echo "found=made-up-item-1 made-up-item-2" >> "$TEA_OUTPUT"';
  const command = 'echo {{ api_token }} >> "$RIG/ran"; [ {{ api_token }} = made-up-item-1 ] || [ -e mended ]';
  const plan = dot({ scan, each: { foreach: "api_token={{ scan.found }}", command } }, "scan -> each");
  const { nodes } = await rig.runPlan(plan, ["-j", "1"]);
  assert.match(Object.keys(nodes).join(" "), /^scan each\[secret-(\w{8})\] each\[secret-(?!\1)\w{8}\]$/);
  rig.write("mended", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran(), ["made-up-item-1", "made-up-item-2", "made-up-item-2"]);
});

test("a run that has a secret in an id keeps that id", () => {
  const idsOf = (earlier) => planOf('a [command=true, foreach="key_token=made-up-item-1"]', { earlier }).nodes;
  const [job] = idsOf();
  const stored = { nodes: [{ ...job, id: "a[made-up-item-1]", instance: { ...job.instance, names: undefined } }] };
  assert.equal(idsOf(stored)[0].id, "a[made-up-item-1]");
});

test("listed items that are secrets are in no event, error or partner's id", async (t) => {
  const rig = new Rig(t);
  rig.write("items", "Zq81kk3v Yt72mm5w");
  const foreach = "pin={{ scan.found }}";
  const nodes = {
    scan: 'echo "found=$(cat items)" >> "$TEA_OUTPUT"',
    first: { foreach, secrets: "pin", command: "true" },
    partner: { foreach, cwd: "{{ pin }}", command: "true" },
  };
  const ended = await rig.runPlan(dot(nodes, "scan -> first -> partner"), ["--stream"]);
  assert.match(ended.stderr, /Cannot enter the working directory/);
  assert.doesNotMatch(ended.stdout + ended.stderr + JSON.stringify(ended.nodes), /Zq81kk3v|Yt72mm5w/);
});

test("an item that is a short secret is refused, and is not shown", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ each: { foreach: "pin={{ pins }}", secrets: "pin", command: "true" } }));
  const { code, stderr } = await rig.tea(["run", "--set", "pins=4821 7730"]);
  assert.equal(code, 2);
  assert.match(stderr, /"pin" is a secret that is short enough to be guessed/);
  assert.doesNotMatch(stderr, /4821|7730/);
});
