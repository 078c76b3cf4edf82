// Takes a node's fingerprint as things are now.

import { scopeOf as scopeOfJob } from "../../plan/inner/scope.ts";
import { bindPlaceholders, fillPlaceholders } from "../../plan/placeholders/placeholders.ts";
import { isOnlyAGate, type Job, type Plan, type PlanNode, plainTextsOf, shellTextsOf } from "../../plan/plan.ts";
import type { Environment } from "../../system/processes/environment.ts";
import type { Mapping } from "../../text/formats/exact-json.ts";
import { parseMapping } from "../../text/formats/exact-json.ts";
import { splitWords } from "../../text/shell/words.ts";
import { digestOf } from "../freshness/cache-folder.ts";
import { digestOfFiles, FileDigests, type Files } from "../freshness/file-digests.ts";
import { globsOf, type NodeGlobs } from "../freshness/node-globs.ts";
import { hasGenerates, scopeOf } from "../freshness/run-globs.ts";
import { Successes } from "../freshness/successes.ts";
import type { Fingerprint } from "../model/fingerprint.ts";
import type { RunState } from "../model/state.ts";
import { workOf } from "../schedule/reruns.ts";
import { addedVariables } from "./node-variables.ts";

export interface Surroundings {
  readonly stateFolder: string;
  readonly environment: Environment;
}

/** The order in which attributes are written is no part of the work. */
const withSortedKeys = (_key: string, value: unknown) =>
  typeof value === "object" && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

const digestOfValue = (value: unknown) => digestOf(JSON.stringify(value, withSortedKeys));

/** It changes nothing itself. */
const onlyPassesOn = (node: PlanNode) => node.marker || isOnlyAGate(node.work) || node.work.service === true;

/** Methods that look at files throw when one cannot be read. */
export class Fingerprints {
  readonly files: FileDigests;
  readonly successes: Successes;
  private known: { plan: Plan; byId: Map<string, PlanNode>; input: Mapping } | undefined;

  constructor(
    private readonly state: RunState,
    private readonly surroundings: Surroundings,
    isReadOnly: boolean,
  ) {
    this.files = new FileDigests(surroundings.stateFolder, isReadOnly);
    this.successes = new Successes(state.start, surroundings.stateFolder, isReadOnly);
  }

  of(job: Job): Fingerprint {
    const scope = scopeOfJob(job, this.runScope(job));
    const { work } = job;
    const { sources, generated } = this.filesOf(job);
    return {
      // A branch that was kept has not been merged.
      work: digestOfValue([workOf(job, scope.input, this.state.options), work.merge === "never"]),
      outputs: digestOfValue([
        shellTextsOf(work).map((text) => bindPlaceholders(text, { ...scope, shell: work.shell })),
        plainTextsOf(work).map((text) => fillPlaceholders(text, scope, job)),
      ]),
      variables: this.variablesOf(job),
      sources: digestOfFiles(sources),
      generated: digestOfFiles(generated),
      needs: this.dependenciesOf(job).map((each) => [
        each.id,
        this.isKnownByFiles(each) ? digestOfFiles(this.generatedBy(each)) : this.successes.markOf(each.id),
      ]),
    };
  }

  globsOf(job: Job): NodeGlobs {
    return globsOf(job, this.state.start.cwd, this.runScope(job));
  }

  /** What it generates is not its source, unless it has no other: then it rewrites its sources in place. */
  filesOf(job: Job): { sources: Files; generated: Files } {
    const { sources: globs, folder } = this.globsOf(job);
    const [matched, generated] = [this.files.of(globs, folder), this.generatedBy(job)];
    const own = new Set(generated.map(([path]) => path));
    const others = matched.filter((file) => !own.has(file[0]));
    return { sources: others.length > 0 ? others : matched, generated };
  }

  /** The jobs whose changes reach it. One that was skipped has not taken in what came before it, so that counts too. */
  dependenciesOf({ needs }: Job): Job[] {
    const { byId } = this.current();
    const found: Job[] = [];
    const reached = new Set(needs);
    for (const id of reached) {
      const node = byId.get(id);
      if (!node) continue;
      if (!node.marker && !onlyPassesOn(node)) found.push(node);
      if (onlyPassesOn(node) || this.state.nodes.get(id)?.progress.status === "skipped")
        for (const need of node.needs) reached.add(need);
    }
    return found;
  }

  /** Else whenever it ran, it has changed something. Each failure is a new one for its handler. */
  isKnownByFiles(job: Job): boolean {
    return hasGenerates(job) && this.state.nodes.get(job.id)?.progress.status !== "failed";
  }

  private generatedBy(job: Job): Files {
    const { generates, folder } = this.globsOf(job);
    return this.files.of(generates, folder);
  }

  private variablesOf(job: Job): string {
    const fill = (text: string) => fillPlaceholders(text, scopeOfJob(job, this.runScope(job)), job).script;
    const { env, dotenv } = addedVariables(job, this.state.start, fill);
    const seen: Environment = { ...dotenv, ...this.surroundings.environment, ...env };
    const names = [...Object.keys({ ...dotenv, ...env }), ...(splitWords(job.work.sources_env ?? "") ?? [])];
    return digestOfValue([dotenv, Object.fromEntries(names.map((name) => [name, seen[name] ?? null]))]);
  }

  private runScope(job: Job) {
    return scopeOf(this.state, job, this.current().input);
  }

  private current() {
    const { plan } = this.state;
    if (this.known?.plan !== plan)
      this.known = {
        plan,
        byId: new Map(plan.nodes.map((node) => [node.id, node])),
        input: parseMapping(this.state.options.input),
      };
    return this.known;
  }
}
