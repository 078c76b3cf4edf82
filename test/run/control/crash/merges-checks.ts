// What must hold of the branches once a plan of merges has ended. It is read from git and from the jobs' own trails.
import assert from "node:assert/strict";
import { CHECKS } from "./checks.ts";
import { APPROVED, NOTES, PASSED, SEEN } from "./merges-plan.ts";

const SHARED = [
  "every job has its result",
  "no job runs beside itself",
  "a job starts after what it needs, and a gate after its answer",
  "only a teardown starts during a pause",
  "nothing is left running",
];

const linesOf = (rig, name) => rig.read(`../${name}`).split("\n").slice(0, -1);
const tasksOf = (jobs) => [...jobs].filter(([, { file }]) => file);

/** The first-parent line without the first commit, oldest first. */
async function lineOf(user, ...range) {
  const options = ["--first-parent", "--reverse", "--min-parents=1", "--name-only", "--format=>%H %T %P"];
  const entries = (await user.git("log", ...options, ...range, "--")).join("\n").split(">").slice(1);
  return entries.map((entry) => {
    const [head, ...files] = entry.split("\n").filter(Boolean);
    const [id, tree, ...parents] = head.split(" ");
    return { id, tree, parents, files };
  });
}

const idsOf = (commits) => commits.map(({ id }) => id);

export function mergesChecks(person) {
  const { user, rig, commits, kept } = person;
  const { branch, into, jobs } = user.plan;
  const teasCommits = async () => (await lineOf(user, branch)).filter(({ id }) => !commits.has(id));

  return {
    async "a commit that the person dropped never comes back"() {
      for (const id of await user.git("rev-list", branch, "main")) assert.ok(!commits.get(id)?.isDropped, id);
    },

    async "the person's work is as they left it"() {
      const own = (await lineOf(user, "main")).filter(({ id }) => commits.has(id));
      assert.deepEqual(idsOf(own), idsOf(kept.get("main")));
      assert.equal(rig.read(NOTES), kept.get("main").at(-1)?.notes ?? "");
    },

    async "each task is on the branch once, as one commit with only its own change"() {
      const merged = await teasCommits();
      const files = tasksOf(jobs).map(([, { file }]) => file);
      assert.deepEqual(merged.map((commit) => commit.files.join(" ")).sort(), files.sort());
      for (const { id, parents } of merged) assert.equal(parents.length, 1, `${id} is a merge commit`);
    },

    async "each commit of a task has a tree that passed its test"() {
      const passed = linesOf(rig, PASSED);
      for (const { id, tree, files } of await teasCommits()) {
        const [task] = tasksOf(jobs).find(([, { file }]) => file === files[0]);
        assert.ok(passed.includes(`${task} ${tree}`), `${id} of ${task}`);
      }
    },

    async "a task with a review is merged as its reviewer approved it, and no try has the same tree reviewed twice"() {
      const approvals = linesOf(rig, APPROVED);
      assert.deepEqual(approvals, [...new Set(approvals)]);
      for (const [id, { file }] of tasksOf(jobs).filter(([, { isReviewed }]) => isReviewed)) {
        const [merged] = await user.git("show", `${branch}:${file}`);
        assert.ok(
          approvals.some((line) => line.split(" ").slice(2).join(" ") === merged),
          id,
        );
      }
    },

    async "nothing of a task is on another branch of the person's"() {
      const existing = await user.git("branch", "--format=%(refname:short)");
      for (const [name, own] of kept) {
        // A switch that failed may not have made its branch.
        if (name === branch || (own.length === 0 && !existing.includes(name))) continue;
        const start = (await user.git("reflog", "--format=%H", name, "--")).at(-1);
        const added = idsOf(await lineOf(user, `${start}..${name}`));
        assert.deepEqual(added, idsOf(own), `${name} has ${added}, and should have ${idsOf(own)}`);
      }
    },

    async "a plain node succeeds only on the work of its ancestors"({ attempts, ancestors }) {
      const seen = new Map(linesOf(rig, SEEN).map((line) => line.split(" ")));
      for (const { node, window, hasSucceeded, ended } of attempts) {
        if (!hasSucceeded || jobs.get(node).file) continue;
        assert.ok(ended !== undefined, `${window} did not reach its end`);
        const files = await user.git("ls-tree", "--name-only", seen.get(window));
        for (const file of [...ancestors.get(node)].flatMap((id) => jobs.get(id).file ?? []))
          assert.ok(files.includes(file), `${window} ran without ${file}`);
      }
    },

    async "the checkout is clean, and no worktree or branch of a task is left"() {
      // git has no lock between a switch to a branch and a move of it. Such a switch may miss the move's file.
      const moves = (await user.git("reflog", "--format=%H %gs", "main", "--")).filter(
        (line) => !/^\w+ merge /.test(line),
      );
      const cameWhileAway = (await teasCommits()).filter(({ id }) => moves.some((line) => line.startsWith(id)));
      const excused = cameWhileAway.map(({ files }) => `D  ${files[0]}`);
      const changes = (await user.git("status", "--porcelain")).filter((line) => !excused.includes(line));
      assert.deepEqual(changes, [], `the checkout has ${changes}`);
      // That of the run's own branch outlasts the run.
      const [, ...worktrees] = await user.git("worktree", "list");
      assert.equal(worktrees.length, into ? 1 : 0, worktrees.join("\n"));
      if (into) assert.deepEqual(await user.git("-C", worktrees[0].split(" ")[0], "status", "--porcelain"), []);
      assert.deepEqual(await user.git("branch", "--list", "tea/*"), []);
    },

    ...Object.fromEntries(SHARED.map((name) => [name, CHECKS[name]])),
  };
}
