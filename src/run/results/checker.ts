// Looks at what a node's result rests on outside the journal: its variables, its files, git and the records of other runs.
// It also keeps those records. Reading files takes turns with everything else, so that it never holds up a stop.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readDotenvs, variableSources } from "../../plan/dotenv.ts";
import { inOrder, oncePerPlan } from "../../plan/graph.ts";
import { scopeOf } from "../../plan/inner/scope.ts";
import { globsOf, missingProduct } from "../../plan/node-globs.ts";
import { fillPlaceholders } from "../../plan/placeholders/placeholders.ts";
import { canBeUpToDate, hasGenerates, hasSources, isSetUp, type Job, jobsOf } from "../../plan/plan.ts";
import { type Scan, scanFiles } from "../../system/files/file-digests.ts";
import { idleGlobs } from "../../system/files/glob.ts";
import { digestOf } from "../../system/files/replace-file.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { holdsWork } from "../../task/worktree/git.ts";
import { type Merges, mergesOfRun } from "../../task/worktree/once.ts";
import { messageOf } from "../../text/diagnostic.ts";
import { OldRecords } from "../../upgrade/records.ts";
import type { Basis, Evidence, NewEvent } from "../model/events.ts";
import { runScope } from "../model/lists.ts";
import { isDeselected, type NodeState, type RunState, requireLiveAttempt, workFolderOf } from "../model/state.ts";
import { soundStateOf } from "../store/journal-reader.ts";
import { RunStore } from "../store/run-store.ts";
import {
  basisOf,
  changeIn,
  dependenciesOf,
  digestOfBasis,
  givenOutputs,
  hasVariables,
  isKnownByBasis,
  isKnownByFiles,
  variablesBasis,
} from "./basis.ts";
import { isOnce, onceMarkOf } from "./once.ts";
import { Records } from "./records.ts";
import type { Look, Success } from "./standing.ts";

const MOST_SUCCESSES = 20;
/** Beyond that many set-ups, a run that shares them fills them once more. */
const MOST_FILLED = 50;

export interface Surroundings {
  readonly stateFolder: string;
  readonly environment: Environment;
}

/** For a node that is about to start. */
export interface StartLook extends Look {
  /** Of the record that it saw. */
  readonly number?: number;
}

type Files = NonNullable<Look["files"]>;

const isSameWork = (one: Basis, other: Basis) => digestOfBasis(one) === digestOfBasis(other);

export class Checker {
  private readonly records: Records;
  private readonly old: OldRecords;
  /** Nodes with the same globs share one scan, until `lookAgain`. */
  private scans = new Map<string, Promise<Scan>>();
  private merges = new Map<string, Promise<Merges>>();

  constructor(
    private readonly state: RunState,
    readonly surroundings: Surroundings,
    private readonly isReadOnly = false,
  ) {
    this.records = new Records(state.start, surroundings.stateFolder);
    this.old = new OldRecords(state, surroundings.stateFolder, soundStateOf);
  }

  /** Call it whenever a node may have changed a file. */
  lookAgain(): void {
    this.scans = new Map();
    this.merges = new Map();
  }

  /** All but its sources and its record. It reads no file but those of `dotenv`. */
  glance(job: Job): Look {
    const { state, surroundings } = this;
    const basis = basisOf(state, job);
    if (!hasVariables(job)) return { basis };
    try {
      const fill = (text: string) => fillPlaceholders(text, scopeOf(job, this.valuesOfRun(job)), job).script;
      const { env, dotenvFiles } = variableSources(job, state.start, fill);
      // A clean-up may have removed a file of a node that has succeeded. Only a node with sources vouches for it.
      const files = hasSources(job.work) ? dotenvFiles : dotenvFiles.filter((file) => existsSync(file));
      const seen = variablesBasis(
        job,
        { env, dotenv: readDotenvs(files, { ...surroundings.environment, ...env }) },
        surroundings.environment,
      );
      return { basis: { ...basis, ...seen, ...(files.length < dotenvFiles.length && { variables: undefined }) } };
    } catch (error) {
      return hasSources(job.work) ? { basis, fault: messageOf(error) } : { basis };
    }
  }

  missingProduct(job: Job): string | undefined {
    return missingProduct(job, workFolderOf(this.state), this.valuesOfRun(job), this.surroundings.stateFolder);
  }

  idleSources(job: Job): string[] | undefined {
    const { sources, folder } = globsOf(job, workFolderOf(this.state), this.valuesOfRun(job));
    const idle = hasSources(job.work) ? idleGlobs(sources, folder, this.surroundings.stateFolder) : [];
    return idle.length > 0 ? idle : undefined;
  }

  /** `earlier` has the looks at its ancestors, where those are newer than their results. It never rejects. */
  private async look(node: NodeState, stop?: AbortSignal, earlier?: ReadonlyMap<string, Look>): Promise<Look> {
    const { job, result } = node;
    const glance = this.glance(job);
    if (isOnce(job)) return this.lookAtBranch(job, glance);
    if (!hasSources(job.work)) return { ...glance, missing: result && this.missingProduct(job) };
    if (glance.fault) return glance;
    if (stop?.aborted) return { ...glance, isCutShort: true };
    try {
      const files = await this.filesOf(job, stop);
      const needs: [string, string][] = [];
      for (const each of dependenciesOf(this.state, job))
        needs.push([each.job.id, await this.tokenOf(each, stop, earlier)]);
      if (stop?.aborted) return { ...glance, isCutShort: true };
      const basis = { ...glance.basis, sources: files.sources.digest, needs };
      const successes = canBeUpToDate(job.work) ? this.successesOf(job, basis) : [];
      const merges = [result?.evidence, ...successes.map(({ evidence }) => evidence)].flatMap(
        (each) => each?.merge ?? [],
      );
      const lostMerges: string[] = [];
      for (const merge of merges) if (!(await this.isMerged(job, merge))) lostMerges.push(merge.to);
      return { basis, files, successes, lostMerges, listing: () => this.records.listingOf(job.id) };
    } catch (error) {
      return { ...glance, fault: messageOf(error) };
    }
  }

  private async lookAtBranch(job: Job, glance: Look): Promise<Look> {
    const { state, surroundings } = this;
    const folder = resolve(state.options.into?.directory ?? state.start.cwd, job.work.cwd ?? ".");
    try {
      const branches = state.options.branches ?? [];
      const merges = this.merges.get(folder) ?? mergesOfRun(folder, branches, surroundings.environment);
      this.merges.set(folder, merges);
      const { merge, earlier } = (await merges).of(onceMarkOf(state, job));
      return { basis: { ...glance.basis, over: (merge ?? earlier)?.key }, once: { merge } };
    } catch (error) {
      return { ...glance, fault: messageOf(error) };
    }
  }

  /** At these nodes and their ancestors, in order. Sources are read only until `stop`. */
  async *lookAtAll(ids: Iterable<string>, stop?: AbortSignal): AsyncGenerator<[NodeState, Look]> {
    const looks = new Map<string, Look>();
    for (const { id } of inOrder(this.state.plan, ids)) {
      const node = this.state.nodes.get(id);
      if (!node || isDeselected(node) || node.job.work.foreach !== undefined) continue;
      const look = await this.look(node, stop, looks);
      looks.set(id, look);
      yield [node, look];
    }
  }

  /** A node with files to read or to write cannot start on a glance. */
  needsLook(job: Job): boolean {
    return hasOwnFiles(job) || isOnce(job) || (isSetUp(job.work) && hasFiles(this.state.plan));
  }

  async lookBeforeStart(node: NodeState, stop: AbortSignal): Promise<StartLook> {
    const number = this.records.latest(node.job.id);
    const look = await this.look(node, stop);
    const given: string[] = [];
    for (const each of isSetUp(node.job.work) ? dependenciesOf(this.state, node.job).filter(isKnownByFiles) : [])
      given.push(await this.tokenOf(each, stop).catch(messageOf));
    return {
      ...look,
      basis: { ...look.basis, ...(given.length > 0 && { given: digestOf(given.sort().join()) }) },
      number,
    };
  }

  /** Before the command starts, or a crash would leave its last success counting. False when another run was first. */
  begin({ job }: NodeState, window: string, look: StartLook, isRepeat: boolean): boolean {
    const { id, work } = job;
    if (!this.isTracked()) return true;
    for (;;) {
      const { number, record = number === 0 ? this.old.read(id) : undefined } = this.records.read(id);
      const isLocked = look.number !== undefined && !work.service;
      if (isLocked && look.number !== number) return false;
      const run = this.state.start.run_id;
      // Without files to show for it, an older success is no evidence once the node has done something else.
      const others = hasGenerates(work) ? record?.successes.filter(({ basis }) => !isSameWork(basis, look.basis)) : [];
      const earlier = work.when === undefined || !record ? undefined : { ...record, earlier: undefined };
      const mark = isRepeat && record ? record.mark : `${run}:${window}`;
      if (this.records.replace(id, number, { run, window, isOpen: true, mark, successes: others ?? [], earlier }))
        break;
    }
    this.old.forget(id);
    if (look.files) this.records.keepListing(id, { sources: look.files.sources.files, generated: [] });
    return true;
  }

  /** Puts the end of an attempt on record. Returns its event, with the evidence of a success. */
  async end(node: NodeState, event: NewEvent, stop: AbortSignal, isLate: boolean): Promise<NewEvent> {
    const { job } = node;
    const { window, basis, work } = requireLiveAttempt(node);
    const end = event.type === "node_complete" ? event : undefined;
    const isVouchedFor = end?.success && canBeUpToDate(work);
    const evidence = isVouchedFor ? await this.evidenceOf(node, stop, isLate ? end.ended_at : undefined) : undefined;
    const { number, record } = this.isTracked() ? this.records.read(job.id) : { number: 0, record: undefined };
    const run = this.state.start.run_id;
    const isOwn = record ? record.run === run && record.window === window : number === 0 && !this.old.read(job.id);
    if (isOwn && (record || evidence)) {
      const success: Success[] = evidence ? [{ basis, evidence, outputs: end?.outputs, masks: end?.masks }] : [];
      const successes = [...success, ...(record?.successes ?? [])].slice(0, MOST_SUCCESSES);
      const kept = end?.skip_reason === "condition" ? (record?.earlier ?? { mark: "", successes }) : undefined;
      const mark = record?.mark ?? `${run}:${window}`;
      this.records.replace(job.id, number, { mark, successes, ...kept, run, window, isOpen: false });
    }
    return end && evidence ? { ...end, evidence } : event;
  }

  /** `endedAt` is given for an attempt that no controller saw end. What was edited since is not what it left. */
  private async evidenceOf(node: NodeState, stop: AbortSignal, endedAt: string | undefined): Promise<Evidence> {
    const { window, basis, stamps, work } = requireLiveAttempt(node);
    const job = { ...node.job, work };
    const { merge, kept } =
      new RunStore(this.surroundings.stateFolder).folderOf(this.state.start.run_id).mailbox(window).read("receipt") ??
      {};
    const up = setUpsIn(this.state.plan).flatMap(({ id }) => {
      const { lease } = this.state.nodes.get(id) ?? {};
      return lease?.kind === "up" ? lease.origin.window : [];
    });
    const delivered = {
      filled: up.length > 0 ? up.slice(0, MOST_FILLED) : undefined,
      merge: kept ?? (merge && { from: merge.from, to: merge.to }),
    };
    try {
      const files = await this.filesOf(job, stop, new Map());
      const { sources, generated } = files;
      this.records.keepListing(job.id, { sources: sources.files, generated: generated.files });
      // The command may have read what a source held in between, even if that has been put back.
      const isTouched = stamps !== undefined && stamps !== stampsOfSources(files);
      if (isTouched || (sources.isRead ? sources.digest !== basis.sources : !stamps)) {
        const path = sources.changedSince(requireLiveAttempt(node).startedAt).at(-1) ?? "a source";
        return { ...delivered, doubt: `${path} changed while it last ran` };
      }
      for (const { job: need } of dependenciesOf(this.state, job).filter(isKnownByFiles)) {
        const [had, has] = [new Map(basis.needs).get(need.id), await this.scan(need, "generates", stop, new Map())];
        if (had && has.isRead && had !== has.digest)
          return { ...delivered, doubt: `the files of ${need.id} changed while it last ran` };
      }
      const [edited] = generated.changedSince(Date.parse(endedAt ?? "") + 1);
      if (edited !== undefined) return { ...delivered, doubt: `the generated ${edited} changed` };
      // Where a stop left no time to read them, their metadata vouches for them.
      return { ...delivered, generated: generated.isRead ? generated.digest : generated.stamps };
    } catch (error) {
      return { ...delivered, doubt: `it could not be checked: ${messageOf(error)}` };
    }
  }

  private successesOf(job: Job, basis: Basis): readonly Success[] {
    const { number, record } = this.records.read(job.id);
    if (number > 0) return record?.successes ?? [];
    return this.old.read(job.id, { job, basis })?.successes ?? [];
  }

  private async tokenOf(node: NodeState, stop: AbortSignal | undefined, earlier?: ReadonlyMap<string, Look>) {
    const { job, result } = node;
    if (isKnownByFiles(node)) return (await this.scan(job, "generates", stop)).digest;
    const now = earlier?.get(job.id)?.basis;
    // Variables that only one of the two has seen are no change.
    const isSame = now && result && !changeIn(result.basis, now) && result.basis.sources === now.sources;
    const basis = isSame ? result.basis : (now ?? result?.basis);
    if (basis && isKnownByBasis(node)) return digestOfBasis(basis);
    const { number, record = number === 0 ? this.old.read(job.id) : undefined } = this.records.read(job.id);
    return `${record?.mark ?? ""}${record?.isOpen ? " unfinished" : ""}`;
  }

  private isMerged({ work }: Job, merge: NonNullable<Evidence["merge"]>): Promise<boolean> {
    const folder = resolve(workFolderOf(this.state), work.cwd ?? ".");
    return holdsWork(folder, this.state.options.branches, merge, this.surroundings.environment);
  }

  /** A plan without files pays nothing for records, unless it has had some, which its nodes may now undo. */
  private isTracked(): boolean {
    return hasFiles(this.state.plan) || this.records.exist || this.old.exist;
  }

  /** What it generates is not its source, unless it has no other: then it rewrites its sources in place. */
  private async filesOf(job: Job, stop: AbortSignal | undefined, scans = this.scans): Promise<Files> {
    const matched = await this.scan(job, "sources", stop, scans);
    const generated = await this.scan(job, "generates", stop, scans);
    const others = matched.without(generated);
    return { sources: others.paths.length > 0 ? others : matched, generated };
  }

  private scan(job: Job, kind: "sources" | "generates", stop: AbortSignal | undefined, scans = this.scans) {
    const { folder, [kind]: globs } = globsOf(job, workFolderOf(this.state), this.valuesOfRun(job));
    const key = JSON.stringify([folder, globs]);
    const scan =
      scans.get(key) ?? scanFiles(globs, folder, { ...this.surroundings, isReadOnly: this.isReadOnly, stop });
    scans.set(key, scan);
    return scan;
  }

  private valuesOfRun(job: Job) {
    return runScope(this.state, job, givenOutputs);
  }
}

/** Without those that it rewrites itself. */
export const stampsOfSources = ({ sources, generated }: Files) => sources.without(generated).stamps;

const hasOwnFiles = ({ work }: Job) => hasSources(work) || hasGenerates(work);
const hasFiles = oncePerPlan((nodes) => jobsOf({ nodes }).some(hasOwnFiles));
const setUpsIn = oncePerPlan((nodes) => jobsOf({ nodes }).filter(({ work }) => isSetUp(work)));
