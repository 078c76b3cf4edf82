// What an adapter has made of a turn so far.

import { addUsage, NO_USAGE, type Usage } from "../../text/usage.ts";
import type { AgentEvent, StoredConversation } from "../turn.ts";
import type { Trouble } from "./trouble.ts";

export class Account {
  conversation: StoredConversation | undefined;
  /** The agent's last message. */
  answer = "";
  /** What its last final event said. */
  outcome: Trouble | "done" | undefined;
  /** Tea ends the CLI, and `outcome` says why. */
  givenUp = false;
  /** Messages that were written to its stdin, and that it has not echoed yet. */
  untaken = 0;
  /** There is a sign that the model was asked in this turn. */
  hasReplied = false;
  /** The last thing that happened was this refusal. */
  refusal: string | undefined;
  /** Subagents are at work in the background, and the agent goes on when they end. */
  hasHelpers = false;
  readonly emit: (event: AgentEvent) => void;

  constructor(conversation: StoredConversation | undefined, emit: (event: AgentEvent) => void) {
    this.conversation = conversation;
    this.emit = (event) => {
      if (event.kind === "text" || event.kind === "tool") this.refusal = undefined;
      if (event.kind === "denial") this.refusal = event.what;
      this.hasReplied ||= event.kind === "text" || event.kind === "tool" || event.kind === "usage";
      emit(event);
    };
  }

  identify(id: string): void {
    if (!id || id === this.conversation?.id) return;
    this.conversation = { ...this.conversation, id };
    this.emit({ kind: "conversation", conversation: this.conversation });
  }

  says(text: string): void {
    if (!text.trim()) return;
    this.answer = text.trim();
    this.emit({ kind: "text", text: this.answer });
  }

  spent(usage: Usage): void {
    if (usage.input_tokens || usage.output_tokens || usage.cost_usd) this.emit({ kind: "usage", usage });
  }

  /** Notes a running total, and returns what is new in it. */
  growth(totals: Usage): Usage {
    // A turn that fails at once tells zeros, which are no total.
    if (!totals.input_tokens && !totals.cost_usd) return NO_USAGE;
    const more = addUsage(totals, this.conversation?.totals ?? NO_USAGE, -1);
    if (this.conversation) {
      this.conversation = { id: this.conversation.id, totals };
      this.emit({ kind: "conversation", conversation: this.conversation });
    }
    // A total that shrank was begun anew.
    return Math.min(more.input_tokens, more.output_tokens, more.cost_usd ?? 0) < 0 ? totals : more;
  }

  /** For a CLI that would go on trying in vain. */
  giveUp(trouble: Trouble): void {
    this.outcome = trouble;
    this.givenUp = true;
  }
}
