// Makes the list of a `foreach` node when its turn has come, and keeps the lists when the plan is read again.

import { dirname } from "node:path";
import { NoBacklog } from "../../plan/backlog/backlog.ts";
import {
  asDropped,
  groupsIn,
  type Item,
  instanceFor,
  isDropped,
  withMembers,
  writtenId,
} from "../../plan/foreach/instances.ts";
import { itemOf, itemsOf, type ListingPlace, secretNamesIn } from "../../plan/foreach/items.ts";
import { needsOf, reachableFrom } from "../../plan/graph.ts";
import { MAX_NODES } from "../../plan/limits.ts";
import { type Job, jobsOf, type Plan } from "../../plan/plan.ts";
import { learnSecretsOfItem } from "../../secrets/of-plan.ts";
import { lineAndColumn, orFault, TeaError } from "../../text/diagnostic.ts";
import type { NewEvent, Revision, RunOptions } from "../model/events.ts";
import { isServing } from "../model/leases.ts";
import { inputOf, membersOf, runScope, sharesList } from "../model/lists.ts";
import { expandedPlan, hasLooseEnds } from "../model/plan-changes.ts";
import { hasEnded, type NodeState, type RunState, workFolderOf } from "../model/state.ts";
import { basisOf } from "./basis.ts";

function surroundingsOf({ start, plan }: RunState, options: RunOptions): ListingPlace {
  const planFolder = start.plan_file ? dirname(start.plan_file) : start.cwd;
  const checkout = options.into && {
    directory: start.cwd,
    since: Date.parse(start.timestamp),
    checkedOutAt: options.into.since,
  };
  return {
    input: inputOf(options),
    directory: workFolderOf({ start, options }),
    planFolder,
    checkout,
    earlier: plan,
    secretNames: secretNamesIn(plan),
  };
}

/** The list that has to be made before this node can start. */
export function listBefore({ lists }: RunState, { job }: NodeState): Job | undefined {
  const list = lists.get(writtenId(job));
  return list && (!job.instance || !list.made) ? list.template : undefined;
}

const withPlace = ({ place, message }: TeaError) =>
  place ? `${place.source.name}:${lineAndColumn(place).line}: ${message}` : message;

const roomFor = (state: RunState, id: string) => MAX_NODES - state.plan.nodes.length + membersOf(state, id).length;

/** `record` must apply each event to the state. */
export function makeList(state: RunState, template: Job, record: (event: NewEvent) => void): void {
  const { id, work } = template;
  const listed = orFault(() => {
    const around = { ...surroundingsOf(state, state.options), ...runScope(state, template) };
    const items = itemsOf(template, around, roomFor(state, id));
    return expandedPlan(state, template, items) && items;
  });
  const items = listed instanceof TeaError ? [] : listed;
  for (const item of items) learnSecretsOfItem(item);
  record({ type: "expand", of: id, items, basis: basisOf(state, template) });
  const ending = { type: "node_complete", node: id, elapsed: 0 } as const;
  if (listed instanceof TeaError) {
    const failure = {
      status: "failed",
      error: `${work.backlog === undefined ? "foreach" : "backlog"}: ${withPlace(listed)}`,
      cause: "products",
    } as const;
    record({ ...ending, ...failure, success: false, exit_code: null, allowed: work.allow_failure });
  } else if (items.length === 0) record({ ...ending, status: "succeeded", success: true, exit_code: 0, error: null });
  else handOn(state, template, items, record);
}

/** A dependent with the same list gets it now. Else each of its instances would wait for all of these. */
function handOn(state: RunState, from: Job, items: readonly Item[], record: (event: NewEvent) => void): void {
  for (const { template: next } of [...state.lists.values()]) {
    const own = state.nodes.get(next.id);
    const isNext = next.needs.includes(from.id) && sharesList(from, next) && items.length <= roomFor(state, next.id);
    if (!isNext || own?.progress.status !== "pending" || hasLooseEnds(state, own)) continue;
    const taken = orFault(() => {
      const each = items.map(({ values }) => itemOf(values, next, surroundingsOf(state, state.options)));
      return expandedPlan(state, next, each) && each;
    });
    // Its prompts may not be written yet. It is then listed in its own turn, which reports what is still wrong.
    if (taken instanceof TeaError) continue;
    // Another dependency may yet write what it lists.
    const isSettled = (id: string) => {
      const other = state.lists.get(id)?.template;
      return (other && sharesList(other, next)) || membersOf(state, id).every((n) => hasEnded(n) || isServing(n));
    };
    const throughMarkers = needsOf({ nodes: state.plan.nodes.filter(({ marker }) => marker) });
    const early = ![...reachableFrom(next.needs, throughMarkers)].every(isSettled) || undefined;
    record({ type: "expand", of: next.id, items: taken, basis: basisOf(state, next), early });
    handOn(state, next, taken, record);
  }
}

/** A backlog that has been listed is read again. What is no longer open stays if it has been done, or is at work. */
function storiesNow(state: RunState, template: Job, around: ListingPlace): Job[] {
  const old = membersOf(state, template.id).filter(({ job }) => job.instance);
  if (old.length === 0) return [];
  const read = orFault(() =>
    itemsOf(template, { ...around, ...runScope(state, template) }, roomFor(state, template.id)),
  );
  if (read instanceof TeaError && !(read instanceof NoBacklog)) throw read;
  const open = (read instanceof TeaError ? [] : read).map((item) => instanceFor(template, item, true));
  const ids = new Set(open.map(({ id }) => id));
  const past = old.filter(
    (node) =>
      !ids.has(node.job.id) &&
      (read instanceof TeaError || node.progress.status === "succeeded" || hasLooseEnds(state, node)),
  );
  const kept = past.map(({ job }) =>
    instanceFor(template, { values: job.instance?.values ?? [], story: job.instance?.story }, true),
  );
  return [...kept, ...open];
}

/** Gives a plan that was read again the instances that its run has listed. */
export function withKeptLists(state: RunState, plan: Plan, options: RunOptions): Revision {
  const around = surroundingsOf(state, options);
  const templates: Job[] = [];
  const members = new Map<string, Job[]>();
  for (const [id, [job]] of groupsIn({ nodes: jobsOf(plan) })) {
    // A plan that came from stdin cannot be read again, and has its instances already.
    const template = job?.marker ? undefined : job?.instance?.listed ? state.lists.get(id)?.template : job;
    if (template?.work.foreach === undefined) continue;
    templates.push(template);
    const instances =
      template.work.backlog !== undefined
        ? storiesNow(state, template, around)
        : membersOf(state, id).flatMap(({ job: old }) => {
            const { values, names } = old.instance ?? {};
            if (!values) return [];
            const read = orFault(() => itemOf(values, template, around));
            // The work may have moved its own prompt away.
            const item = read instanceof TeaError ? { values, names, prompt: old.work.prompt } : read;
            const instance = instanceFor(template, item, true);
            return isDropped(old) ? asDropped(instance) : instance;
          });
    if (instances.length > 0) members.set(id, state.nodes.has(id) ? [template, ...instances] : instances);
  }
  const { nodes, pools } = withMembers(plan, members);
  return { nodes, pools, options, templates: templates.length > 0 ? templates : undefined };
}
