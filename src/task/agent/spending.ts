// Counts what a task's agents spend, and asks a person once that is past the task's budget or the run's.

import { RETRY_OR_HANDOFF } from "../../mailbox/questions.ts";
import { RunBudget } from "../../mailbox/run-budget.ts";
import type { Budget } from "../../text/usage.ts";
import { addUsage, amountOf, formatAmount, parseBudget } from "../../text/usage.ts";
import { TaskFailure } from "../task.ts";
import type { AgentHost } from "./preset-agent.ts";
import { NEW_AGENT } from "./record.ts";

interface Standing {
  readonly whose: "Its" | "The run's";
  readonly budget: Budget;
  readonly spent: number;
  readonly left: number;
}

export class Spending {
  private readonly ofRun: RunBudget | undefined;

  constructor(private readonly host: AgentHost) {
    this.ofRun = host.link && RunBudget.around(host.link.mailbox);
  }

  isOver(): boolean {
    return this.standings().some(({ left }) => left <= 0);
  }

  dollarsLeft(): number | undefined {
    const amounts = this.standings().flatMap(({ budget, left }) => (budget.unit === "usd" ? left : []));
    return amounts.length > 0 ? Math.min(...amounts) : undefined;
  }

  /** Returns when the agent may have another turn. */
  async requireRoom(): Promise<void> {
    const { progress } = this.host;
    for (let over = this.firstOver(); over; over = this.firstOver()) {
      const { whose, budget, spent } = over;
      const [limit, used] = [budget.amount, spent].map((amount) => formatAmount(amount, budget.unit));
      const text = `${whose} budget of ${limit} is used up, at ${used}. Retry with as much again, or hand off?`;
      const isMoot = () => this.firstOver()?.whose !== whose;
      if ((await this.host.ask({ text, choices: RETRY_OR_HANDOFF, isGate: false }, isMoot)) === "handoff") {
        const remedy = `Raise ${whose === "Its" ? "the node's budget" : "--budget"}, and go on.`;
        throw new TaskFailure(`Over budget: ${whose.toLowerCase()} ${limit} is used up`, {
          isFinal: true,
          handsOff: true,
          remedy,
        });
      }
      const { agent = NEW_AGENT } = progress.record;
      if (whose === "Its") progress.save({ agent: { ...agent, allowedAt: agent.spent } });
      else this.ofRun?.allowAgain();
    }
  }

  private firstOver(): Standing | undefined {
    return this.standings().find(({ left }) => left <= 0);
  }

  private standings(): Standing[] {
    const { spent, allowedAt } = this.host.progress.record.agent ?? NEW_AGENT;
    const budget = parseBudget(this.host.task.budget ?? "");
    const own = budget && {
      budget,
      spent: amountOf(spent, budget.unit),
      left: budget.amount - amountOf(addUsage(spent, allowedAt, -1), budget.unit),
    };
    const ofRun = this.ofRun?.standing();
    return [
      ...(own ? [{ ...own, whose: "Its" as const }] : []),
      ...(ofRun ? [{ ...ofRun, whose: "The run's" as const }] : []),
    ];
  }
}
