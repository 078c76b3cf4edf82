// Sees that no two live runs do the same work. Runs that start in different directories have different state folders, so
// each live run also has an entry in the user's own.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { jobsOf, type Plan } from "../plan/plan.ts";
import { shortId } from "../run/model/commands.ts";
import { RUN_ID, type RunStatus } from "../run/model/events.ts";
import { movedPath } from "../run/model/move.ts";
import type { RunState } from "../run/model/state.ts";
import type { Context } from "../run/store/context.ts";
import { liveRunsBeside } from "../run/store/list-runs.ts";
import { isLive, observeRun } from "../run/store/observe.ts";
import { moveOf } from "../run/store/project-move.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { RunStore } from "../run/store/run-store.ts";
import { OwnerLock } from "../system/files/owner-lock.ts";
import { createIgnoredFolder, isWithin, realPath, requireWritableFolder } from "../system/files/paths.ts";
import { digestOf } from "../system/files/replace-file.ts";
import { usersStateFolder } from "../system/processes/environment.ts";
import { ifSound, writeFault } from "../system/system-error.ts";
import { TeaError } from "../text/diagnostic.ts";
import { shellQuote } from "../text/shell/words.ts";

const entryShape = () =>
  z.object({
    plan: z.string(),
    directory: z.string(),
    stateFolder: z.string(),
    /** Digests of the nodes that it has selected, and of those that it leaves out. A run that shares nothing has none. */
    selection: z.optional(z.array(z.string())),
  });
type Entry = z.infer<ReturnType<typeof entryShape>>;

function usersFolder({ environment }: Context): string | undefined {
  const base = usersStateFolder(environment);
  return base && join(base, "live-runs");
}

/** Without a home that can be written to, runs in this state folder are still kept apart. */
function openEntries(context: Context, folder: RunFolder): string {
  try {
    const path = usersFolder(context) ?? "";
    requireWritableFolder(path);
    return path;
  } catch {
    const path = join(folder.stateFolder, "cache/live-runs");
    createIgnoredFolder(path);
    return path;
  }
}

/** A plan that lies apart may be shared by projects, and then each of them has its own live run. */
function isSameWork(one: Entry, other: Entry): boolean {
  const holds = ({ directory }: Entry, { plan, directory: inner }: Entry) =>
    isWithin(inner, directory) || isWithin(plan, directory);
  return one.plan === other.plan && (one.stateFolder === other.stateFolder || holds(one, other) || holds(other, one));
}

/** Only runs in one place see each other's claims. An edit between two starts changes one of the digests, and not both. */
function canShare(one: Entry, other: Entry): boolean {
  const isSamePlace = one.stateFolder === other.stateFolder && one.directory === other.directory;
  return isSamePlace && other.selection?.every((digest, index) => digest !== one.selection?.[index]) === true;
}

function selectionOf(plan: Plan, leftOut: readonly string[]): string[] {
  const out = new Set(leftOut);
  const digestOfIds = (isOut: boolean) =>
    digestOf(
      JSON.stringify(
        jobsOf(plan)
          .flatMap(({ id }) => (out.has(id) === isOut ? id : []))
          .sort(),
      ),
    );
  return [digestOfIds(false), digestOfIds(true)];
}

export class RunIsLive extends TeaError {}

/** Undefined unless it is live. A run that is still being set up has a controller, but no journal yet. */
async function liveStatus(folder: RunFolder): Promise<RunStatus | undefined> {
  if (await folder.lock.owner()) return "running";
  const run = await observeRun(folder).catch(() => undefined);
  return run && isLive(run) ? run.status : undefined;
}

function refusal({ runId, stateFolder }: RunFolder, status: RunStatus, own: RunFolder): TeaError {
  const tea = stateFolder === own.stateFolder ? "tea" : `TEA_STATE_DIR=${shellQuote(stateFolder)} tea`;
  const id = `--run ${shortId(runId)}`;
  const carryOn =
    status === "running"
      ? `Wait for it: ${tea} status --wait ${id} (tea resume, should it die)`
      : `Carry it on: ${tea} resume ${id}`;
  return new RunIsLive(`Run ${runId} of this plan is still live`, {
    hint: [
      carryOn,
      `Stop it:     ${tea} cancel ${id}`,
      "Or name other nodes, or add --force to run the same ones beside it.",
    ].join("\n"),
  });
}

async function refuseOthers(own: RunFolder, entry: Entry, entries: string): Promise<void> {
  const sharing = new Set<string>();
  for (const id of readdirSync(entries).filter((name) => RUN_ID.test(name) && name !== own.runId)) {
    const other = ifSound(() => entryShape().parse(JSON.parse(readFileSync(join(entries, id), "utf8"))));
    const folder = other && new RunStore(other.stateFolder).folderOf(id);
    if (other && folder && existsSync(folder.path) && !isSameWork(entry, other)) continue;
    if (other && canShare(entry, other)) {
      sharing.add(id);
      continue;
    }
    const status = folder && (await liveStatus(folder));
    if (status) throw refusal(folder, status, own);
    rmSync(join(entries, id), { force: true });
  }
  // These have no entry if an earlier release or another user started them, or if the project has moved.
  for (const run of await liveRunsBeside(own)) {
    if (run.status === "unreadable" || run.start.plan_file === null || sharing.has(run.folder.runId)) continue;
    const move = moveOf(run.folder, run.start);
    const plan = move ? movedPath(run.start.plan_file, move) : run.start.plan_file;
    if (realPath(plan) === entry.plan) throw refusal(run.folder, run.status, own);
  }
}

/** For a run whose lock this process has. Throws when a live run of the plan cannot share with it, unless forced. */
export async function enterLiveRun(
  folder: RunFolder,
  { cwd, plan_file, parent }: Pick<RunState["start"], "cwd" | "plan_file" | "parent">,
  { plan, leftOut }: { plan: Plan; leftOut: readonly string[] },
  context: Context,
  force: boolean | undefined,
): Promise<void> {
  // Nodes of a parent run may well share a plan. inner-run.ts keeps each node's own run single.
  if (plan_file === null || parent) return;
  const entry = {
    plan: realPath(plan_file),
    directory: realPath(cwd),
    stateFolder: folder.stateFolder,
    selection: force ? undefined : selectionOf(plan, leftOut),
  };
  const entries = openEntries(context, folder);
  // Without the lock, two starts at the same moment would each find no other.
  const enter = async () => {
    if (!force) await refuseOthers(folder, entry, entries);
    writeFileSync(join(entries, folder.runId), JSON.stringify(entry));
  };
  await new OwnerLock(join(entries, ".lock")).hold(enter).catch((error) => {
    throw writeFault(error, `Cannot list the run in ${entries}`, "XDG_STATE_HOME moves it.");
  });
}

/** An entry that stays, as after a crash, goes when its plan next starts. */
export function forgetLiveRun(runId: string, context: Context): void {
  const folder = usersFolder(context);
  if (folder && existsSync(join(folder, runId))) rmSync(join(folder, runId), { force: true });
}
