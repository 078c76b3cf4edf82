// Where a screen's turn stands, from its hooks and its transcript. Claude Code and Codex have hooks of one shape.

import { Account } from "../adapters/account.ts";
import type { Json } from "../adapters/json.ts";
import { brief } from "../adapters/trouble.ts";
import type { TurnRequest } from "../turn.ts";

export const COMMON_HOOKS = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PermissionRequest", "Stop"];

/** At `stopping` the agent has finished, but a hook of the user's may still send it back to work. */
export type Phase = "starting" | "working" | "interrupted" | "stopping" | "over";

const ASKING_TOOLS = /^(AskUserQuestion|request_user_input)$/;

export class ScreenState {
  readonly account: Account;
  phase: Phase = "starting";
  transcript = "";
  /** The tool calls that have begun and not ended, each with what it asks of a person. Any of them may open a dialog. */
  readonly calls = new Map<string, { readonly what: string; question?: string | undefined }>();

  constructor({ conversation, onEvent }: Pick<TurnRequest, "conversation" | "onEvent">) {
    this.account = new Account(conversation, onEvent);
  }

  get question(): string | undefined {
    return [...this.calls.values()].find(({ question }) => question)?.question;
  }

  enter(phase: Phase): void {
    this.phase = phase;
    if (phase !== "working") this.calls.clear();
  }

  hook(event: Json): void {
    const [name, tool, id] = [event.text("hook_event_name"), event.text("tool_name"), event.text("tool_use_id")];
    const summary = event.at("tool_input").subject;
    const what = brief(`${tool} ${summary}`);
    const isOwn = !event.text("agent_id");
    // Before its first prompt, a conversation is not stored, and could not be resumed.
    if (name === "UserPromptSubmit" && isOwn) {
      this.account.identify(event.text("session_id"));
      this.transcript = event.text("transcript_path");
      this.account.outcome = undefined;
      this.enter("working");
    } else if (name === "PreToolUse") {
      if (isOwn) this.enter("working");
      this.calls.set(id, ASKING_TOOLS.test(tool) ? { what, question: "has a question" } : { what });
      this.account.emit({ kind: "tool", name: tool, summary });
    } else if (name === "PermissionRequest") {
      // It does not name its call.
      const calls = [...this.calls.values()];
      const call = calls.findLast((open) => open.what === what) ?? calls.at(-1);
      if (call) call.question ??= `asks to use ${what}`;
      else this.calls.set(id, { what, question: `asks to use ${what}` });
    } else if (name.startsWith("PostToolUse")) {
      this.calls.delete(id);
      this.calls.delete("");
    } else if (name === "Stop" && isOwn) {
      this.says(event.text("last_assistant_message"));
      this.enter("stopping");
    }
  }

  /** A last message comes both from a hook and from the transcript. */
  says(text: string): void {
    if (text.trim() !== this.account.answer) this.account.says(text);
  }
}
