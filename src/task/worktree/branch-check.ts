// Sees that a node which comes after a merge runs on that work. A person may have switched branch, or have reset it.

import type { Mailbox } from "../../mailbox/mailbox.ts";
import type { BranchCheck } from "../../mailbox/messages.ts";
import type { NodeLink } from "../../mailbox/node-link.ts";
import { APPROVAL, withNote } from "../../mailbox/questions.ts";
import { thisTea } from "../../system/processes/find-program.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { someOf } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { say } from "../task.ts";
import { Git } from "./git.ts";

const POLL_MS = 1000;

/** The words that check it before a node's command and after it. They start tea only when git finds something amiss. */
export function branchCheckCommands(check: BranchCheck, mailbox: Mailbox): { before: string[]; after?: string[] } {
  const { repository, branch, merges, hasWorktree } = check;
  const [git, ref] = [`git -C ${shellQuote(repository)}`, shellQuote(`refs/heads/${branch}`)];
  const isOn = `[ "$(${git} symbolic-ref -q HEAD)" = ${ref} ]`;
  const commits = merges.map(({ to }) => to).join(" ");
  const hasAll = `lacking=$(${git} rev-list -1 ${commits} ^${hasWorktree ? ref : "HEAD"} 2>/dev/null) && [ -z "$lacking" ]`;
  const file = mailbox.write("branch-check.json", check);
  const command = (test: string, moment: string) => [
    "/bin/sh",
    "-c",
    `${test} || exec "$@"`,
    "sh",
    ...thisTea(),
    "on-branch",
    file,
    moment,
  ];
  if (hasWorktree) return { before: command(hasAll, "before") };
  return { before: command(`${isOn} && ${hasAll}`, "before"), after: command(hasAll, "after") };
}

async function troubleOf(check: BranchCheck, isAfter: boolean): Promise<string | undefined> {
  const { repository, branch, merges, hasWorktree, isOwn } = check;
  const git = new Git(repository);
  // Another run on the same branch has ended, and has let go of it.
  if (isOwn && !isAfter && !(await git.isOn(branch))) await git.ask("switch", "--quiet", branch);
  if (!hasWorktree && !(await git.isOn(branch))) {
    const other = await git.ask("branch", "--show-current");
    return `${repository} is on ${other ? `the branch ${other}` : "no branch"}, and the run's work is on ${branch}`;
  }
  const lost: string[] = [];
  for (const merge of merges) {
    if (await git.holdsMerge(branch, merge)) continue;
    // A commit that a person has reworked is no longer known, but its files show it.
    const changed = new Set(await git.changedPaths(merge.from, `refs/heads/${branch}`).catch(() => []));
    const merged = await git.changedPaths(merge.from, merge.to).catch(() => [""]);
    if (merged.some((path) => !changed.has(path))) lost.push(merge.node);
  }
  return lost.length > 0 ? `The branch ${branch} no longer has the work of ${someOf(lost, 5)}` : undefined;
}

export async function checkBranch(check: BranchCheck, link: NodeLink, isAfter: boolean): Promise<number> {
  // A person has let it run as it is.
  if (isAfter && link.mailbox.has("off-branch")) return EXIT.success;
  let trouble = await troubleOf(check, isAfter);
  if (trouble !== undefined && !isAfter) {
    // A controller loads this file too, and asks nothing.
    const { ask } = await import("../../mailbox/ask.ts");
    const poll = setInterval(async () => {
      trouble = await troubleOf(check, false);
    }, POLL_MS);
    const question = {
      text: `${trouble}. Put that right, or run it all the same?`,
      choices: APPROVAL,
      isGate: false,
      takesNoNote: true,
    };
    const { choice, note } = await ask(question, { link, isMoot: () => trouble === undefined }).finally(() =>
      clearInterval(poll),
    );
    if (choice === "approve" && trouble !== undefined) link.mailbox.write("off-branch", true);
    if (choice === "approve") return EXIT.success;
    trouble = withNote(trouble ?? "Rejected", note);
  }
  if (trouble === undefined) return EXIT.success;
  const remedy =
    "Put that right and resume, or run the merged node again with --from. With into, a run needs no checkout.";
  link.fail(isAfter ? `While it ran: ${trouble}` : trouble, { isFinal: true, remedy });
  say(`tea: ${trouble}. ${remedy}`);
  return EXIT.failure;
}
