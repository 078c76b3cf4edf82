import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { filesMatching, globFrom } from "../../../src/system/files/glob.ts";
import { withoutBraces } from "../../../src/text/globs.ts";
import { tempFolder } from "../../run/paper-run.ts";

const bash = (script, cwd) =>
  spawnSync("bash", [], { cwd, input: script, encoding: "utf8", env: { PATH: process.env.PATH, LC_ALL: "C" } });
const skip = bash("shopt -s globstar").status !== 0 && "needs bash 4 or later";

function tree(t, files) {
  const folder = tempFolder(t);
  for (const file of files) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), "");
  }
  return folder;
}

const joined = (pieces, separator, maxLength) =>
  fc.array(pieces, { minLength: 1, maxLength }).map((all) => all.join(separator));

test("braces and ranges stand for what they do in bash", { skip }, () => {
  const piece = fc.constantFrom(
    ...["a", "-", "{x,y}", "{,z}", "{1..3}", "{3..1}", "{08..11}", "{1..10..4}", "{-2..1}", "{-02..1}", "{a..c}"],
    ...["{e..a..2}", "{p,{q,r}s}", "{only}", "{1..2,k}", "{{1..2},k}", "{1..b}", "{5..5}"],
  );
  const words = fc.sample(joined(piece, "", 3), { seed: 27, numRuns: 300 }).map((word) => `w${word}`);
  const lines = bash(words.map((word) => `echo ${word}\n`).join("")).stdout.split("\n");
  for (const [index, word] of words.entries()) assert.equal(withoutBraces(word).join(" "), lines[index], word);
});

test("a glob matches the files that bash finds for it", { skip }, (t) => {
  const folders = ["", "a/", "a/b/", "a/b/a/", "ab/", ".h/", "a/.h/", "s1/", "s2/b/", "s10/"];
  const folder = tree(
    t,
    folders.flatMap((each) => ["x.ts", "y.css", "x1.ts", ".z.ts", "B.ts", "a-b"].map((name) => each + name)),
  );
  const way = fc.constantFrom(
    "a",
    "b",
    "*",
    "**",
    "**",
    "a*",
    "?",
    ".h",
    "s{1..10}",
    "{a,s2}",
    "{**,a}",
    "{a/b,s1}",
    "[a-b]",
    "[!a]*",
    ".*h",
    "@(a|ab)",
  );
  const name = fc.constantFrom(
    "*",
    "**",
    "*.ts",
    "*.{ts,css}",
    "x?.ts",
    "[xy].*",
    "[^x]*",
    "[[:upper:]]*",
    ".*.ts",
    "{**/*.ts,*.css}",
    "x.ts",
    "x?(1).ts",
    "!(x*)",
    "*[-]*",
    "x**",
  );
  const glob = fc
    .tuple(fc.array(way, { maxLength: 3 }), name)
    .map(([ways, last]) => ["./", ...ways.map((each) => `${each}/`), last].join(""));
  const globs = fc.sample(glob, { seed: 27, numRuns: 500 });
  const list = (each) => `for f in ${each}; do [ -f "$f" ] && printf '%s ' "$f"; done; echo\n`;
  const pathsIn = (line) =>
    [
      ...new Set(
        line
          .split(" ")
          .filter(Boolean)
          .map((path) => join(path)),
      ),
    ].sort();
  let matched = 0;
  for (const hidden of [false, true]) {
    const options = `shopt -s globstar extglob nullglob ${hidden ? "dotglob" : ""}\n`;
    const lines = bash(options + globs.map(list).join(""), folder).stdout.split("\n");
    for (const [index, each] of globs.entries()) {
      assert.deepEqual(globFrom(folder, [each], { hidden }), pathsIn(lines[index]), `${each}, hidden: ${hidden}`);
      matched += Number(lines[index] !== "");
    }
  }
  assert.ok(matched > 400, `only ${matched} globs matched anything`);
});

test("brackets and parentheses in a folder's name stand for themselves", (t) => {
  const files = [
    "app/(shop)/[id]/page.tsx",
    "app/[...slug]/page.tsx",
    "app/[[...all]]/page.tsx",
    "app/[user-id]/page.tsx",
    "pages/[id].tsx",
  ];
  const folder = tree(t, [...files, "app/shop/page.tsx"]);
  for (const file of files) {
    assert.deepEqual(globFrom(folder, [file]), [file]);
    assert.deepEqual(globFrom(folder, [file.replace("tsx", "*")]), [file]);
    assert.ok(!filesMatching(["**", `!${dirname(file)}`], folder, "/none").includes(file), file);
  }
  assert.deepEqual(filesMatching(["*/(shop)/**"], folder, "/none"), [files[0]]);
});

test("a link is followed once, or kept as a file of its own", (t) => {
  const folder = tree(t, ["core/a", "core-utils/b"]);
  symlinkSync("../core-utils", join(folder, "core/utils"));
  symlinkSync(".", join(folder, "core/self"));
  assert.deepEqual(filesMatching(["core"], folder, "/none"), ["core/a", "core/utils/b"]);
  assert.deepEqual(globFrom(folder, ["core/**"], { keepsLinks: true }), ["core/a", "core/self", "core/utils"]);
});

test("braces that stand for too many names are refused", () => {
  assert.throws(() => withoutBraces("{1..999999999}"), /more than 100,000/);
  assert.throws(() => withoutBraces("{1..99}".repeat(9)), /more than 100,000/);
});
