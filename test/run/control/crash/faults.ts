// The faults that go to the controller, one after the other. Each calls `count` only for what it has delivered to a live target.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { sendSignal } from "../../../../src/system/processes/process-tree.ts";
import { isInMerge } from "./kills.ts";
import { checkNoneLeft } from "./leftovers.ts";
import { oneOf } from "./seeded-plan.ts";
import { killServer } from "./tmux-kills.ts";

/** Longer than the time within which tea takes two signals for one. */
const SECOND_PRESS_MS = 230;

const hasEventSince = (user, { from }, isIt) => user.run.events.some((event) => event.at >= from && isIt(event));

async function killController(user, count) {
  if (!user.isControlled) return;
  const { controller } = user;
  controller.kill("SIGKILL");
  const { signal } = await controller.done;
  user.look();
  // One that was still starting had nothing to lose.
  if (signal === "SIGKILL" && user.run?.controller === controller.child.pid) count("kill controller");
}

/** Now and then the controller dies in the middle of what it was asked to do. */
async function perhapsCutShort(user, count, work) {
  const cutShort = async () => {
    const { controller } = user;
    await user.dawdle(3, 500);
    if (user.controller === controller) await killController(user, count);
  };
  const [result] = await Promise.all([work, user.random() < 0.3 && cutShort()]);
  return result;
}

async function cancelNode(user, count) {
  const running = user.records.open().filter((each) => each.run === user.run && !user.records.hasExited(each));
  const attempt = running.find(isInMerge) ?? oneOf(user.random, running);
  if (!attempt) return;
  const deed = user.note("cancel", { node: attempt.node });
  const cancel = user.start("cancel", attempt.node);
  const { code, stderr } = await perhapsCutShort(user, count, endOf(user, cancel));
  deed.to = Date.now();
  user.look();
  assert.equal(code, 0, stderr);
  assert.ok(attempt.end, `${attempt.tag} goes on after its cancel`);
  await checkNoneLeft(user);
  if (hasEventSince(user, deed, ({ type, node }) => type === "node_stopping" && node === attempt.node))
    count("cancel node");
}

const endOf = (user, command) => user.until(() => command.ended, `${command.child.spawnargs.slice(2)} to end`);

async function checkStopped(user) {
  user.look();
  const open = user.records.open().filter(({ run }) => run === user.run);
  assert.deepEqual(
    open.map(({ tag }) => tag),
    [],
    "they go on after the run was stopped",
  );
  await checkNoneLeft(user);
}

async function pressCtrlC(user, count, isTwice) {
  if (!user.isInControl) return;
  const { controller } = user;
  const press = () => sendSignal(-controller.child.pid, "SIGINT");
  const deed = user.note("stop", { isHurried: isTwice });
  const isTaken = () => hasEventSince(user, deed, ({ by }) => by === "SIGINT");
  press();
  if (isTwice) {
    await user.until(() => isTaken() || controller.ended);
    await Promise.race([pause(SECOND_PRESS_MS), controller.done]);
    user.look();
    if (!controller.ended && !user.run.end) count("second Ctrl-C");
    if (!controller.ended) press();
  }
  const { code, signal, stderr } = await perhapsCutShort(user, count, endOf(user, controller));
  user.look();
  // A stop that was cut short is finished by whoever takes the run next.
  deed.to = signal && !user.run.end ? Infinity : Date.now();
  if (!isTaken()) return;
  count("Ctrl-C");
  if (signal === "SIGKILL") return;
  assert.ok(user.run.end, `after Ctrl-C, tea ended with ${signal ?? code} and no verdict: ${stderr}`);
  await checkStopped(user);
}

async function killTmuxServer(user, count) {
  const deed = user.note("kill server");
  const running = user.records.open().filter((attempt) => !deed.exited.has(attempt));
  const wasThere = await killServer(user.rig, user.random() < 0.5);
  deed.to = Date.now();
  if (!wasThere) user.forget(deed);
  else if (running.length > 0) count("kill tmux server");
}

/**
 * `weight` is how often it is dealt. One that `isGentle` stops no job, so the checks excuse nothing for it.
 * One that `repeatsWork` asks for a finished job again.
 */
export const FAULTS = [
  { weight: 6, isGentle: true, deal: killController },
  { weight: 4, deal: cancelNode },
  { weight: 1, deal: killTmuxServer },
  { weight: 1, deal: (user, count) => pressCtrlC(user, count, false) },
  { weight: 1, deal: (user, count) => pressCtrlC(user, count, true) },
  {
    weight: 1,
    async deal(user, count) {
      if (!user.run || (user.isControlled && !user.isInControl)) return;
      const deed = user.note("stop");
      const { code, stderr } = await perhapsCutShort(user, count, endOf(user, user.start("cancel")));
      deed.to = Date.now();
      assert.ok(code === 0 || /Not torn down/.test(stderr), stderr);
      await checkStopped(user);
      await user.until(() => !user.isControlled, "the cancelled controller to end");
      if (hasEventSince(user, deed, ({ type }) => type === "cancel")) count("cancel run");
    },
  },
  {
    weight: 2,
    repeatsWork: true,
    async deal(user, count) {
      // Mostly a recent one: going back to the first nodes each time would keep the run from its last.
      const begun = [...user.records.attempts.values()].filter(({ run }) => run === user.run);
      const attempt = oneOf(user.random, user.random() < 0.9 ? begun.slice(-5) : begun);
      if (attempt && (await perhapsCutShort(user, count, user.retry(attempt.node)))) count("retry");
    },
  },
  {
    weight: 1,
    isGentle: true,
    async deal(user, count) {
      if (user.isInControl && (await perhapsCutShort(user, count, user.steer("pause")))) count("pause");
    },
  },
];
