// In the worktree of a run's own branch, what nodes and the setup have left must not block a merge. Nobody is there to
// clear it away, and it is not the user's own work.

import { join } from "node:path";
import { someOf } from "../../text/printable.ts";
import { say } from "../announce.ts";
import { copyEntry, makeRoom, signatureOf } from "./files.ts";
import { type Git, patiently } from "./git.ts";

/** Puts aside the uncommitted files that a move from one commit to the other would write. */
export async function makeWayFor(git: Git, from: string, to: string): Promise<void> {
  const namesIn = (...filter: string[]) => git.list("diff-tree", "-r", "--name-only", ...filter, from, to);
  const [changed, added] = [new Set(await namesIn()), await namesIn("--diff-filter=A")];
  const edited = (await git.list("diff", "--name-only", "--no-renames", from)).filter((path) => changed.has(path));
  const paths = [...new Set([...edited, ...added.filter((path) => signatureOf(join(git.directory, path)))])];
  if (paths.length === 0) return;
  const copies = `${git.directory}-replaced/${to.slice(0, 12)}`;
  for (const path of paths) {
    if (signatureOf(join(git.directory, path))) copyEntry(join(git.directory, path), copies, path);
    if (added.includes(path)) makeRoom(git.directory, path);
  }
  const restore = [
    "restore",
    "--staged",
    "--worktree",
    `--source=${from}`,
    "--pathspec-from-file=-",
    "--pathspec-file-nul",
  ];
  if (edited.length > 0) await patiently(() => git.run(restore, edited.map((path) => `:(literal)${path}\0`).join("")));
  say(`The merge replaces what was not committed in ${someOf(paths, 5)}. Copies are in ${copies}`);
}
