// Turns a CLI's output and its exit code into events and an ending. It starts no process.
import type { Preset } from "../text/presets.ts";
import { Account } from "./adapters/account.ts";
import type { Reader } from "./adapters/adapter.ts";
import { ADAPTERS } from "./adapters/adapters.ts";
import { Json } from "./adapters/json.ts";
import type { Trouble } from "./adapters/trouble.ts";
import { brief, troubleAtStart } from "./adapters/trouble.ts";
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

  constructor({ preset, conversation, onEvent }: Pick<TurnRequest, "preset" | "conversation" | "onEvent">) {
    this.preset = preset;
    this.account = new Account(conversation, (event) => {
      // Whoever hears of the conversation may send it a message at once.
      if (event.kind === "conversation") this.recognised = true;
      onEvent(event);
    });
    this.reader = ADAPTERS[preset].reader(this.account);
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
    const { outcome, answer } = this.account;
    if (typeof outcome === "object") return this.troubled(outcome);
    if (code === 0 || (code === undefined && outcome === "done"))
      return { kind: "done", answer: answer || (this.recognised ? "" : this.plain.trim()) };
    if (code === undefined) return { kind: "stopped" };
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
