// Follows a running screen: tells when it needs a person, types messages into it, and knows when to close it.

import { appendFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { printable } from "../../text/printable.ts";
import type { OwnPane } from "../../tmux/own-pane.ts";
import { GrowingFile } from "../adapters/growing-file.ts";
import type { TurnRequest } from "../turn.ts";
import type { HookFolder, ScreenAdapter, ScreenReader } from "./screen-adapter.ts";
import { type Phase, ScreenState } from "./screen-state.ts";

/** A screen that has not taken its prompt by then is taken to wait at a dialog. */
const START_MS = 15_000;
/** Its transcript and its cost lag behind its hooks, and a message that it has queued begins a further turn. */
const SETTLE_MS = 1000;
const SETTLE_AFTER_TYPING_MS = 4000;
/** For a transcript that never says that the turn is over. It is as long as a hook of the user's may well take. */
const STOPPING_MS = 120_000;
const LOOK_MS = 1000;
/** An Enter that comes with a paste is taken for a part of it. */
const PASTE_MS = 400;

const DIALOG_KEYS =
  /\besc(?: to)? (?:cancel|back|go back|close|exit|quit)\b|\benter(?: to)? (?:confirm|continue|select|submit)\b/i;
/** The screen would take it for a command of its own, or for the shell's. */
const COMMAND = /^[/!#?&]/;

function showsDialog(lines: readonly string[]): boolean {
  return DIALOG_KEYS.test(
    lines
      .filter((line) => line.trim())
      .slice(-2)
      .join(" "),
  );
}

export class ScreenWatch {
  readonly state: ScreenState;
  pane: OwnPane | undefined;
  private readonly request: TurnRequest;
  private readonly hooks: HookFolder;
  private readonly reader: ScreenReader;
  private readonly startedAt = Date.now();
  private transcript: GrowingFile | undefined;
  private hasRows = false;
  private last: { phase: Phase; since: number } = { phase: "starting", since: performance.now() };
  private look = { at: 0, isDialog: false, isTrust: false };
  /** The question whose dialog was on the screen at the last look, or had been answered already. */
  private shown: string | undefined;
  private need: string | undefined;
  private readonly messages: string[] = [];
  private hasTyped = false;
  private hasGone = false;
  private cost = 0;

  constructor(request: TurnRequest, adapter: ScreenAdapter, hooks: HookFolder) {
    this.request = request;
    this.hooks = hooks;
    this.state = new ScreenState({
      conversation: request.conversation,
      onEvent: (event) => {
        if (event.kind === "usage") this.cost += event.usage.cost_usd ?? 0;
        request.onEvent(event);
      },
    });
    this.reader = adapter.reader(this.state);
  }

  say(text: string): boolean {
    const message = printable(text).trim();
    const { phase } = this.state;
    const isOpen = phase === "interrupted" || (phase === "working" && !this.need);
    if (!this.pane || this.hasGone || !isOpen || !message || COMMAND.test(message)) return false;
    this.messages.push(message);
    if (!this.hooks.isHeld) this.hooks.hold(true);
    return true;
  }

  /** Reads what is new. */
  private read(): void {
    const { state } = this;
    // Rows are fetched first and heeded last. Else one could be heeded before the hook that came ahead of it.
    const rows = this.transcript?.read() ?? [];
    for (const event of this.hooks.events.read()) {
      appendFileSync(this.request.streamFile, `${JSON.stringify(event.value)}\n`, { mode: 0o600 });
      state.hook(event);
      this.reader.hook?.(event);
    }
    for (const row of rows) {
      // A transcript that is resumed begins with the earlier turns. Some rows have no time.
      const time = row.text("timestamp");
      if (time ? Date.parse(time) < this.startedAt : !this.hasRows) continue;
      this.hasRows = true;
      this.reader.row(row);
    }
    if (state.transcript && state.transcript !== this.transcript?.path) {
      this.transcript = new GrowingFile(state.transcript);
      this.read();
    }
  }

  /** True when the screen is to be closed. */
  async step(): Promise<boolean> {
    const { state } = this;
    const isHeld = this.hooks.isHeld;
    this.read();
    if (state.phase !== this.last.phase) this.last = { phase: state.phase, since: performance.now() };
    if (this.cost > (this.request.maxCostUsd ?? Infinity) && state.phase === "working")
      state.account.giveUp({ kind: "budget" });
    if (state.account.givenUp) return true;
    // Only a tool call opens a dialog, and the hook before it is held. So none can come between the look and the Enter.
    const mayType = isHeld && state.calls.size === 0 && !state.account.outcome;
    if (mayType || performance.now() > this.look.at + LOOK_MS) await this.lookAtPane();
    if (mayType && !this.look.isDialog) await this.type();
    this.hooks.hold(this.messages.length > 0);
    this.tell(this.needOfPerson());
    return this.isOver();
  }

  /** The screen has gone. */
  finish(): void {
    this.hasGone = true;
    this.read();
    this.tell(undefined);
  }

  private tell(need: string | undefined): void {
    if (need === this.need) return;
    this.need = need;
    this.request.onEvent({ kind: "needs_person", text: need && `${this.request.preset} ${need}` });
  }

  private async lookAtPane(): Promise<void> {
    const lines = (await this.pane?.lines()) ?? [];
    const isTrust = lines.some((line) => /trust this (folder|repository)/i.test(line));
    this.look = { at: performance.now(), isDialog: showsDialog(lines), isTrust };
    const { question, calls } = this.state;
    // No hook tells that a person has agreed, until the command has ended.
    if (!this.look.isDialog && question && question === this.shown)
      for (const call of calls.values()) call.question = undefined;
    const isBusy = lines.some((line) => line.includes("esc to interrupt"));
    this.shown = this.look.isDialog || isBusy ? question : undefined;
    this.reader.screen?.(lines);
  }

  private async type(): Promise<void> {
    // The space closes the list of files that a last word with @ would open, in which Enter chooses.
    await this.pane?.paste(`${this.messages.splice(0).join("\n\n")} `);
    await pause(PASTE_MS);
    await this.pane?.pressEnter();
    await pause(PASTE_MS);
    this.hasTyped = true;
    this.last.since = performance.now();
  }

  private needOfPerson(): string | undefined {
    const { phase, question, account } = this.state;
    if (question) return question;
    if (account.outcome) return undefined;
    if (this.look.isDialog)
      return phase === "starting" && this.look.isTrust ? "asks whether to trust this folder" : "shows a dialog";
    if (phase === "interrupted") return "was interrupted, and waits for a message";
    return phase === "starting" && performance.now() > this.last.since + START_MS
      ? "has not taken its prompt, and may show a dialog"
      : undefined;
  }

  private isOver(): boolean {
    const { phase, account } = this.state;
    const waited = performance.now() - this.last.since;
    if (account.outcome) return waited > SETTLE_MS;
    if (this.messages.length > 0) return false;
    if (phase === "stopping" && this.hasRows) return waited > STOPPING_MS;
    return (phase === "over" || phase === "stopping") && waited > (this.hasTyped ? SETTLE_AFTER_TYPING_MS : SETTLE_MS);
  }
}
