// Somebody who goes on working in the checkout while tasks are merged. They touch only their own file and their own
// commits, so whatever else goes wrong is tea's doing. Any of their commands may fail on a lock that a merge holds.
import { setTimeout as pause } from "node:timers/promises";
import { until } from "../../../rig.ts";
import { NOTES } from "./merges-plan.ts";
import { oneOf } from "./seeded-plan.ts";

const MOST_IDLE_MS = 1300;
/** Long enough for a task to be merged, and for the node after it to find another branch. */
const LONG_ABSENCE_MS = 5000;

export class Person {
  /** Every commit that they made, by its id. Each has its `parent`, its `notes`, and `isDropped` once that is so. */
  commits = new Map();
  /** By branch: their commits that belong on it, oldest first. */
  kept = new Map([["main", []]]);
  branch = "main";
  notesWritten = 0;
  awayUntil = 0;
  isStopped = false;

  constructor(user, random, count) {
    Object.assign(this, { user, rig: user.rig, random, count });
  }

  /** Undefined when it fails. */
  async git(args, input) {
    const { code, stdout } = await this.rig.spawn("git", args, { input }).done;
    return code === 0 ? stdout.trim() : undefined;
  }

  get own() {
    return this.kept.get(this.branch);
  }

  /** Resolves after `stop`, back on main. */
  async run() {
    const { commit, amend, reset, leave, comeBack } = this;
    while (!this.isStopped) {
      await this.idle();
      // A run takes the branch that is checked out as it begins.
      if (!this.user.run || this.user.run.end?.status === "succeeded") continue;
      const isAway = this.branch !== "main";
      const switches = isAway ? (Date.now() < this.awayUntil ? [] : [comeBack, comeBack, comeBack]) : [leave];
      const deed = oneOf(this.random, [
        commit,
        commit,
        ...switches,
        ...(this.own.length > 0 ? [amend, reset, reset] : []),
      ]);
      // Once a task has been merged on top of their commit, they make another.
      if (!(await deed.call(this)) && (deed === amend || deed === reset)) await this.commit();
    }
    await until(async () => this.branch === "main" || (await this.comeBack()), "the person to be back on main");
    await until(() => this.tidy(), "the person's file to be as it is committed");
  }

  stop() {
    this.isStopped = true;
  }

  /**
   * Deeds come in bursts, so that the branch stands still for long enough to be merged into. Now and then the wait ends
   * just as a merge is about to write the checkout, since that is short.
   */
  async idle() {
    if (this.random() < 0.5) return pause(10);
    const awaitsCheckout = this.random() < 0.3;
    const deadline = Date.now() + this.random() * MOST_IDLE_MS * (awaitsCheckout ? 2 : 1);
    while (Date.now() < deadline && !this.isStopped && !(awaitsCheckout && this.user.records.isMerging()))
      await pause(8);
    await pause(this.random() * 30);
  }

  did(kind, what, from) {
    this.user.transcript.push([from, `PERSON ${kind} on ${this.branch}: ${what} (took ${Date.now() - from} ms)`]);
    this.count(`person: ${kind}`);
    return true;
  }

  async tidy() {
    return (await this.git(["checkout", "--quiet", "HEAD", "--", NOTES])) !== undefined;
  }

  /** As they are on main, and then on this branch. */
  notesAfter(commits) {
    return (commits.at(-1) ?? this.kept.get("main").findLast(() => this.branch !== "main"))?.notes ?? "";
  }

  keep(commit) {
    this.commits.set(commit.id, commit);
    this.own.push(commit);
  }

  async commit() {
    const [from, note] = [Date.now(), `Note ${++this.notesWritten}`];
    const notes = `${this.notesAfter(this.own)}${note}\n`;
    this.rig.write(NOTES, notes);
    // With --only, since the index has a task's file a moment before the branch has it.
    await this.git(["commit", "--quiet", "--only", `--message=${note}`, NOTES]);
    // git may also fail after it has moved the branch.
    const [line] = await this.user.git("log", "-1", "--format=%H %P", `--grep=^${note}$`, this.branch, "--");
    if (!line) return this.tidy().then(() => false);
    const [id, parent] = line.split(" ");
    this.keep({ id, parent, notes });
    return this.did("commit", id, from);
  }

  /** `git commit --amend` and `git reset` would take whatever is at the tip by then, which may be a task's commit. */
  async replaceTip(id) {
    const old = this.own.at(-1);
    if ((await this.git(["update-ref", "-m", "person", `refs/heads/${this.branch}`, id, old.id])) === undefined)
      return false;
    this.own.pop().isDropped = true;
    await this.tidy();
    return true;
  }

  async amend() {
    const [from, note, old] = [Date.now(), `Note ${++this.notesWritten}`, this.own.at(-1)];
    const notes = `${this.notesAfter(this.own.slice(0, -1))}${note}\n`;
    const blob = await this.git(["hash-object", "-w", "--stdin"], notes);
    const others = (await this.user.git("ls-tree", old.id)).filter((line) => !line.endsWith(`\t${NOTES}`));
    const tree = await this.git(["mktree"], [...others, `100644 blob ${blob}\t${NOTES}\n`].join("\n"));
    const [id] = await this.user.git("commit-tree", "-p", old.parent, "-m", note, tree);
    if (!(await this.replaceTip(id))) return false;
    this.keep({ id, parent: old.parent, notes });
    return this.did("amend", `${old.id} to ${id}`, from);
  }

  async reset() {
    const [from, { id, parent }] = [Date.now(), this.own.at(-1)];
    return (await this.replaceTip(parent)) && this.did("reset", id, from);
  }

  async switchTo(branch, ...options) {
    const from = Date.now();
    await this.git(["switch", "--quiet", ...options, branch]);
    if ((await this.git(["branch", "--show-current"])) !== branch) return false;
    this.did("switch branch", `to ${branch}`, from);
    this.branch = branch;
    return true;
  }

  /** The new branch starts at the tip, where a merge that went astray would be a fast-forward. */
  leave() {
    const branch = `side-${this.kept.size}`;
    this.kept.set(branch, []);
    this.awayUntil = Date.now() + (this.random() < 0.3 ? LONG_ABSENCE_MS : 0);
    return this.switchTo(branch, "--create");
  }

  async comeBack() {
    await this.tidy();
    return this.switchTo("main");
  }
}
