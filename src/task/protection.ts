// Keeps steps from changing protected files. With `tdd`, those are the tests that `write_test` wrote.

import { copyFileSync, lstatSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { unlessMissing } from "../system/system-error.ts";
import { shellQuote } from "../text/shell/words.ts";
import { say } from "./announce.ts";
import { type Snapshot, snapshot } from "./changes.ts";
import { GuardedFiles } from "./guarded-files.ts";
import type { TaskContext } from "./healing.ts";
import type { ProgressRecord } from "./progress.ts";
import { digest, TaskFailure } from "./task.ts";

type Protected = NonNullable<ProgressRecord["protected"]>[number];

const TEST_WORD =
  /^(?:(?:conf|unit)?tests?|specs?|testdata|fixtures?|expected|golden|snap(?:shots)?|features?|e2e|t)$/i;
const ASSERTION = /assert|expect|\btest|\bshould/i;

export const looksLikeTest = (path: string) =>
  path.split(/[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])/).some((word) => TEST_WORD.test(word));

/** A list that grows gives its last line a comma. */
const plain = (line: string) => line.trim().replace(/,$/, "");

function contentOf(path: string): Buffer | undefined {
  return unlessMissing(() => lstatSync(path))?.isFile() ? readFileSync(path) : undefined;
}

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

export class Protection {
  constructor(private readonly context: TaskContext) {}

  /** Protects what the step writes. */
  async learnFrom(step: () => Promise<void>): Promise<void> {
    const { progress, steps } = this.context;
    const beforeTest = progress.record.beforeTest ?? (await snapshot(steps.directory, progress))?.tree;
    progress.save({ beforeTest });
    await new GuardedFiles(this.context).during("write test", step);
    const after = await snapshot(steps.directory, progress);
    if (!beforeTest || !after) say("git cannot tell what the step wrote, so its tests are not protected.");
    const written = beforeTest && after ? await writtenSince(beforeTest, after, steps.directory) : [];
    const earlier = this.files.filter(({ path }) => !written.some((each) => each.path === path));
    progress.save({ protected: [...earlier, ...written], beforeTest: undefined });
  }

  /** What a run of the test rewrites is its output, which an agent that runs it would rewrite too. */
  async exceptOutputOf<T>(test: () => Promise<T>): Promise<T> {
    this.takeCopies();
    const result = await test();
    this.context.progress.save({ protected: this.files.filter((file) => this.isIntact(file)) });
    return result;
  }

  /** Runs a step that must leave the protected files alone. */
  async during<T>(name: string, work: () => Promise<T>): Promise<T> {
    const step = () => new GuardedFiles(this.context).during(name, work);
    if (this.files.length === 0) return step();
    // Between steps a person may mend a test, or a merge may change it.
    this.takeCopies();
    this.context.progress.save({ unchecked: name });
    const result = await step();
    this.check();
    return result;
  }

  /** Undoes what the last step did to the protected files, or throws. A try begins with this, as one may be cut short. */
  check(): void {
    const { task, progress } = this.context;
    const step = progress.record.unchecked;
    if (step === undefined) return;
    const broken = this.files.filter((file) => !this.isIntact(file));
    // Without a worktree, the change may be somebody else's. In a file that is only partly a test, there is other work.
    const lasting = broken.filter(({ lines }) => lines || task.sandbox !== "worktree");
    for (const file of broken.filter((each) => !lasting.includes(each))) {
      rmSync(this.pathOf(file), { recursive: true, force: true });
      mkdirSync(dirname(this.pathOf(file)), { recursive: true });
      copyFileSync(this.copyOf(file), this.pathOf(file));
      progress.tell(`The step "${step}" changed the test in ${file.path}, which has been put back.`);
    }
    if (lasting.length > 0) {
      const copies = lasting.map((file) => `${shellQuote(file.path)} was: ${shellQuote(this.copyOf(file))}`);
      throw new TaskFailure(`The step "${step}" changed the test in ${lasting.map(({ path }) => path).join(", ")}`, {
        isFinal: true,
        handsOff: true,
        more: [...copies, "Put the test back and go on, or start the task over."].join("\n"),
      });
    }
    progress.save({ unchecked: undefined });
  }

  private get files(): Protected[] {
    return this.context.progress.record.protected ?? [];
  }

  private pathOf({ path }: Protected): string {
    return resolve(this.context.steps.directory, path);
  }

  private copyOf({ path }: Protected): string {
    return this.context.progress.path(`protected-${digest(path)}`);
  }

  private takeCopies(): void {
    for (const file of this.files) {
      rmSync(this.copyOf(file), { force: true });
      if (contentOf(this.pathOf(file))) copyFileSync(this.pathOf(file), this.copyOf(file));
    }
  }

  private isIntact(file: Protected): boolean {
    const [before, now] = [contentOf(this.copyOf(file)), contentOf(this.pathOf(file))];
    if (!before || !now) return !before;
    if (!file.lines) return before.equals(now);
    const linesOf = (content: Buffer) => new Set(content.toString().split("\n").map(plain));
    const [had, has] = [linesOf(before), linesOf(now)];
    return file.lines.every((line) => has.has(line) || !had.has(line));
  }
}
