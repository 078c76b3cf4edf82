// What tea has recorded in the journals of a rig's runs, and what the jobs themselves wrote to the trail.
import { existsSync, readdirSync, statSync } from "node:fs";
import { RunStore } from "../../../../src/run/store/run-store.ts";
import { chunksOf, forEachLine } from "../../../../src/system/files/lines.ts";

export class Records {
  /** By id. Each has its `events`, which also have their time as `at`. */
  runs = new Map();
  /** By the tag of their processes, which the trail has too. */
  attempts = new Map();
  eventCount = 0;

  constructor(rig) {
    this.rig = rig;
    this.store = new RunStore(rig.path(".tea"));
  }

  catchUp() {
    // The store's own list would mend links, and only tea may write here.
    const names = this.rig.exists(".tea/runs") ? readdirSync(this.rig.path(".tea/runs")) : [];
    for (const id of names.filter((name) => !name.startsWith("."))) {
      if (!this.runs.has(id))
        this.runs.set(id, { id, folder: this.store.folderOf(id), offset: 0, events: [], latest: new Map() });
      const run = this.runs.get(id);
      if (statSync(run.folder.journal, { throwIfNoEntry: false })?.size > run.offset)
        run.offset += forEachLine(chunksOf(run.folder.journal, run.offset), (line) => this.add(run, JSON.parse(line)));
    }
  }

  add(run, recorded) {
    const event = { ...recorded, at: Date.parse(recorded.timestamp) };
    const { type, node, window, at } = event;
    this.eventCount++;
    run.events.push(event);
    if (type === "start") run.parent = event.parent;
    if (type === "plan") run.hasBegun = true;
    if (event.controller) Object.assign(run, { controller: event.controller.pid, end: undefined, isPaused: false });
    if (type === "complete") run.end = event;
    if (type === "pause" || type === "unpause") run.isPaused = type === "pause";
    if (type === "node_start") {
      const attempt = { tag: `${run.id}:${window}`, run, node, window, at };
      run.latest.set(node, attempt);
      this.attempts.set(attempt.tag, attempt);
    }
    const attempt = run.latest.get(node);
    if (!attempt || attempt.end) return;
    if (type === "node_step") attempt.step = event.step;
    if (type === "node_stopping") attempt.stopping = event;
    if (type === "node_waiting") attempt.question = event;
    if (type === "node_answered") attempt.question = undefined;
    if (["node_complete", "node_retry", "node_unstarted"].includes(type)) attempt.end = event;
  }

  /** The attempts whose end is not recorded. */
  open() {
    return [...this.attempts.values()].filter(({ end }) => !end);
  }

  hasExited({ run, window }) {
    return run.folder.mailbox(window).exit() !== undefined;
  }

  isMerging() {
    return existsSync(this.rig.path(".git/tea/delivery/note.json"));
  }

  trail() {
    return this.rig.ran().map((line, place) => {
      const [sign, tag, pid] = line.split(" ");
      return { sign, tag, pid: Number(pid), place };
    });
  }
}
