// The jobs of a seeded plan, played by the test. Each makes its product from what it is given and what it finds.
// They keep their own trail, so nothing that is checked here rests on what tea has recorded.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hash, hasSources, isSetUp } from "./model.ts";

const writtenId = (id) => id.replace(/\[.*/, "");

export class World {
  clock = 0;
  story = [];
  /** Every start, in order. */
  trail = [];
  /** What has been set up and not undone, by the values that name it. */
  rented = new Map();
  /** By job, the last product that it made, wherever that went. */
  products = new Map();
  /** What a person has done that lets a job run again: its time, and whether it holds for a node. */
  excuses = [];
  everSkipped = new Set();
  sourceEdits = [];

  constructor(folder, model) {
    Object.assign(this, { folder, model });
  }

  tell(line) {
    this.story.push(line);
    return ++this.clock;
  }

  excuse(holdsFor) {
    this.excuses.push({ at: ++this.clock, holdsFor });
  }

  /** A source that is written while its job runs leaves the result in doubt, even if its content is the same. */
  noteSourceEdit(id) {
    for (const run of this.live) if (run.id === id) run.wasStopped = true;
    this.sourceEdits.push({ id, time: Date.now() });
  }

  /** Whether a stop or an edit reached a real job in the moments before it was heard of, or after it was told to end. */
  wasDisturbed({ id, process }) {
    const isInTime = (edit) => edit.id === id && process.mayHaveSeen?.(edit.time);
    return process.wasCutShort?.() || this.sourceEdits.some(isInTime);
  }

  get live() {
    return this.trail.filter(({ isOver, process }) => !isOver && process.isAlive());
  }

  /** What a set-up holds, while it is there. */
  storeOf(id) {
    const run = this.trail.findLast((each) => each.id === id && each.store);
    const isThere = run?.kind === "service" ? this.live.includes(run) : this.rented.get(run?.name) === run;
    return isThere ? run?.store : undefined;
  }

  read(place) {
    const [where, first, second] = place.split(":");
    const file = join(this.folder, "out", first ?? "");
    if (where === "in") return this.storeOf(first)?.get(second) ?? "nothing";
    if (where === "file") return existsSync(file) ? readFileSync(file, "utf8") : "nothing";
    return place;
  }

  /** A service may die just before tea starts a job that reads from it. That job fails, as a refused client does. */
  hasJustDied(place, process) {
    const [where, id] = place.split(":");
    const service = where === "in" && this.trail.findLast((each) => each.id === id && each.store);
    return service?.kind === "service" && service.hasFailed && process.beganBeforeEndOf?.(service.process);
  }

  /** `process` has the job's `node`, `words` and `flavour`, and the means to end it. */
  begin(process) {
    const { node: id, flavour } = process;
    const [kind, version, value, item, target, ...places] = process.words;
    const at = this.tell(`+ ${id} ${flavour} ${process.words.join(" ")}`);
    const run = { id, kind, at, process, target, name: `${id} ${value} ${flavour}` };
    const twin = this.live.find((each) => each.id === (kind === "undo" ? `${id}:teardown` : id));
    assert.ok(!twin, `${twin?.id} runs beside itself`);
    if (kind === "undo") {
      const isKnown = this.trail.some(({ name, kind }) => name === run.name && kind !== "undo");
      // A set-up that was stopped before its first word may still be torn down.
      assert.ok(isKnown || this.mayHaveMissedAStart, `a teardown undoes "${run.name}", which was never set up`);
      this.trail.push({ ...run, id: `${id}:teardown` });
      return;
    }
    const source = hasSources({ kind }) ? readFileSync(join(this.folder, "src", id), "utf8") : "-";
    const inputs = places.map((place) => this.read(place));
    Object.assign(run, { source, product: hash(writtenId(id), [kind, version, value, item, flavour, source], inputs) });
    run.given = hash(run.product, process.words);
    run.isRefused = places.some((place) => this.hasJustDied(place, process));
    this.judgeRepeat(run);
    if (isSetUp(run)) run.store = new Map([[id, run.product]]);
    if (kind === "setUp") this.rented.set(run.name, run);
    this.trail.push(run);
  }

  /** A service becomes ready in place of a success. */
  finish(run, isToFail) {
    const hasFailed = isToFail || run.isRefused === true;
    const { id, kind, product, target, process } = run;
    this.tell(`${hasFailed ? "!" : "-"} ${id}`);
    run.hasFailed = hasFailed;
    run.isOver = hasFailed || kind !== "service";
    if (hasFailed) return process.end(1, {});
    run.hasSucceeded = true;
    if (kind === "undo") this.rented.delete(run.name);
    else this.products.set(id, product);
    const [where, first, second] = target?.split(":") ?? [];
    if (where === "file") writeFileSync(join(this.folder, "out", first), product);
    if (where === "in") this.storeOf(first)?.set(second, product);
    if (kind === "service") return process.serve();
    return process.end(0, kind === "scan" ? { items: run.source } : where === "output" ? { product } : {});
  }

  /** For a job that a fault is about to end. It may yet be seen alive, but must not be told to succeed. */
  lose(run) {
    Object.assign(run, { hasFailed: true, isOver: true });
  }

  /** Throws for a job that runs again on the same inputs, unless a person or a rule in docs/results.md asks for it. */
  judgeRepeat(run) {
    const last = this.trail.findLast(({ id }) => id === run.id);
    const node = this.model.nodes.get(writtenId(run.id));
    const ancestors = this.model.ancestorsOf(node).map(({ id }) => id);
    const latest = new Map(
      this.trail.filter(({ id }) => ancestors.includes(writtenId(id))).map((each) => [each.id, each]),
    );
    run.isAfterFailure = [...latest.values()].some(({ hasFailed }) => hasFailed);
    // A job that is lost with its window may not have said a word, or may have been told to succeed just before.
    run.isAfterFailure ||= run.process.lostBefore?.().some((id) => ancestors.includes(writtenId(id)));
    const good = this.trail.findLast(({ id, hasSucceeded }) => id === run.id && hasSucceeded);
    if (!good || good.given !== run.given || good.isAfterFailure || run.isAfterFailure) return;
    const since = this.trail.filter(({ id, at }) => at > good.at && ancestors.includes(writtenId(id)));
    const needs = this.model.needsOf(node).map(({ id }) => id);
    const passesOn = (id) => this.model.nodes.get(id).kind === "service" || this.everSkipped.has(id);
    // Instances rest on their items, but a list that was skipped passes on that its lister has run.
    const isOnlyBack = (each) =>
      each.isOnlyBack || (each.kind === "scan" && !needs.some((id) => this.everSkipped.has(id)));
    // One with sources goes by the files of a dependency that names them, and by the work of a service.
    const counts = (each) =>
      !isOnlyBack(each) &&
      (!hasSources(run) || !["built", "service"].includes(each.kind)) &&
      (needs.includes(writtenId(each.id)) || needs.some(passesOn));
    if (this.excuses.some(({ at, holdsFor }) => at > good.at && holdsFor(node)) || since.some(counts)) return;
    // Such a start is no reason for any other job to run.
    run.isOnlyBack = isSetUp(run) || (run.kind !== "built" && since.some(isSetUp));
    if (last !== good) run.isOnlyBack &&= last.isOnlyBack;
    else if (!run.isOnlyBack && !good.wasStopped)
      assert.ok(this.wasDisturbed(good), `${run.id} runs again on the same inputs`);
  }

  /** For a run that has succeeded with the plan, the values and the sources as they are now. */
  checkSuccess(skipped) {
    const { model } = this;
    assert.deepEqual([...this.rented.keys()], [], "something is still set up");
    assert.deepEqual(
      this.live.map(({ id }) => id),
      [],
      "a job still runs",
    );
    for (const [id, product] of model.freshProducts()) {
      const node = model.nodes.get(writtenId(id));
      if ([node, ...model.ancestorsOf(node)].some((each) => skipped.has(each.id))) continue;
      const made = node.kind === "built" ? this.read(`file:${id}`) : this.products.get(id);
      assert.equal(made, product, `the product of ${id} is not that of a fresh run`);
    }
  }
}
