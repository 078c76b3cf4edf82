// Runs a seeded plan under faults at random moments, brings it to its end as a user would, and checks what happened.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { seeded } from "../../../seeded.ts";
import { checkOutcome } from "./checks.ts";
import { FAULTS } from "./faults.ts";
import { Killer } from "./kills.ts";
import { oneOf, seededPlan } from "./seeded-plan.ts";
import { User } from "./user.ts";

export const SLOTS = 4;
const MOST_EDITS = 2;
/** What the last faults did may take one resume to come out, a service one to stay failed, and each one to be named. */
const MOST_CALM_RESUMES = 6;
const EVENTS_IN_A_WAIT = 20;
const MOST_WAITS = 50;

/** Every pairing of these comes within 30 seeds. */
export const settingsOf = (seed) => ({
  args: [
    ...["-j", String(SLOTS), "--schedule", seed % 2 ? "phases" : "eager"],
    ...(seed % 3 === 0 ? [] : ["--keep-going"]),
  ],
  isGentle: seed % 5 === 0,
});

function hasSucceeded({ controller, run, cancellers }) {
  if (!controller?.ended) return false;
  const { code, stderr } = controller.ended;
  const holder = Number(/already has a controller: pid (\d+)/.exec(stderr)?.[1]);
  if (!cancellers.has(holder)) assert.notEqual(code, 2, stderr);
  if (code === 0) assert.equal(run.end?.status, "succeeded", `tea exited with 0: ${stderr}`);
  return code === 0;
}

function perhapsEditSource(user, count) {
  const edits = user.deeds.filter(({ kind }) => kind === "edit").length;
  if (!user.run || edits >= MOST_EDITS || user.random() > 0.1) return;
  const editable = [...user.plan.jobs].filter(([, { source }]) => source);
  if (editable.length === 0) return;
  const [node, { source }] = oneOf(user.random, editable);
  user.rig.write(source, `${node}, edit ${edits}\n`);
  user.note("edit", { node }).to = Date.now();
  count("edit source");
}

async function dealFaults(user, { faults = FAULTS, isGentle, rounds, count }) {
  const { random } = user;
  const deck = faults
    .filter((fault) => fault.isGentle || !isGentle)
    .flatMap((fault) => Array(fault.weight).fill(fault));
  for (let round = 0; round < rounds; round++) {
    user.look();
    if (hasSucceeded(user)) return;
    // Some faults come while the run has no controller.
    if (!user.isControlled && (!user.run || user.run.end || random() < 0.7)) {
      perhapsEditSource(user, count);
      await user.goOn();
      if (random() < 0.1) await pause(random() * 300);
      else await user.until(() => user.isInControl || !user.isControlled, "a controller");
    } else if (user.isInControl && user.run.isPaused && random() < 0.6) await user.steer("resume");
    await user.dawdle(8, 800);
    await oneOf(random, deck).deal(user, count);
  }
}

/** Until the rounds are over or the run has succeeded. */
export async function dealFaultsAndKills(user, options) {
  const killer = new Killer(user, seeded(Math.floor(user.random() * 2 ** 32)), options.count);
  const dealing = dealFaults(user, options).finally(() => killer.stop());
  await Promise.all([dealing, options.isGentle || killer.run()]);
}

/** A queue on a busy machine takes longer than one wait allows, so the wait starts anew while the run gets on. */
async function untilRunRests(user) {
  const rests = () => !user.isControlled || (user.isInControl && user.run.isPaused);
  for (let waits = 0; waits < MOST_WAITS; waits++) {
    const wanted = user.records.eventCount + EVENTS_IN_A_WAIT;
    await user.until(() => rests() || user.records.eventCount >= wanted, "the run to end");
    if (rests()) return;
  }
  assert.fail("left in peace, the run goes on and on");
}

export async function bringToEnd(user) {
  for (let resumes = 0; ; resumes++) {
    await untilRunRests(user);
    if (hasSucceeded(user)) return;
    assert.ok(resumes < MOST_CALM_RESUMES, `left in peace, the run still fails: ${user.controller.stderr}`);
    await (user.isControlled ? user.steer("resume") : user.goOn());
  }
}

/** `count` is called with the kind of each fault that is delivered. After a failure, the rig's root has the story. */
export async function crashRun(rig, { seed, size, rounds, count }) {
  const random = seeded(seed);
  const { args, isGentle } = settingsOf(seed);
  const user = new User(rig, seededPlan(random, size), random, args);
  try {
    await user.setUp();
    await dealFaultsAndKills(user, { isGentle, rounds, count });
    await bringToEnd(user);
    await Promise.all(user.answering.values());
    user.look();
    await checkOutcome(user, SLOTS);
  } catch (cause) {
    rig.write("../story.txt", user.story());
    throw new Error(`seed ${seed}: ${cause.message}`, { cause });
  }
}
