// Makes a plan from a seed. Each of its jobs writes "+ID" to the trail as it begins, and "-ID" as it ends.
// To add a feature, add a kind: it declares nodes, and describes their jobs for the checks.
import { dot } from "../../../rig.ts";

export const LINES = 200;
const mark = (sign) => `echo "${sign}$TEA_NODE" >> "$RIG/ran"`;
const traced = (random, middle = "true") =>
  `${mark("+")}; seq ${LINES}; ${middle}; sleep ${(random() * 0.3).toFixed(2)}; ${mark("-")}`;

class Draft {
  nodes = {};
  edges = [];
  files = {};
  /** By id: `needs`, and any of `slots`, `isService`, `hasTeardown`, `neverRuns`, `source`, `inputs` and `output`. */
  jobs = new Map();
  /** The jobs for which a dependent of each node waits. */
  ends = new Map();

  constructor(random) {
    this.random = random;
  }

  work(middle) {
    return traced(this.random, middle);
  }

  teardown() {
    return `TEA_NODE=$TEA_NODE:teardown; ${this.work()}`;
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
    this.jobs.set(id, { needs: this.jobsOf(needs), ...facts });
    this.ends.set(id, [id]);
  }
}

const KINDS = {
  plain: (draft, id, needs) => draft.add(id, needs),
  heavy: (draft, id, needs) => draft.add(id, needs, { slots: 2 }, { slots: 2 }),
  setUp: (draft, id, needs) => draft.add(id, needs, { teardown: draft.teardown() }, { hasTeardown: true }),
  service(draft, id, needs) {
    const up = `"$RIG/up-${id}"`;
    const command = `trap 'rm ${up}; ${mark("-")}; exit 0' TERM; ${mark("+")}; touch ${up}; while :; do sleep 0.1; done`;
    draft.add(id, needs, { command, service: true, ready: `test -e ${up}` }, { isService: true, slots: 0 });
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
    draft.add(fails, needs, { command: `${draft.work()}; exit 1`, allow_failure: true });
    draft.add(handles, [fails], {}, { on: "failure" });
    draft.add(`${id}_unused`, [handles], {}, { on: "failure", neverRuns: true });
    draft.add(id, [handles], {}, { on: "always" });
  },
  list(draft, id, needs) {
    const scan = `${id}_scan`;
    const items = ["x", "y", "z"].slice(0, 1 + Math.floor(draft.random() * 3));
    const hasTeardown = draft.random() < 0.3;
    const teardown = hasTeardown ? { teardown: draft.teardown() } : {};
    draft.add(scan, needs, { command: draft.work(`echo "items=${items.join(" ")}" >> "$TEA_OUTPUT"`) });
    draft.node(id, [scan], { command: draft.work(), foreach: `item={{ ${scan}.items }}`, ...teardown });
    const instances = items.map((item) => `${id}[${item}]`);
    for (const instance of instances) draft.jobs.set(instance, { needs: [scan], hasTeardown });
    draft.ends.set(id, instances);
  },
  inner(draft, id, needs) {
    const nodes = { first: { command: draft.work(), teardown: draft.teardown() }, second: draft.work() };
    draft.files[`${id}/plan.dot`] = dot(nodes, "first -> second");
    draft.node(id, needs, { plan: `${id}/plan.dot` });
    draft.jobs.set(`${id}/first`, { needs: draft.jobsOf(needs), hasTeardown: true });
    draft.jobs.set(`${id}/second`, { needs: [`${id}/first`] });
    draft.ends.set(id, [`${id}/second`]);
  },
};

/** Every kind comes once before any comes twice. The `warm` nodes are to be up to date when the run begins. */
export function seededPlan(random, size) {
  const draft = new Draft(random);
  const warm = ["w0", "w1"];
  KINDS.built(draft, "w0", []);
  KINDS.built(draft, "w1", ["w0"]);
  const ids = [...warm];
  const deck = [];
  for (let index = 0; index < size; index++) {
    if (deck.length === 0) deck.push(...Object.values(KINDS));
    const [kind] = deck.splice(Math.floor(random() * deck.length), 1);
    const needs = ids.filter(() => random() < 0.2);
    kind(draft, `n${index}`, needs);
    ids.push(`n${index}`);
  }
  // A service without descendants would never end.
  const services = ids.filter((id) => draft.jobs.get(id)?.isService);
  draft.add("last", services);
  return { jobs: draft.jobs, warm, files: { ...draft.files, "plan.dot": dot(draft.nodes, draft.edges.join("\n")) } };
}
