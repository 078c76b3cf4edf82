// Makes a plan of tasks in worktrees from a seed. Each task writes one file of its own, so a commit shows whose it is.
import { dot } from "../../../rig.ts";
import { Draft, mark, oneOf, WINDOW } from "./seeded-plan.ts";

/** The only file that the person edits. */
export const NOTES = "notes.txt";
/** In the rig's root. Each line has a task and a tree on which its test has passed. */
export const PASSED = "passed";
/** In the rig's root. Each line has the window of a plain node and the commit that was checked out as it ran. */
export const SEEN = "seen";

/** In the rig's root. Each line has a window, the tree that its reviewer approved, and what the task's file held. */
export const APPROVED = "approved";

const TREE_HERE = `$(export GIT_INDEX_FILE="$RIG/index-${WINDOW}-$$"; git add --all && git write-tree)`;

/** `rival` is a task with which it passes only once the agent of either has seen both files. */
function taskFor(draft, file, rival) {
  // The window's name makes each piece of work differ, so that doing it twice shows as a second commit.
  const write = (word) => `echo "${word} ${WINDOW}" > ${file}`;
  const implement = (word) => `${mark("+")}; ${write(word)}; ${draft.nap()} && ${mark("-")}`;
  const fix = rival
    ? `${write("fixed anew")}; [ ! -e ${rival}.txt ] || ${write("fixed anew together")}`
    : write("fixed anew");
  const agent = `case $TEA_STEP in implement) ${implement(oneOf(draft.random, ["broken", "fixed"]))} ;; fix | message) ${fix} ;; esac`;
  // It sends back whatever the step "implement" wrote.
  const review = `${draft.nap()}; grep -q anew ${file} && echo "${WINDOW} ${TREE_HERE} $(cat ${file})" >> "$RIG/${APPROVED}"`;
  const reviewed = draft.random() < 0.5 && { review, max_reviews: 20 };
  const work =
    rival || reviewed || draft.random() < 0.4
      ? { agent, prompt: "Write your file", ...reviewed }
      : { command: implement("fixed") };
  const test = [
    `tree=${TREE_HERE}`,
    `grep -q fixed ${file}`,
    draft.nap(),
    ...(rival ? [`{ [ ! -e ${rival}.txt ] || grep -q together ${file} ${rival}.txt; }`] : []),
    `echo "$TEA_NODE $tree" >> "$RIG/${PASSED}"`,
  ].join(" && ");
  return { ...work, test, sandbox: "worktree", ...draft.someRetries() };
}

function addTask(draft, id, needs, rival) {
  const file = `${id}.txt`;
  draft.node(id, needs, taskFor(draft, file, rival));
  draft.jobs.set(id, { needs, file, isReviewed: "review" in draft.nodes[id] });
  draft.ends.set(id, [id]);
}

/** Each story but the first may need one before it. */
function addBacklog(draft, needs, size) {
  draft.node("stories", needs, { ...taskFor(draft, "{{ item }}.txt"), backlog: "stories" });
  for (let index = 0; index < size; index++) {
    const after = index > 0 && draft.random() < 0.6 ? [`s${Math.floor(draft.random() * index)}`] : [];
    draft.files[`stories/s${index}.md`] = `---\ndepends_on: [${after}]\n---\nStory ${index}\n`;
    draft.jobs.set(`stories[s${index}]`, {
      needs: [...needs, ...after.map((id) => `stories[${id}]`)],
      file: `s${index}.txt`,
      isReviewed: "review" in draft.nodes.stories,
    });
  }
}

/** The first tasks need nothing, so that they fill the queue. `into` names a branch of the run's own, if it has one. */
export function mergesPlan(random, size, into) {
  const draft = new Draft(random);
  const rivals = random() < 0.5 ? { t0: "t1", t1: "t0" } : {};
  const ids = [];
  const stories = Math.floor(size * 0.4);
  for (let index = 0; index < size - stories; index++) {
    const [task, plain] = [`t${index}`, `p${index}`];
    const isInChain = index >= (size - stories) / 2 && random() < 0.7;
    addTask(draft, task, isInChain ? [oneOf(random, ids)] : [], rivals[task]);
    ids.push(task);
    if (random() > 0.5) continue;
    draft.add(plain, [task], { command: draft.work(`echo "${WINDOW} $(git rev-parse HEAD)" >> "$RIG/${SEEN}"`) });
    ids.push(plain);
  }
  addBacklog(draft, random() < 0.5 ? [oneOf(random, ids)] : [], stories);
  const statements = [...(into ? [`into="${into}"`] : []), ...draft.edges].join("\n");
  const files = { ...draft.files, [NOTES]: "", "plan.dot": dot(draft.nodes, statements) };
  return { jobs: draft.jobs, warm: [], files, into, branch: into ?? "main" };
}
