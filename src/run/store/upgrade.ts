// What earlier releases have stored, turned into today's format as it is read. No other code knows the older forms.

import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { rowOf } from "../../plan/attributes/table.ts";
import { nodesById } from "../../plan/graph.ts";
import { bindPlaceholders, fillPlaceholders, type Scope } from "../../plan/placeholders/placeholders.ts";
import { canBeUpToDate, type Job, plainTextsOf, shellTextsOf, textsOf } from "../../plan/plan.ts";
import { withoutTeardowns } from "../../plan/teardowns.ts";
import { digestOf, fileNameFor, readSealed } from "../../system/files/replace-file.ts";
import { unlessMissing } from "../../system/system-error.ts";
import type { Basis, EventOf, Evidence, Rerun, Revision } from "../model/events.ts";
import { nodeScope } from "../model/lists.ts";
import { liveAttempt, type NodeState, type Outcome, type RunState, rerunOf } from "../model/state.ts";
import { lastSeenBeforeResume } from "../model/timeline.ts";
import { basisOf, dependenciesOf, digestOfBasis, hasVariables } from "../results/basis.ts";
import type { NodeRecord } from "../results/records.ts";
import type { RunFolder } from "./run-folder.ts";
import { RunStore } from "./run-store.ts";

/** What 0.2.0 had in place of a basis and its evidence, for a node with sources. "?" is a digest in doubt. */
interface Fingerprint {
  readonly work: string;
  readonly outputs: string;
  readonly variables: string;
  readonly sources: string;
  readonly generated: string;
  readonly needs: [string, string][];
}

/** The fields that are read here. The schema checks the event afterwards. */
type Line = Partial<Omit<EventOf<"node_complete">, "type">> & {
  readonly type?: string;
  readonly of?: string;
  readonly basis?: Basis;
  readonly fingerprint?: Fingerprint;
  readonly job?: Partial<Job>;
  readonly rerun?: Rerun[];
};

const CAUSES: [RegExp, Outcome["cause"]][] = [
  [/^Exit code unknown/, "lost"],
  [/^Could not open its window/, "no_window"],
  [/^Rejected, with nobody to ask;/, "rejected"],
  [/^Stopped for a retry/, "retry"],
  [/^Cancelled/, "cancel"],
  [/^Timeout/, "timeout"],
  [/^Stalled/, "stall"],
];

function basisFrom(state: RunState, job: Job, old: Fingerprint | undefined): Basis {
  if (!old) return basisOf(state, job);
  // A service was no dependency then, and a lister was one.
  const had = new Map(old.needs);
  const needs = dependenciesOf(state, job).flatMap(({ job: { id, work }, result }): [string, string][] => {
    const token = work.service && result ? digestOfBasis(result.basis) : had.get(id);
    return token === undefined ? [] : [[id, token]];
  });
  return {
    ...basisOf(state, job),
    variables: hasVariables(job) ? old.variables : undefined,
    sources: old.sources,
    needs,
  };
}

function evidenceFrom(old: Fingerprint | undefined): Evidence {
  const isSound = old && old.sources !== "?" && old.generated !== "?";
  return isSound ? { generated: old.generated } : { doubt: "its files changed while it last ran" };
}

/** `from` stood only on the node that was named. */
function withAsked(rerun: Rerun[] = []): Rerun[] {
  const isOld = rerun.some(({ reason, asked }) => reason === "from" && !asked);
  return rerun.map((each) => (isOld && ["from", "dependency"].includes(each.reason) ? { ...each, asked: true } : each));
}

/** A retry brought the attributes of its one node. */
function planWith({ plan, options, lists }: RunState, { job: before }: NodeState, read: Partial<Job>): Revision {
  const revise = (job: Job): Job => {
    if (job.id === before.tearsDown) return { ...job, work: { ...job.work, teardown: read.work?.command } };
    return job.id === before.id ? { ...job, shown: undefined, ...read } : job;
  };
  const nodes = withoutTeardowns(plan).nodes.map((each) => (each.marker ? each : revise(each)));
  return { nodes, pools: plan.pools, options, templates: [...lists.values()].map(({ template }) => revise(template)) };
}

function upgradedEnd(state: RunState, node: NodeState, line: Line): object {
  const { error, cause, success, evidence, ended_at, timestamp = "", fingerprint } = line;
  const attempt = liveAttempt(node);
  if (success && attempt && canBeUpToDate(attempt.work) && !evidence) return { evidence: evidenceFrom(fingerprint) };
  if (!error || cause) return {};
  const found = CAUSES.find(([words]) => words.test(error))?.[1] ?? "exit";
  // 0.1.0 dated a loss to the moment at which a resume found it.
  const seenAt = found === "lost" && attempt && lastSeenBeforeResume(state, attempt, Date.parse(ended_at ?? timestamp));
  return { cause: found, ended_at: seenAt ? new Date(seenAt).toISOString() : ended_at };
}

/** `state` is the run before this line of its journal. A line of today's format is returned as it is. */
export function upgradedLine(state: RunState, line: Line): object {
  const { type, basis, fingerprint } = line;
  if (type === "plan") return line.rerun ? { ...line, rerun: withAsked(line.rerun) } : line;
  const template = type === "expand" && !basis ? state.lists.get(line.of ?? "")?.template : undefined;
  if (template) return { ...line, basis: basisOf(state, template) };
  const node = basis || line.node === undefined ? undefined : state.nodes.get(line.node);
  if (!node) return line;
  const { job, result, retried } = node;
  switch (type) {
    case "node_start": {
      const repeat = result !== undefined && (rerunOf(node)?.reason === "needed" || retried > 0);
      return { ...line, basis: basisFrom(state, job, fingerprint), repeat };
    }
    case "node_up_to_date":
      return { ...line, basis: basisFrom(state, job, fingerprint), evidence: evidenceFrom(fingerprint) };
    case "node_complete":
    case "node_retry":
      return { ...line, ...upgradedEnd(state, node, line) };
    case "retry":
    case "skip": {
      const plan = line.job && planWith(state, node, line.job);
      return { ...line, name: job.id, nodes: [job.id], plan, rerun: withAsked(line.rerun) };
    }
    default:
      return line;
  }
}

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
