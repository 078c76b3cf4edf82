// What agents spend, and the budgets over it. A run, an attempt and a task each have a ledger, and name it in the
// environment of all that they start. An agent at any depth writes to each ledger around it and is held by the budget of
// each, so no controller is needed.

import { mkdirSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { OwnerLock } from "../system/files/owner-lock.ts";
import type { Environment } from "../system/processes/environment.ts";
import { errorCode, unlessMissing } from "../system/system-error.ts";
import { type Preset, TELLS_COST } from "../text/presets.ts";
import { addUsage, amountOf, type Budget, NO_USAGE, parseBudget, type Usage } from "../text/usage.ts";
import { Mailbox } from "./mailbox.ts";
import type { Spent } from "./messages.ts";

/** A share is never so small that an agent is stopped more often than this for each of those that share. */
const MOST_SHARES = 4;

export interface LedgerPlace {
  readonly folder: string;
  readonly of: "run" | "attempt" | "task";
  /** How many nodes of that run may spend beside each other, this one included. */
  readonly sharers?: number;
}

export interface Balance {
  readonly ledger: Ledger;
  readonly budget: Budget;
  readonly spent: number;
  readonly left: number;
}

const rounded = (amount: number) => Number(amount.toFixed(6));

export const ledgersIn = ({ TEA_LEDGERS }: Environment): LedgerPlace[] => JSON.parse(TEA_LEDGERS || "[]");

export const withLedgers = (environment: Environment, ...more: LedgerPlace[]) => ({
  TEA_LEDGERS: JSON.stringify([...ledgersIn(environment), ...more]),
});

export class Ledger {
  readonly mailbox: Mailbox<"guest">;

  constructor(readonly place: LedgerPlace) {
    this.mailbox = new Mailbox(place.folder);
  }

  /** `before` is what was spent while there was no ledger. */
  open(budget: string | undefined, before: Usage | undefined): void {
    const { mailbox } = this;
    mkdirSync(mailbox.folder, { recursive: true, mode: 0o700 });
    if (before && !mailbox.has("spent-1")) mailbox.publish("spent-1", { usage: before });
    if (budget === mailbox.read("allowance")?.budget) return;
    if (budget === undefined) rmSync(mailbox.path("allowance"), { force: true });
    else mailbox.replace("allowance", { budget, allowedAt: 0 });
  }

  entries(): Spent[] {
    const entries: Spent[] = [];
    for (let entry = this.mailbox.read("spent-1"); entry; entry = this.mailbox.read(`spent-${entries.length + 1}`))
      entries.push(entry);
    return entries;
  }

  total(): Usage {
    return this.entries().reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE);
  }

  /** Undefined without a budget. */
  standing(): Balance | undefined {
    const allowance = this.mailbox.read("allowance");
    const budget = allowance && parseBudget(allowance.budget);
    if (!budget) return undefined;
    const spent = amountOf(this.total(), budget.unit);
    return { ledger: this, budget, spent, left: rounded(allowance.allowedAt + budget.amount - spent) };
  }

  /** One answer serves all the nodes that ask. */
  allowAgain(): void {
    const [allowance, standing] = [this.mailbox.read("allowance"), this.standing()];
    if (allowance && standing && standing.left <= 0)
      this.mailbox.replace("allowance", { ...allowance, allowedAt: standing.spent });
  }
}

/** `preset` is undefined for a command, of which tea knows nothing. */
export function whyUncounted(preset: Preset | undefined, { unit }: Budget): string | undefined {
  if (!preset) return "tea cannot see what a shell command spends";
  return unit === "usd" && !TELLS_COST.includes(preset) ? `${preset} does not tell its cost` : undefined;
}

function dollarsClaimed({ claim, usage }: Spent): number {
  try {
    if (claim?.host === hostname()) process.kill(claim.pid, 0);
  } catch (error) {
    if (errorCode(error) === "ESRCH") return 0;
  }
  return claim ? Math.max(0, claim.upTo - amountOf(usage, "usd")) : 0;
}

/** One agent's entry in the ledgers around it. */
export class Spender {
  private readonly ledgers: Ledger[];
  private readonly numbers = new Map<Ledger, number | undefined>();
  private own: Spent = { usage: NO_USAGE };

  constructor(environment: Environment) {
    this.ledgers = ledgersIn(environment).map((place) => new Ledger(place));
  }

  get usage(): Usage {
    return this.own.usage;
  }

  /** The innermost first. */
  standings(): Balance[] {
    return this.ledgers.flatMap((ledger) => ledger.standing() ?? []).reverse();
  }

  firstOver(): Balance | undefined {
    return this.standings().find(({ left }) => left <= 0);
  }

  /** Why a budget around it could not hold this agent. */
  whyUncounted(preset: Preset | undefined): string | undefined {
    return this.standings()
      .map(({ budget }) => whyUncounted(preset, budget))
      .find(Boolean);
  }

  add(preset: Preset, usage: Usage): void {
    this.write({ preset, usage: addUsage(this.own.usage, usage) });
  }

  /** The dollars that its next turn may have. Infinity without such a budget, and 0 while others have claimed them all. */
  share(): number {
    const shares = this.standings().map(({ ledger, budget, left }) => {
      if (budget.unit !== "usd") return Infinity;
      const inside = this.ledgers.slice(this.ledgers.indexOf(ledger));
      const sharers = inside.reduce((product, { place }) => product * (place.sharers ?? 1), 1);
      const free = ledger.entries().reduce((rest, entry) => rest - dollarsClaimed(entry), left);
      return Math.min(free, Math.max(left, budget.amount / MOST_SHARES) / sharers);
    });
    return Math.max(0, rounded(Math.min(...shares)));
  }

  /** Takes its share until `release`. Claude tells its cost only at the end of a turn, so others could not see it go. */
  async claim(): Promise<number> {
    const outermost = this.standings().findLast(({ budget }) => budget.unit === "usd");
    if (!outermost) return Infinity;
    return new OwnerLock(join(outermost.ledger.place.folder, "claims")).hold(async () => {
      const share = this.share();
      this.write({ claim: { upTo: amountOf(this.usage, "usd") + share, pid: process.pid, host: hostname() } });
      return share;
    });
  }

  get hasUsedItsClaim(): boolean {
    return this.own.claim !== undefined && rounded(dollarsClaimed(this.own)) === 0;
  }

  release(): void {
    if (this.own.claim) this.write({ claim: undefined });
  }

  /** A ledger is gone once its task is done, or its run has been cleaned away. */
  private write(change: Partial<Spent>): void {
    this.own = { ...this.own, ...change };
    for (const ledger of this.ledgers) {
      const number = this.numbers.get(ledger);
      if (number) unlessMissing(() => ledger.mailbox.replace(`spent-${number}`, this.own));
      else
        this.numbers.set(
          ledger,
          unlessMissing(() => ledger.mailbox.post("spent", this.own)),
        );
    }
  }
}
