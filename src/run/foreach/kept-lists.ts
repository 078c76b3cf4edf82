// Gives a plan that was read again the instances that its run has listed.

import type { Item } from "../../plan/foreach/instances.ts";
import { asDropped, groupsOf, instanceFor, isDropped, withMembers } from "../../plan/foreach/instances.ts";
import { itemOf, type Surroundings } from "../../plan/foreach/items.ts";
import type { Job, Plan } from "../../plan/plan.ts";
import { jobsOf } from "../../plan/plan.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { RunOptions } from "../model/events.ts";
import { listText } from "../model/lists.ts";
import type { RunState } from "../model/state.ts";
import { surroundingsOf } from "./lister.ts";

export interface ListedPlan extends Plan {
  /** Each `foreach` node that is listed during the run, as it is written. */
  readonly templates?: Job[];
}

function itemAgain(values: Item["values"], old: Job, template: Job, around: Surroundings): Item {
  try {
    return itemOf(values, template, around);
  } catch (error) {
    if (!(error instanceof TeaError)) throw error;
    // The work may have moved its own prompt away.
    return { values, prompt: old.work.prompt };
  }
}

export function withKeptLists(state: RunState, plan: Plan, options: RunOptions): ListedPlan {
  const written = groupsOf(jobsOf(plan));
  const earlier = groupsOf(jobsOf(state.plan));
  const around = surroundingsOf(state, options);
  const templates: Job[] = [];
  const members = new Map<string, Job[]>();
  for (const [id, [job]] of written) {
    // A plan that came from stdin cannot be read again, and has its instances already.
    const template = job?.instance?.listed ? state.templates.get(id) : job;
    if (template?.work.foreach === undefined) continue;
    templates.push(template);
    const instances = (earlier.get(id) ?? []).flatMap((old) => {
      if (!old.instance) return [];
      const instance = instanceFor(template, itemAgain(old.instance.values, old, template, around), true);
      return isDropped(old) ? asDropped(instance) : instance;
    });
    if (instances.length === 0) continue;
    const before = state.templates.get(id);
    const holds = before && !state.nodes.has(id) && listText(before, state.options) === listText(template, options);
    // Beside its instances, the node itself has the list made again, even if all of them have ended.
    members.set(id, holds ? instances : [template, ...instances]);
  }
  return templates.length > 0 ? { ...withMembers(plan, members), templates } : plan;
}
