// The cost of a Python node, and of each further step.
import { execFileSync } from "node:child_process";
import { type Bench, ms, NODE, TEA } from "./bench.ts";

export async function workflows(bench: Bench): Promise<void> {
  if (!bench.has("python3")) return;
  // The interpreter itself: a version manager's shim can take longer than all the rest.
  bench.env.TEA_PYTHON ??= execFileSync("python3", ["-c", "import sys; print(sys.executable)"], {
    encoding: "utf8",
  }).trim();
  const one = 'nodes:\n  - name: count\n    run: |\n      return {"n": state.get("n", 0) + 1}\n';
  const loop = `${one}    goto:\n      - { if: "state.n < 1000", to: count }\n      - { to: __end__ }\n`;
  const run = (name: string, text: string) => [...TEA, "run", bench.write(name, text)];
  const [node, python, single, looped] = await bench.compare(
    [NODE, [bench.env.TEA_PYTHON, "-c", "pass"], run("one.yaml", one), run("loop.yaml", loop)],
    bench.rounds * 3,
  );
  bench.ratio("workflow of one Python node / node -e 0", single, node, 4);
  bench.report("of which an empty Python program / node -e 0", python / node, undefined, ms(python));
  bench.report(
    "loop of 1,000 Python steps / (twice one node + 1 ms a step)",
    looped / (2 * single + 1),
    { most: 1 },
    ms(looped),
  );
}
