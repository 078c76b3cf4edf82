// With `tdd`, finds the tests that `write_test` wrote. From then on, no step may change them.

import { readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { type Snapshot, snapshot } from "./changes.ts";
import type { ProgressRecord } from "./progress.ts";
import type { Steps } from "./steps.ts";
import { say } from "./task.ts";
import { signatureOf, statsOf } from "./worktree/folder.ts";

type Protected = NonNullable<ProgressRecord["protected"]>[number];

const TEST_WORD =
  /^(?:(?:conf|unit)?tests?|specs?|testdata|fixtures?|expected|golden|snap(?:shots)?|features?|e2e|t)$/i;
const ASSERTION = /assert|expect|\btest|\bshould/i;

export const looksLikeTest = (path: string) =>
  path.split(/[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])/).some((word) => TEST_WORD.test(word));

/** A list that grows gives its last line a comma. */
const plain = (line: string) => line.trim().replace(/,$/, "");

export const linesIn = (file: string) =>
  new Set(statsOf(file)?.isFile() ? readFileSync(file, "utf8").split("\n").map(plain) : []);

/** A test is protected whole. In other files, which may hold the code too, only the test's lines are. */
async function writtenSince(before: string, { git, tree }: Snapshot, directory: string): Promise<Protected[]> {
  const paths = await git.changedPaths(before, tree);
  const created = new Set(await git.list("diff-tree", "-r", "--name-only", "--diff-filter=A", before, tree));
  const hasTestFiles = paths.some(looksLikeTest);
  const written: Protected[] = [];
  for (const name of paths) {
    const path = relative(directory, join(git.directory, name));
    if (hasTestFiles ? looksLikeTest(name) : created.has(name)) {
      written.push({ path });
      continue;
    }
    const diff = await git.run(["diff-tree", "-p", "-U0", before, tree, "--", `:(literal)${name}`]);
    const added = diff.split("\n").filter((line) => /^\+(?!\+\+ )/.test(line));
    const lines = added.map((line) => plain(line.slice(1))).filter((line) => !hasTestFiles || ASSERTION.test(line));
    if (lines.length > 0) written.push({ path, lines });
  }
  return written;
}

/** Protects what the step writes. */
export async function learnTests({ progress, directory }: Steps, step: () => Promise<void>): Promise<void> {
  const beforeTest = progress.record.beforeTest ?? (await snapshot(directory, progress))?.tree;
  progress.save({ beforeTest });
  await step();
  const after = await snapshot(directory, progress);
  if (!beforeTest || !after) say("git cannot tell what the step wrote, so its tests are not protected.");
  const written = beforeTest && after ? await writtenSince(beforeTest, after, directory) : [];
  const earlier = progress.record.protected?.filter(({ path }) => !written.some((each) => each.path === path)) ?? [];
  progress.save({ protected: [...earlier, ...written], beforeTest: undefined });
}

/** What a run of the test rewrites is its output, which an agent that runs it would rewrite too. */
export async function exceptOutputOf<T>({ progress, directory }: Steps, test: () => Promise<T>): Promise<T> {
  const stateOf = ({ path, lines }: Protected) => {
    const present = lines && linesIn(resolve(directory, path));
    return present ? `${lines.filter((line) => present.has(line))}` : signatureOf(resolve(directory, path));
  };
  const files = progress.record.protected ?? [];
  const before = files.map(stateOf);
  const result = await test();
  progress.save({ protected: files.filter((file, index) => stateOf(file) === before[index]) });
  return result;
}
