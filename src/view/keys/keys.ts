// The keys of every view of a live run: what is selected, what is open, and what each key does.

import type { Reply } from "../../mailbox/requests.ts";
import { refusalOf } from "../../run/control/requests.ts";
import { liveAttempt, type NodeState, questionOf, type RunState, selectedIn } from "../../run/model/state.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { reasonOf } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { nodeName } from "../../text/printable.ts";
import type { Colour, Paint } from "../style.ts";
import { acceptanceOf, type KeyAction, NODE_KEYS, warningFor } from "./actions.ts";
import { answering, confirmation, type Dialog, helpLines, logLines, type PanelRoom, wrapped } from "./dialogs.ts";
import { isCharacter, keysIn, TypingGuard } from "./typing.ts";
import { wayBack } from "./window-visit.ts";

export interface KeysHost {
  readonly folder: RunFolder;
  state(): RunState;
  /** The nodes that the view shows, in its order. The selection goes through these first. */
  listed(): NodeState[];
  /** It stands as selected until the user selects one. */
  suggested(): NodeState | undefined;
  /** Of a view that lays its nodes out in numbered tiles. */
  tiles?(): { readonly shown: readonly NodeState[]; readonly across: number } | undefined;
  send(action: KeyAction): Promise<Reply>;
  goTo(node: NodeState): Promise<void>;
  /** Missing where the run would not go on without this process. */
  readonly leave?: (() => void) | undefined;
  redraw(): void;
}

const ALONG: Record<string, number> = { tab: 1, right: 1, l: 1, backtab: -1, left: -1, h: -1 };
const DOWN: Record<string, number> = { down: 1, j: 1, up: -1, k: -1 };
const MESSAGE_MS = 6000;

const isMove = (key: string) => key in ALONG || key in DOWN;

/** Changes when what the user saw of a node no longer holds. */
const standingOf = (node: NodeState | undefined) =>
  node && `${node.progress.status} ${node.attempts.length} ${liveAttempt(node)?.questions.length}`;

/** The node that a key was pressed for, as it was then. */
interface Subject {
  readonly node: NodeState | undefined;
  readonly standing: string | undefined;
}

export class Keys {
  private readonly guard = new TypingGuard();
  private selectedId: string | undefined;
  private opened: "help" | "log" | undefined;
  private asking: { readonly dialog: Dialog; readonly subject: Subject } | undefined;
  private message: { readonly text: string; readonly colour: Colour; readonly until: number } | undefined;

  constructor(private readonly host: KeysHost) {}

  get selected(): NodeState | undefined {
    return this.chosen ?? this.host.suggested();
  }

  private get chosen(): NodeState | undefined {
    return this.selectedId === undefined ? undefined : this.host.state().nodes.get(this.selectedId);
  }

  /** `text` is all that arrived at once. */
  read(text: string): void {
    const keys = keysIn(text);
    const [key = ""] = keys;
    const isTyped = keys.some((each) => isCharacter(each) || each === "enter");
    this.message = undefined;
    if (key === "escape") this.guard.drop();
    if (this.asking) this.reply(this.asking.dialog.press(keys), this.asking.subject, isTyped && key !== "n");
    else if (isTyped && this.guard.isInText) this.ignoreText();
    else if (keys.every(isMove)) for (const each of keys) this.move(each);
    else if ((keys.length > 1 || !this.press(key)) && isTyped) this.ignoreText();
    this.host.redraw();
  }

  /** The keys that are of most use just now. */
  hint(): string {
    const node = this.selected;
    const status = node?.progress.status;
    return [
      ...(this.host.state().isPaused ? ["p go on"] : []),
      ...(node && questionOf(node) ? ["a answer"] : []),
      ...(status === "failed" ? ["r retry", "s skip", "o log"] : ["Tab select"]),
      "? keys",
    ].join(" · ");
  }

  /** The lines to show under the view. */
  panel({ columns, rows }: PanelRoom, paint: Paint): string[] {
    if (rows < 1) return [];
    const message = this.message && Date.now() < this.message.until ? this.message : undefined;
    const said = (this.asking?.dialog.paragraphs() ?? (message ? [message.text] : []))
      .flatMap((paragraph) => wrapped(paragraph, columns))
      .slice(-rows)
      .map((line) => paint(message?.colour ?? "yellow", line));
    const left = rows - said.length;
    if (this.opened === "help")
      return [
        ...helpLines({ columns, rows: left }, wayBack(this.host.state()), this.host.leave !== undefined),
        ...said,
      ];
    const node = this.opened === "log" && this.selected;
    return [
      ...(node ? logLines(node, this.host.folder, { columns, rows: Math.ceil(left * 0.6) }, paint) : []),
      ...said,
    ];
  }

  close(): void {
    this.guard.drop();
  }

  /** False for a key that means nothing here. */
  private press(key: string): boolean {
    const { host, selected } = this;
    const tile = host.tiles?.()?.shown[Number(key) - 1];
    if (key === "?") this.opened = this.opened === "help" ? undefined : "help";
    else if ((key === "escape" || key === "q") && this.opened) this.opened = undefined;
    else if (key === "escape" && !host.tiles) this.selectedId = undefined;
    else if (key === "escape" || key === "q") host.leave ? host.leave() : this.say("Ctrl-C stops the run", "dim");
    else if (key === "p") this.begin({ type: host.state().isPaused ? "unpause" : "pause" }, undefined);
    else if (key === "C") this.begin({ type: "cancel" }, undefined);
    else if (tile) this.goTo(tile);
    else if (!["enter", "o", "a"].includes(key) && !(key in NODE_KEYS)) return false;
    // People press Enter at a busy terminal for no reason.
    else if (!selected || (key === "enter" && !host.tiles && !this.chosen)) this.say("Select a node with Tab", "dim");
    else if (key === "enter") this.goTo(selected);
    else if (key === "o") this.opened = this.opened === "log" ? undefined : "log";
    else if (key === "a") this.askForAnswer(selected);
    else this.begin({ type: NODE_KEYS[key as keyof typeof NODE_KEYS], node: selected.job.id }, selected);
    return true;
  }

  private move(key: string): void {
    const { host, selected } = this;
    const { failed, pending } = host.state().byStatus;
    const listed = host.listed();
    const order = [...new Set([...listed, ...failed, ...pending, ...selectedIn(host.state())])];
    const place = selected ? order.indexOf(selected) : -1;
    const down = DOWN[key] ?? 0;
    const below = down * (host.tiles?.()?.across ?? 1);
    const step = ALONG[key] ?? (listed[place] && listed[place + below] ? below : down);
    this.selectedId = order.at(selected ? (place + step) % order.length : Math.min(step, 0))?.job.id;
  }

  private goTo(node: NodeState): void {
    this.selectedId = node.job.id;
    this.host.goTo(node).catch((error) => this.sayError(error));
  }

  private askForAnswer(node: NodeState): void {
    const { id } = node.job;
    const question = questionOf(node);
    if (question) this.ask(answering(id, nodeName(node.job), question), node);
    else this.sayIfRefused(refusalOf(this.host.state(), { type: "answer", node: id, choice: "" }));
  }

  private begin(action: KeyAction, node: NodeState | undefined): void {
    if (this.sayIfRefused(refusalOf(this.host.state(), action))) return;
    const warning = warningFor(action, node, this.host.state());
    if (warning) this.ask(confirmation(warning, action), node);
    else this.reply(action, { node, standing: standingOf(node) }, false);
  }

  private ask(dialog: Dialog, node: NodeState | undefined): void {
    if (this.opened === "help") this.opened = undefined;
    this.asking = { dialog, subject: { node, standing: standingOf(node) } };
  }

  private reply(outcome: ReturnType<Dialog["press"]>, subject: Subject, mayBeText: boolean): void {
    if (outcome === "open") return;
    this.asking = undefined;
    if (outcome !== "closed") this.guard.whenAlone(() => this.send(outcome, subject));
    else if (mayBeText) this.ignoreText();
  }

  private async send(action: KeyAction, { node, standing }: Subject): Promise<void> {
    const now = node && this.host.state().nodes.get(node.job.id);
    // Else a yes to stopping a node could run it again after it has succeeded.
    if (node && standingOf(now) !== standing)
      return this.say(`Nothing was done: ${nodeName(node.job)} has moved on, and is ${now?.progress.status}`, "red");
    try {
      if (!this.sayIfRefused(await this.host.send(action))) this.say(acceptanceOf(action, node), "green");
    } catch (error) {
      this.sayError(error);
    }
  }

  private ignoreText(): void {
    this.guard.noticeText();
    this.say("Typing is ignored here. Press one key at a time, or ? for help.", "dim");
  }

  private sayIfRefused(reply: Reply | undefined): boolean {
    if (!reply || reply.isAccepted) return false;
    this.say([reply.reason, reply.hint].filter(Boolean).join(". "), "red");
    return true;
  }

  private sayError(error: unknown): void {
    const parts = error instanceof TeaError ? [error.message, error.hint] : [reasonOf(error)];
    this.say(parts.filter(Boolean).join(". "), "red");
  }

  /** A refusal stays until the next key. */
  private say(text: string, colour: Colour): void {
    this.message = { text, colour, until: colour === "red" ? Number.POSITIVE_INFINITY : Date.now() + MESSAGE_MS };
    this.host.redraw();
  }
}
