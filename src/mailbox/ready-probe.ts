// Tries a service's `ready` test, in its window: once before the service starts, and then until it passes.

import { setTimeout as pause } from "node:timers/promises";
import { runChild } from "../system/processes/child.ts";
import { EXIT } from "../text/diagnostic.ts";
import { masked } from "../text/secrets.ts";
import { Mailbox } from "./mailbox.ts";

/** A client may hang on a server that accepts before it can answer. The limit doubles, so a slow test passes in the end. */
const FIRST_TRY_SECONDS = 5;
const QUICK_TRIES = 30;
const KEPT_CHARACTERS = 4000;

/** True when it passes, and undefined when its time has run out. */
async function tryOnce(mailbox: Mailbox<"launched tea">, test: readonly string[], seconds: number) {
  let said = "";
  const onOutput = (chunk: Buffer) => {
    said = masked(said + chunk).slice(-KEPT_CHARACTERS);
  };
  const ending = await runChild(test, { tag: `ready-${process.pid}`, input: "", timeoutSeconds: seconds, onOutput });
  if (ending.kind === "exited" && ending.code === 0) return true;
  mailbox.write("unready", ending.kind === "timeout" ? `a try was given up after ${seconds}s` : said);
  return ending.kind === "timeout" ? undefined : false;
}

/** Else the nodes after it would test whatever is answering, and pass. */
async function requireUnready(mailbox: Mailbox<"launched tea">, test: readonly string[]): Promise<number> {
  if (!(await tryOnce(mailbox, test, FIRST_TRY_SECONDS))) return EXIT.success;
  const error = "Its ready test already passes, before the service has started";
  mailbox.write("error", error);
  mailbox.write("rejected", true);
  mailbox.write(
    "remedy",
    "Stop the server that answers it, or remove the file that it finds. The test must fail until this service is up.",
  );
  process.stderr.write(`tea: ${error}\n`);
  return EXIT.failure;
}

export async function probe(moment: string, folder: string, test: readonly string[]): Promise<number> {
  const mailbox = new Mailbox<"launched tea">(folder);
  if (moment === "before") return requireUnready(mailbox, test);
  // It may be the service's `stop_signal`, on which Node would open its debugger.
  process.on("SIGUSR1", () => process.exit(EXIT.failure));
  const wrapper = process.ppid;
  for (let [tries, seconds] = [0, FIRST_TRY_SECONDS]; !mailbox.has("exit") && process.ppid === wrapper; tries++) {
    const hasPassed = await tryOnce(mailbox, test, seconds);
    if (hasPassed) {
      mailbox.write("ready", true);
      return EXIT.success;
    }
    if (hasPassed === undefined) seconds *= 2;
    await pause(tries < QUICK_TRIES ? 100 : 500);
  }
  return EXIT.failure;
}
