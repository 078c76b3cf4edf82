// Whether a candidate may go on. An approval is for the very files that were there when it was given.

import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { hasAgent } from "../../plan/attributes/task-settings.ts";
import { presetNamed } from "../../text/presets.ts";
import { oneLine, plural, shorten, someOf } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { say } from "../announce.ts";
import { askForApproval, checksTestChanges, titleOf } from "../approval.ts";
import type { TestChange } from "../older-tests.ts";
import { testChangesBetween } from "../older-tests.ts";
import type { TaskContext } from "../steps.ts";
import { verify, workInNotes } from "../strategies.ts";
import { canBeTold, digest } from "../task.ts";
import { makeRoom, signatureOf } from "./files.ts";
import { askReviewer, changesToReviewer } from "./reviewer.ts";
import type { Worktree } from "./worktree.ts";

const DEFAULT_MAX_REVIEWS = 3;

/** Does `work` with these files as the base has them. Whatever it changes is undone. */
async function without<T>(
  changes: readonly TestChange[],
  { progress }: TaskContext,
  worktree: Worktree,
  work: () => Promise<T>,
) {
  const { git, commits, path: root } = worktree;
  const base = await commits.base();
  progress.save({ beforeCatchUp: await commits.head() });
  try {
    for (const { path, isNew, content } of changes) {
      if (content !== undefined) writeFileSync(makeRoom(root, path), content);
      else if (isNew) makeRoom(root, path);
      else await git.run(["restore", `--source=${base}`, "--ignore-skip-worktree-bits", "--", `:(literal)${path}`]);
    }
    return await work();
  } finally {
    await commits.leaveTrial();
    // A failure there is not the work's, so no fix is to see it.
    progress.save({ failure: undefined });
  }
}

/** Adding to an older test is the usual course of things. Taking from one is worth a look, even where it still passes. */
async function noteTestChanges(
  { progress }: TaskContext,
  worktree: Worktree,
  changed: readonly string[],
  restsOnThem: boolean,
) {
  const paths = changed.map((path) => `:(literal)${path}`);
  const counts =
    paths.length > 0 && !restsOnThem
      ? await worktree.git.list("diff-tree", "-r", "--numstat", await worktree.base(), "HEAD", "--", ...paths)
      : [];
  const cut = restsOnThem ? changed : counts.flatMap((entry) => /^\S+\t[1-9]\d*\t(.*)/s.exec(entry)?.[1] ?? []);
  const what = `${restsOnThem ? "passing only by a change to" : "changing lines of"} older tests or their settings`;
  const now = cut.length > 0 ? [`It is ${what}: ${someOf(cut, 10)}`] : [];
  const earlier = (progress.record.notices ?? [])
    .filter((text) => !now.includes(text))
    .map((text) => text.replace(/^It is (?=.* older tests)/, "An earlier version was "));
  if (earlier.length + now.length > 0) progress.save({ notices: [...new Set([...earlier, ...now])] });
}

/** The changed tests and settings, if the candidate passes only with them. `key` tells them from other such changes. */
async function restsOn(context: TaskContext, worktree: Worktree): Promise<{ paths: string[]; key?: string }> {
  const { task, progress, steps } = context;
  if (task.test === undefined || !hasAgent(task)) return { paths: [] };
  const prefix = relative(worktree.path, steps.directory);
  const changes = await testChangesBetween(worktree.git, await worktree.base(), "HEAD", task.test, prefix);
  const paths = changes.map(({ path }) => path);
  const key = digest(paths.map((path) => [path, signatureOf(join(worktree.path, path))]));
  if (paths.length > 0 && key === progress.record.testChanges) return { paths: [] };
  const test = () => steps.test("test with the older tests");
  const rests = paths.length > 0 && checksTestChanges(task) && !(await without(changes, context, worktree, test));
  await noteTestChanges(context, worktree, paths, rests);
  return rests ? { paths, key } : { paths: [] };
}

/** `rejected` is for a person to decide. A verdict holds for its tree, so a crash or the queue never has it paid again. */
async function passesReview(
  context: TaskContext,
  worktree: Worktree,
  tree: string,
  olderTests: readonly string[],
  ofReviewer: readonly TestChange[],
) {
  const { task, progress, steps } = context;
  const { review: last } = progress.record;
  const { rounds = 0, roundStart = 0 } = last ?? {};
  const limit = roundStart + Math.max(1, task.max_reviews ?? DEFAULT_MAX_REVIEWS);
  if (last?.tree === tree && (last.verdict === "approve" || rounds >= limit || !canBeTold(task)))
    return last.verdict === "approve" ? "approved" : "rejected";
  steps.enter(`review ${rounds + 1}/${Math.max(limit, rounds + 1)}`);
  return without(ofReviewer, context, worktree, async () => {
    const review = await askReviewer(context, worktree, olderTests);
    const goesBack = review.verdict === "reject" && rounds + 1 < limit && canBeTold(task);
    const objection = goesBack
      ? `A reviewer has rejected your work. Mend what it found:\n\n${review.findings}`
      : undefined;
    const earlier = last && [...(last.earlier ?? []), { verdict: last.verdict, findings: last.findings }];
    progress.save({ review: { ...review, tree, rounds: rounds + 1, roundStart, earlier }, objection });
    steps.tellFacts();
    say(`The reviewer's verdict is ${review.verdict}.`);
    return goesBack ? "sent back" : review.verdict === "approve" ? "approved" : "rejected";
  });
}

/** False when the files may have changed since they were committed, so that the merge begins again. */
export async function isApproved(context: TaskContext, worktree: Worktree): Promise<boolean> {
  const { task, progress, steps } = context;
  const { approved, testChanges } = progress.record;
  if (await workInNotes(context)) return false;
  const shown = await worktree.commits.treeOf();
  if (shown === approved) return true;
  const { paths, key = testChanges } = await restsOn(context, worktree);
  const ofReviewer = task.review === undefined ? [] : await changesToReviewer(context, worktree);
  const verdict =
    task.review === undefined ? undefined : await passesReview(context, worktree, shown, paths, ofReviewer);
  if (verdict === "sent back") return false;
  if (ofReviewer.length > 0)
    progress.notice(
      `It changed what its reviewer goes by: ${someOf(
        ofReviewer.map(({ path }) => path),
        10,
      )}`,
    );
  // Merged, a changed script would judge every later task.
  const toApprove = [
    ...(verdict === "approved" ? [] : paths),
    ...(presetNamed(task.review) ? [] : ofReviewer.map(({ path }) => path)),
  ];
  if (verdict === "approved") progress.save({ testChanges: key });
  if (task.merge !== "ask" && toApprove.length === 0 && verdict !== "rejected") return true;
  steps.enter("review");
  const base = await worktree.base();
  say(await worktree.git.run(["diff-tree", "--stat", "-M", base, shown]));
  const where = steps.link
    ? `tea diff ${shellQuote(task.name)}`
    : `git diff ${base.slice(0, 12)} ${shellQuote(worktree.branch)}`;
  const deed = task.merge === "never" ? `Accept ${titleOf(task)}` : `Merge ${titleOf(task)} into ${worktree.target}`;
  const rejection = verdict === "rejected" ? progress.record.review : undefined;
  const trouble =
    rejection &&
    `The reviewer rejects it after ${plural(rejection.rounds, "round")}: ${shorten(oneLine(rejection.findings), 500)}`;
  let staged: string | undefined;
  const stage = async () => {
    staged = await worktree.commits.stage();
  };
  const isAccepted = await askForApproval(context, `${deed}? See: ${where}`, toApprove, { trouble, stage });
  // Work that a person sends back gets as many rounds again.
  if (rejection && !isAccepted) progress.save({ review: { ...rejection, roundStart: rejection.rounds } });
  if (!isAccepted) return false;
  if (rejection) progress.notice("A person approved it against its reviewer.");
  progress.save({ approved: staged, testChanges: key });
  if (await workInNotes(context)) return false;
  if (progress.record.approved === shown) return true;
  // The person has edited something.
  await verify(context);
  return false;
}
