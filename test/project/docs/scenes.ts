// What some examples need around them. Each key is a page, and then a text that only one of its blocks holds.
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { dot, HELD, NOTED, ROOT, until } from "../../rig.ts";
import { firstBlock, read } from "./pages.ts";
import { exchangesIn, patternOf, replay, shell } from "./reader.ts";

const BACKLOGS = "docs/backlogs.md";
const PLANS = "docs/dot-workflow-orchestration.md";

/** Types the block beside these files. */
const beside = (files) => (reader, text) => {
  for (const [name, content] of Object.entries(files)) reader.write(name, content);
  return reader.type(text);
};
const besidePlanOf = (page) => beside({ "plan.dot": firstBlock(page, "dot") });

const STORIES = {
  "stories.dot": "digraph { one -> two }",
  "review.yaml": "nodes: [{ name: review, language: shell, run: echo accepted, output: verdict }]",
};

async function approvingMergeOf(node, reader, plan) {
  const run = reader.startPlan(plan, ["--ask", "wait"]);
  await reader.nodeIs(node, "waiting");
  await reader.type(`tea answer ${node} approve`);
  const { code, stderr } = await run.done;
  assert.equal(code, 0, stderr);
  assert.doesNotMatch(stderr, /warning/);
  assert.ok(reader.exists(`${node}-implement.txt`));
}

/** Each field that the page shows has that value, or at least that type where it differs from run to run. */
function assertShows(real, shown, field) {
  if (["run_id", "elapsed", "window", "log"].includes(field)) assert.equal(typeof real, typeof shown, field);
  else if (field === "nodes")
    for (const node of shown)
      assertShows(
        real.find(({ id }) => id === node.id),
        node,
      );
  else if (shown?.constructor !== Object) assert.deepEqual(real, shown, field);
  else for (const [name, value] of Object.entries(shown)) assertShows(real[name], value, name);
}

async function implementing(reader) {
  const steps = firstBlock("docs/requirements.md", "sh");
  await reader.type(steps.slice(0, steps.indexOf("tea req run")));
}

/** Checked, but not run: these install, or run the whole suite or the benchmarks. install.slow.test.ts runs `npm start`. */
export function namesRealScripts(_reader, text) {
  const { scripts } = JSON.parse(read("package.json"));
  const names = [...text.matchAll(/^npm (?:run )?([\w:-]+)/gm)].map(([, name]) => name);
  assert.notDeepEqual(names, []);
  for (const name of names) assert.ok(scripts[name], name);
  for (const [file] of text.matchAll(/scripts\/[\w./-]+/g)) assert.ok(existsSync(join(ROOT, file)), file);
}

/** Another test takes the block from the page. */
const testedIn = (file) => (_reader, _text, page) => assert.ok(read(file).includes(page), `${file} lacks ${page}`);

/** Checked, but not run, since it needs what the reason names. */
const onlyValidated = (reason) => async (reader, text) => {
  reader.write("plan.dot", text);
  assert.match(await reader.type("tea validate"), /is valid/, reason);
};

function withStories(reader) {
  reader.write("package.json", '{ "scripts": { "test": "node --test" } }');
  reader.write("stories/2.md", "# Add up a cart\n");
  reader.write("stories/4.md", firstBlock(BACKLOGS, "markdown"));
  reader.commit();
  return reader;
}

async function firstNight(reader, text) {
  assert.match(await withStories(reader).type(text), /2 of 2 tasks done.*Give a discount/s);
}

export const SCENES = {
  [BACKLOGS]: {
    "tea init": firstNight,
    "npm run e2e": (reader, text) => beside({ "plan.dot": text })(withStories(reader), "tea run"),
    depends_on: async (reader) => {
      withStories(reader).write("plan.dot", firstBlock(BACKLOGS, "dot"));
      const { phases } = JSON.parse(await reader.type("tea run -n --json"));
      assert.deepEqual(phases, [["stories[2]"], ["stories[4]"], ["check"]]);
    },
    "tea undo": async (reader, text) => {
      await beside({ "plan.dot": firstBlock(BACKLOGS, "dot") })(withStories(reader), text);
      assert.doesNotMatch(reader.git("ls-tree", "tea/backlog"), /stories\[4\]/);
    },
    "gh pr create": async (reader, text) => {
      reader.git("init", "-q", "--bare", "../origin.git");
      withStories(reader).git("remote", "add", "origin", reader.path("../origin.git"));
      reader.script("../bin/gh", '[ "$2" = create ] || [ -e "$RIG/pr" ] && printf "%s\\n" "$@" > "$RIG/pr"');
      await beside({ "plan.dot": text })(reader, "tea run");
      assert.match(reader.read("../pr"), /^pr\ncreate\n--head\ntea\/backlog\n.*2 of 2 tasks done/s);
      reader.write("stories/5.md", "# Add the tax\n");
      await reader.type("tea run");
      assert.match(reader.read("../pr"), /^pr\nedit\n.*3 of 3 tasks done/s);
      assert.equal(
        reader.git("-C", "../origin.git", "rev-parse", "tea/backlog"),
        reader.git("rev-parse", "tea/backlog"),
      );
    },
  },
  "README.md": {
    "tea init --backlog": firstNight,
    "tea run api": async (reader, text) => {
      for (const name of ["plan.dot", "other.dot"]) reader.write(name, firstBlock("README.md", "dot"));
      await reader.follow(text, {
        "tea watch": (line) => reader.see(line, /4\/4|4 succeeded/),
        "tea logs": async (line) => assert.equal(await reader.type(line), "building api\n"),
      });
    },
  },
  "docs/agent-presets.md": {
    "tea doctor": besidePlanOf("docs/agent-presets.md"),
    "interactive=true": onlyValidated("the screen of the real Claude Code"),
  },
  "docs/agents.md": {
    "merge=ask": (reader, text) => approvingMergeOf("search", reader, text),
    "tea say": async (reader, text) => {
      reader.write("../hold-login", "");
      const run = reader.startPlan(firstBlock("docs/agents.md", "dot"), ["--ask", "wait"]);
      await reader.started("login");
      await reader.nodeIs("search", "waiting");
      await reader.follow(text, {
        "tea watch": (line) => reader.see(line, /login.*implement/),
        "tea diff": async (line) => assert.match(await reader.type(line), /login-implement\.txt/),
        "tea run": async (line) => {
          await reader.type("tea cancel");
          await run.done;
          rmSync(reader.path("../hold-login"));
          // Without a terminal, nobody approves the merge.
          assert.equal((await shell(reader, line)).code, 1);
          assert.match(reader.read("../notices"), /search/);
        },
      });
    },
  },
  "docs/daily-work.md": {
    "tea run web": async (reader, text) => {
      reader.write("plan.dot", firstBlock("docs/daily-work.md", "dot"));
      await reader.follow(text, {
        "tea run web": async () => {
          reader.start(["run", "web"]);
          await reader.nodeIs("web", "running");
        },
        "tea run test": async (line) => {
          const { code, stdout, stderr } = await shell(reader, line);
          assert.equal(code, 0);
          assert.match(stdout + stderr, /db is shared with run.*\[test\] testing -k login/s);
        },
      });
    },
  },
  "docs/ci.md": {
    // Only its steps that call tea run here. The others need a runner of GitHub's.
    "runs-on": async (reader, text) => {
      reader.write("plan.dot", dot({ a: "true" }));
      reader.script("node_modules/.bin/tea", 'exec tea "$@"');
      const { steps } = parse(text).jobs.plan;
      for (const { run } of steps.filter((step) => step.run?.includes("/tea "))) await reader.type(run);
      assert.ok(reader.exists(steps.at(-1).with.path));
    },
    "--logs stream": (reader, text) => {
      const command = "if [ $TEA_ATTEMPT = 1 ]; then echo 1 failing; exit 1; fi; echo 52 passing";
      const test = { command, retries: 1, retry_delay: 0 };
      reader.write("plan.dot", dot({ lint: "echo 14 files checked", test }, "lint -> test"));
      return replay(reader, text);
    },
  },
  "docs/cli-reference.md": {
    "tea run test lint": beside({
      "plan.dot": dot({ test: "true", lint: "true" }),
      "release.dot": dot({ publish: "true" }),
      PLAN: dot({ a: "true" }),
    }),
    critical_path: async (reader, text) => {
      reader.write("plan.dot", dot({ a: "make", b: "make" }, "a -> b"));
      assertShows(JSON.parse(await reader.type("tea run --dry-run --json")), JSON.parse(text));
    },
    run_id: async (reader, text) => {
      const plan = dot({ build: { label: "Build", command: "exit 3" }, ship: "true" }, "build -> ship");
      assertShows((await reader.runPlan(plan)).result, JSON.parse(text));
    },
  },
  "docs/cluster.md": { "executor=slurm": onlyValidated("a Slurm cluster with a GPU") },
  [PLANS]: {
    "docs/plan.dot": async (reader, text) => {
      reader.write("docs/plan.dot", dot({ build: 'echo folder=site >> "$TEA_OUTPUT"' }));
      reader.script("publish.sh", 'echo "$1" > published');
      await beside({ "plan.dot": text })(reader, "tea run");
      assert.equal(reader.read("published"), "site\n");
    },
    "--fail-on-state": beside(STORIES),
    "--exec": async (reader, text) => {
      await beside(STORIES)(reader, text);
      assert.ok(reader.exists("../tea-python-ran"));
    },
  },
  "docs/library.md": { loadPlan: testedIn("test/project/install.slow.test.ts") },
  "docs/llm-guide.md": {
    "tea validate": (reader, text) => besidePlanOf("docs/llm-guide.md")(reader, text.replace("NODE", "unit")),
  },
  "docs/requirements.md": {
    stateDiagram: testedIn("test/requirement/machine.slow.test.ts"),
    "--agent claude": async (reader, text) => {
      await implementing(reader);
      reader.script("../bin/claude", "cat > /dev/null; echo echo hello > hello.sh");
      assert.match(await reader.type(text), /1\/1 succeeded/);
    },
    "tea req init": testedIn("test/requirement/guards-and-hooks.slow.test.ts"),
    "hooks:": async (reader, text) => {
      reader.write(".trae/workflow/hooks.yaml", text);
      const printed = await reader.type("tea req init greeting --level L1; tea req block --reason 'No key'");
      assert.match(printed, /blocked.*No key/is);
    },
  },
  "docs/runs.md": {
    "tea resume --from": async (reader, text) => {
      await reader.runPlan(dot({ build: NOTED, test: "test -e mended" }, "build -> test"));
      await beside({ mended: "" })(reader, text);
      assert.deepEqual(reader.ran(), ["build", "build"]);
    },
    "tea retry": async (reader, text) => {
      const plan = (build) => dot({ build, slow: HELD, lint: "true" }, "slow -> lint");
      reader.startPlan(plan("false"));
      await reader.nodeIs("build", "failed");
      await beside({ "plan.dot": plan("true") })(reader, text);
      const { paused, nodes } = await reader.status();
      assert.deepEqual([paused, nodes.lint.status, nodes.build.status === "failed"], [true, "skipped", false]);
    },
  },
  "docs/scheduling.md": {
    "tea answer": async (reader, text) => {
      const answering = (status) => async (line) => {
        const run = reader.startPlan(dot({ deploy: { approve: "Deploy?" } }), ["--ask", "wait"]);
        await reader.nodeIs("deploy", "waiting");
        await reader.type(line);
        assert.equal((await run.done).nodes.deploy.status, status);
      };
      await reader.follow(text, {
        "tea answer deploy approve": answering("succeeded"),
        "tea answer deploy reject": answering("failed"),
      });
    },
  },
  "docs/seeing-a-run.md": {
    "tea graph": async (reader, text) => {
      await reader.runPlan(dot({ a: "true" }));
      assert.match(await reader.type(text), /flowchart/);
      assert.match(reader.read("plan.svg"), /<svg/);
    },
  },
  "docs/tasks.md": {
    "tea task": async (reader, text) => {
      reader.script("implement.sh", "touch broken");
      reader.script("fix.sh", "rm broken");
      reader.script("../bin/npm", "test ! -e broken");
      assert.match(await reader.type(text), /fix 1\/3.*The task is done/s);
    },
    "tea debug": async (reader, text) => {
      reader.write("agent.sh", "");
      await shell(
        reader,
        "tea task --agent 'sh agent.sh' --command true --test 'test -e mended' --max-fixes 0 --prompt Go",
      );
      await beside({ "agent.sh": "touch mended" })(
        reader,
        text.replace("FILE", `.sandbox/handoff/${reader.handoffs()}`),
      );
      assert.ok(reader.exists("mended"));
    },
  },
  "docs/up-to-date.md": {
    "--fresh": besidePlanOf("docs/up-to-date.md"),
    "--watch": async (reader, text) => {
      reader.write("plan.dot", firstBlock("docs/up-to-date.md", "dot"));
      await reader.see(text.trim(), /3\/3 succeeded/);
      reader.write("src/more.txt", "");
      await until(() => reader.exists("dist/more.txt"));
    },
  },
  "docs/web-page.md": {
    "tea ui": async (reader, text) => {
      const [{ command, shown }] = exchangesIn(text);
      const server = reader.spawn("sh", ["-c", command]);
      await until(() => server.stdout.endsWith("\n"));
      assert.match(server.stdout, patternOf(shown));
    },
  },
  "docs/worktrees.md": {
    digraph: (reader, text) => {
      reader.write(".env", "KEY=1\n");
      return approvingMergeOf("login", reader, text);
    },
  },
};
