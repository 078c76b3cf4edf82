import assert from "node:assert/strict";
import { test } from "node:test";
import { Shop } from "./shop.ts";

test("stories are merged in order, and a second night does only those that are new or edited", async (t) => {
  const rig = new Shop(t).stories("a b", "b").plan({ prompt: "Be brief." });
  rig.write("stories/b.md", "# Story b\nKeep {{ item }} and $(this) as text.\n");
  assert.deepEqual(JSON.parse((await rig.tea(["run", "-n", "--json"])).stdout).phases, [["s[b]"], ["s[a]"]]);
  const first = await rig.night();
  assert.equal(first.code, 0, first.stderr);
  assert.deepEqual(rig.subjects(), ["s[b]: Story b", "s[a]: Story a"]);
  assert.equal(first.nodes["s[a]"].commit, rig.git("rev-parse", "night"));
  assert.match(rig.read("../prompt-b"), /Be brief\.\s+# Story b\nKeep \{\{ item \}\} and \$\(this\) as text/);
  assert.match(first.stderr, /Commits:\n {2}\w{7} s\[b\]: Story b \(b\.txt\)/);

  rig.stories("c a").plan({ prompt: "Be brief.", test: "true" });
  rig.write("stories/b.md", `${rig.read("stories/b.md")}And more.\n`);
  rig.write("stories/a.md", rig.read("stories/a.md").replace("title", "status: In Progress\ntitle"));
  const second = await rig.night();
  assert.deepEqual([second.code, second.worked], [0, ["b", "c"]], second.stderr);
  assert.deepEqual([second.nodes["s[a]"].up_to_date, second.nodes["s[a]"].commit], [true, first.nodes["s[a]"].commit]);
  assert.match(rig.read("../prompt-b"), /An earlier version of this task has been merged/);
  assert.equal(rig.git("show", "night:b.txt"), "work\nwork");
});

test("a backlog that cannot be read is exit 2 with its file and line, and a lost dependency is a warning", async (t) => {
  const rig = new Shop(t).stories("a b", "b a").plan();
  const refused = await rig.night();
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /stories\/b\.md:3.*circle: a needs b needs a/s);
  rig.stories("b gone");
  assert.match((await rig.tea(["validate"])).stderr, /"b" depends on "gone"/);
});

test("in phases, a story waits for its own, a failure stops the later ones, and one story can be named", async (t) => {
  const rig = new Shop(t).stories("a", "b a", "c", "d c").plan({ test: "test {{ item }} != a", max_fixes: 0 }, "");
  const { worked, stderr } = await rig.night("s[d]");
  assert.deepEqual(worked, ["c", "d"]);
  assert.match(stderr, /=== Phase 2\/2 ===/);
  const { code, nodes } = await rig.night();
  assert.deepEqual([code, nodes["s[b]"].phase, nodes["s[b]"].skip_reason], [1, 2, "upstream"]);
});
