// The built tea in tmux, for a series. Each job is a shell that says what it was given, and waits to be told its end.
import assert from "node:assert/strict";
import { constants, statSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { until } from "../../rig.ts";
import { Records } from "../control/crash/records.ts";

/** One file for all jobs keeps their order. Each waits on a pipe of its own, which only it holds open. */
const JOB = `#!/bin/sh
pipe="$RIG/jobs/$TEA_RUN_ID-\${TEA_MAILBOX##*/}"
mkfifo "$pipe" && exec 3<>"$pipe"
IFS='|'
printf '%s\\n' "$$|$pipe|$TEA_RUN_ID|$TEA_MAILBOX|$TEA_NODE|$FLAVOUR|$*" >> "$RIG/jobs/begun"
read -r code <&3
exit "$code"`;

/** False when the job has gone. Unlike a look at its pid, this does not take a zombie for alive. */
function sendTo(pipe, text) {
  try {
    writeFileSync(pipe, text, { flag: constants.O_WRONLY | constants.O_NONBLOCK });
    return true;
  } catch (error) {
    if (error.code === "ENXIO" || error.code === "EPIPE") return false;
    throw error;
  }
}

export class RealTea {
  /** A stop may reach a job before it has said anything. */
  canMissAStart = true;
  jobsSeen = 0;
  said = [];
  /** The times at which the person gave a command or pressed Ctrl-C. */
  askedAt = [];

  /** `program` is the file of another build of tea. */
  constructor(rig, program) {
    Object.assign(this, { rig, program, folder: rig.cwd, records: new Records(rig) });
    rig.write("../bin/job", JOB, 0o755);
    rig.write("../jobs/begun", "");
  }

  get isControlled() {
    return this.controller !== undefined && !this.controller.ended;
  }

  takeExitCode() {
    const code = this.controller?.ended?.code;
    this.controller = undefined;
    return code;
  }

  /** Resolves with whether it was accepted, once it has ended or has become the run's controller. */
  async command(words) {
    const { rig, program } = this;
    this.askedAt.push(Date.now());
    const command = program ? rig.spawn(process.execPath, [program, ...words]) : rig.start(words);
    this.said.push(command);
    command.done.then((ended) => Object.assign(command, { ended }));
    const controls = () => /^(Resuming run|Run) \w+ of plan\.dot: /m.test(command.stderr);
    await until(() => command.ended || controls(), `tea ${words.join(" ")}`);
    if (controls()) this.controller = command;
    if (words[0] === "cancel") await this.controller?.done;
    return controls() || command.ended.code !== 2;
  }

  /** Resolves with whether there was one to kill. */
  async killController() {
    if (!this.isControlled) return false;
    this.controller.kill("SIGKILL");
    return (await this.controller.done).signal === "SIGKILL";
  }

  /** Resolves once the controller has ended, with whether it did so for this reason. */
  async pressCtrlC() {
    this.askedAt.push(Date.now());
    this.controller.kill("SIGINT");
    return (await this.controller.done).code === 130;
  }

  /** Jobs begin when they will. The series holds for any timing, so this only gives them a chance to. */
  async settle() {
    await pause(40);
    const crashed = this.said.find(({ stderr }) => /^\s+at .*:\d+:\d+\)?$/m.test(stderr));
    assert.ok(!crashed, crashed?.stderr);
    this.hearJobs();
  }

  hearJobs() {
    for (const line of this.rig.read("../jobs/begun").split("\n").slice(this.jobsSeen, -1)) {
      this.jobsSeen++;
      const [pid, pipe, runId, mailbox, node, flavour, ...words] = line.split("|");
      const window = basename(mailbox);
      const tag = `${runId}:${window}`;
      const end = (code, outputs) => {
        const lines = Object.entries(outputs).map((pair) => `${pair.join("=")}\n`);
        writeFileSync(`${mailbox}/output`, lines.join(""));
        sendTo(pipe, `${code}\n`);
      };
      this.onJob({
        node,
        flavour,
        words,
        pid: Number(pid),
        window,
        tag,
        end,
        serve: () => writeFileSync(`${mailbox}/serves`, ""),
        isAlive: () => sendTo(pipe, ""),
        wasCutShort: () => this.wasCutShort(tag, mailbox),
        mayHaveSeen: (time) => this.mayHaveSeen(tag, time),
        beganBeforeEndOf: (other) => this.beganBeforeEndOf(tag, other.tag),
        lostBefore: () => this.lostBefore(tag),
      });
    }
  }

  attempt(tag) {
    this.records.catchUp();
    return this.records.attempts.get(tag);
  }

  /** For a job that was told to succeed: it left no exit code, or none before the request that had it stopped. */
  wasCutShort(tag, mailbox) {
    const exitedAt = statSync(`${mailbox}/exit`, { throwIfNoEntry: false })?.mtimeMs;
    const { stopping } = this.attempt(tag);
    return exitedAt === undefined || exitedAt >= this.askedAt.findLast((at) => at <= stopping?.at);
  }

  /** Whether that time lies between the first look that tea may have taken at an attempt's sources, and the last. */
  mayHaveSeen(tag, time) {
    const { run, at, end } = this.attempt(tag);
    const takenAt = run.events.findLast((event) => event.controller && event.at <= at).at;
    return this.askedAt.findLast((each) => each <= takenAt) <= time && !(end?.at < time);
  }

  eventsBefore(tag) {
    const { run, window } = this.attempt(tag);
    const start = run.events.findIndex((event) => event.type === "node_start" && event.window === window);
    return run.events.slice(0, start);
  }

  /** As far as tea knew. */
  beganBeforeEndOf(tag, otherTag) {
    const [own, other] = [this.attempt(tag), this.attempt(otherTag)];
    return own.run === other.run && !this.eventsBefore(tag).includes(other.end);
  }

  /** The nodes that had last ended without an exit code when this attempt began. */
  lostBefore(tag) {
    const ends = this.eventsBefore(tag).filter(({ type }) => type === "node_complete");
    const causes = new Map(ends.map(({ node, cause }) => [node, cause]));
    return [...causes.keys()].filter((node) => ["lost", "no_window"].includes(causes.get(node)));
  }

  /** As the last summary would show it to a person. */
  status(id) {
    const runId = this.said.map(({ stderr }) => /[Rr]un (\w+) of plan/.exec(stderr)?.[1]).findLast(Boolean);
    this.records.catchUp();
    const { events } = this.records.runs.get(runId);
    return events.findLast(({ type, node }) => type === "node_complete" && node === id)?.status;
  }

  story() {
    return this.said.map(({ child, stderr }) => `$ tea ${child.spawnargs.slice(2).join(" ")}\n${stderr}`).join("");
  }
}
