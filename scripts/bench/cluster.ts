// Short Slurm jobs through tea, and the same srun calls through xargs.
import { type Bench, ids, TEA } from "./bench.ts";

const [JOBS, SLOTS, SECONDS] = [40, "4", "0.5"];

export async function cluster(bench: Bench): Promise<void> {
  if (!process.env.TEA_SLURM_SANDBOX)
    return console.log('skipped: there is no cluster; start one with eval "$(scripts/slurm-sandbox up)"');
  for (const [command, name] of [
    [`sleep ${SECONDS}`, `${SECONDS} s`],
    ["true", "no time"],
  ]) {
    const plan = bench.write("jobs.dot", `digraph { node [command="${command}"]; ${ids(JOBS).join("; ")} }`);
    const [xargs, tea] = await bench.compare([
      ["sh", "-c", `seq ${JOBS} | xargs -P ${SLOTS} -I{} srun ${command}`],
      [...TEA, "run", plan, "--dot-executor", "slurm", "-j", SLOTS],
    ]);
    bench.ratio(`${JOBS} Slurm jobs of ${name} / srun through xargs`, tea, xargs, 1.3);
  }
}
