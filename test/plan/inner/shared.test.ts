import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { findJobs } from "../../../src/plan/find-node.ts";
import { ancestorsOf } from "../../../src/plan/graph.ts";
import { jobsOf } from "../../../src/plan/plan.ts";
import { readPlan } from "../../../src/plan/read-plan.ts";
import { selectionOf } from "../../../src/plan/selection.ts";
import { dot, NOTED, Rig } from "../../rig.ts";
import { tempFolder } from "../../run/paper-run.ts";

const uses = (...names) => names.map((name) => `${name} [plan="../${name}/plan.dot"]; ${name} -> build;`).join(" ");
const PACKAGES = {
  core: "build -> test",
  web: `${uses("core")} build -> test`,
  cli: `${uses("core", "web")} build -> test`,
};
const named = (...names) => names.map((name) => `${name} [plan="${name}/plan.dot"];`).join(" ");

function readWith(t, body, packages = PACKAGES) {
  const directory = tempFolder(t);
  const text = (statements) => `digraph { node [command=true]; ${statements} }`;
  for (const [name, statements] of Object.entries(packages)) {
    mkdirSync(join(directory, name));
    writeFileSync(join(directory, name, "plan.dot"), text(statements));
  }
  const reading = readPlan(
    { name: join(directory, "plan.dot"), text: text(body) },
    { input: {}, directory, missingWork: "error" },
  );
  const jobs = jobsOf(reading.plan ?? { nodes: [] });
  const before = (id) => {
    const ancestors = ancestorsOf(reading.plan, findJobs(reading.plan.nodes, id));
    return jobs
      .flatMap((job) => (ancestors.has(job.id) ? job.id : []))
      .sort()
      .join(" ");
  };
  return {
    ...reading,
    ids: jobs
      .map(({ id }) => id)
      .sort()
      .join(" "),
    before,
  };
}

test("a plan that several packages name is there once, whether or not the outer plan orders them", (t) => {
  for (const edges of ["", "core -> web -> cli"]) {
    const { ids, before, plan } = readWith(t, `${named("cli", "web", "core")} ${edges}`);
    assert.equal(ids, "cli/build cli/test core/build core/test web/build web/test");
    assert.equal(before("cli/build"), "core/build core/test web/build web/test");
    assert.equal(findJobs(plan.nodes, "cli/web/core/build")[0].id, "core/build");
    assert.deepEqual(selectionOf(plan, { names: ["web"] }).deselected.sort(), ["cli/build", "cli/test"]);
  }
});

test("a shared plan waits for what comes before it in any of its places", (t) => {
  const { before } = readWith(t, `${named("web", "core")} install -> web`);
  assert.equal(before("core/build"), "install");
});

test("a plan runs twice with other attributes, or when it is drawn after itself", (t) => {
  const twice = "a/build a/test b/build b/test";
  assert.equal(readWith(t, 'a [plan="core/plan.dot", env="X=1"]; b [plan="core/plan.dot"]').ids, twice);
  assert.equal(readWith(t, 'a [plan="core/plan.dot"]; b [plan="core/plan.dot"]; a -> edit -> b').ids, `${twice} edit`);
});

test("twenty packages that each need all before them give one job each", (t) => {
  const names = Array.from({ length: 20 }, (_, index) => `p${index}`);
  const packages = Object.fromEntries(names.map((name, index) => [name, `build; ${uses(...names.slice(0, index))}`]));
  assert.equal(jobsOf(readWith(t, named(...names), packages).plan).length, 20);
});

test("an edge can name an inner node, in either direction", (t) => {
  const { ids, before } = readWith(t, `${named("web")} "web/core/build" -> app; data -> "web/test"`);
  assert.equal(ids, "app data web/build web/core/build web/core/test web/test");
  assert.equal(before("app"), "web/core/build");
  assert.equal(before("web/test"), "data web/build web/core/build web/core/test");
  const faultOf = (edges) =>
    readWith(t, `${named("core")} ${edges}`)
      .errors.map(({ message, hint }) => `${message} ${hint}`)
      .join();
  assert.match(faultOf('"core/biuld" -> app'), /Did you mean "core\/build"/);
  assert.match(faultOf('"core/test" -> app -> "core/build"'), /cycle/);
  assert.match(faultOf('app [command="echo {{ core/test.x }}"]; "core/build" -> app'), /not one of its ancestors/);
  assert.equal(faultOf('app [command="echo {{ core/build.x }}"]; "core/test" -> app'), "");
});

test("a manual node of an inner plan is no part of what follows that plan", (t) => {
  const { plan } = readWith(t, `${named("core")} core -> ship`, { core: "clean [manual=true]; build" });
  for (const names of [[], ["ship"]]) assert.deepEqual(selectionOf(plan, { names }).deselected, ["core/clean"]);
});

test("each package gets the outputs and the failure of the one shared node", async (t) => {
  const rig = new Rig(t);
  rig.write("core/plan.dot", dot({ build: "echo >> ../builds; test ! -e ../broken; echo v=7 >> $TEA_OUTPUT" }));
  for (const name of ["web", "cli"])
    rig.write(
      `${name}/plan.dot`,
      dot({ core: { plan: "../core/plan.dot" }, build: "echo {{ core/build.v }} > got" }, "core -> build"),
    );
  const plan = dot(
    { web: { plan: "web/plan.dot" }, cli: { plan: "cli/plan.dot" }, tell: "touch told" },
    "cli -> tell [on=failure]",
  );
  await rig.runPlan(plan);
  assert.deepEqual(
    ["builds", "web/got", "cli/got"].map((file) => rig.read(file)),
    ["\n", "7\n", "7\n"],
  );
  rig.write("broken", "");
  await rig.runPlan(plan);
  assert.ok(rig.exists("told"));
});

test("a manual node before one package leaves the others alone, and so does skipping one", (t) => {
  const packages = { ...PACKAGES, cli: `${uses("core")} build` };
  const { plan, before } = readWith(t, `${named("cli", "web")} wipe [manual=true]; wipe -> cli`, packages);
  assert.equal(before("web/build"), "web/core/build web/core/test");
  assert.doesNotMatch(selectionOf(plan, { names: [] }).deselected.join(), /web/);
  const both = readWith(t, `${named("cli", "web")} other`, packages).plan;
  const without = (...skip) => selectionOf(both, { names: [], skip }).deselected.sort().join(" ");
  assert.equal(without("cli"), "cli/build");
  assert.equal(without("web/core"), "cli/core/build cli/core/test");
  assert.equal(without("cli", "web"), "cli/build cli/core/build cli/core/test web/build web/test");
});

test("a package that is added before a resume does not make the shared plan run again", async (t) => {
  const rig = new Rig(t);
  rig.write("core/plan.dot", dot({ build: NOTED }));
  for (const name of ["api", "web"]) rig.write(`${name}/plan.dot`, dot({ build: NOTED }, uses("core")));
  await rig.runPlan(`digraph { ${named("web")} }`);
  rig.write("plan.dot", `digraph { ${named("api", "core", "web")} }`);
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran(), ["web/core/build", "web/build", "api/build"]);
});

test("what follows a plan that ends in a handler runs, unless the whole plan was not called for", async (t) => {
  const rig = new Rig(t);
  rig.write("core/plan.dot", dot({ build: "true", undo: NOTED }, "build -> undo [on=failure]"));
  const edges = `${named("core")} core -> test; spare [plan="core/plan.dot"]; core -> spare [on=failure]; spare -> page`;
  const { code } = await rig.runPlan(dot({ test: `${NOTED}; false`, page: NOTED }, edges), ["--no-stop-on-failure"]);
  assert.deepEqual([code, rig.ran()], [1, ["test"]]);
});
