import assert from "node:assert/strict";
import { test } from "node:test";
import * as limits from "../../src/plan/limits.ts";
import { jobsOf } from "../../src/plan/plan.ts";
import { assertFaults, many, planOf, read } from "./reading.ts";

const { MAX_ATTRIBUTES, MAX_NESTING, MAX_NODES, MAX_PLAN_BYTES, MAX_VALUE_BYTES } = limits;
const chain = (length: number) => `node [command=x] ${many(length, (i) => `n${i}`, " -> ")}`;
const nested = (depth: number, inner: string) => `${"subgraph { ".repeat(depth)}${inner}${" }".repeat(depth)}`;

test("the longest chain is read, as one statement or as many written backwards", () => {
  assert.equal(jobsOf(planOf(chain(MAX_NODES))).at(-1)?.phase, MAX_NODES);
  const backwards = planOf(`node [command=x] n0 ${many(MAX_NODES - 1, (i) => `n${i + 1} -> n${i}`)}`);
  assert.equal(jobsOf(backwards)[0]?.phase, MAX_NODES);
});

test("one node more is refused", () => {
  assertFaults(read(chain(MAX_NODES + 1)).errors, [`n${MAX_NODES}`, /more than 100,000 nodes/]);
});

test("the longest cycle is reported whole", () => {
  const [error] = read(`${chain(MAX_NODES)} -> n0`).errors;
  assert.equal(error?.message.split(" -> ").length, MAX_NODES + 1);
});

test("every one of the most faulty nodes is reported", () => {
  const { errors } = read(many(MAX_NODES / 2, (i) => `task${i} [command=x] tsak${i}`));
  assert.equal(errors.length, MAX_NODES / 2);
  assert.match(errors[0]?.hint ?? "", /"task0"/);
});

test("edges are counted before they are made", () => {
  const group = (prefix: string) => `{${many(20_000, (i) => prefix + i)}}`;
  assertFaults(read(`${group("a")} -> ${group("b")}`).errors, ["{b0", /more than 1,000,000 edges/]);
});

test("nesting is limited, and a typo at the deepest level is found", () => {
  assert.ok(planOf(nested(MAX_NESTING, "a [command=x]")));
  assertFaults(read(nested(MAX_NESTING, "a [command=]")).errors, ["]", /Syntax error/]);
  assertFaults(read(nested(100_000, "a")).errors, ["{", /nested more than 64/]);
});

test("size is limited", () => {
  assert.equal(jobsOf(planOf(`a [command="${"x".repeat(1e6)}"]`))[0]?.work.command?.length, 1e6);
  assertFaults(read(`// ${"é".repeat(MAX_PLAN_BYTES / 2)}`).errors, [undefined, /larger than 32 MiB/]);
});

test("attributes are limited", () => {
  assertFaults(read(`a [${many(MAX_ATTRIBUTES + 1, (i) => `x${i}=1,`)}]`).errors, ["[x0", /more than 200/]);
  assertFaults(read(many(MAX_ATTRIBUTES + 1, (i) => `node [x${i}=1]`)).errors, ["x200", /More than 200/]);
});

test("a label and an id must fit in an environment variable", () => {
  const long = "x".repeat(MAX_VALUE_BYTES + 1);
  assertFaults(read(`node [command=x, label="${long}"] a b`).errors, ['"xx', /label of node "a" is longer/]);
  assertFaults(read(`${long} [command=x]`).errors, ["xx", /id of node/]);
});
