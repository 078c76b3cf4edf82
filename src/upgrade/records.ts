// The records of successes that 0.2.0 has kept, read as today's. No other code knows their form.

import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { rowOf } from "../plan/attributes/table.ts";
import { nodesById } from "../plan/graph.ts";
import { bindPlaceholders, fillPlaceholders, type Scope } from "../plan/placeholders/placeholders.ts";
import { type Job, plainTextsOf, shellTextsOf, textsOf } from "../plan/plan.ts";
import type { Basis } from "../run/model/events.ts";
import { nodeScope } from "../run/model/lists.ts";
import type { RunState } from "../run/model/state.ts";
import { basisOf, digestOfBasis } from "../run/results/basis.ts";
import type { NodeRecord } from "../run/results/records.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { RunStore } from "../run/store/run-store.ts";
import { digestOf, fileNameFor, readSealed } from "../system/files/replace-file.ts";
import { unlessMissing } from "../system/system-error.ts";
import { evidenceFrom, type Fingerprint } from "./journal.ts";

const withSortedKeys = (_key: string, value: unknown) =>
  typeof value === "object" && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** The `work` and `outputs` of the fingerprint that 0.2.0 would take of this job now. */
function oldDigestsOf(state: RunState, job: Job): string[] {
  const { workflow } = state.options;
  const work = Object.fromEntries(Object.entries(job.work).filter(([name]) => !rowOf(name)?.keepsSuccess));
  const { command, ...settings } = work;
  const scope = nodeScope(state, job);
  const bound = (of: Job["work"], from: Scope) =>
    shellTextsOf(of).map((text) => bindPlaceholders(text, { ...from, shell: of.shell }));
  const filled = (of: Job["work"], from: Scope) => plainTextsOf(of).map((text) => fillPlaceholders(text, from, job));
  const { input } = scope;
  const described = {
    settings,
    on: {},
    command: workflow ? { workflow, input } : command,
    label: workflow || textsOf(work).some((text) => /\{\{\s*label\s*\}\}|TEA_LABEL/.test(text)) ? job.label : undefined,
    values: bound(work, { input }).map(({ variables }) => variables),
    filled: filled(work, { input }).map(({ script }) => script),
  };
  const parts = [
    [described, job.work.merge === "never"],
    [bound(job.work, scope), filled(job.work, scope)],
  ];
  return parts.map((part) => digestOf(JSON.stringify(part, withSortedKeys)));
}

/** 0.2.0 kept each node's last success in `cache/nodes`. It counts until the node has a record of today's kind. */
export class OldRecords {
  readonly exist: boolean;

  constructor(
    private readonly state: RunState,
    private readonly stateFolder: string,
    private readonly stateOf: (folder: RunFolder) => RunState | undefined,
  ) {
    this.exist = existsSync(join(stateFolder, "cache/nodes"));
  }

  /** Its digests can only be compared, so it has its success only if that is of the work and the values of `now`. */
  read(id: string, now?: { job: Job; basis: Basis }): NodeRecord | undefined {
    if (!this.exist) return undefined;
    type Old = { mark: string; success?: { fingerprint: Fingerprint; outputs?: [string, string][] } };
    const old = readSealed<Old>(...this.placeOf(id));
    const record = old && { run: "", window: "", mark: old.mark, successes: [] };
    if (!record || !old.success || !now) return record;
    const { fingerprint, outputs } = old.success;
    if (`${oldDigestsOf(this.state, now.job)}` !== `${[fingerprint.work, fingerprint.outputs]}`) return record;
    const [had, has, byId] = [new Map(fingerprint.needs), new Map(now.basis.needs), nodesById(this.state.plan)];
    const isNew = (need: string) => now.job.needs.includes(need) && !this.isService(need);
    const needs = new Map([...has].filter(([need]) => !isNew(need)));
    for (const [need, token] of had) if (has.has(need) || !byId.has(need)) needs.set(need, token);
    // It did not say which services the node had, or what a task had merged. The run of that success does, while it is kept.
    const services = [...has.keys()].flatMap((need) => (this.isService(need) && this.state.nodes.get(need)?.job) || []);
    const isTask = now.job.work.sandbox === "worktree";
    const then = isTask || services.length > 0 ? this.attemptOf(id, fingerprint) : undefined;
    const served = new Map(then?.attempt.basis.needs);
    for (const job of services)
      if (served.get(job.id) !== digestOfBasis(basisOf(this.state, job))) needs.set(job.id, "");
    const receipt = then?.folder.mailbox(then.attempt.window).read("receipt");
    const isUnknown = isTask ? !receipt : services.length > 0 && !then;
    const evidence = isUnknown
      ? { doubt: "the run of its last success is gone" }
      : { ...evidenceFrom(fingerprint), merge: receipt?.kept ?? receipt?.merge };
    const [{ sources }, variables] = [fingerprint, now.basis.variables && fingerprint.variables];
    const basis = { ...now.basis, variables, variable_names: undefined, sources, needs: [...needs] };
    return { ...record, successes: [{ basis, evidence, outputs }] };
  }

  /** For a node that starts. Else its old success would count again, should its new record be lost. */
  forget(id: string): void {
    if (this.exist) rmSync(this.placeOf(id)[0], { force: true });
  }

  private readonly isService = (id: string) => this.state.nodes.get(id)?.job.work.service;

  private placeOf(id: string): [file: string, key: string] {
    const { cwd, plan_file } = this.state.start;
    const key = [...[cwd, plan_file ?? cwd].map((path) => relative(this.stateFolder, resolve(path))), id].join("\0");
    return [join(this.stateFolder, "cache/nodes", fileNameFor(key)), key];
  }

  private attemptOf(id: string, { work, sources }: Fingerprint) {
    const all = new RunStore(this.stateFolder).folders().flatMap((folder) => {
      const isOfWork = unlessMissing(() => readFileSync(folder.journal))?.includes(work);
      const attempts = (isOfWork && this.stateOf(folder)?.nodes.get(id)?.attempts) || [];
      const attempt = attempts.findLast(
        ({ ended, basis }) => ended?.status === "succeeded" && basis.sources === sources,
      );
      return attempt ? { folder, attempt } : [];
    });
    return all.sort((a, b) => b.attempt.startedAt - a.attempt.startedAt)[0];
  }
}
