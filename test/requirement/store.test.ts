import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { loadRequirement } from "../../src/requirement/store/store.ts";
import { ROOT } from "../rig.ts";
import { Project } from "./project.ts";

const TWENTY = Array.from({ length: 20 }, (_, index) => index);

function stored(t, name) {
  const rig = new Project(t);
  rig.location = { root: rig.cwd, folder: rig.path(`.trae/workflow/${name}`) };
  cpSync(join(ROOT, "test/stored/requirements", name), rig.location.folder, { recursive: true });
  return rig;
}

test("twenty inits at once get twenty ids, and twenty advances make one transition", async (t) => {
  const rig = new Project(t);
  const made = await Promise.all(TWENTY.map((index) => rig.req("init", `name ${index % 2}`)));
  assert.equal(new Set(made.map(({ stdout }) => /\/\d{8}_(\d{3})_feature_name-\d\n$/.exec(stdout)[1])).size, 20);
  assert.match((await rig.req("status")).stderr, /20 requirements are unfinished\n +Name one with -p/);
  rig.location = { folder: made[0].stdout.trim() };
  const moved = await Promise.all(TWENTY.map(() => rig.req("advance", "--to", "analyzing", "-p", rig.location.folder)));
  assert.deepEqual(moved.map(({ code }) => code).sort(), [0, ...TWENTY.slice(1).map(() => 1)]);
  assert.equal(rig.record().state_history.length, 2);
});

test("kill -9 during a write loses nothing, and leaves no lock", async (t) => {
  const rig = await new Project(t).at("PLANNING");
  const padding = `# ${"x".repeat(500_000)}\n`;
  rig.put("workflow.yaml", padding + rig.text());
  for (let round = 0; round < 4; round++) {
    const running = rig.start(["req", rig.record().status === "PAUSED" ? "resume" : "pause"]);
    const watcher = watch(
      rig.location.folder,
      (_, name) => name.startsWith("workflow.yaml") && running.kill("SIGKILL"),
    );
    await running.done;
    watcher.close();
    assert.ok(rig.text().startsWith(padding));
    assert.equal(loadRequirement(rig.location).record.state_history.length, 3);
  }
  assert.equal((await rig.req("fail")).code, 0);
});

test("a name and a reason stay text, and stay inside the folder", async (t) => {
  const rig = new Project(t);
  const folder = (await rig.req("init", "../../x", "--type", "hotfix")).stdout.trim();
  assert.deepEqual([dirname(folder), readdirSync(rig.cwd)], [rig.path(".trae/workflow"), [".trae"]]);
  rig.write(".trae/workflow/config.yaml", "notify: cat > told");
  rig.write(".trae/workflow/hooks.yaml", "hooks: {on_enter_BLOCKED: [{action: notify, template: blocked_alert}]}");
  const reason = "a: b\nstatus: DONE # $(touch x) `touch x` '\"";
  await rig.req("block", "--reason", reason, "--action", "- one");
  const { status, name, blocked_info } = JSON.parse((await rig.req("status", "--json")).stdout);
  assert.deepEqual(
    [status, name, blocked_info.description, blocked_info.suggested_actions],
    ["BLOCKED", "../../x", reason, ["- one"]],
  );
  assert.deepEqual([rig.read("told").includes("$(touch x)"), rig.exists("x")], [true, false]);
});

test("a file edited by hand keeps its comments, its other keys and their spelling", async (t) => {
  const rig = stored(t, "by-hand");
  const kept = rig
    .text()
    .split("\n")
    .filter((line) => /#|owner|ticket|empty/.test(line))
    .map((line) => line.replace(/^.*(# )/, "$1"));
  assert.match(
    (await rig.spawn(join(ROOT, "scripts/get-status.sh"), ["-r", rig.cwd], { cwd: "/" }).done).stdout,
    /45% implemented · 2\/5 tasks/,
  );
  rig.put("workflow.yaml", `\ufeff${rig.text().replaceAll("\n", "\r\n")}`);
  for (const words of [["wait"], ["resume"], ["advance", "--force"]]) assert.equal((await rig.req(...words)).code, 0);
  for (const line of kept) assert.ok(rig.text().includes(line), line);
  assert.deepEqual(
    rig
      .record()
      .state_history.slice(-2)
      .map(({ state, current }) => [state, current]),
    [
      ["IMPLEMENTING", undefined],
      ["TESTING", true],
    ],
  );
});

test("a stored requirement opens whole", async (t) => {
  const rig = stored(t, "version-1");
  const { path, ...shown } = JSON.parse((await rig.req("status", "--json")).stdout);
  assert.deepEqual(shown, JSON.parse(readFileSync(join(path, "expected.json"), "utf8")));
});

test("a damaged file gets exit 2 with its line, and is never overwritten", async (t) => {
  const rig = await new Project(t).at("INIT", { level: "L1" });
  const sound = rig.text();
  for (const [text, message] of [
    [sound.replace("level: L1", "level: [L1"), /workflow.yaml:\d+:\d+: error: Bad YAML/],
    [sound.replace("status: INIT", "status: NEW"), /workflow.yaml:5:9: .*must be one of INIT/],
    [sound.replace("status: INIT", "status: DESIGNING"), /workflow.yaml:5:9: .*L1 has no state DESIGNING/],
    ["", /workflow.yaml:1:1/],
  ]) {
    rig.put("workflow.yaml", text);
    for (const { code, stderr } of await Promise.all([rig.req("advance", "--force"), rig.req("list")])) {
      assert.match(stderr, message);
      assert.equal(code, 2);
    }
    assert.equal(rig.text(), text);
  }
});

test("init --from takes a failed requirement's documents, hooks and last good state", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING", { test: "make check" });
  rig.put("tasks.md", "- [x] one\n- [ ] two\n");
  rig.put("workflow.yaml", `${rig.text()}hooks: {on_enter_TESTING: [{action: log, message: hi}]}\n`);
  assert.equal((await rig.req("init", "--from", rig.location.folder)).code, 2);
  await rig.req("block");
  await rig.req("fail", "--reason", "No luck", "--code", "E1");
  const { id } = rig.record();
  rig.location = { folder: (await rig.req("init", "--from", id)).stdout.trim() };
  const heir = rig.record();
  assert.deepEqual(
    [heir.id, heir.status, heir.started_from, heir.test],
    [basename(rig.location.folder), "IMPLEMENTING", id, "make check"],
  );
  assert.deepEqual(
    [heir.failure_info, heir.blocked_info, heir.current_stage.progress, heir.state_history.length],
    [undefined, undefined, 50, 5],
  );
  assert.ok(heir.hooks.on_enter_TESTING);
});
