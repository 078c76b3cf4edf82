// A step of a task's agent: its turns, until it has nothing more to ask and nobody has anything more to say.

import { writeFileSync } from "node:fs";
import type { Answer } from "../../mailbox/ask.ts";
import type { Question } from "../../mailbox/messages.ts";
import { REPLY_OR_HANDOFF } from "../../mailbox/questions.ts";
import { appsKeysIn, withoutAppsKeys } from "../../plan/dotenv.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { shellWords } from "../../system/processes/find-program.ts";
import { presetNamed } from "../../text/presets.ts";
import { oneLine, shorten, withoutEscapes } from "../../text/printable.ts";
import { masked } from "../../text/secrets.ts";
import { OwnPane } from "../../tmux/own-pane.ts";
import { followUpPrompt, withMessages } from "../prompts.ts";
import { digest, mustChangeFiles, say, TaskFailure } from "../task.ts";
import type { AgentHost, StepOptions } from "./host.ts";
import type { Inbox } from "./inbox.ts";
import { questionIn, verdictIn } from "./last-line.ts";
import { answerOutput, PresetAgent, type Said } from "./preset-agent.ts";
import type { Spending } from "./spending.ts";

const KEPT_CHARACTERS = 40_000;
const KEPT_LINES = 10;
const LONGEST_WORDS = 1500;

/** What a conversation needs of the task's steps, beyond what a preset does. */
interface ConversationHost extends AgentHost {
  readonly inbox: Inbox;
  readonly ownStallSeconds: number | undefined;
  stepVariables: Environment;
  addOutput(key: string, value: string): void;
  put(question: Question, asking: { onFirstChoice(note: string): void }): Promise<Answer>;
  run(step: string, script: string, options: StepOptions): Promise<number>;
  offItsBranch<T>(turn: () => Promise<T>): Promise<T>;
}

export class Conversation {
  private readonly preset: PresetAgent | undefined;

  constructor(
    private readonly steps: ConversationHost,
    private readonly spending: Spending,
  ) {
    const preset = presetNamed(steps.task.agent);
    this.preset = preset && new PresetAgent(steps, preset, spending);
    for (const name of appsKeysIn(process.env))
      say(`${name} is from a dotenv file, so the agent does not get it. agent_env=${name} would allow that.`);
  }

  /** Returns the exit code. What people say meanwhile gets a turn of its own, unless the CLI could take it at once. */
  async hold(step: string, prompt: string, options: StepOptions): Promise<number> {
    const { inbox, task } = this.steps;
    const wasClosed = inbox.open();
    let said = await this.untilAnswered(step, prompt, options, true);
    while (said.code === 0 && (wasClosed ? !inbox.close() : inbox.hasWaiting()))
      said = await this.untilAnswered(step, followUpPrompt(task), { env: options.env }, false);
    if (said.code === 0) this.keepWords(step, said.answer);
    const mustJudge = step === "implement" || step === "message" || verdictIn(said.answer) === "reject";
    if (said.code === 0 && task.verdict && mustJudge) this.judge(said.answer);
    return said.code;
  }

  /** The last words of each kind of step. Those of a shell command are the end of what it printed in that step. */
  private keepWords(step: string, answer: string): void {
    const { progress } = this.steps;
    const printed = () =>
      withoutEscapes(answer)
        .replace(/^[\s\S]*^=== .* ===$/m, "")
        .trim()
        .split("\n");
    const text = shorten(this.preset ? answer.trim() : printed().slice(-KEPT_LINES).join("\n"), LONGEST_WORDS);
    const others = (progress.record.words ?? []).filter(([each]) => each !== step);
    if (text) progress.save({ words: [...others, [step, text]] });
  }

  private judge(answer: string): void {
    const verdict = verdictIn(answer);
    const { link } = this.steps;
    if (!this.preset) link?.record?.write("last-message", answerOutput(answer));
    if (verdict && link?.record) this.steps.addOutput("verdict", verdict);
    if (verdict === "approve") return;
    // Asked often enough, a reviewer would approve anything.
    if (verdict) throw new TaskFailure("The agent's verdict is reject", { isPermanent: true });
    throw new TaskFailure("The agent gave no verdict", {
      remedy: "Its last line must be VERDICT: approve or VERDICT: reject.",
    });
  }

  private async untilAnswered(step: string, prompt: string, options: StepOptions, isFirst: boolean): Promise<Said> {
    const { task, progress } = this.steps;
    const about = digest(step, task.version, task.prompt);
    // The turn that asked is not paid for again. With nobody to ask, though, the answer may be in the files by now.
    const open = progress.record.question;
    if (open?.about === about) await this.ask(open.text);
    for (;;) {
      progress.save({ question: undefined });
      const said = await this.turn(step, prompt, options, isFirst);
      const text = questionIn(said.answer, prompt);
      if (text === undefined) return said;
      progress.save({ question: { about, text } });
      if (!(await this.ask(text)))
        throw new TaskFailure(oneLine(text), {
          isPermanent: true,
          handsOff: true,
          remedy:
            "The agent asks this, and nobody was there. Go on with --ask wait to reply, or answer it in the prompt.",
        });
    }
  }

  /** False when there is nobody to ask. */
  private async ask(text: string): Promise<boolean> {
    const { progress } = this.steps;
    const onReply = (reply: string) =>
      progress.save({ question: undefined, replies: [...(progress.record.replies ?? []), [text, reply]] });
    const question = { text, choices: REPLY_OR_HANDOFF, isGate: false };
    const { choice, wasAsked } = await this.steps.put(question, { onFirstChoice: onReply });
    if (choice === "reply" || !wasAsked) return wasAsked;
    progress.save({ question: undefined });
    throw new TaskFailure(oneLine(text), {
      isPermanent: true,
      handsOff: true,
      remedy: "The agent asked this, and was handed off.",
    });
  }

  private async turn(step: string, prompt: string, options: StepOptions, isFirst: boolean): Promise<Said> {
    const { task, inbox, progress } = this.steps;
    const { notes, replies } = progress.record;
    if (notes) progress.save({ notes: undefined });
    const whole = () => masked(withMessages(prompt, inbox.forTurn(), notes, replies));
    const env = { ...options.env, ...withoutAppsKeys(process.env), TEA_STEP: step };
    const { preset } = this;
    if (!preset) {
      this.spending.requireCounted(undefined);
      const said = await this.runCommand(step, { ...options, env, input: whole() });
      inbox.turnEnded({ isFinished: said.code === 0 });
      return said;
    }
    this.steps.stepVariables = env;
    const said = await this.steps.offItsBranch(() =>
      preset.perform(whole, { mustWrite: isFirst && mustChangeFiles(task) }),
    );
    if (options.log) writeFileSync(options.log, progress.record.agent?.lastMessage ?? "", { mode: 0o600 });
    return said;
  }

  /** In tmux it keeps the terminal for its output, which may be a whole screen, and tea reads the pane afterwards. */
  private async runCommand(step: string, options: StepOptions): Promise<Said> {
    const { steps } = this;
    const keepsTerminal = process.stdout.isTTY && !options.log && !steps.task.verdict && !steps.ownStallSeconds;
    const pane = keepsTerminal ? await OwnPane.find(process.stdout.fd) : undefined;
    const printed = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
    const code = await steps.run(step, steps.task.agent ?? "", {
      ...options,
      shell: shellWords(undefined),
      keepsStdout: pane !== undefined,
      onOutput(chunk, stream) {
        printed[stream] = Buffer.concat([printed[stream], chunk]).subarray(-KEPT_CHARACTERS);
      },
    });
    if (!pane) return { code, answer: printed.stdout.toString() };
    const lines = await pane.linesBefore(`The agent's turn ended at ${new Date().toISOString()}.`);
    if (!lines) throw new TaskFailure("tmux does not show what the agent said");
    const errors = new Set(
      withoutEscapes(printed.stderr.toString())
        .split(/[\r\n]/)
        .map((line) => line.trimEnd()),
    );
    return { code, answer: lines.filter((line) => !errors.has(line)).join("\n") };
  }
}
