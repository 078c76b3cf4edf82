import assert from "node:assert/strict";
import { chmodSync, existsSync, renameSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { test } from "node:test";
import { globsOf } from "../../../src/plan/node-globs.ts";
import { differenceOf, scanFiles } from "../../../src/system/files/file-digests.ts";
import { filesMatching } from "../../../src/system/files/glob.ts";
import { Rig } from "../../rig.ts";

const scan = async (rig) => (await scanFiles(["src"], rig.cwd, { stateFolder: rig.path(".tea") })).files;

test("globs take hidden files, links and files above, but never git's or tea's", (t) => {
  const rig = new Rig(t, { folder: "work (1)" });
  for (const name of ["src/.a", "src/tmp/b", "src/[id]/c", "src/i/c", "../lib/d", "../lib/.git/e", ".git/f", "state/g"])
    rig.write(name, "");
  symlinkSync("../../lib", rig.path("src/link"));
  symlinkSync(".", rig.path("src/tmp/loop"));
  const matching = (sources, input = {}) => {
    const globs = globsOf({ id: "a", label: "a", work: { sources } }, rig.cwd, { input });
    return filesMatching(globs.sources, globs.folder, rig.path("state"));
  };
  assert.deepEqual(matching("!src/tmp **"), ["src/.a", "src/[id]/c", "src/i/c", "src/link/d"]);
  assert.deepEqual(matching("src/tmp/b ../lib"), ["../lib/d", "src/tmp/b"]);
  assert.deepEqual(matching("src/.a ../lib src/i"), ["../lib/d", "src/.a", "src/i/c"]);
  assert.deepEqual(matching(`${rig.root}/lib/*`), ["../lib/d"]);
  assert.deepEqual(matching("src/{{ page }}/*", { page: "[id]" }), ["src/[id]/c"]);
  assert.ok(matching("src/[id]/c src/.a").includes("src/[id]/c"));
  rig.write("app/(shop)/h", "");
  assert.deepEqual(matching("app/(shop)/** src/@(i|j)/*"), ["app/(shop)/h", "src/i/c"]);
});

test("metadata is trusted only once it has settled, and an edit that keeps size and mtime is still seen", async (t) => {
  const rig = new Rig(t);
  const write = (text) => utimesSync(rig.write("src/a", text), 1000, 1000);
  rig.write(".tea/.keep", "");
  write("one");
  t.mock.timers.enable({ apis: ["Date"], now: statSync(rig.path("src/a")).ctimeMs });
  const before = await scan(rig);

  assert.equal(existsSync(rig.path(".tea/cache/files")), false);
  t.mock.timers.tick(60_000);
  assert.deepEqual(await scan(rig), before);
  assert.equal(existsSync(rig.path(".tea/cache/files")), true);
  const { ctimeMs } = statSync(rig.path("src/a"));
  do write("two");
  while (statSync(rig.path("src/a")).ctimeMs === ctimeMs);
  assert.equal(differenceOf(before, await scan(rig)), "src/a changed");
});

test("a scan that was cached as a whole still sees a file come, go or change its name", async (t) => {
  const rig = new Rig(t);
  for (const name of [".tea/.keep", "src/a", "src/deep/b"]) rig.write(name, name);
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 60_000 });
  for (const [change, expected] of [
    [() => undefined, undefined],
    [() => rig.write("src/deep/c", ""), "src/deep/c is new"],
    [() => rmSync(rig.path("src/a")), "src/a is gone"],
    [() => renameSync(rig.path("src/deep"), rig.path("src/down")), "src/down/b is new (and 3 more)"],
  ]) {
    const before = await scan(rig);
    change();
    assert.equal(differenceOf(before, await scan(rig)), expected);
  }
});

test("a file's name and whether it is executable count", async (t) => {
  const rig = new Rig(t);
  rig.write("src/a", "one");
  const before = await scan(rig);
  chmodSync(rig.path("src/a"), 0o755);
  assert.equal(differenceOf(before, await scan(rig)), "src/a changed");
  renameSync(rig.path("src/a"), rig.path("src/b"));
  assert.equal(differenceOf(before, await scan(rig)), "src/b is new (and 1 more)");
});

test("plain paths match, and a glob from above also matches in the folder itself", (t) => {
  const rig = new Rig(t);
  for (const name of ["a/b/c.txt", "a/.d", "a/e (1).txt", "a/.git/HEAD", "top", "x+y@z/f"]) rig.write(name, "");
  symlinkSync("a/b", rig.path("link"));
  const match = (...globs) => filesMatching(globs, rig.path("a/b"), rig.path(".tea"));
  assert.deepEqual(match("c.txt", "./c.txt", rig.path("a/b/c.txt"), "missing", "c.txt/below"), ["c.txt"]);
  for (const all of [".", "./", "./**", "../b", "../b/**"]) assert.deepEqual(match(all), ["c.txt"], all);
  assert.deepEqual(match("..", "../.git/HEAD", "../.git"), ["../.d", "../e (1).txt", "c.txt"]);
  assert.deepEqual(match("../e \\(1\\).txt", "../../x+y@z"), ["../../x+y@z/f", "../e (1).txt"]);
  assert.deepEqual(match("../../link", "../../top"), ["../../link/c.txt", "../../top"]);
  assert.deepEqual(match("c.txt", "../.d", "!*.txt"), ["../.d"]);
  for (const above of ["../*/*.txt", "../../*/b/**", `${rig.path("a")}/*/c.*`])
    assert.deepEqual(match(above), ["c.txt"], above);
  assert.deepEqual(match("../**", "!c.txt", "!../e*"), ["../.d"]);
});

function matcherIn(rig, names) {
  for (const name of names) rig.write(name, "");
  return (sources, cwd = ".") => {
    const globs = globsOf({ id: "a", label: "a", work: { sources, cwd } }, rig.cwd, { input: {} });
    return filesMatching(globs.sources, globs.folder, rig.path(".tea"));
  };
}

test("a folder that a wildcard matches stands for all that is in it", (t) => {
  const match = matcherIn(new Rig(t), ["libs/top", "libs/ui-a/src/a", "libs/db/b"]);
  assert.deepEqual(match("libs/*"), ["libs/db/b", "libs/top", "libs/ui-a/src/a"]);
  assert.deepEqual(match("libs/*/"), ["libs/db/b", "libs/ui-a/src/a"]);
  assert.deepEqual(match("libs/ui-*"), ["libs/ui-a/src/a"]);
  assert.deepEqual(match("libs/* !libs/ui-*"), ["libs/db/b", "libs/top"]);
});

test("a choice may lead out of the folder, and a range counts in whole numbers", (t) => {
  const match = matcherIn(new Rig(t), ["app/src/a.c", "lib/b.c", "n1", "n09", "n10", "n13"]);
  assert.deepEqual(match("{src,../lib}/*.c", "app"), ["../lib/b.c", "src/a.c"]);
  assert.deepEqual(match("n{1..12}"), ["n1", "n10"]);
  assert.deepEqual(match("n{01..10}"), ["n09", "n10"]);
});

test("links are read as the command reads them", (t) => {
  const rig = new Rig(t);
  const match = matcherIn(rig, ["libs/core/a", "libs/core-utils/b", "libs/config", "config", "app/c"]);
  symlinkSync("../libs/core", rig.path("app/core"));
  symlinkSync("../core-utils", rig.path("libs/core/utils"));
  symlinkSync("../core", rig.path("libs/core-utils/circle"));
  symlinkSync("nowhere", rig.path("app/broken"));
  assert.deepEqual(match("app"), ["app/c", "app/core/a", "app/core/utils/b"]);
  assert.deepEqual(match("../config", "app/core"), ["../config"]);
});

test("a folder whose files cannot be listed is a doubt", async (t) => {
  const rig = new Rig(t);
  rig.write("src/two\nlines/a", "");
  assert.deepEqual(
    (await scan(rig)).map(([path]) => path),
    ["src/two\nlines/a"],
  );
  if (process.getuid?.() === 0) return t.diagnostic("root reads every folder");
  renameSync(rig.path("src/two\nlines"), rig.path("src/locked"));
  chmodSync(rig.path("src/locked"), 0);
  try {
    await assert.rejects(scan(rig), /src\/locked cannot be read/);
  } finally {
    chmodSync(rig.path("src/locked"), 0o700);
  }
});
