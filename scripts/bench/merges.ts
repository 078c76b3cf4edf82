// Tasks in worktrees: the queue beside its floor, and a task in a large repository beside the same git commands.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { seeded } from "../../test/seeded.ts";
import { type Bench, ids, TEA } from "./bench.ts";

const TEST_SECONDS = 5;
const MIXED = { tasks: 24, slots: 8, testSeconds: 2, seed: 1 };
const LARGE = { folders: 300, files: 100 };

/** The shell text runs in a repository with one commit, of what is in its folder by then. */
function repositoryIn(bench: Bench, name: string) {
  const inside = (script: string, ...words: string[]) => ["sh", "-ec", `cd ${name}; ${script}`, "sh", ...words];
  mkdirSync(join(bench.folder, name), { recursive: true });
  bench.time(["sh", "-ec", "git config --global user.name bench; git config --global user.email bench@example.com"]);
  bench.time(
    inside("git init -q; git config gc.auto 0; touch shared; git add -A; git commit -qm start; git tag start"),
  );
  return inside;
}

function runFromStart(bench: Bench, name: string, nodes: readonly string[], slots: number): string[] {
  bench.write(`${name}.dot`, `digraph { node [sandbox=worktree]\n${nodes.join("\n")} }`);
  const words = [...TEA, "run", `../${name}.dot`, "-q", "--ask", "never", "--schedule", "eager", "-j", String(slots)];
  return repositoryIn(bench, name)('git reset -q --hard start; "$@"', ...words);
}

export async function mergeQueue(bench: Bench): Promise<void> {
  const twelve = ids(12).map((id) => `${id} [command="touch ${id}", test="sleep ${TEST_SECONDS}"]`);
  const [floor, together] = await bench.compare([
    ["sleep", `${TEST_SECONDS}`],
    runFromStart(bench, "twelve", twelve, 12),
  ]);
  bench.ratio("12 tasks that finish together / one test", together, floor, 3.5);

  const random = seeded(MIXED.seed);
  const lengths = ids(MIXED.tasks).map(() => Math.round(10 + random() * 50) / 10);
  // The first two write the same line. The next two pass alone, and fail together until a fix has run.
  const test = `sleep ${MIXED.testSeconds}; test ! -e n2 || test ! -e n3 || test -e mended`;
  const nodes = lengths.map((seconds, index) => {
    const work = index < 2 ? `echo n${index} > shared` : `touch n${index}`;
    const fix = index < 2 ? "echo both > shared" : "touch mended";
    return `n${index} [command="sleep ${seconds}; ${work}", test="${test}", fix="${fix}"]`;
  });
  const [mixed] = await bench.compare([runFromStart(bench, "mixed", nodes, MIXED.slots)]);
  const bound = lengths.reduce((sum, seconds) => sum + seconds + MIXED.testSeconds, 0) / MIXED.slots;
  bench.ratio("24 mixed tasks on 8 slots / their work and one test each", mixed, bound);
}

export async function largeRepository(bench: Bench): Promise<void> {
  for (const folder of ids(LARGE.folders)) {
    mkdirSync(join(bench.folder, "large", folder), { recursive: true });
    for (const file of ids(LARGE.files)) bench.write(`large/${folder}/${file}`, `${folder} ${file}\n`.repeat(20));
  }
  const inside = repositoryIn(bench, "large");
  const work = "echo more >> shared";
  const byHand = `git worktree add -q -b work ../tree; (cd ../tree; ${work}; git add -A; git commit -qm work)
    git merge -q --ff-only work; git worktree remove ../tree; git branch -qd work`;
  const [peer, task] = await bench.compare([
    inside(byHand),
    inside('"$@"', ...TEA, "task", "--sandbox", "worktree", "--command", work, "--test", "true"),
  ]);
  bench.ratio("a task among 30,000 files / the same git commands", task, peer, 1.5);
}
