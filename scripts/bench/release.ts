// This tea against the last release, which scripts/build-release.sh builds and TEA_SECOND_RELEASE names.
import { type Bench, ids, TEA } from "./bench.ts";
import { layeredPlan } from "./start-up.ts";

const ofNodes = (between: string) => `digraph { node [command=true]; ${ids(200).join(between)} }`;

export async function release(bench: Bench): Promise<void> {
  const earlier = process.env.TEA_SECOND_RELEASE;
  if (!earlier) return console.log("skipped: TEA_SECOND_RELEASE names no build of the last release");
  const plans = {
    "a chain of 200 nodes": ofNodes(" -> "),
    "200 nodes on 8 slots": ofNodes("; "),
    "300 nodes in layers": layeredPlan(300),
    "40 nodes that sleep": `digraph { schedule=eager; ${ids(40)
      .map((id, index) => `${id} [command="sleep 0.${index % 7}"]; ${index > 7 ? `n${index >> 3} -> ${id};` : ""}`)
      .join(" ")} }`,
  };
  for (const [name, text] of Object.entries(plans)) {
    const run = (tea: readonly string[], state: string) => [
      ...["env", `TEA_STATE_DIR=${state}`, ...tea],
      ...["run", bench.write("plan.dot", text), "-j", "8"],
    ];
    const [now, before] = await bench.compare([run(TEA, "now"), run([process.execPath, earlier], "before")]);
    bench.ratio(`${name} / the last release`, now, before, 1);
  }
}
