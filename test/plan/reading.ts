// Reads plans for the tests, and gives the results in forms that are short to compare.

import assert from "node:assert/strict";
import { readDot } from "../../src/plan/dot/read-dot.ts";
import { FaultList } from "../../src/plan/faults.ts";
import type { Plan, ReadOptions } from "../../src/plan/plan.ts";
import { phasesOf } from "../../src/plan/plan.ts";
import { readPlan } from "../../src/plan/read-plan.ts";
import type { Diagnostic } from "../../src/text/diagnostic.ts";

export function readText(text: string, options: Partial<ReadOptions> = {}) {
  return readPlan({ name: "plan.dot", text }, { input: {}, missingWork: "error", ...options });
}

export function read(body: string, options: Partial<ReadOptions> = {}) {
  return readText(`digraph {\n${body}\n}\n`, options);
}

export function planOf(body: string, options: Partial<ReadOptions> = {}): Plan {
  const { plan, errors } = read(body, options);
  assert.ok(plan, errors[0]?.message);
  return plan;
}

export function phaseIds(plan: Plan): string[][] {
  return phasesOf(plan).map((phase) => phase.map(({ id }) => id));
}

export function graphOf(text: string) {
  const faults = new FaultList({ name: "plan.dot", text });
  return { graph: readDot(faults), ...faults.findings() };
}

/** The text that its place starts with, and a pattern for its message followed by its hint. */
export type Expected = readonly [at: string | undefined, words: RegExp];

export function assertFaults(found: readonly Diagnostic[], ...expected: Expected[]): void {
  assert.equal(found.length, expected.length, found.map(({ message }) => message).join("\n"));
  expected.forEach(([at, words], index) => {
    const { message, hint, place } = found[index] ?? assert.fail();
    assert.ok(hint, message);
    assert.match(`${message} | ${hint}`, words);
    assert.equal(place?.source.text.slice(place.offset, place.offset + (at?.length ?? 0)), at, message);
  });
}

export function many(count: number, make: (index: number) => string, separator = "\n"): string {
  return Array.from({ length: count }, (_, index) => make(index)).join(separator);
}
