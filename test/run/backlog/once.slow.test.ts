import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { dot } from "../../rig.ts";
import { AUTHOR, Shop } from "./shop.ts";

async function afterANight(t, ...stories) {
  const rig = new Shop(t).stories(...stories).plan();
  rig.commit();
  const { code, stderr } = await rig.night();
  assert.equal(code, 0, stderr);
  return rig;
}

const HISTORIES = {
  "a rebase": (rig) => {
    rig.git("switch", "-qc", "pr", "night");
    rig.git("rebase", "-q", "main");
    rig.git("switch", "-q", "main");
    rig.git("merge", "-q", "pr");
  },
  "a squash that keeps the messages": (rig) => {
    rig.git("merge", "-q", "--squash", "night");
    rig.git("commit", "-q", "--no-edit");
  },
};

for (const [name, rewrite] of Object.entries(HISTORIES))
  test(`a fresh clone knows what is done after ${name}`, async (t) => {
    const rig = await afterANight(t, "a", "b a");
    rig.stories("c b").commit();
    rewrite(rig);
    rig.git("clone", "-q", "--single-branch", "-c", "user.name=t", "-c", "user.email=t@example.com", ".", "../clone");
    rig.cwd = join(rig.root, "clone");
    const { code, worked, stderr } = await rig.plan().night();
    assert.deepEqual([code, worked], [0, ["c"]], stderr);
  });

test("a fresh clone goes on with the remote's branch, unless that has been merged", async (t) => {
  const rig = await afterANight(t, "a");
  const origin = rig.cwd;
  const clone = (name) => {
    rig.git("clone", "-q", "-c", "user.name=t", "-c", "user.email=t@example.com", origin, `../${name}`);
    rig.cwd = join(rig.root, name);
    return rig.plan();
  };
  assert.equal(JSON.parse((await clone("one").tea(["run", "-n", "--json"])).stdout).nodes[0].up_to_date, true);
  assert.deepEqual((await rig.stories("b a").night()).worked, ["b"]);
  assert.equal((await clone("two").tea(["undo", "a"])).code, 0);
  rig.cwd = origin;
  HISTORIES["a squash that keeps the messages"](rig);
  assert.deepEqual((await clone("three").night()).worked, []);
  assert.equal(rig.git("rev-parse", "night"), rig.git("rev-parse", "main"));
});

test("--redo does one story again, and a revert by hand opens one", async (t) => {
  const rig = await afterANight(t, "a", "b a");
  assert.deepEqual((await rig.night("--redo", "s[a]")).worked, ["a"]);
  assert.deepEqual((await rig.night()).worked, []);
  rig.git("merge", "-q", "night");
  rig.git("revert", "--no-edit", "HEAD^");
  assert.deepEqual((await rig.plan({}, "").night()).worked, ["b"]);
});

test("undo refuses while a story rests on it, or the test would fail, and then opens it again", async (t) => {
  const rig = await afterANight(t, "a", "b a", "c");
  const tip = rig.git("rev-parse", "night");
  const refused = await rig.tea(["undo", "s[a]"]);
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /rest on "s\[a\]": s\[b\]/);
  rig.plan({ test: "test -e a.txt" });
  assert.equal((await rig.tea(["undo", "s[a]", "--with-dependents"])).code, 1);
  assert.equal(rig.git("rev-parse", "night"), tip);
  const undone = await rig.plan().tea(["undo", "s[a]", "--with-dependents"]);
  assert.equal(undone.code, 0, undone.stdout + undone.stderr);
  assert.equal(rig.git("diff", "--name-only", "main", "night"), "c.txt");
  assert.match((await rig.tea(["report", "--format", "pr"])).stdout, /Story a.*no longer has its work.*1 of 3 tasks/s);
  assert.deepEqual((await rig.night()).worked, ["a", "b"]);
});

test("a step cannot say that another story is done", async (t) => {
  const rig = await afterANight(t, "a");
  const trailers = rig.git("log", "-1", "--format=%b", "night");
  await rig.tea(["undo", "a"]);
  rig.write("../message", `Forged\n\n${trailers.replace(/Tea-Merge.*/, "")}`);
  rig.stories("b").plan({ agent: `${AUTHOR}; git add -A; git commit -qF "$RIG/message"` });
  assert.deepEqual((await rig.night("s[b]")).worked, ["b"]);
  assert.deepEqual((await rig.plan().night()).worked, ["a"]);
});

test("a box that is put before others moves no result", async (t) => {
  const rig = new Shop(t).plan({ backlog: "todo.md", agent: `${AUTHOR}; echo $$ > pid-$$` });
  rig.write("todo.md", "- [ ] Wash\n- [ ] Dry\n");
  await rig.night();
  rig.write("todo.md", "- [ ] Sort\n- [ ] Wash\n- [ ] Dry\n");
  assert.deepEqual((await rig.night()).worked, ["1"]);
  assert.match(rig.read("../prompt-1"), /Sort/);
});

test("a node before it writes the backlog, and a resume takes a mended story", async (t) => {
  const rig = new Shop(t);
  const write = { command: "mkdir stories; echo Build > stories/a.md", once: true };
  const s = { backlog: "stories", agent: `${AUTHOR}; test -e "$RIG/mended"` };
  rig.write("plan.dot", dot({ write, s }, 'into="night"; write -> s'));
  assert.equal((await rig.night()).nodes["s[a]"].status, "failed");
  rig.write("../mended", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  const again = await rig.night();
  assert.deepEqual([again.code, again.worked, again.nodes["s[a]"]?.up_to_date], [0, [], true], again.stderr);
});

test("tea clean --worktrees keeps a failed story's work on its branch, from which a resume goes on", async (t) => {
  const rig = new Shop(t).stories("a").plan({ test: 'test -e "$RIG/mended"', max_fixes: 0 }, "");
  rig.commit();
  await rig.night();
  const { stdout } = await rig.tea(["clean", "--worktrees"]);
  assert.deepEqual(rig.worktrees(), []);
  assert.equal(rig.git("show", `${/on the branch (.*)/.exec(stdout)[1]}:a.txt`), "work");
  rig.write("../mended", "");
  assert.deepEqual([(await rig.tea(["resume"])).code, rig.read("a.txt"), rig.ran()], [0, "work\n", ["s[a]"]]);
});

test("a story that is killed just after its merge is not done again, and leaves its review and no worktree", async (t) => {
  const rig = new Shop(t).stories("a").plan({ review: "echo Fine", test: 'echo $PPID > "$RIG/task"' });
  rig.hook(
    "reference-transaction",
    `[ "$1" = committed ] && grep -q ' refs/heads/night$' && [ -e "$RIG/task" ] || exit 0
    pid=$(cat "$RIG/task"); rm "$RIG/task"; kill -9 $pid`,
  );
  assert.equal((await rig.night()).code, 1);
  for (const _ of [1, 2]) {
    const { code, nodes, stderr } = await rig.startWithResult(["resume"]).done;
    assert.deepEqual([code, nodes["s[a]"].review?.findings, nodes["s[a]"].attempts], [0, "Fine", 2], stderr);
  }
  assert.deepEqual([rig.ran(), rig.subjects(), rig.worktrees().length], [["s[a]"], ["s[a]: Story a"], 1]);
});

test("tea task --once does its work once", async (t) => {
  const rig = new Shop(t);
  for (const _ of [1, 2]) assert.equal((await rig.tea(["task", "--once", "--command", "echo work >> f"])).code, 0);
  assert.equal(rig.read("f"), "work\n");
});

test("the pull request has first what needs a look, and then each story", async (t) => {
  const agent = `${AUTHOR}; case {{ item }} in b) touch broken ;; a) echo x > shared.txt ;; esac`;
  const rig = new Shop(t)
    .stories("a", "b", "c b")
    .plan({ agent, protect: "shared.txt", max_fixes: 0, review: "echo Fine" });
  assert.equal((await rig.night()).code, 1);
  const { stdout } = await rig.tea(["report", "--format", "pr"]);
  const order = [
    /^## To look at\n\n- .*Story b.*It failed/,
    /Story a.*shared\.txt.*undone/,
    /Story c.*did not run/,
    /## 1 of 3 tasks done/,
    new RegExp(`Commit: ${rig.git("rev-parse", "night")}\n- Files: a\\.txt\n- Review: approve, after 1 round`),
    /Fine/,
  ];
  assert.match(stdout, new RegExp(order.map(({ source }) => source).join("[^]*")));
});
