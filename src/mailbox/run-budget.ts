// The budget of a whole run. Each agent's task adds up the others' mailboxes itself, so it holds without a controller.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { replaceFile } from "../system/files/replace-file.ts";
import { unlessMissing } from "../system/system-error.ts";
import type { Budget } from "../text/usage.ts";
import { amountOf, parseBudget } from "../text/usage.ts";
import { Mailbox } from "./mailbox.ts";

interface Stored {
  readonly budget: string;
  /** What had been spent when a person last allowed as much again. */
  readonly allowedAt: number;
}

export class RunBudget {
  private readonly file: string;

  constructor(private readonly runFolder: string) {
    this.file = join(runFolder, "budget.json");
  }

  static around({ folder }: { folder: string }): RunBudget {
    return new RunBudget(dirname(dirname(folder)));
  }

  set(budget: string | undefined): void {
    if (budget !== undefined && budget !== this.stored()?.budget) this.store({ budget, allowedAt: 0 });
  }

  /** Undefined when the run has no budget. */
  standing(): { budget: Budget; spent: number; left: number } | undefined {
    const stored = this.stored();
    const budget = stored && parseBudget(stored.budget);
    if (!budget) return undefined;
    const attempts = join(this.runFolder, "attempts");
    const usages = readdirSync(attempts).map((window) => new Mailbox(join(attempts, window)).read("agent")?.usage);
    const spent = usages.reduce((sum, usage) => sum + (usage ? amountOf(usage, budget.unit) : 0), 0);
    return { budget, spent, left: stored.allowedAt + budget.amount - spent };
  }

  /** One answer serves all the nodes that ask. */
  allowAgain(): void {
    const [stored, standing] = [this.stored(), this.standing()];
    if (stored && standing && standing.left <= 0) this.store({ ...stored, allowedAt: standing.spent });
  }

  private stored(): Stored | undefined {
    return unlessMissing(() => JSON.parse(readFileSync(this.file, "utf8")));
  }

  private store(stored: Stored): void {
    replaceFile(this.file, JSON.stringify(stored));
  }
}
