// A person who takes a seeded plan through failures, edits, retries, skips, cancels and resumes, until it succeeds.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { seeded } from "../../seeded.ts";
import { hasSources, isList, Model, oneOf } from "./model.ts";
import { World } from "./world.ts";

const MOST_CALM_RESUMES = 5;

export class Series {
  skipped = new Set();
  /** An edit takes effect when tea next reads it, which may be after further jobs have begun. */
  standingExcuses = [];
  /** What has been edited since tea last read it. A success says nothing of that. */
  unread = new Set();
  /** The kinds of those edits. One counts only if it changed something, and once tea has read it. */
  uncounted = { plan: [], sources: [], values: [] };

  /** `tea` is a `RealTea` or a `PaperTea`. `count` is called with the kind of each deed that has reached it. */
  constructor(seed, tea, count = (_kind) => {}) {
    this.count = count;
    this.random = seeded(seed);
    this.model = new Model(this.random);
    this.world = new World(tea.folder, this.model);
    this.tea = tea;
    const policy = oneOf(this.random, [[], ["--keep-going"], ["--keep-going"], ["--no-stop-on-failure"]]);
    this.options = ["-j", "3", "--schedule", oneOf(this.random, ["phases", "eager"]), ...policy];
    for (const name of ["src", "out"]) mkdirSync(join(tea.folder, name));
    for (const id of this.model.nodes.keys()) this.write(`src/${id}`, this.model.sources[id]);
    this.firstPlan = this.model.text();
    this.write("plan.dot", this.firstPlan);
    tea.onJob = (process) => this.world.begin(process);
  }

  write(name, text) {
    writeFileSync(join(this.tea.folder, name), text);
  }

  get valueFlags() {
    return Object.entries(this.model.values).flatMap((pair) => ["--set", pair.join("=")]);
  }

  /** An edit and its undoing leave the same inputs, but tea may have seen what was in between. */
  changing(what, change) {
    const { model } = this;
    const describe = (node) =>
      JSON.stringify([
        model.attributesOf(node),
        model.values[node.value],
        hasSources(node) && model.sources[node.id],
        [node, ...model.needsOf(node)].map((each) => [each.id, each.kind, model.itemsOf(each)]),
      ]);
    const before = new Map([...model.nodes.values()].map((node) => [node, describe(node)]));
    const { kind, detail } = change();
    this.world.tell(`${kind.toUpperCase()} ${detail}`);
    this.unread.add(what);
    const changed = new Set([...before.keys()].filter((node) => before.get(node) !== describe(node)));
    if (changed.size > 0) this.uncounted[what].push(kind);
    // What comes after a service rests on the service's work, and on all before it. So it is with a skipped node.
    const passesOn = ({ id, kind }) => kind === "service" || this.world.everSkipped.has(id);
    const restsOnOne = (node) =>
      changed.has(node) || model.needsOf(node).some((need) => passesOn(need) && restsOnOne(need));
    const excused = new Set([...model.nodes.values()].filter(restsOnOne));
    // The skip may come after the edit.
    const holdsFor = (node) => excused.has(node) || restsOnOne(node);
    this.standingExcuses.push(holdsFor);
    this.world.excuse(holdsFor);
  }

  hasRead(...what) {
    for (const holdsFor of this.standingExcuses) this.world.excuse(holdsFor);
    for (const each of what) this.unread.delete(each);
    for (const kind of what.flatMap((each) => this.uncounted[each].splice(0))) this.count(kind);
    if (this.unread.size === 0) this.standingExcuses = [];
  }

  askFor(id) {
    const asked = [...this.model.nodes.values()].filter(
      (node) => node.id === id || this.model.ancestorsOf(node).some((each) => each.id === id),
    );
    this.world.excuse((node) => asked.includes(node));
  }

  noteStop() {
    for (const run of this.world.live) run.wasStopped = true;
    this.world.mayHaveMissedAStart = this.tea.canMissAStart;
  }

  async command(...words) {
    this.world.tell(`tea ${words.join(" ")}`);
    const isAccepted = await this.tea.command(words);
    if (!isAccepted) this.world.tell("refused");
    return isAccepted;
  }

  async resume(...words) {
    this.hasRead();
    // A plan that has lost a node which still runs, or is still set up, is refused until that is cancelled.
    const isAccepted = await this.command("resume", ...this.valueFlags, ...words);
    if (isAccepted) this.hasRead("plan", "sources", "values");
    else await this.cancel();
    return isAccepted;
  }

  cancel() {
    return this.stop(() => this.command("cancel"));
  }

  /** A stop is over only when the teardowns are, so they are played meanwhile. */
  async stop(ask) {
    this.noteStop();
    let isOver = false;
    const stopping = ask().finally(() => {
      isOver = true;
    });
    for (let steps = 0; !isOver; steps++) {
      assert.ok(steps < 3000, "the stop does not end");
      await this.tea.settle();
      for (const run of this.world.live) if (run.kind === "undo") this.world.finish(run, false);
    }
    await stopping;
  }

  someName() {
    const node = oneOf(this.random, [...this.model.nodes.values()]);
    const isOne = isList(node) && this.random() < 0.5;
    return { node, name: isOne ? `${node.id}[${oneOf(this.random, this.model.itemsOf(node))}]` : node.id };
  }

  /** Each returns nothing, or a promise. */
  DEEDS = {
    edit: (change = () => this.model.edit()) => {
      this.changing("plan", change);
      this.write("plan.dot", this.model.text());
    },
    source: () => {
      this.changing("sources", () => {
        const id = this.model.editSource();
        this.write(`src/${id}`, this.model.sources[id]);
        this.world.noteSourceEdit(id);
        return { kind: "edit source", detail: `${id}: ${this.model.sources[id]}` };
      });
    },
    value: () => {
      const name = oneOf(this.random, ["v0", "v1"]);
      this.changing("values", () => {
        this.model.values[name] = oneOf(this.random, ["a", "b"]);
        return { kind: "--set", detail: `${name}=${this.model.values[name]}` };
      });
    },
    retry: async () => {
      const { node, name } = this.someName();
      this.askFor(node.id);
      this.noteStop();
      this.hasRead();
      if (!(await this.command("retry", name))) return;
      this.count("retry");
      this.hasRead("plan");
      this.askFor(node.id);
    },
    skip: async () => {
      const { node, name } = this.someName();
      if (node.kind === "service" || !(await this.command("skip", name))) return;
      this.count("skip");
      this.skipped.add(node.id);
      this.world.everSkipped.add(node.id);
    },
    cancel: async () => {
      const wasLive = this.tea.isControlled || this.world.live.length > 0;
      await this.cancel();
      if (wasLive) this.count("cancel run");
    },
    kill: async () => {
      this.world.tell("KILL controller");
      if (await this.tea.killController()) this.count("kill controller");
    },
  };

  someDeed() {
    return oneOf(this.random, Object.values(this.DEEDS));
  }

  async startAnew() {
    const [{ model }, { everSkipped }] = [this, this.world];
    // A dependency that was skipped is another than one that has run.
    this.world.excuse((node) => !hasSources(node) || model.ancestorsOf(node).some((each) => everSkipped.has(each.id)));
    this.hasRead();
    assert.ok(await this.command("run", ...this.options, ...this.valueFlags));
    this.skipped.clear();
    this.hasRead("plan", "sources", "values");
  }

  /** Lets one job end. False when none is under way. */
  moveOn(chanceOfFailure) {
    const { live } = this.world;
    const run = oneOf(
      this.random,
      live.filter(({ hasSucceeded }) => !hasSucceeded || this.random() < chanceOfFailure / 4),
    );
    if (run) this.world.finish(run, run.hasSucceeded === true || this.random() < chanceOfFailure);
    return run !== undefined;
  }

  /** Whether the run has succeeded. */
  async check() {
    await this.tea.settle();
    if (this.tea.isControlled || this.tea.takeExitCode() !== 0) return false;
    if (this.unread.size === 0) this.world.checkSuccess(this.skipped);
    return this.unread.size === 0;
  }

  async play(rounds) {
    const { random, tea } = this;
    await this.startAnew();
    for (let round = 0; round < rounds; round++) {
      const hasSucceeded = await this.check();
      const chance = random();
      if (chance < (tea.isControlled ? 0.25 : 0.5)) await this.someDeed()();
      else if (tea.isControlled || (chance < 0.6 && !hasSucceeded)) this.moveOn(0.12);
      else if (hasSucceeded) await this.startAnew();
      else await this.resume();
    }
    await this.bringToEnd();
  }

  async bringToEnd() {
    for (let resumes = 0, steps = 0; !(await this.check()); steps++) {
      assert.ok(steps < 3000, "the run does not end");
      if (this.moveOn(0) || this.tea.isControlled) continue;
      assert.ok(resumes++ < MOST_CALM_RESUMES, "left in peace, the run still fails");
      // A node may lack the output of one that was skipped, and a service that has died stays failed until it is named.
      const hasDied = ({ id, kind }) => kind === "service" && this.tea.status(id) === "failed";
      const dead = [...this.model.nodes.values()].filter(hasDied).map(({ id }) => id);
      const named = resumes > 2 ? [...this.skipped, ...dead] : [];
      for (const id of named) this.askFor(id);
      if (await this.resume(...named.flatMap((id) => ["--from", id]))) for (const id of named) this.skipped.delete(id);
    }
  }

  /** All that was done and said, between the plan as it was at first and as it is now. */
  story() {
    return [this.firstPlan, ...this.world.story, this.model.text(), this.tea.story()].join("\n");
  }
}

export async function playSeries(seed, tea, rounds) {
  const series = new Series(seed, tea);
  try {
    await series.play(rounds);
  } catch (cause) {
    throw new Error(`seed ${seed}: ${cause.message}\n${series.story()}`, { cause });
  }
}
