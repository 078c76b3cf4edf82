// Tells markers from jobs, and reports every way in which work could be dropped without a word.

import { nearName } from "../text/near-name.ts";
import { adviceFor } from "./attributes/foreign.ts";
import { WORK } from "./attributes/table.ts";
import { nearMiss } from "./attributes/unknown.ts";
import { type Attribute, attributeOf, type DotNode } from "./dot/graph.ts";
import { type Fault, type FaultList, quoted } from "./faults.ts";

type NearMisses = ReadonlyMap<Attribute, string>;

const MARKER_SHAPES = new Set(["ellipse", "oval", "circle", "doublecircle", "point", "Mdiamond", "Msquare"]);
const MARKER_ID = /^(?:start|end)$/i;
/** How many ids may be compared in all, so that a plan in which every node is faulty is still read quickly. */
const NEAR_ID_BUDGET = 500_000;

export function isMarker(node: DotNode, runsWorkflow = false): boolean {
  if (!hasMarkerShape(node) && (!MARKER_ID.test(node.id) || (runsWorkflow && isStory(node)))) return false;
  return !WORK.some((name) => node.own.has(name) && attributeOf(node, name));
}

const isBox = (node: DotNode) => /^(?:box|rect|rectangle)$/.test(attributeOf(node, "shape")?.value ?? "");

/** Under a workflow no node needs work, so a `start` or an `end` is told from a story by what is written on it. */
function isStory(node: DotNode): boolean {
  const label = node.own.get("label")?.value.trim() ?? "";
  return (node.own.has("shape") && isBox(node)) || !/^(?:start|end|\\N|)$/i.test(label);
}

/** Of markers that are drawn just as the stories are. */
export function warnOfBoxes(markers: Iterable<DotNode>, faults: FaultList): void {
  for (const { id, offset } of [...markers].filter(isBox)) {
    const hint = "To run it, write shape=box on the node. To keep it a marker, give it shape=ellipse.";
    faults.warn({ message: `${quoted(id)} is a marker, so the workflow does not run for it`, offset, hint });
  }
}

function hasMarkerShape(node: DotNode): boolean {
  return MARKER_SHAPES.has(attributeOf(node, "shape")?.value ?? "");
}

function workAttributeOf(node: DotNode): Attribute | undefined {
  for (const name of WORK) {
    const attribute = attributeOf(node, name);
    if (attribute) return attribute;
  }
  return undefined;
}

function nearMissesOn(node: DotNode, nearMisses: NearMisses): Attribute[] {
  if (nearMisses.size === 0) return [];
  const inherited = [...node.inherited.values()].filter(({ name }) => !node.own.has(name));
  return [...node.own.values(), ...inherited].filter((attribute) => nearMisses.has(attribute));
}

/** A near miss on a marker is an error. Returns those that it has reported. */
export function checkMarkers(markers: Iterable<DotNode>, nearMisses: NearMisses, faults: FaultList): Set<Attribute> {
  const misspeltOn = new Map<Attribute, DotNode>();
  const reportedDefaults = new Set<Attribute>();
  for (const marker of markers) {
    for (const attribute of nearMissesOn(marker, nearMisses)) {
      if (!misspeltOn.has(attribute)) misspeltOn.set(attribute, marker);
    }
    const condition = marker.own.has("when") && attributeOf(marker, "when");
    if (condition) {
      const hint = "Write it on each node that it is meant to skip.";
      faults.error({
        message: `${quoted(marker.id)} is a marker, so its when would be ignored`,
        offset: condition.offset,
        hint,
      });
    }
    const work = workAttributeOf(marker);
    if (work && hasMarkerShape(marker) && !marker.own.has("shape") && !reportedDefaults.has(work)) {
      reportedDefaults.add(work);
      faults.error({
        message: `Node ${quoted(marker.id)} inherits both a marker's shape and ${work.name}, so it would not run`,
        offset: marker.offset,
        hint: "To run it, change the default shape, as to box. To keep it a marker, write its shape on the node.",
      });
    }
  }
  for (const [attribute, meant] of nearMisses) {
    const fault = nearMiss(attribute, meant);
    const marker = misspeltOn.get(attribute);
    if (marker) faults.error({ ...fault, message: `${fault.message} on ${quoted(marker.id)}, which would not run` });
  }
  return new Set(misspeltOn.keys());
}

/** The jobs that have nothing to run; or the plan, when it has no jobs. */
export function missingWork(jobs: readonly DotNode[], all: readonly DotNode[], nearMisses: NearMisses): Fault[] {
  if (jobs.length === 0) {
    return [{ message: "The plan has nothing to run", hint: 'Give a node a command: build [command="make"].' }];
  }
  const idle = new Set(jobs.filter((job) => !workAttributeOf(job)));
  if (idle.size === 0) return [];
  const soundIds = all.filter((node) => !idle.has(node)).map(({ id }) => id);
  let searchesLeft = NEAR_ID_BUDGET / soundIds.length;
  return [...idle].map((job) => {
    const misspelt = nearMissesOn(job, nearMisses).find((attribute) => WORK.includes(nearMisses.get(attribute) ?? ""));
    const nearId = !misspelt && searchesLeft-- > 0 ? nearName(job.id, soundIds) : undefined;
    const foreign = [...job.own.keys(), ...job.inherited.keys()].find((name) => adviceFor(name)?.isWork);
    let hint = 'Give it a command="...", or shape=point to make it a marker.';
    if (misspelt) hint = `It has ${quoted(misspelt.name)}. Did you mean ${nearMisses.get(misspelt)}?`;
    else if (foreign) hint = `It has ${quoted(foreign)}. ${adviceFor(foreign)?.hint}`;
    else if (nearId !== undefined) hint = `Did you mean ${quoted(nearId)}? If not, give it a command="...".`;
    return { message: `Node ${quoted(job.id)} has nothing to run`, offset: job.offset, hint };
  });
}
