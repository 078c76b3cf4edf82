// Decides whether a node that is about to start is up to date, and remembers its successes. When in doubt, it runs.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { dependentsOf, reachableFrom } from "../../plan/graph.ts";
import { type Job, jobsOf, type Plan } from "../../plan/plan.ts";
import { messageOf } from "../../text/diagnostic.ts";
import { differenceOf, digestOfFiles, type Files } from "../freshness/file-digests.ts";
import { hasSources, idleSources } from "../freshness/run-globs.ts";
import type { LastAttempt } from "../freshness/successes.ts";
import type { EventOf, NewEvent } from "../model/events.ts";
import { type Fingerprint, IN_DOUBT } from "../model/fingerprint.ts";
import { type NodeState, nodeOf, type RunState, requireLiveAttempt } from "../model/state.ts";
import { Fingerprints, type Surroundings } from "./fingerprints.ts";

type UpToDate = Extract<NewEvent, { type: "node_up_to_date" }>;
export type WhyItRuns = Pick<EventOf<"node_start">, "run_reason" | "idle_sources" | "fingerprint">;

export class Freshness {
  readonly fingerprints: Fingerprints;
  /** For each attempt that this controller started, what was remembered before it. */
  private readonly replaced = new Map<string, LastAttempt | undefined>();
  private known: { plan: Plan; hasSources: boolean; demanded: Set<string> } | undefined;

  constructor(
    private readonly state: RunState,
    private readonly surroundings: Surroundings,
    isReadOnly = false,
  ) {
    this.fingerprints = new Fingerprints(state, surroundings, isReadOnly);
  }

  /** Call it whenever time has passed. */
  lookAgain(): void {
    this.fingerprints.files.forget();
  }

  /** What to record in place of the events of one decision. */
  instead(events: NewEvent[]): NewEvent[] {
    const [start, ...rest] = events;
    if (start?.type !== "node_start") return events;
    const { job } = nodeOf(this.state, start.node);
    const verdict = this.check(job);
    if ("type" in verdict) return [verdict];
    const { successes } = this.fingerprints;
    this.replaced.set(job.id, job.work.when === undefined ? undefined : successes.lastOf(job.id));
    // Before the command starts. Else, after its failure or a crash, the success before it would still count.
    successes.set(job.id, undefined);
    return [{ ...start, ...verdict }, ...rest];
  }

  check(job: Job): UpToDate | WhyItRuns {
    if (!hasSources(job)) return this.current().hasSources ? { run_reason: "it has no sources" } : {};
    try {
      const fingerprint = this.fingerprints.of(job);
      const { success } = this.fingerprints.successes.lastOf(job.id) ?? {};
      const run_reason =
        this.reasonToInsist(job, fingerprint) ??
        (success ? this.differenceOf(job, success.fingerprint, fingerprint) : "no success of it is on record");
      if (run_reason === undefined)
        return { type: "node_up_to_date", node: job.id, fingerprint, outputs: success?.outputs };
      const idle = idleSources(this.fingerprints.globsOf(job), this.surroundings.stateFolder);
      return { run_reason, fingerprint, idle_sources: idle.length > 0 ? idle : undefined };
    } catch (error) {
      return { run_reason: `it cannot be checked: ${messageOf(error)}` };
    }
  }

  /** Remembers how an attempt ended. Returns the event to record, which for a success has its fingerprint. */
  ended(node: NodeState, event: NewEvent): NewEvent {
    const { id } = node.job;
    const { successes } = this.fingerprints;
    const [wasWatched, replaced] = [this.replaced.has(id), this.replaced.get(id)];
    const { fingerprint: before, isOutdated } = requireLiveAttempt(node);
    const end = event.type === "node_complete" ? event : undefined;
    this.replaced.delete(id);
    successes.set(id, end?.skip_reason === "condition" ? replaced : undefined);
    if (!end?.success || !before || isOutdated) return event;
    try {
      this.lookAgain();
      const files = this.fingerprints.filesOf(node.job);
      const isTouched = !wasWatched && this.changedAfter(node.job, files.generated, end.ended_at);
      const fingerprint = {
        ...before,
        // The command may have read either content, so neither is known to be good.
        sources: digestOfFiles(files.sources) === before.sources ? before.sources : IN_DOUBT,
        generated: isTouched ? IN_DOUBT : digestOfFiles(files.generated),
      };
      successes.keep(id, { fingerprint, outputs: end.outputs }, files);
      return { ...end, fingerprint };
    } catch {
      // The next check says which file cannot be read.
      return event;
    }
  }

  /** A result may be collected long after its command ended. What was edited since is not what it left. */
  private changedAfter(job: Job, files: Files, time = ""): boolean {
    const { folder } = this.fingerprints.globsOf(job);
    return files.some(([path]) => Math.floor(statSync(resolve(folder, path)).ctimeMs) > Date.parse(time));
  }

  private reasonToInsist(job: Job, { sources }: Fingerprint): string | undefined {
    if (this.state.options.fresh) return "--fresh was given";
    if (this.current().demanded.has(job.id)) return "it was asked to run again";
    return sources === digestOfFiles([]) ? "its sources match nothing" : undefined;
  }

  private differenceOf(job: Job, before: Fingerprint, now: Fingerprint): string | undefined {
    if (before.work !== now.work) return "its work or its values changed";
    if (before.outputs !== now.outputs) return "an output that it uses changed";
    if (before.variables !== now.variables) return "its variables changed";
    const inFiles = (kind: "sources" | "generated") => {
      const listing = this.fingerprints.successes.listingOf(job.id);
      return listing && differenceOf(listing[kind], this.fingerprints.filesOf(job)[kind]);
    };
    if (before.sources === IN_DOUBT) return "its sources changed while it last ran";
    if (before.sources !== now.sources) return inFiles("sources") ?? "its sources changed";
    const seen = new Map(before.needs);
    const [changed] = now.needs.find(([id, stamp]) => seen.get(id) !== stamp) ?? [];
    if (changed !== undefined)
      return this.fingerprints.isKnownByFiles(nodeOf(this.state, changed).job)
        ? `the files of ${changed} changed`
        : `${changed} has run`;
    // Such as the instance for a file that has been deleted.
    if (seen.size !== now.needs.length) return "it has lost a dependency";
    if (before.generated === now.generated) return undefined;
    const difference = inFiles("generated");
    return difference ? `the generated ${difference}` : "what it generated changed";
  }

  /** A retry gives the state a new plan too. */
  private current() {
    const { plan, nodes } = this.state;
    if (this.known?.plan !== plan) {
      const named = [...nodes].flatMap(([id, { restarts }]) => (restarts > 0 ? id : []));
      const demanded = reachableFrom(named, named.length > 0 ? dependentsOf(plan) : new Map());
      this.known = { plan, hasSources: jobsOf(plan).some(hasSources), demanded };
    }
    return this.known;
  }
}
