// The person at the keyboard: starts and resumes the run, answers its questions, and notes all that they do.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { until } from "../../../rig.ts";
import { Records } from "./records.ts";

export class User {
  /** Each has its `kind` and its span `from` and `to`. The checks excuse nothing that is not here. */
  deeds = [];
  /** The command that controls the run, or is about to. It has `ended` once it has. */
  controller;
  answering = new Map();
  transcript = [];
  /** The ids of the processes of `tea cancel`. Each holds a run that has no controller while it works. */
  cancellers = new Set();

  constructor(rig, plan, random, args) {
    Object.assign(this, { rig, plan, random, args, records: new Records(rig) });
  }

  get run() {
    return [...this.records.runs.values()].find((run) => run.hasBegun && !run.parent && run !== this.warmRun);
  }

  get isControlled() {
    return this.controller !== undefined && !this.controller.ended;
  }

  /** Its command has got as far as taking the run. */
  get isInControl() {
    return this.isControlled && this.run?.controller === this.controller.child.pid;
  }

  async git(...args) {
    const { code, stdout, stderr } = await this.rig.spawn("git", args).done;
    assert.equal(code, 0, stderr);
    return stdout.split("\n").slice(0, -1);
  }

  async setUp() {
    for (const [name, text] of Object.entries(this.plan.files)) this.rig.write(name, text);
    this.rig.write("../home/.gitconfig", "[user]\nname = Soak\nemail = soak@localhost\n");
    await this.git("init", "--initial-branch=main");
    await this.git("add", ".");
    await this.git("commit", "--message=Begin");
    if (this.plan.warm.length === 0) return;
    const { code, stderr } = await this.rig.tea(["run", "plan.dot", ...this.plan.warm]);
    assert.equal(code, 0, stderr);
    this.records.catchUp();
    [this.warmRun] = this.records.runs.values();
  }

  /** `exited` are the attempts that had left their exit code by then, which the deed must not undo. */
  note(kind, facts = {}) {
    this.records.catchUp();
    const exited = [...this.records.attempts.values()].filter((each) => each.end || this.records.hasExited(each));
    const deed = { kind, ...facts, exited: new Set(exited), from: Date.now(), to: Infinity };
    this.deeds.push(deed);
    return deed;
  }

  /** A deed that came to nothing excuses nothing. */
  forget(deed) {
    this.deeds.splice(this.deeds.indexOf(deed), 1);
  }

  /** In a process group of its own, as a shell would start it. */
  start(...args) {
    const command = this.rig.start(args, { detached: true });
    if (args[0] === "cancel") this.cancellers.add(command.child.pid);
    command.done.then((ended) => {
      command.ended = ended;
      const said = `tea ${args.join(" ")} ended with ${ended.signal ?? ended.code}\n${ended.stderr}`.trim();
      this.transcript.push([Date.now(), said.replaceAll("\n", "\n    | ")]);
      if (/^\s+at .*:\d+:\d+\)?$/m.test(ended.stderr)) this.crash ??= said;
    });
    return command;
  }

  /** Resolves with whether it was accepted. On a run that has just ended, the command becomes its controller. */
  async steer(...args) {
    const command = this.start(...args);
    const hasPlanned = () => {
      const { controller, events } = this.run;
      const last = events.findLast(({ type }) => type === "plan" || type === "resume");
      return controller === command.child.pid && last.type === "plan";
    };
    await this.until(() => command.ended || hasPlanned(), `tea ${args.join(" ")} to be taken`);
    if (!hasPlanned()) return command.ended.code === 0;
    this.controller = command;
    return true;
  }

  async retry(node) {
    const deed = this.note("retry", { node });
    const isAccepted = await this.steer("retry", node);
    deed.to = Date.now();
    if (!isAccepted) this.forget(deed);
    return isAccepted;
  }

  /** Starts the run, or resumes it. A service that stays failed has to be named. */
  async goOn() {
    this.records.catchUp();
    if (!this.run) {
      this.controller = this.start("run", "plan.dot", "--ask", "wait", ...this.args);
      return;
    }
    const resumedAt = this.run.events.findLast(({ type }) => type === "plan").at;
    const staysFailed = ({ node, end }) =>
      this.plan.jobs.get(node).isService && end?.status === "failed" && end.at <= resumedAt;
    const service = this.run.end?.status === "failed" && [...this.run.latest.values()].find(staysFailed);
    if (service) await this.retry(service.node);
    else this.controller = this.start("resume");
  }

  answers() {
    return true;
  }

  answerQuestions() {
    for (const { node, question } of this.records.open()) {
      if (!question || this.answering.has(question) || !this.answers(question)) continue;
      this.note("answer", { node });
      this.answering.set(question, this.start("answer", node, question.choices[0]).done);
    }
  }

  look() {
    this.records.catchUp();
    this.answerQuestions();
    assert.ok(!this.crash, this.crash);
  }

  until(condition, what) {
    return until(() => {
      this.look();
      return condition();
    }, what);
  }

  /** Lets up to so many events pass, so that faults keep pace with the run on any machine. */
  async dawdle(mostEvents, mostMs) {
    const wanted = this.records.eventCount + Math.ceil(this.random() * mostEvents);
    const deadline = Date.now() + mostMs;
    const isTime = () => this.records.eventCount >= wanted || Date.now() > deadline || !this.isControlled;
    await this.until(isTime);
    await pause(this.random() * 40);
    this.look();
  }

  /** All that was done, said and recorded, in order of time. */
  story() {
    this.records.catchUp();
    const deeds = this.deeds.map(({ kind, node, attempt, from }) => [
      from,
      `USER ${kind} ${node ?? attempt?.tag ?? ""}`,
    ]);
    const events = [...this.records.runs.values()].flatMap(({ id, events }) =>
      events.map(({ at, type, node, window, status, error, reason, step, rerun }) => {
        const again = rerun?.map((each) => `${each.node}:${each.reason}`).join(" ");
        return [at, [id, type, node, window, status, error, reason, step, again].filter(Boolean).join(" ")];
      }),
    );
    const lines = [...deeds, ...events, ...this.transcript].sort(([first], [second]) => first - second);
    return lines.map(([at, text]) => `${new Date(at).toISOString().slice(14, 23)} ${text}\n`).join("");
  }
}
