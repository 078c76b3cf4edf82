// Has a preset do one step of a task, in the task's one conversation, through whatever interrupts it.

import { actionOf, eventLines } from "../../agent/show-event.ts";
import { type AgentEvent, type FailureCause, INTERRUPTED, type TurnEnding } from "../../agent/turn.ts";
import { streamFileOf } from "../../mailbox/mailbox.ts";
import type { AgentStatus } from "../../mailbox/messages.ts";
import type { Preset } from "../../text/presets.ts";
import { oneLine, shorten } from "../../text/printable.ts";
import { masked, maskedData } from "../../text/secrets.ts";
import { NO_USAGE } from "../../text/usage.ts";
import { type AgentRecord, NEW_AGENT } from "../progress.ts";
import { say, TaskFailure } from "../task.ts";
import { type AgentHost, settingsFor, starterOf, usesScreen } from "./host.ts";
import { questionIn } from "./last-line.ts";
import { Limits } from "./limits.ts";
import type { Spending } from "./spending.ts";

/** How a turn ended, and the agent's last message. */
export interface Said {
  readonly code: number;
  readonly answer: string;
}

/** A turn that has just told its last usage is over in a moment, and must not be cut off and paid for again. */
const OVER_BUDGET_GRACE_MS = 1500;
const ONE_REPLY_USD = 0.000_001;
const LONGEST_ACTIVITY = 200;
/** It must fit in a placeholder's variable. */
const LONGEST_ANSWER = 40_000;

/** Trying again unchanged would not help, or would hide what has happened. */
const FINAL_CAUSES: readonly FailureCause[] = ["key", "missing", "sandbox", "flags", "refusal", "wrote"];

const TAKING_OVER = "Another agent has worked on this task. See what is done already, and go on from there.";

export const answerOutput = (answer: string) => shorten(answer.replaceAll("\0", "").trim(), LONGEST_ANSWER);

export class PresetAgent {
  private readonly limits: Limits;
  private status: AgentStatus;
  private denials: string[] = [];

  constructor(
    private readonly host: AgentHost,
    private readonly own: Preset,
    private readonly spending: Spending,
    /** Each has a record, and so a conversation, of its own. */
    private readonly role: "agent" | "reviewer" = "agent",
  ) {
    this.limits = new Limits(host, own);
    this.status = { preset: own, usage: NO_USAGE };
    const { preset = own, conversations } = this.record;
    this.report({ preset, session: conversations[preset]?.id });
    this.reportAnswer();
  }

  /** Its exit code is 0 unless a script stands in for the CLI. `prompt` adds what people have said. */
  async perform(prompt: () => string, { mustWrite }: { mustWrite: boolean }): Promise<Said> {
    const { spender } = this.spending;
    const before = mustWrite ? await this.host.filesNow() : undefined;
    this.denials = [];
    for (let hasLostConversation = false; ; ) {
      await this.spending.requireRoom();
      const preset = await this.limits.freePreset();
      // A reviewer that tells no cost is held by its number of rounds.
      if (this.role === "agent") this.spending.requireCounted(preset);
      const share = spender.whyUncounted(preset) ? Infinity : await this.spending.claim();
      if (share === undefined) continue;
      // Claude tells the cost of a turn that was cut off only at the end of the next, so that one gets a single reply.
      let hasUsedShare = preset === "claude" && Number.isFinite(share) && this.record.owesCost === true;
      const ending = await this.turn(preset, prompt, hasUsedShare ? ONE_REPLY_USD : share).finally(() => {
        hasUsedShare ||= spender.hasUsedItsClaim;
        spender.release();
      });
      if (ending.kind === "budget" || ending.kind === "done") this.save({ owesCost: false });
      if (ending.kind === "exited") return { code: ending.code, answer: "" };
      if (ending.kind === "done") {
        this.limits.turnSucceeded();
        this.save({ isInTurn: false, lastMessage: answerOutput(ending.answer) });
        this.reportAnswer();
        const mayBeDenied = this.denials.length > 0 && before && questionIn(ending.answer, "") === undefined;
        if (mayBeDenied && before === (await this.host.filesNow())) throw this.denied(preset);
        return { code: 0, answer: ending.answer };
      }
      if (ending.kind === "limit") {
        this.limits.note(preset, ending);
        this.report({ limits: this.limits.found });
      } else if (ending.kind === "failed") {
        const { cause, message, remedy } = ending;
        // Going on with it would fail in the same way.
        if (cause === "conversation" || cause === "context" || cause === "loop") this.forgetConversation(preset);
        if (cause !== "conversation" || hasLostConversation)
          throw new TaskFailure(message, {
            remedy,
            isPermanent: FINAL_CAUSES.includes(cause),
            handsOff: cause === "context",
          });
        hasLostConversation = true;
        say(`${preset} no longer has the task's conversation, so it begins a new one.`);
      } else if (!hasUsedShare && !spender.firstOver() && ending.kind === "budget") {
        // The CLI stopped at a budget in `agent_args`, or its sum is not tea's. Trying again would never end.
        throw new TaskFailure(`Over budget: ${preset} stopped itself`, { isPermanent: true, handsOff: true });
      }
    }
  }

  private get record(): AgentRecord {
    return this.host.progress.record[this.role] ?? NEW_AGENT;
  }

  private save(change: Partial<AgentRecord>): void {
    this.host.progress.save({ [this.role]: { ...this.record, ...change } });
  }

  private report(change: Partial<AgentStatus>): void {
    this.status = { ...this.status, ...change };
    this.host.link?.record?.replace("agent", this.status);
  }

  private reportAnswer(): void {
    const { lastMessage } = this.record;
    if (lastMessage !== undefined) this.host.link?.record?.write("last-message", lastMessage);
  }

  private forgetConversation(preset: Preset): void {
    const { [preset]: _, ...conversations } = this.record.conversations;
    this.save({ conversations });
  }

  private denied(preset: Preset): TaskFailure {
    return new TaskFailure(
      `Denied: ${preset} was not allowed ${shorten(oneLine(this.denials[0] ?? ""), 80)}, and changed nothing`,
      {
        isPermanent: true,
        more: this.denials.length > 1 ? `Denied:\n${[...new Set(this.denials)].slice(0, 20).join("\n")}` : undefined,
        remedy: `Allow it in ${preset}'s own settings or with agent_args, or raise permissions.`,
      },
    );
  }

  private async turn(preset: Preset, prompt: () => string, share: number): Promise<TurnEnding> {
    const { spender } = this.spending;
    const { task, progress, link, inbox } = this.host;
    const { conversations, isInTurn, preset: last = preset } = this.record;
    const conversation = conversations[preset];
    const preface = last !== preset || (isInTurn && !conversation) ? [TAKING_OVER] : isInTurn ? [INTERRUPTED] : [];
    if (last !== preset || (preset !== this.own && !conversation)) say(`${preset} takes over.`);
    this.save({ preset, isInTurn: true });
    this.report({ preset, session: conversation?.id, limits: this.limits.found });
    const overBudget = new AbortController();
    let grace: NodeJS.Timeout | undefined;
    const checkBudget = () => {
      if (spender.hasUsedItsClaim || spender.firstOver())
        grace ??= setTimeout(() => overBudget.abort(), OVER_BUDGET_GRACE_MS);
    };
    // Other nodes spend the run's budget too.
    const poll = setInterval(checkBudget, OVER_BUDGET_GRACE_MS);
    const start = await starterOf(task, preset);
    // Only a file that is there can be let into the sandbox.
    link?.mailbox.append("output", "");
    let ending: TurnEnding | undefined;
    try {
      ending = await this.host.supervised((child, onOutput) => {
        const turn = start({
          ...settingsFor(task, preset),
          prompt: [...preface, prompt()].join("\n\n"),
          conversation,
          maxCostUsd: Number.isFinite(share) ? share : undefined,
          stallSeconds: task.stall,
          folder: task.sandbox === "worktree" ? progress.record.worktree : undefined,
          writable: link ? [link.mailbox.path("output")] : [],
          streamFile: link?.record ? streamFileOf(link.record) : progress.path("agent.ndjson"),
          scratchFolder: progress.folder,
          child: { ...child, signal: AbortSignal.any([overBudget.signal, ...(child.signal ? [child.signal] : [])]) },
          onEvent: (event) => {
            onOutput();
            if (!usesScreen(task, preset)) for (const line of eventLines(event)) process.stdout.write(`${line}\n`);
            this.take(preset, event);
            if (event.kind === "usage") checkBudget();
            if (event.kind === "tool" && grace) overBudget.abort();
          },
        });
        inbox.forwardTo((text) => turn.say(text));
        return turn.ended;
      });
      return ending;
    } finally {
      clearInterval(poll);
      clearTimeout(grace);
      inbox.turnEnded({ isFinished: ending?.kind === "done" });
      this.report({ activity: undefined, needs_person: undefined });
    }
  }

  private take(preset: Preset, event: AgentEvent): void {
    const short = (text: string) => shorten(oneLine(masked(text).slice(0, 10 * LONGEST_ACTIVITY)), LONGEST_ACTIVITY);
    const action = actionOf(event);
    if (action) this.host.link?.record?.append("actions", [maskedData(action)]);
    if (event.kind === "conversation") {
      this.save({ conversations: { ...this.record.conversations, [preset]: { ...event.conversation } } });
      this.report({ session: short(event.conversation.id) });
    } else if (event.kind === "usage") {
      this.spending.spender.add(preset, event.usage);
      const owesCost = event.usage.cost_usd === undefined;
      if (preset === "claude" && owesCost !== this.record.owesCost) this.save({ owesCost });
      this.report({ usage: this.spending.spender.usage });
    } else if (event.kind === "tool") this.report({ activity: short(`${event.name} ${event.summary}`) });
    else if (event.kind === "retry") this.report({ activity: short(`trying again: ${event.why}`) });
    else if (event.kind === "needs_person") this.report({ needs_person: event.text && short(event.text) });
    else if (event.kind === "denial") this.denials.push(event.what);
  }
}
