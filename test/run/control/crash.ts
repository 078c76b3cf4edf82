// Runs a seeded plan while killing its controller at random moments, and checks that nothing was lost or done twice.
import assert from "node:assert/strict";
import { dot } from "../../rig.ts";
import { seeded } from "../../seeded.ts";

const LINES = 200;
const MOST_KILLS = 300;

function planOf(random, size) {
  const ids = Array.from({ length: size }, (_, index) => `n${index}`);
  const edges = ids.flatMap((id, index) => ids.slice(0, index).flatMap((need) => (random() < 0.2 ? [[need, id]] : [])));
  const work = () =>
    `echo "+$TEA_NODE" >> "$RIG/ran"; seq ${LINES}; sleep ${(random() * 0.3).toFixed(2)}; echo "-$TEA_NODE" >> "$RIG/ran"`;
  const nodes = Object.fromEntries(ids.map((id) => [id, work()]));
  return { ids, edges, text: dot(nodes, edges.map((edge) => edge.join(" -> ")).join("\n")) };
}

/** Returns the number of kills. */
export async function crashRun(rig, { seed, size, args = [] }) {
  const random = seeded(seed);
  const { ids, edges, text } = planOf(random, size);
  rig.write("plan.dot", text);
  let kills = 0;
  let words = ["run", "plan.dot", ...args];
  // It grows while nothing happens, so that a slow machine gets on too.
  let longestLifeMs = 300;
  for (;;) {
    const before = rig.ran().length;
    const running = rig.start(words);
    const timer = setTimeout(() => running.kill("SIGKILL"), random() * longestLifeMs);
    const { code, stderr } = await running.done;
    clearTimeout(timer);
    if (code === 0) break;
    const neverBegan = code === 2 && /There is no run|before it began/.test(stderr);
    assert.ok(code === null || neverBegan, `seed ${seed}: ${stderr}`);
    assert.ok(++kills < MOST_KILLS, `seed ${seed}: the plan does not end`);
    if (neverBegan) kills--;
    words = neverBegan ? ["run", "plan.dot", ...args] : ["resume"];
    longestLifeMs = rig.ran().length > before ? 300 : longestLifeMs * 1.3;
  }
  const ran = rig.ran();
  assert.deepEqual(ran.toSorted(), ids.flatMap((id) => [`+${id}`, `-${id}`]).sort(), `seed ${seed}`);
  for (const [need, id] of edges) assert.ok(ran.indexOf(`-${need}`) < ran.indexOf(`+${id}`), `seed ${seed}: ${id}`);
  const { status, nodes } = await rig.status();
  assert.equal(status, "succeeded");
  const whole = Array.from({ length: LINES }, (_, index) => `${index + 1}\n`).join("");
  for (const node of Object.values(nodes)) assert.equal(rig.log(node), whole, `seed ${seed}: log of ${node.id}`);
  return kills;
}
