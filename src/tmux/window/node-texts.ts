// Fills in the placeholders of the texts that a window runs, and collects the variables that they need.

import type { Mailbox } from "../../mailbox/mailbox.ts";
import type { Bound, Scope } from "../../plan/placeholders/placeholders.ts";
import { bindingsIn, bindPlaceholders, fillPlaceholders } from "../../plan/placeholders/placeholders.ts";
import type { Job } from "../../plan/plan.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { shellWords, strictShellWords } from "../../system/processes/find-program.ts";

export class NodeTexts {
  readonly variables: Record<string, string> = {};
  /** What each placeholder stood for. */
  readonly values = new Map<string, string>();
  /** Why the first text that cannot be filled in cannot. */
  fault: string | undefined;

  constructor(
    private readonly job: Job,
    private readonly scope: Scope,
    private readonly mailbox: Mailbox,
    private readonly environment: Environment,
    readonly args: readonly string[] | undefined,
  ) {}

  plain(text: string): string {
    return this.take(text, fillPlaceholders(text, this.scope, this.job));
  }

  shell(text: string): string {
    return this.take(text, bindPlaceholders(text, { ...this.scope, shell: this.job.work.shell }));
  }

  /** Puts shell text in a file of the mailbox, and returns the words that run it. */
  script(name: "command" | "when" | "ready-test", text: string): string[] {
    const shell = (name === "command" ? strictShellWords : shellWords)(this.job.work.shell, this.environment);
    return [...shell, this.mailbox.write(name, `${this.shell(text)}\n`), ...(this.args ?? [])];
  }

  private take(text: string, { script, variables, fault }: Bound): string {
    for (const [name, { value }] of bindingsIn(text, this.scope)) if (value !== undefined) this.values.set(name, value);
    Object.assign(this.variables, variables);
    this.fault ??= fault;
    return script;
  }
}
