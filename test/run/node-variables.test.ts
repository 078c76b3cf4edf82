import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../rig.ts";

test("env beats the caller, who beats dotenv, whose values are stored nowhere", async (t) => {
  const rig = new Rig(t);
  rig.write(".env", '\ufeffA=file\r\nB=file\r\nexport C = first\r\nUID=7\r\nKEY="hush-$(touch ran)\r\nmore"\r\n');
  rig.write("later.env", "C=second # note\n");
  const { code, stderr } = await rig.runPlan(
    `digraph { node [env="A={{ v }}", dotenv=".env later.env", when="test $C = second"]
      a [command="printenv A B C KEY > a"]; b [command="printenv C > b", test="test $C = second"] }`,
    ["--set", "v=it's two"],
    { env: { A: "caller", B: "caller" } },
  );
  assert.equal(code, 0, stderr);
  assert.equal(rig.read("a"), "it's two\ncaller\nsecond\nhush-$(touch ran)\nmore\n");
  assert.equal(rig.read("b"), "second\n");
  assert.equal((await rig.spawn("grep", ["-r", "hush-", ".tea"]).done).code, 1);
});

test("a bad dotenv file stops the run early, unless its node is left out or an ancestor writes it", async (t) => {
  const rig = new Rig(t);
  const plan = (first) => `digraph { a [command="${first}"]\n b [command="test $X = 1", dotenv="x.env"]; a -> b }`;
  rig.write("plan.dot", plan("true"));
  assert.match((await rig.tea(["run"])).stderr, /plan\.dot:2.*no such file/is);
  assert.equal((await rig.tea(["run", "a"])).code, 0);
  assert.equal((await rig.runPlan(plan("echo X=1 > x.env"))).code, 0);
  rig.write("x.env", "X=1\nhush\n");
  const { code, stderr } = await rig.tea(["run"]);
  assert.equal(code, 2);
  assert.match(stderr, /Line 2 of \S+x\.env/);
  assert.doesNotMatch(stderr, /hush/);
});

test("a dotenv value whose quote does not close at its end is refused, and quotes within quotes stay", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", 'digraph { a [command="echo $X > x", dotenv="x.env"] }');
  for (const value of ['"hush', "'hush' now"]) {
    rig.write("x.env", `A=1\nX=${value}\nB="2"\n`);
    const { code, stderr } = await rig.tea(["run"]);
    assert.equal(code, 2);
    assert.match(stderr, /line 2 of \S+x\.env opens a quote/);
    assert.doesNotMatch(stderr, /hush/);
  }
  rig.write("x.env", `X='"one"\ntwo' # note\n`);
  assert.equal((await rig.tea(["run"])).code, 0);
  assert.equal(rig.read("x"), '"one" two\n');
});

test("tty=false gives pipes, and keeps the log, the exit code and the timeout, also beside a daemon", async (t) => {
  const rig = new Rig(t);
  const { result } = await rig.runPlan(`digraph { node [tty=false]
    a [command="cat; test -p /dev/stdout && test ! -t 2 && echo piped >&2; exit 7"]
    b [command="sleep 600 & echo left"]
    c [command="sleep 600", timeout="0.3"] }`);
  assert.deepEqual(
    result.nodes.map(({ error }) => error),
    ["Exit code 7", null, "Timeout"],
  );
  assert.equal((await rig.tea(["logs", "a"])).stdout, "piped\n");
  await rig.assertNothingLeft();
});

test("a dotenv file's references are expanded, and a password's dollar is not", async (t) => {
  const rig = new Rig(t);
  const ref = (name) => `\${${name}}`;
  rig.write("a.env", "HOST=db\nUSER_=file\nPORT=1\n");
  const lines = [
    `URL="${ref("USER_")}@${ref("HOST")}:${ref("PORT")}"`,
    "PASS=a$HOST$$",
    `KEPT='${ref("HOST")}'`,
    `LOST=x${ref("NONE")}`,
  ];
  rig.write("b.env", lines.join("\r\n"));
  const plan = 'digraph { a [dotenv="a.env b.env", env="PORT=2", command="echo $URL $PASS $KEPT $LOST > got"] }';
  const { stderr } = await rig.runPlan(plan, [], { env: { USER_: "me" } });
  assert.equal(rig.read("got"), `me@db:2 a$HOST$$ ${ref("HOST")} x\n`);
  assert.deepEqual(stderr.match(/\w+ in \S+ uses \w+/g), [`LOST in ${rig.path("b.env")} uses NONE`]);
});
