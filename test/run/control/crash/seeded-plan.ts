// Makes a plan from a seed. Its jobs write marks to the trail, which says what really happened whatever tea records.
// To add a feature, add a kind: it declares nodes, and describes their jobs for the checks.
import { dot } from "../../../rig.ts";

export const LINES = 200;
/** It outlasts a closed window, so only its job or a stop ends it. */
export const HELPER = "sleep 600";
export const WINDOW = `\${TEA_MAILBOX##*/}`;
/** The signs: "+" began, "-" reached its end, and in a task "fix" and "pass". */
export const mark = (sign) => `echo "${sign} $TEA_RUN_ID:${WINDOW} $$" >> "$RIG/ran"`;
const START_HELPER = `(trap '' HUP; exec ${HELPER}) >/dev/null 2>&1 & helper=$!`;
/** A job dies of a stop, claims success at once, or goes on to its end. */
const MANNERS = ["", "", "trap 'kill -9 $helper || true; exit 0' TERM; ", "trap '' TERM; "];

export const oneOf = (random, items) => items[Math.floor(random() * items.length)];

export class Draft {
  nodes = {};
  edges = [];
  files = {};
  /** By id: `needs`, and the facts that its kind adds. */
  jobs = new Map();
  /** The jobs for which a dependent of each node waits. */
  ends = new Map();

  constructor(random) {
    this.random = random;
  }

  nap() {
    return `sleep ${(this.random() * 0.4).toFixed(2)}`;
  }

  work(middle = "true") {
    // Only waiting for it by its id keeps bash from reporting the helper's death in the log later.
    const body = `code=0; seq ${LINES} && ${middle} && ${this.nap()} || code=$?; { kill -9 $helper; wait $helper; } 2>/dev/null || true`;
    return `${oneOf(this.random, MANNERS)}${mark("+")}; ${START_HELPER}; ${body}; [ $code = 0 ] && ${mark("-")}`;
  }

  someRetries() {
    return this.random() < 0.5 ? { retries: 2, retry_delay: "0.05s" } : {};
  }

  jobsOf(ids) {
    return ids.flatMap((id) => this.ends.get(id));
  }

  node(id, needs, attributes, on) {
    this.nodes[id] = attributes;
    this.edges.push(...needs.map((need) => `${need} -> ${id}${on ? ` [on=${on}]` : ""}`));
  }

  /** A node that is one job. */
  add(id, needs, attributes = {}, { on, ...facts } = {}) {
    this.node(id, needs, { command: this.work(), ...attributes }, on);
    this.jobs.set(id, { needs: this.jobsOf(needs), on, ...facts });
    this.ends.set(id, [id]);
  }
}

const KINDS = {
  plain: (draft, id, needs) => draft.add(id, needs),
  heavy: (draft, id, needs) => draft.add(id, needs, { slots: 2 }, { slots: 2 }),
  setUp: (draft, id, needs) => draft.add(id, needs, { teardown: draft.work() }, { hasTeardown: true }),
  service(draft, id, needs) {
    const up = `"$RIG/up-${WINDOW}"`;
    const command = `trap '${mark("-")}; exit 0' TERM; ${mark("+")}; ${START_HELPER}; true > ${up}; wait`;
    draft.add(id, needs, { command, service: true, ready: `test -e ${up}` }, { isService: true, slots: 0 });
  },
  flaky(draft, id, needs) {
    const command = draft.work(`{ [ -e "$RIG/tried-${id}" ] || ! true > "$RIG/tried-${id}"; }`);
    draft.add(id, needs, { command, retries: 3, retry_delay: "0.05s" });
  },
  gate: (draft, id, needs) => draft.add(id, needs, { approve: "Go on?" }, { isGate: true }),
  task(draft, id, needs) {
    const file = `${id}.txt`;
    // The window's name makes each piece of work differ, so that doing it twice shows as a second merge.
    const fix = `${mark("fix")}; echo "fixed ${WINDOW}" > ${file}`;
    const implement = `${mark("+")}; echo broken > ${file}; ${draft.nap()} && ${mark("-")}`;
    const agent = `case $TEA_STEP in implement) ${implement} ;; fix) ${fix} ;; esac`;
    const test = `grep -q fixed ${file} && ${mark("pass")}`;
    draft.node(id, needs, { agent, prompt: `Write ${file}`, test, sandbox: "worktree", ...draft.someRetries() });
    draft.jobs.set(id, { needs: draft.jobsOf(needs), file, slots: 0 });
    draft.ends.set(id, [id]);
  },
  nested(draft, id, needs) {
    const [first, left, right] = ["first", "left", "right"].map((name) => `${id}_${name}`);
    const nodes = Object.fromEntries([first, left, right].map((name) => [name, draft.work()]));
    draft.files[`${id}.dot`] = dot(nodes, `${first} -> {${left} ${right}}`);
    const command = `${mark("+")}; exec tea run ${id}.dot`;
    draft.add(id, needs, { command, ...draft.someRetries() }, { innerJobs: [first, left, right] });
    draft.jobs.set(first, { needs: draft.jobsOf(needs), parent: id, slots: 0 });
    for (const name of [left, right]) draft.jobs.set(name, { needs: [first], parent: id, slots: 0 });
  },
  built(draft, id, needs) {
    const [source, output] = [`${id}.in`, `${id}.out`];
    const inputs = [source, ...needs.flatMap((need) => draft.jobs.get(need)?.output ?? [])];
    draft.files[source] = `${id}\n`;
    const command = draft.work(`cat ${inputs.join(" ")} > ${output}`);
    draft.add(id, needs, { command, sources: source, generates: output }, { source, inputs, output });
  },
  branch(draft, id, needs) {
    const [fails, handles] = [`${id}_fails`, `${id}_handles`];
    draft.add(fails, needs, { command: `${draft.work()}; exit 1`, allow_failure: true }, { fails: true });
    draft.add(handles, [fails], {}, { on: "failure" });
    draft.add(`${id}_unused`, [handles], {}, { on: "failure", isSpare: true });
    draft.add(id, [handles], {}, { on: "always" });
  },
  list(draft, id, needs) {
    const scan = `${id}_scan`;
    const items = ["x", "y", "z"].slice(0, 1 + Math.floor(draft.random() * 3));
    const hasTeardown = draft.random() < 0.3;
    const teardown = hasTeardown ? { teardown: draft.work() } : {};
    draft.add(scan, needs, { command: draft.work(`echo "items=${items.join(" ")}" >> "$TEA_OUTPUT"`) });
    draft.node(id, [scan], { command: draft.work(), foreach: `item={{ ${scan}.items }}`, ...teardown });
    const instances = items.map((item) => `${id}[${item}]`);
    for (const instance of instances) draft.jobs.set(instance, { needs: [scan], hasTeardown });
    draft.ends.set(id, instances);
  },
  inner(draft, id, needs) {
    const nodes = { first: { command: draft.work(), teardown: draft.work() }, second: draft.work() };
    draft.files[`${id}/plan.dot`] = dot(nodes, "first -> second");
    draft.node(id, needs, { plan: `${id}/plan.dot` });
    draft.jobs.set(`${id}/first`, { needs: draft.jobsOf(needs), hasTeardown: true });
    draft.jobs.set(`${id}/second`, { needs: [`${id}/first`] });
    draft.ends.set(id, [`${id}/second`]);
  },
};

/** Kinds are dealt from a deck, which has two tasks so that merges meet. The `warm` nodes are to be up to date when the run begins. */
export function seededPlan(random, size) {
  const draft = new Draft(random);
  const warm = ["w0", "w1"];
  KINDS.built(draft, "w0", []);
  KINDS.built(draft, "w1", ["w0"]);
  const ids = [...warm];
  const deck = [];
  for (let index = 0; index < size; index++) {
    if (deck.length === 0) deck.push(...Object.values(KINDS), KINDS.task);
    const [kind] = deck.splice(Math.floor(random() * deck.length), 1);
    const needs = ids.filter(() => random() < 0.2);
    kind(draft, `n${index}`, needs);
    ids.push(`n${index}`);
  }
  // A service without descendants would never end.
  const services = ids.filter((id) => draft.jobs.get(id)?.isService);
  draft.add("last", services);
  for (const [id, { hasTeardown }] of [...draft.jobs])
    if (hasTeardown) draft.jobs.set(`${id}:teardown`, { needs: [], tearsDown: id });
  const files = { ...draft.files, ".gitignore": "*.in\n*.out\n", "plan.dot": dot(draft.nodes, draft.edges.join("\n")) };
  return { jobs: draft.jobs, warm, files };
}
