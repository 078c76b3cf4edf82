// Turns a CLI's output and its exit code into events and an ending. It starts no process.
import type { Environment } from "../system/processes/environment.ts";
import type { Preset } from "../text/presets.ts";
import { Account } from "./adapters/account.ts";
import type { Reader } from "./adapters/adapter.ts";
import { ADAPTERS } from "./adapters/adapters.ts";
import { Json } from "./adapters/json.ts";
import { brief, type Trouble, troubleAtStart } from "./adapters/trouble.ts";
import type { FailureCause, TurnEnding, TurnRequest } from "./turn.ts";

const LONGEST_PLAIN_ANSWER = 4_000_000;
const STDERR_TAIL = 4000;

export function failure(preset: Preset, cause: FailureCause, detail: string): TurnEnding {
  const { install, login } = ADAPTERS[preset];
  const texts: Record<FailureCause, [what: string, remedy: string]> = {
    key: ["has no valid key or login", `To log in, ${login}.`],
    context: ["has filled its context", "Split the task into smaller ones, or choose a model with a larger context."],
    crash: ["crashed", `Read the end of its log, and check the installation with "tea doctor".`],
    missing: ["cannot be started", `Install it with "${install}", or put it on PATH.`],
    conversation: ["no longer has the conversation", "Run the task again, which begins a new conversation."],
    hook: ["was stopped by a hook", "Mend what the hook objects to, or turn it off for this project, and go on."],
    loop: ["went round in circles", "Make the prompt more exact, or choose another model, and go on."],
    refusal: [
      "ended its turn at a refusal",
      `Allow that in ${preset}'s own settings, or word the task so that it is not needed.`,
    ],
    unsent: ["never asked its model", "Look for a hook that blocks the prompt, and for a prompt that is too long."],
    cut: ["did not finish its turn", "Read the end of its log. The next try goes on in the same conversation."],
    wrote: [
      "changed something with permissions=read",
      "Undo that. If others work in this folder, give it sandbox=worktree.",
    ],
    sandbox: ["cannot be confined", `"tea doctor" has the remedy. confine=false runs it unconfined.`],
    flags: ["rejects its command line", `Check agent_args, and update it with "${install}".`],
    error: ["gave an error", "Check its model and agent_args, and its account and service, and then try again."],
  };
  const [what, remedy] = texts[cause];
  return { kind: "failed", cause, message: `${preset} ${what}: ${brief(detail)}`, remedy };
}

export class TurnReader {
  readonly account: Account;
  /** Whether any line was an event of its CLI. */
  recognised = false;
  private readonly preset: Preset;
  private readonly reader: Reader;
  private plain = "";
  private errors = "";
  private metering = Promise.resolve();

  constructor(
    { preset, conversation, onEvent }: Pick<TurnRequest, "preset" | "conversation" | "onEvent">,
    environment: Environment = process.env,
  ) {
    this.preset = preset;
    this.account = new Account(conversation, (event) => {
      // Whoever hears of the conversation may send it a message at once.
      if (event.kind === "conversation") this.recognised = true;
      onEvent(event);
    });
    this.reader = ADAPTERS[preset].reader(this.account, environment);
  }

  stdout(line: string): void {
    const event = Json.parse(line);
    if (event && this.heeding(() => this.reader.event(event))) this.recognised = true;
    else {
      if (this.plain.length < LONGEST_PLAIN_ANSWER) this.plain += `${line}\n`;
      this.account.emit({ kind: "unknown", line });
    }
  }

  stderr(line: string): void {
    if (this.heeding(() => this.reader.stderr?.(line)) || !line.trim()) return;
    this.errors = `${this.errors}\n${line}`.slice(-STDERR_TAIL);
    this.account.emit({ kind: "unknown", line });
  }

  /** One look at a time. What it cannot read, the stream tells later or nothing does. */
  meter(): Promise<void> {
    this.metering = this.metering.then(() => this.reader.meter?.()).catch(() => undefined);
    return this.metering;
  }

  /** What a CLI says while tea ends it must not hide why it is ended. */
  private heeding<T>(read: () => T): T {
    const { givenUp, outcome } = this.account;
    const result = read();
    if (givenUp) this.account.outcome = outcome;
    return result;
  }

  /** `code` is undefined when tea ended the CLI. */
  ending(code: number | undefined): TurnEnding {
    this.reader.finish?.();
    const { outcome, answer, refusal } = this.account;
    if (typeof outcome === "object") return this.troubled(outcome);
    if (outcome === "done" && !code) return { kind: "done", answer };
    if (code === undefined) return { kind: "stopped" };
    // Only a script that tells no events goes by its exit code.
    if (code === 0 && !this.recognised) return { kind: "done", answer: this.plain.trim() };
    if (code === 0 && refusal) return failure(this.preset, "refusal", refusal);
    if (code === 0) return failure(this.preset, "cut", "its events stop before the end");
    const errors = this.errors.trim().split("\n");
    const early = this.recognised ? undefined : errors.map(troubleAtStart).find(Boolean);
    if (early) return this.troubled(early);
    if (!this.recognised) return { kind: "exited", code };
    return failure(this.preset, "crash", [`exit code ${code}`, errors.at(-1)].filter(Boolean).join(", after "));
  }

  private troubled(trouble: Trouble): TurnEnding {
    return trouble.kind === "fault" ? failure(this.preset, trouble.cause, trouble.detail) : trouble;
  }
}
