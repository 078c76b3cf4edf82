// Runs a plan of tasks that merge through the queue, under faults and beside a person who works in the checkout.
import { seeded } from "../../../seeded.ts";
import { checkOutcome } from "./checks.ts";
import { bringToEnd, dealFaultsAndKills, SLOTS, settingsOf } from "./crash-run.ts";
import { FAULTS } from "./faults.ts";
import { mergesChecks } from "./merges-checks.ts";
import { mergesPlan } from "./merges-plan.ts";
import { Person } from "./person.ts";
import { User } from "./user.ts";

/** A node that finds another branch checked out waits until the person is back. Stops can use up a task's fixes. */
class PatientUser extends User {
  answers({ choices }) {
    return choices[0] === "retry";
  }
}

/** As `crashRun`. `size` is the number of tasks. */
export async function mergesRun(rig, { seed, size, rounds, count }) {
  const random = seeded(seed);
  const { args, isGentle } = settingsOf(seed);
  const plan = mergesPlan(random, size, seed % 4 === 0 ? "soak" : undefined);
  const user = new PatientUser(rig, plan, random, [...args, "--ask", random() < 0.5 ? "wait" : "never"]);
  const person = new Person(user, seeded(Math.floor(random() * 2 ** 32)), count);
  const faults = FAULTS.filter(({ repeatsWork }) => !repeatsWork);
  try {
    await user.setUp();
    const dealing = dealFaultsAndKills(user, { faults, isGentle, rounds, count }).finally(() => person.stop());
    // Neither may go on in a rig that is being cleared away.
    for (const { status, reason } of await Promise.allSettled([dealing, person.run()]))
      if (status === "rejected") throw reason;
    await bringToEnd(user);
    user.look();
    await checkOutcome(user, SLOTS, mergesChecks(person));
  } catch (cause) {
    rig.write("../story.txt", user.story());
    throw new Error(`seed ${seed}: ${cause.message}`, { cause });
  }
}
