// Ends everything that a piece of work started, and nothing else. It does not know what the work was.

import type { EventEmitter } from "node:events";
import type { Environment } from "./environment.ts";
import { hasProc, isShownIn, type ProcessEntry, scanProcesses } from "./process-table.ts";

/** Inherited by every descendant, so it still marks one that left through `nohup` or `setsid`. */
export const TAGS_VARIABLE = "TEA_PROCESS_TAGS";

const SCAN_INTERVAL_MS = 25;
/** A nested tea is stopped this long before its own commands. Else it would see them end first, and record results. */
const HEAD_START_MS = 1000;
const MAX_FREEZE_ROUNDS = 50;
const MAX_DEATH_ROUNDS = 200;

/** The variable's value for new work. Outer tags stay, so stopping the outer work stops this too. */
export function tagsWith(tag: string, environment: Environment = process.env): string {
  return `${environment[TAGS_VARIABLE] ?? ""}<${tag}>`;
}

const tagsOfChildren = new Map<number, string>();

/** macOS hides the environment of a child such as /bin/bash, so a stop by tag would miss it without this note. */
export function noteTags(
  child: Pick<EventEmitter, "once"> & { readonly pid?: number | undefined },
  tags: string,
): void {
  const { pid } = child;
  if (pid === undefined) return;
  tagsOfChildren.set(pid, tags);
  child.once("exit", () => tagsOfChildren.delete(pid));
}

// ps shows arguments with the environment. A tag among those, as in someone's `grep`, must not count.
const TAGS = new RegExp(`(?:^|[\\0 ])${TAGS_VARIABLE}=((?:<[^>\\0]*>)+)`);

function tagsOf({ pid }: ProcessEntry, environment: string): string {
  return tagsOfChildren.get(pid) ?? TAGS.exec(environment)?.[1] ?? "";
}

export interface Tree {
  readonly tag: string;
  /** A child of this process, or this process itself. Its descendants belong to the tree, tagged or not. */
  readonly root?: number | undefined;
  /** Tells the process that the work runs under. Its session and descendants belong to the tree; it is spared. */
  readonly isKeeper?: (entry: ProcessEntry) => boolean;
  /** The keeper's pid and when it went, if it was killed. What is left of its session belongs to the tree. */
  readonly lostKeeper?: () => { readonly pid: number; readonly at: number } | undefined;
  /** Whether the keeper can start nothing more. */
  readonly keeperIsDone?: () => boolean;
}

export interface Grace {
  readonly seconds: number;
  /** With which it begins. Without one it is TERM. */
  readonly signal?: NodeJS.Signals | undefined;
  /** Cuts the grace period short. */
  readonly killNow?: AbortSignal | undefined;
  /** While it holds, work inside the tree is stopping in good order, and the period does not run. */
  readonly isPutOff?: () => Promise<boolean>;
}

const identity = (entry: ProcessEntry) => `${entry.pid}@${entry.started}`;

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended, or is not ours to signal.
  }
}

function terminate(entries: readonly ProcessEntry[], signal: NodeJS.Signals = "SIGTERM"): void {
  for (const { pid } of entries) {
    sendSignal(pid, signal);
    sendSignal(pid, "SIGCONT");
  }
}

/** Remembers every member that it has seen: a child whose parent dies would otherwise drop out. */
class Members {
  keeper: ProcessEntry | undefined;
  private readonly known = new Set<string>();
  private readonly examined = new Set<string>();

  constructor(private readonly tree: Tree) {}

  async scan(waitMs = 0): Promise<ProcessEntry[]> {
    const table = await scanProcesses(waitMs);
    const root = this.known.size === 0 && table.find(({ pid }) => pid === this.tree.root);
    if (root) this.known.add(identity(root));
    const keeper = this.tree.isKeeper && table.find(this.tree.isKeeper);
    this.keeper = keeper;
    const session = keeper?.pid ?? this.leftSession(table);
    const children = new Map<number, ProcessEntry[]>();
    const members = new Set<ProcessEntry>();
    for (const entry of table) {
      const siblings = children.get(entry.parent) ?? [];
      siblings.push(entry);
      children.set(entry.parent, siblings);
      if (this.known.has(identity(entry)) || entry.session === session || this.isTagged(entry)) members.add(entry);
    }
    for (const member of members) {
      this.known.add(identity(member));
      for (const child of children.get(member.pid) ?? []) members.add(child);
    }
    // Once the keeper can start no more work, its children are its own waits.
    const spared = keeper && this.tree.keeperIsDone?.() ? keeper.pid : undefined;
    return [...members].filter((member) => member !== keeper && member.pid !== process.pid && member.parent !== spared);
  }

  /** Its number may have been given out again since. A member from the keeper's own time shows that it has not. */
  private leftSession(table: readonly ProcessEntry[]): number | undefined {
    const lost = this.tree.lostKeeper?.();
    const isLeft =
      lost && table.some(({ session, startedAt = Infinity }) => session === lost.pid && startedAt <= lost.at);
    return isLeft ? lost.pid : undefined;
  }

  private isTagged(entry: ProcessEntry): boolean {
    if (this.examined.has(identity(entry))) return false;
    const environment = entry.environment();
    // In the middle of an exec it reads as empty, and on macOS an exec may reveal it. Those answers are not kept.
    if (hasProc && (environment !== "" || entry.session === 0)) this.examined.add(identity(entry));
    return isShownIn(tagsOf(entry, environment), `<${this.tree.tag}>`);
  }
}

/** The members that belong to work inside the tree's. Where tags are hidden, any child of a tagged member may. */
function innerOf(members: readonly ProcessEntry[], tag: string): ProcessEntry[] {
  const byPid = new Map(members.map((entry) => [entry.pid, { entry, tags: tagsOf(entry, entry.environment()) }]));
  const isBelowTagged = ({ parent }: ProcessEntry): boolean => {
    const above = byPid.get(parent);
    return above !== undefined && (above.tags !== "" || isBelowTagged(above.entry));
  };
  return [...byPid.values()]
    .filter(({ entry, tags }) => (tags || hasProc ? isShownIn(tags, `<${tag}><`) : isBelowTagged(entry)))
    .map(({ entry }) => entry);
}

export const isTreeAlive = async (tree: Tree) => (await new Members(tree).scan()).length > 0;

/** A signal, a grace period, then KILL. Resolves when the tree is gone, with whether anything had to be killed. */
export async function stopTree(tree: Tree, grace: Grace): Promise<boolean> {
  const members = new Members(tree);
  let alive = await members.scan();
  let inner = innerOf(alive, tree.tag);
  terminate(
    inner.length === alive.length ? inner.splice(0) : alive.filter((entry) => !inner.includes(entry)),
    grace.signal,
  );
  let startedAt = performance.now();
  const mayGoOn = () => alive.length > 0 || (members.keeper !== undefined && tree.keeperIsDone?.() === false);
  while (mayGoOn() && performance.now() < startedAt + grace.seconds * 1000 && !grace.killNow?.aborted) {
    alive = await members.scan(SCAN_INTERVAL_MS);
    if (await grace.isPutOff?.()) startedAt = performance.now();
    if (inner.length === 0 || performance.now() < startedAt + HEAD_START_MS) continue;
    const waiting = new Set(inner.map(identity));
    terminate(alive.filter((entry) => waiting.has(identity(entry))));
    inner = [];
  }
  // A frozen process cannot fork, so the list stops growing before anything is killed.
  const frozen = new Set<string>();
  for (let round = 0; round < MAX_FREEZE_ROUNDS; round++) {
    alive = await members.scan();
    const fresh = alive.filter((entry) => !frozen.has(identity(entry)));
    if (fresh.length === 0) break;
    for (const entry of fresh) {
      sendSignal(entry.pid, "SIGSTOP");
      frozen.add(identity(entry));
    }
  }
  for (let round = 0; alive.length > 0 && round < MAX_DEATH_ROUNDS; round++) {
    for (const { pid } of alive) sendSignal(pid, "SIGKILL");
    alive = await members.scan(SCAN_INTERVAL_MS / 5);
  }
  return frozen.size > 0;
}
