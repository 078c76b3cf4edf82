// Kills commands and windows, whatever else is going on. It calls `count` only for a target that was alive.
import { setTimeout as pause } from "node:timers/promises";
import { readProcesses } from "../../../../src/system/processes/process-table.ts";
import { sendSignal } from "../../../../src/system/processes/process-tree.ts";
import { killWindow } from "./tmux-kills.ts";

export const isInMerge = ({ step }) => step === "merge" || step === "test the merged tree";
const jobOf = (user, { node }) => user.plan.jobs.get(node);

/** The process that an attempt's window runs: a shell, a nested tea, `tea node-task` or a gate's `tea ask`. */
async function commandOf(user, attempt) {
  const began = user.records.trail().find(({ tag }) => tag === attempt.tag);
  const isOwn = (entry) => entry.environment().includes(`<${attempt.tag}>`);
  if (began && !jobOf(user, attempt).file) return (await readProcesses([began.pid])).find(isOwn);
  return (await readProcesses()).find((entry) => /\W(node-task|ask)\W\//.test(entry.commandLine()) && isOwn(entry));
}

async function killCommandOf(user, count, attempt) {
  const command = await commandOf(user, attempt);
  if (!command) return;
  const { file, innerJobs } = jobOf(user, attempt);
  const deed = user.note("kill", { attempt });
  const isLive = (await readProcesses([command.pid])).length > 0;
  sendSignal(command.pid, "SIGKILL");
  deed.to = Date.now();
  const ofTask = isInMerge(attempt) ? "kill task in merge" : "kill task";
  if (isLive) count(file ? ofTask : innerJobs ? "kill nested controller" : "kill command");
}

async function killWindowOf(user, count, attempt) {
  const deed = user.note("kill window", { attempt });
  const wasThere = await killWindow(user.rig, attempt.window);
  deed.to = Date.now();
  if (!wasThere) user.forget(deed);
  else if (!user.records.hasExited(attempt)) count("kill window");
}

/** Each attempt may be marked down as it begins, and a task again as its merge begins, since that is short. */
export class Killer {
  seen = new Set();
  strikes = [];
  isStopped = false;

  constructor(user, random, count) {
    Object.assign(this, { user, random, count });
  }

  /** Resolves after `stop`, once the last kill is made. */
  async run() {
    while (!this.isStopped) {
      this.user.records.catchUp();
      for (const attempt of this.user.records.open()) this.consider(attempt);
      await pause(20);
    }
    await Promise.all(this.strikes);
  }

  stop() {
    this.isStopped = true;
  }

  consider(attempt) {
    const { user, random } = this;
    const moment = `${attempt.tag} ${isInMerge(attempt)}`;
    if (this.seen.has(moment)) return;
    this.seen.add(moment);
    const { file, innerJobs, isService, isGate } = jobOf(user, attempt);
    const isLong = file || innerJobs || isService || isGate;
    if (random() > (isInMerge(attempt) ? 0.7 : isLong ? 0.4 : 0.25)) return;
    const kill = random() < 0.65 ? killCommandOf : killWindowOf;
    const awaitsCheckout = isInMerge(attempt) && random() < 0.5;
    const delay = random() * (awaitsCheckout ? 40 : isLong && !isInMerge(attempt) ? 900 : 250);
    const strike = async () => {
      while (awaitsCheckout && !user.records.isMerging() && !attempt.end && !this.isStopped) await pause(4);
      await pause(delay);
      if (!attempt.end) await kill(user, this.count, attempt);
    };
    this.strikes.push(strike());
  }
}
