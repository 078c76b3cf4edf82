// A run without processes: the real controller, with a journal in memory and a runner that starts nothing.

import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Controller } from "../../src/run/control/controller.ts";
import { planEventOf, steeringEventOf } from "../../src/run/control/revise.ts";
import { stamped } from "../../src/run/model/events.ts";
import { applyEvent } from "../../src/run/model/reducer.ts";
import { DEFAULT_OPTIONS, hasEnded, initialState, liveAttempt } from "../../src/run/model/state.ts";
import { Checker } from "../../src/run/results/checker.ts";
import { foldJournal } from "../../src/run/store/journal-reader.ts";

const STOPPED_AS = {
  done: { status: "succeeded" },
  cancel: { status: "cancelled", cause: "cancel" },
  retry: { status: "cancelled", cause: "retry" },
  withdraw: { status: "skipped", skip_reason: "upstream" },
  skip: { status: "skipped", skip_reason: "user" },
};
const CONTROLLER = { pid: 1, host: "paper" };
const MOST_EVENTS = 2000;
let runs = 0;

export function tempFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "tea-paper-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

export class PaperRun {
  events = [];
  listeners = [];
  /** By window, how its supervisor says that it has ended. */
  supervised = new Map();
  /** The controller's calls that read files, and have not returned. */
  busy = 0;
  /** Is told of each node before its start is recorded, and once it is. */
  beforeStart = (_node) => undefined;
  onStart = (_node) => undefined;

  /** It has no controller until it is first asked to go on. */
  constructor(plan, options = {}, cwd = "/nowhere", deselected = []) {
    this.options = { ...DEFAULT_OPTIONS, ...options };
    this.around = { stateFolder: join(cwd, ".tea"), environment: {} };
    if (cwd !== "/nowhere") mkdirSync(this.around.stateFolder, { recursive: true });
    const place = { cwd, plan_file: join(cwd, "plan.dot"), tmux: { socket: "", session: "" }, temp_folder: cwd };
    const names = { version: 1, run_id: `paper${++runs}`, parent: null, controller: CONTROLLER };
    this.events.push(stamped({ type: "start", ...names, ...place }));
    this.state = initialState(this.events[0]);
    this.record({ type: "plan", ...plan, options: this.options, deselected });
  }

  get nodes() {
    return [...this.state.nodes.values()];
  }

  get live() {
    return this.nodes.filter(liveAttempt);
  }

  get isOver() {
    return this.nodes.every(hasEnded);
  }

  get started() {
    return this.events.flatMap(({ type, node }) => (type === "node_start" ? node : []));
  }

  record(...events) {
    for (const event of events.map(stamped)) {
      if (this.events.length > MOST_EVENTS) throw new Error("the run does not end");
      if (event.type === "node_start") this.beforeStart(this.state.nodes.get(event.node));
      this.events.push(event);
      applyEvent(this.state, event);
      for (const listener of this.listeners) listener(event);
    }
  }

  async whileBusy(work) {
    this.busy++;
    return work.finally(() => this.busy--);
  }

  control() {
    const life = {};
    const checker = new Checker(this.state, this.around);
    const look = checker.lookBeforeStart.bind(checker);
    checker.lookBeforeStart = (...parts) => this.whileBusy(look(...parts));
    const recordAll = (events) => {
      if (this.life !== life) throw new Error("the controller was killed");
      this.record(...events);
    };
    const subscribe = (listener) => this.listeners.push(listener);
    const journal = { state: this.state, subscribe, recordAll, record: (...events) => recordAll(events), sync() {} };
    const supervisorOf = (...parts) => this.supervisorOf(...parts);
    Object.assign(this, { life, checker });
    this.controller = new Controller(journal, {
      checker,
      claims: this.claims,
      supervisorOf,
      closeInnerRuns: async () => true,
    });
    this.controller.run().then(
      () => this.life === life && this.kill(),
      (error) => this.life === life && Object.assign(this, { error }),
    );
  }

  supervisorOf(node, attempt, step) {
    const ended = new Promise((resolve) => this.supervised.set(attempt.window, { resolve, step }));
    return {
      node,
      isRunning: true,
      get isToStop() {
        return attempt.stopping !== undefined;
      },
      launch: () => Promise.resolve(this.onStart(node)).then(() => ended),
      adopt: () => ended,
      handle: (happening) => {
        if (happening === "cancel" && !attempt.stopping && !attempt.ended)
          this.record({ type: "node_stopping", node: node.job.id, reason: "cancel" });
      },
    };
  }

  /** Ends the controller, and reads the state back from the journal's text, as the next one would. */
  kill() {
    Object.assign(this, { life: undefined, controller: undefined, listeners: [], supervised: new Map() });
    const text = this.events.map((event) => `${JSON.stringify(event)}\n`).join("");
    this.state = foldJournal("journal", [Buffer.from(text)]).state;
  }

  /** Resolves when the controller has nothing more to do by itself. */
  async settle() {
    for (let seen = -1; seen !== this.events.length || this.busy > 0; await nextTurn()) seen = this.events.length;
    if (this.error) throw this.error;
  }

  async end(id, status = "succeeded", more = {}) {
    const node = this.state.nodes.get(id);
    const { window } = liveAttempt(node);
    const ending = { status, success: status === "succeeded", exit_code: null, error: null, elapsed: 0 };
    const checker = this.controller ? this.checker : new Checker(this.state, this.around);
    const event = { type: "node_complete", node: id, ...ending, ...more };
    this.record(await this.whileBusy(checker.end(node, event, new AbortController().signal, false)));
    this.supervised.get(window)?.resolve();
    await this.settle();
  }

  async becomeReady(id, outputs) {
    const { step = (change) => change() } = this.supervised.get(liveAttempt(this.state.nodes.get(id)).window) ?? {};
    step(() => this.record({ type: "node_ready", node: id, outputs }));
    await this.settle();
  }

  /** Resolves with whether it was being stopped. */
  async endIfStopping(node) {
    const { status, ...more } = STOPPED_AS[liveAttempt(node)?.stopping] ?? {};
    if (status) await this.end(node.job.id, status, more);
    return status !== undefined;
  }

  /** Lets all go well but the nodes that `fail`, until nothing is left but those that are `held`. */
  async carryOn({ fail = [], held = [], outputs = {} } = {}) {
    if (!this.controller && !this.state.end) this.control();
    const canMove = (node) => {
      const { isReady, stopping } = liveAttempt(node);
      return stopping || (!held.includes(node.job.id) && !isReady);
    };
    await this.settle();
    for (let node = this.live.find(canMove); node; node = this.live.find(canMove)) {
      const { id, work } = node.job;
      if (await this.endIfStopping(node)) continue;
      if (fail.includes(id)) await this.end(id, "failed", { cause: "exit", allowed: work.allow_failure });
      else if (work.service) await this.becomeReady(id);
      else await this.end(id, "succeeded", { outputs: Object.entries(outputs[id] ?? {}) });
    }
  }

  /** After a kill of the controller, if there is one. Resolves with what runs again, and throws what is refused. */
  async resume(plan, { options = this.options, ...wishes } = {}) {
    this.kill();
    const event = await planEventOf(this.state, { plan, options, ...wishes }, this.around);
    this.options = options;
    this.record({ type: "resume", controller: CONTROLLER }, event);
    this.control();
    await this.settle();
    return event.rerun;
  }

  /** Resolves with the reply. */
  async ask(request) {
    const id = `request${this.events.length}`;
    if (this.controller) return this.controller.handle(request, id).finally(() => this.settle());
    const event = (await steeringEventOf(this.state, request, id, new Checker(this.state, this.around)))();
    if (!("isAccepted" in event)) this.record(event);
    return "isAccepted" in event ? event : { isAccepted: true };
  }

  story() {
    const lineOf = ({ type, node, name, of, status, reason, run_reason, repeat, rerun = [] }) => {
      const again = rerun.map((each) => `${each.node}=${each.reason}${each.detail ? `(${each.detail})` : ""}`);
      return [type, node, name, of, status, reason, run_reason, repeat && "(repeat)", ...again]
        .filter(Boolean)
        .join(" ");
    };
    return this.events.map(lineOf).join("\n");
  }
}
