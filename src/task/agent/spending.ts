// Holds a task's agent to its budget and to those around it, and asks a person once one is used up.

import { type Balance, Ledger, Spender, withLedgers } from "../../mailbox/ledger.ts";
import { RETRY_OR_HANDOFF } from "../../mailbox/questions.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { type Preset, presetNamed } from "../../text/presets.ts";
import { addUsage, formatAmount, NO_USAGE } from "../../text/usage.ts";
import { TaskFailure } from "../task.ts";
import type { AgentHost } from "./host.ts";

const LOOK_AGAIN_MS = 10 * 60_000;

const overBudget = (what: string, remedy: string) =>
  new TaskFailure(`Over budget: ${what}`, { isPermanent: true, handsOff: true, remedy });

export class Spending {
  /** For all of the task's steps, so that an agent in its test counts too. */
  readonly variables: Environment;
  readonly spender: Spender;

  constructor(private readonly host: Pick<AgentHost, "task" | "progress" | "ask">) {
    const { task, progress } = host;
    const place = { folder: progress.path("spending"), of: "task" } as const;
    const { spent, allowedAt = NO_USAGE } = progress.record.agent ?? {};
    // A budget that a node only inherits, and has no use for, is passed over.
    new Ledger(place).open(presetNamed(task.agent) && task.budget, spent && addUsage(spent, allowedAt, -1));
    this.variables = withLedgers(process.env, place);
    this.spender = new Spender(this.variables);
  }

  requireCounted(preset: Preset | undefined): void {
    const why = this.spender.whyUncounted(preset);
    const remedy = preset ? "Give the budget in tokens." : "Make the agent a preset.";
    if (why) throw new TaskFailure(`A budget cannot hold this agent: ${why}`, { isPermanent: true, remedy });
  }

  /** Returns when the agent may have another turn. */
  async requireRoom(): Promise<void> {
    for (let over = this.spender.firstOver(); over; over = this.spender.firstOver()) await this.askForMore(over);
  }

  /** Returns the dollars for a turn, or undefined after a wait for others to give theirs back. */
  async claim(): Promise<number | undefined> {
    const { spender } = this;
    const share = await spender.claim();
    if (share > 0) return share;
    spender.release();
    const until = Date.now() + LOOK_AGAIN_MS;
    const text = "Other agents are spending what is left of the budget. It goes on by itself when one of them ends";
    const question = { text, choices: RETRY_OR_HANDOFF, isGate: false, until: new Date(until).toISOString() };
    const isMoot = () => spender.share() > 0 || !!spender.firstOver() || Date.now() > until;
    if ((await this.host.ask(question, isMoot)) === "handoff")
      throw overBudget("others have what is left", "Raise it, and go on.");
    return undefined;
  }

  private async askForMore({ ledger, budget, spent }: Balance): Promise<void> {
    const isRuns = ledger.place.of === "run";
    const whose = isRuns ? "The run's" : "Its";
    const [limit, used] = [budget.amount, spent].map((amount) => formatAmount(amount, budget.unit));
    const text = `${whose} budget of ${limit} is used up, at ${used}. Retry with as much again, or hand off?`;
    const isMoot = () => (ledger.standing()?.left ?? 1) > 0;
    if ((await this.host.ask({ text, choices: RETRY_OR_HANDOFF, isGate: false }, isMoot)) === "handoff")
      throw overBudget(
        `${whose.toLowerCase()} ${limit} is used up`,
        `Raise ${isRuns ? "--budget" : "the node's budget"}, and go on.`,
      );
    ledger.allowAgain();
  }
}
