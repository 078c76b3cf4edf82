// tea without tmux, for a series: the real controller, files and records, and what each window would have been given.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { NodeLaunches } from "../../../src/run/attempt/node-launch.ts";
import { leftTeardowns } from "../../../src/run/model/leases.ts";
import { liveAttempt } from "../../../src/run/model/state.ts";
import { attemptFilesOf, RunFolder } from "../../../src/run/store/run-folder.ts";
import { TeaError } from "../../../src/text/diagnostic.ts";
import { splitWords } from "../../../src/text/shell/words.ts";
import { readText } from "../../plan/reading.ts";
import { PaperRun } from "../paper-run.ts";

// The bundle has this, for the words that start a service's probe. Nothing is started here.
globalThis.__dirname = "/nowhere";

const POLICIES = { "--keep-going": "keep_going", "--no-stop-on-failure": "continue" };
const valuesAfter = (words, flag) => words.filter((_, index) => words[index - 1] === flag);
const exportsIn = (file) =>
  existsSync(file)
    ? [...readFileSync(file, "utf8").matchAll(/^export (\w+)=(.*)$/gm)].map(([, name, value]) => [
        name,
        splitWords(value)[0],
      ])
    : [];

export class PaperTea {
  /** What jobs have done that the run has yet to hear of. */
  mail = [];
  stories = [];

  constructor(folder) {
    this.folder = folder;
  }

  get isControlled() {
    return this.run.controller !== undefined;
  }

  takeExitCode() {
    const { end } = this.run.state;
    const isNew = this.isAwaited && end !== undefined;
    this.isAwaited &&= !isNew;
    return isNew ? end.exit_code : undefined;
  }

  read(words) {
    const given = Object.fromEntries(valuesAfter(words, "--set").map((pair) => pair.split("=")));
    const input = { ...JSON.parse(this.run?.options.input ?? "{}"), ...given };
    const { plan, errors } = readText(readFileSync(join(this.folder, "plan.dot"), "utf8"), { input });
    if (!plan) throw new Error(errors[0].message);
    return { plan, options: { ...this.run?.options, input: JSON.stringify(input) } };
  }

  launch(node) {
    const { run } = this;
    const { window } = liveAttempt(node);
    const folder = new RunFolder(this.folder, run.state.start.run_id, join(this.folder, run.state.start.run_id));
    mkdirSync(folder.path, { recursive: true });
    const files = attemptFilesOf(folder, run.state, window);
    new NodeLaunches(run.state, folder, {}, run.checker, { takeBack: () => undefined }).prepare(node, files);
    const { id } = node.job;
    const attempt = () =>
      this.run === run && liveAttempt(run.state.nodes.get(id))?.window === window
        ? liveAttempt(run.state.nodes.get(id))
        : undefined;
    let hasEnded = false;
    const end = (code, outputs) => {
      hasEnded = true;
      const more = code ? { cause: "exit" } : { outputs: Object.entries(outputs) };
      this.mail.push(() => attempt() && !attempt().stopping && run.end(id, code ? "failed" : "succeeded", more));
    };
    if (/^tea_fail/m.test(files.mailbox.read("launch"))) return end(1, {});
    const variables = new Map(
      [join(this.folder, `environment-${window}`), files.mailbox.path("launch")].flatMap(exportsIn),
    );
    const [, ...words] = files.mailbox
      .read("command")
      .trim()
      .split(" ")
      .map((word) => variables.get(/TEA_\w+/.exec(word)?.[0]) ?? word);
    const serve = () => this.mail.push(() => attempt() && !attempt().stopping && run.becomeReady(id));
    const isAlive = () => !hasEnded && attempt() !== undefined && !attempt().stopping;
    return this.onJob({
      node: variables.get("TEA_NODE"),
      flavour: variables.get("FLAVOUR"),
      words,
      end,
      serve,
      isAlive,
    });
  }

  async command([name, ...words]) {
    await this.settle();
    const [node] = words;
    if (name === "cancel") return this.cancel();
    if (name === "skip") return (await this.run.ask({ type: "skip", node })).isAccepted;
    const { plan, options } = this.read(words);
    if (name === "retry" && !this.run.state.end)
      return (await this.run.ask({ type: "retry", node, plan: { ...plan, options } })).isAccepted;
    if (name === "run") {
      const on_failure = POLICIES[words.find((word) => POLICIES[word])] ?? "stop";
      if (this.run) this.stories.push(this.run.story());
      this.run = new PaperRun(
        plan,
        { ...options, on_failure, schedule: valuesAfter(words, "--schedule")[0] },
        this.folder,
      );
      this.run.onStart = (each) => this.launch(each);
      this.run.control();
    } else {
      try {
        await this.run.resume(plan, { options, from: name === "retry" ? [node] : valuesAfter(words, "--from") });
      } catch (error) {
        if (error instanceof TeaError) return false;
        throw error;
      }
    }
    this.isAwaited = true;
    return true;
  }

  async cancel() {
    const { run } = this;
    if (!run.controller) {
      const nodes = leftTeardowns(run.state).map(({ job }) => job.id);
      if (run.state.end && nodes.length === 0) return true;
      const rerun = nodes.map((node) => ({ node, reason: "cancelled" }));
      run.record({ type: "resume", controller: run.state.controller }, { type: "cancel", by: "request" });
      run.record({ type: "retry", request: "", name: "", nodes, rerun });
      run.control();
    }
    run.controller.cancel("request");
    while (run.controller) await new Promise((done) => Object.assign(this, { onSettled: done }));
    return true;
  }

  killController() {
    this.run.kill();
    this.isAwaited = false;
  }

  settle() {
    this.settling = Promise.resolve(this.settling).then(async () => {
      await this.run?.settle();
      for (let isMoving = this.run !== undefined; isMoving; ) {
        const stopping = this.run.live.find((node) => liveAttempt(node).stopping);
        isMoving = stopping !== undefined || this.mail.length > 0;
        await (stopping ? this.run.endIfStopping(stopping) : this.mail.shift()?.());
      }
      this.onSettled?.();
    });
    return this.settling;
  }

  status(id) {
    return this.run.state.nodes.get(id)?.progress.status;
  }

  story() {
    return [...this.stories, this.run?.story()].join("\n");
  }
}
