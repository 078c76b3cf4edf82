// A run with nothing to do, against the tools that also skip by content.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { type Bench, ids, TEA } from "./bench.ts";

const NODES = Number(process.env.BENCH_NODES ?? 100);
const FILES_PER_NODE = 100;
/** tea reads a younger file every time. */
const SETTLING_MS = 2500;

/** A binary tree of steps, each with a folder of sources and one generated file, written for all three tools. */
function writeProject(bench: Bench, name: string, count: number) {
  const steps = ids(count).map((id, index) => ({
    id,
    needs: index > 0 ? [`n${(index - 1) >> 1}`] : [],
    command: `cat ${name}/${id}/* > ${name}/${id}.out`,
    sources: `${name}/${id}/**/*`,
    generates: `${name}/${id}.out`,
  }));
  for (const { id } of steps) {
    mkdirSync(join(bench.folder, name, id), { recursive: true });
    for (const file of ids(FILES_PER_NODE)) bench.write(`${name}/${id}/${file}.txt`, `${id} ${file}\n`.repeat(200));
  }
  const lines = steps.flatMap(({ id, needs, command, sources, generates }) => [
    `${id} [command="${command}", sources="${sources}", generates="${generates}"]`,
    ...needs.map((need) => `${need} -> ${id}`),
  ]);
  return { steps, run: ["run", bench.write(`${name}.dot`, `digraph {\n${lines.join("\n")}\n}`)] };
}

type Steps = ReturnType<typeof writeProject>["steps"];

function wireit(bench: Bench, steps: Steps): string[] {
  const scripts = steps.map(({ id, needs, command, sources, generates }) => [
    id,
    { command, dependencies: needs, files: [sources], output: [generates] },
  ]);
  const all = Object.fromEntries([...scripts, ["all", { dependencies: steps.map(({ id }) => id) }]]);
  const names = Object.fromEntries(Object.keys(all).map((id) => [id, "wireit"]));
  bench.write("package.json", JSON.stringify({ scripts: names, wireit: all }));
  return ["npm", "run", "all"];
}

function goTask(bench: Bench, steps: Steps): string[] {
  const tasks = steps.map(({ id, needs, command, sources, generates }) => [
    id,
    { cmds: [command], deps: needs, sources: [sources], generates: [generates] },
  ]);
  const all = Object.fromEntries([...tasks, ["all", { deps: steps.map(({ id }) => id) }]]);
  bench.write("Taskfile.yml", JSON.stringify({ version: "3", run: "once", tasks: all }));
  return ["task", "all"];
}

/** Does the work, and lets each tool learn that its files have settled. */
async function warmUp(bench: Bench, commands: readonly (readonly string[])[]): Promise<void> {
  for (const command of commands) bench.time(command);
  await pause(SETTLING_MS);
  for (const command of commands) bench.time(command);
}

export async function upToDate(bench: Bench): Promise<void> {
  const small = writeProject(bench, "small", NODES);
  if (bench.has("wireit") && bench.has("task")) {
    const commands = [[...TEA, ...small.run], wireit(bench, small.steps), goTask(bench, small.steps)] as const;
    await warmUp(bench, commands);
    const [tea, ...peers] = await bench.compare(commands);
    bench.ratio(`${NODES} nodes up to date / the faster of wireit and go-task`, tea, Math.min(...peers), 0.25);
  }
  const measure = async (run: readonly string[]) => {
    const command = [...bench.measuredTea(), ...run];
    await warmUp(bench, [command]);
    const [seconds] = await bench.compare([command]);
    return { seconds, megabytes: bench.peakMegabytes() };
  };
  const once = await measure(small.run);
  const tenfold = await measure(writeProject(bench, "large", NODES * 10).run);
  bench.ratio("up to date at ten times the size: time", tenfold.seconds, once.seconds, 12);
  const sizes = `${tenfold.megabytes.toFixed(0)} MB / ${once.megabytes.toFixed(0)} MB`;
  bench.report("up to date at ten times the size: memory", tenfold.megabytes / once.megabytes, { most: 12 }, sizes);
}
