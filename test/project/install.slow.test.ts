import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dot, Rig, ROOT } from "../rig.ts";

/** A repository of the working tree. Packing the checkout itself would rebuild dist under the other tests. */
function repository(rig) {
  const copy = rig.path("../source");
  const files = execFileSync("git", ["ls-files", "-coz", "--exclude-standard"], { cwd: ROOT, encoding: "utf8" }).split(
    "\0",
  );
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(copy, file));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd: copy,
      env: rig.env,
    });
  git("init", "-qb", "main");
  git("add", "-A");
  git("commit", "-qm", "Copy");
  return copy;
}

async function npm(rig, args, cwd = rig.cwd) {
  // npm needs the user's own registry settings and cache, but not those of the `npm test` around it.
  const own = Object.entries(process.env).filter(([name]) => !/^(npm_|TMUX|TEA_|NODE_TEST)/.test(name));
  const ended = await rig.spawn("npm", ["--prefer-offline", ...args], { cwd, env: Object.fromEntries(own) }).done;
  assert.equal(ended.code, 0, ended.stderr);
  return ended;
}

async function installAndRun(rig, source, cwd = rig.cwd) {
  await npm(rig, ["install", "-g", "--prefix", rig.path("prefix"), source], cwd);
  rig.write("plan.dot", dot({ a: "true", b: "true" }, "a -> b"));
  const workflow = rig.path("prefix/lib/node_modules/tea-orchestrator/fixtures/workflows/test_fail_state.yaml");
  for (const args of [[], ["--dot-workflow", workflow]]) {
    const { code, stderr } = await rig.spawn(rig.path("prefix/bin/tea"), ["run", "--from-dot", "plan.dot", ...args])
      .done;
    assert.match(stderr, /Nodes: 2\/2 succeeded/);
    assert.equal(code, 0);
  }
}

/** Runs the example of docs/library.md, and checks it against the shipped types. */
async function useAsLibrary(rig, tarball) {
  rig.write("package.json", '{ "type": "module" }');
  await npm(rig, ["install", tarball]);
  const installed = readdirSync(rig.path("node_modules")).filter((name) => !name.startsWith("."));
  assert.deepEqual(installed, ["tea-orchestrator"]);
  assert.match(rig.read("node_modules/tea-orchestrator/dist/LICENSES.txt"), /^execa \d[^-]*MIT License/m);
  const [, example] = /^```js\n([\s\S]*?)^```/m.exec(readFileSync(join(ROOT, "docs/library.md"), "utf8"));
  const { stdout, stderr } = await rig.spawn(process.execPath, [rig.write("example.js", example)]).done;
  assert.equal(stdout + stderr, "a succeeded\nb succeeded\nThe run succeeded\n");
  rig.write("typed.ts", `${example}\n// @ts-expect-error\nawait startRun(plan, { maxParallel: "4" });\n`);
  const strictly = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "typed.ts"];
  const checked = await rig.spawn(join(ROOT, "node_modules/.bin/tsc"), strictly).done;
  assert.equal(checked.code, 0, checked.stdout);
}

test("a fresh clone runs the demo with npm start, and its packed tarball works as a command and a library", async (t) => {
  const rig = new Rig(t);
  const clone = repository(rig);
  assert.match((await npm(rig, ["start"], clone)).stderr, /Installing dependencies[\s\S]*Nodes: 7\/7 succeeded/);
  const tarball = join(clone, (await npm(rig, ["pack"], clone)).stdout.trim().split("\n").at(-1));
  await installAndRun(rig, tarball);
  await useAsLibrary(rig, tarball);
});

test("tea installs from a git URL, also over itself, and from a clone that has nothing installed", async (t) => {
  const rig = new Rig(t);
  const clone = repository(rig);
  for (const _ of ["first", "again"]) await installAndRun(rig, `git+file://${clone}`);
  await installAndRun(rig, ".", clone);
});
