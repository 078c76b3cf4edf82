// Finds the node that a user named on the command line.

import { TeaError } from "../text/diagnostic.ts";
import type { Labelled } from "../text/formats/label-text.ts";
import { nearName } from "../text/near-name.ts";
import { nodeName } from "../text/printable.ts";
import { counted, quoted } from "./faults.ts";
import { writtenId } from "./foreach/instances.ts";
import { isPartOf, realId } from "./inner/shared.ts";
import { type Job, jobsOf, type PlanNode } from "./plan.ts";

const MOST_LISTED = 10;

/** By its id, else by a label that no other node has, as it is written or as it is shown. */
export function findNode<T extends Labelled>(nodes: readonly T[], name: string): T {
  const byId = nodes.find(({ id }) => id === name);
  if (byId) return byId;
  const asWritten = nodes.filter(({ label }) => label === name);
  const labelled = asWritten.length > 0 ? asWritten : nodes.filter((node) => nodeName(node) === name);
  if (labelled.length > 1) {
    const hint = `Name one by its id: ${listed(labelled)}.`;
    throw new TeaError(`${counted(labelled.length)} nodes have the label ${quoted(name)}`, { hint });
  }
  if (labelled[0]) return labelled[0];
  const near = nearName(name, [...nodes.map(({ id }) => id), ...nodes.map(({ label }) => label)]);
  let hint = nodes.length === 0 ? "There are no nodes." : `The nodes are ${listed(nodes)}.`;
  if (near !== undefined) hint = `Did you mean ${quoted(near)}?`;
  throw new TeaError(`No node has the id or label ${quoted(name)}`, { hint });
}

function listed(nodes: readonly { id: string }[]): string {
  const ids = nodes.slice(0, MOST_LISTED).map(({ id }) => quoted(id));
  return ids.join(", ") + (nodes.length > ids.length ? ` and ${counted(nodes.length - ids.length)} more` : "");
}

/** The same, but a `foreach` node is found even where its instances have taken its place. It is then a marker. */
export function findNamed(nodes: readonly PlanNode[], name: string): PlanNode {
  const wholes = new Map<string, PlanNode>();
  for (const node of nodes) {
    const id = writtenId(node);
    const suffix = node.id.slice(id.length);
    const label = node.label.endsWith(suffix) ? node.label.slice(0, -suffix.length) : id;
    if (suffix) wholes.set(id, { id, label, needs: [], marker: true });
  }
  return findNode([...wholes.values(), ...nodes.filter(({ id }) => !wholes.has(id))], realId({ nodes }, name));
}

/** The jobs that a node stands for: itself, its instances, or all of its plan. Any other marker has none. */
export function jobsIn(nodes: readonly PlanNode[], node: PlanNode): Job[] {
  if (!node.marker) return [node];
  if (node.plan === undefined) return jobsOf({ nodes }).filter((job) => writtenId(job) === node.id);
  const isPart = isPartOf({ nodes }, node.id);
  return jobsOf({ nodes }).filter(({ origin }) => origin && isPart(origin.prefix));
}

/** The jobs that a name stands for. There is at least one. */
export function findJobs(nodes: readonly PlanNode[], name: string): Job[] {
  const node = findNamed(nodes, name);
  const jobs = jobsIn(nodes, node);
  if (jobs.length === 0) throw new TeaError(`"${node.id}" is a marker: it is drawn, but never run`);
  return jobs;
}

/** Their ids. Where the name is that of a whole `foreach` or `plan` node, those of its `foreach` nodes follow. */
export function idsNamed(nodes: readonly PlanNode[], name: string): string[] {
  const jobs = findJobs(nodes, name);
  const wholes = findNamed(nodes, name).marker ? jobs.map(writtenId) : [];
  return [...new Set([...jobs.map(({ id }) => id), ...wholes])];
}
