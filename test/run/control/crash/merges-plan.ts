// Makes a plan of tasks in worktrees from a seed. Each task writes one file of its own, so a commit shows whose it is.
import { dot } from "../../../rig.ts";
import { Draft, mark, oneOf, WINDOW } from "./seeded-plan.ts";

/** The only file that the person edits. */
export const NOTES = "notes.txt";
/** In the rig's root. Each line has a task and a tree on which its test has passed. */
export const PASSED = "passed";
/** In the rig's root. Each line has the window of a plain node and the commit that was checked out as it ran. */
export const SEEN = "seen";

const TREE_HERE = `$(export GIT_INDEX_FILE="$RIG/index-${WINDOW}-$$"; git add --all && git write-tree)`;

/** `rival` is a task with which it passes only once the agent of either has seen both files. */
function addTask(draft, id, needs, rival) {
  const file = `${id}.txt`;
  // The window's name makes each piece of work differ, so that doing it twice shows as a second commit.
  const write = (word) => `echo "${word} ${WINDOW}" > ${file}`;
  const implement = (word) => `${mark("+")}; ${write(word)}; ${draft.nap()} && ${mark("-")}`;
  const fix = rival ? `${write("fixed")}; [ ! -e ${rival}.txt ] || ${write("fixed together")}` : write("fixed");
  const agent = `case $TEA_STEP in implement) ${implement(oneOf(draft.random, ["broken", "fixed"]))} ;; fix) ${fix} ;; esac`;
  const work = rival || draft.random() < 0.4 ? { agent, prompt: `Write ${file}` } : { command: implement("fixed") };
  const test = [
    `tree=${TREE_HERE}`,
    `grep -q fixed ${file}`,
    draft.nap(),
    ...(rival ? [`{ [ ! -e ${rival}.txt ] || grep -q together ${file} ${rival}.txt; }`] : []),
    `echo "${id} $tree" >> "$RIG/${PASSED}"`,
  ].join(" && ");
  draft.node(id, needs, { ...work, test, sandbox: "worktree", ...draft.someRetries() });
  draft.jobs.set(id, { needs, file });
  draft.ends.set(id, [id]);
}

/** The first tasks need nothing, so that they fill the queue. `into` names a branch of the run's own, if it has one. */
export function mergesPlan(random, size, into) {
  const draft = new Draft(random);
  const rivals = random() < 0.5 ? { t0: "t1", t1: "t0" } : {};
  const ids = [];
  for (let index = 0; index < size; index++) {
    const [task, plain] = [`t${index}`, `p${index}`];
    const isInChain = index >= size / 2 && random() < 0.7;
    addTask(draft, task, isInChain ? [oneOf(random, ids)] : [], rivals[task]);
    ids.push(task);
    if (random() > 0.5) continue;
    draft.add(plain, [task], { command: draft.work(`echo "${WINDOW} $(git rev-parse HEAD)" >> "$RIG/${SEEN}"`) });
    ids.push(plain);
  }
  const statements = [...(into ? [`into="${into}"`] : []), ...draft.edges].join("\n");
  const files = { [NOTES]: "", "plan.dot": dot(draft.nodes, statements) };
  return { jobs: draft.jobs, warm: [], files, into, branch: into ?? "main" };
}
