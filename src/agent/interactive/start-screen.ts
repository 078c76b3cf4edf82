// Runs one turn in a CLI's own screen, on this process's terminal, and closes the screen when the turn is over.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { isatty } from "node:tty";
import { type ChildResult, runChild } from "../../system/processes/child.ts";
import { spawn } from "../../system/processes/spawn.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { INTERACTIVE_PRESETS, type Preset } from "../../text/presets.ts";
import { printable } from "../../text/printable.ts";
import { OwnPane } from "../../tmux/own-pane.ts";
import { troubleAtStart } from "../adapters/trouble.ts";
import { confinedCommand } from "../confinement.ts";
import { heldToReading } from "../only-read.ts";
import type { Turn, TurnEnding, TurnRequest } from "../turn.ts";
import { failure } from "../turn-reader.ts";
import { claudeScreen } from "./claude-screen.ts";
import { codexScreen } from "./codex-screen.ts";
import { HookFolder, type ScreenAdapter } from "./screen-adapter.ts";
import type { ScreenState } from "./screen-state.ts";
import { ScreenWatch } from "./screen-watch.ts";

// Lends this process's terminal to a full-screen program, which may be ended before it has tidied up.

const RESET = [
  // The keyboard protocol is kept for each of the two screens.
  "\x1b[?2026l\x1b[<u",
  // Entering the second screen first makes leaving it harmless where the program has already left.
  "\x1b[?1049h\x1b[?1049l",
  "\x1b7\x1b[r\x1b8",
  // Reports of the mouse, the focus and the theme, bracketed paste and extended keys.
  "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2031l\x1b[?2004l\x1b[>4m\x1b[<u",
  "\x1b[0m\x1b[?25h\r\n",
].join("");

async function lendTerminal<T>(use: () => Promise<T>): Promise<T> {
  const modes = await spawn("stty", ["-g"], { stdin: "inherit" });
  try {
    return await use();
  } finally {
    // It fails when the terminal is gone, and so would the write.
    const { failed } = await spawn("stty", [modes.stdout], { stdin: "inherit" });
    if (!failed) process.stdout.write(RESET);
  }
}

const SCREENS: Partial<Record<Preset, ScreenAdapter>> = { claude: claudeScreen, codex: codexScreen };
const POLL_MS = 150;
/** Linux takes no longer argument than 128 KiB. */
const LONGEST_PROMPT_BYTES = 100_000;

const refusal = (message: string, remedy: string): TurnEnding => ({ kind: "failed", cause: "error", message, remedy });
const refused = (ending: TurnEnding): Turn => ({ ended: Promise.resolve(ending), say: () => false });

function promptArgument({ prompt, scratchFolder }: TurnRequest): string {
  // Without the space, a prompt such as "update" would name a subcommand.
  if (Buffer.byteLength(prompt) <= LONGEST_PROMPT_BYTES) return `${prompt.replaceAll("\0", "")} `;
  const file = resolve(scratchFolder, "long-prompt.md");
  writeFileSync(file, prompt, { mode: 0o600 });
  return `Your instructions are in the file ${file}. Read all of it, and follow them.`;
}

/** Claude says so only on its screen. Where that cannot be read, nothing else is as likely to end a resume so. */
async function hasLostConversation(pane: OwnPane | undefined): Promise<boolean> {
  const lines = await pane?.lines();
  return lines?.some((line) => /no conversation found/i.test(line)) ?? true;
}

function endingOf(preset: Preset, { account, phase }: ScreenState, result: ChildResult, errors: string[]): TurnEnding {
  if (result.kind === "unstartable") return failure(preset, "missing", result.reason);
  const trouble = phase === "starting" ? errors.map(troubleAtStart).find(Boolean) : account.outcome;
  if (typeof trouble === "object")
    return trouble.kind === "fault" ? failure(preset, trouble.cause, trouble.detail) : trouble;
  const code = result.kind === "exited" ? result.code : 0;
  if (phase === "starting" && (code === 0 || (code === 1 && errors.length === 0))) {
    return refusal(
      `${preset} was closed before it took its prompt`,
      "Run the task again, and answer the dialog on its screen. Its hooks must be allowed to run.",
    );
  }
  if (phase === "over" || (code === 0 && phase === "stopping")) return { kind: "done", answer: account.answer };
  if (code === 0) return failure(preset, "cut", "its screen was closed while it worked");
  return failure(preset, "crash", [`exit code ${code}`, errors.at(-1)].filter(Boolean).join(", after "));
}

async function runScreen(
  request: TurnRequest,
  adapter: ScreenAdapter,
  hooks: HookFolder,
  watch: ScreenWatch,
): Promise<TurnEnding> {
  const { preset, child } = request;
  const cwd = resolve(child.cwd ?? ".");
  const command = await confinedCommand(
    { ...request, writable: [...(request.writable ?? []), hooks.path] },
    { prompt: promptArgument(request), amend: (args) => adapter.withHooks(args, { folder: hooks.path, cwd }) },
  );
  if ("refusal" in command) return command.refusal;
  // Why it could not start is told only there.
  const errorFile = join(hooks.path, "stderr");
  mkdirSync(dirname(request.streamFile), { recursive: true });
  watch.pane = await OwnPane.find();

  const result = await lendTerminal(async (): Promise<ChildResult> => {
    if (child.signal?.aborted) return { kind: "timeout" };
    const close = new AbortController();
    let hasEnded = false;
    const running = runChild(["/bin/sh", "-c", 'exec "$@" 2>"$0"', errorFile, ...command.words], {
      ...child,
      env: { ...command.env, ...hooks.env },
      signal: close.signal,
    }).finally(() => {
      hasEnded = true;
    });
    try {
      while (!hasEnded && !child.signal?.aborted && !(await watch.step())) await pause(POLL_MS);
    } finally {
      if (!hasEnded) close.abort();
      await running;
    }
    return running;
  });

  watch.finish();
  if (child.signal?.aborted) return { kind: "stopped" };
  const errors = printable(unlessMissing(() => readFileSync(errorFile, "utf8")) ?? "")
    .split("\n")
    .filter((line) => line.trim());
  const hasFailedMutely =
    watch.state.phase === "starting" && result.kind === "exited" && result.code === 1 && errors.length === 0;
  const ending =
    hasFailedMutely && request.conversation && (await hasLostConversation(watch.pane))
      ? failure(preset, "conversation", request.conversation.id)
      : endingOf(preset, watch.state, result, errors);
  // What the screen showed went with it.
  const lastWords = ending.kind === "done" ? printable(ending.answer) : errors.join("\n");
  if (lastWords) process.stdout.write(`${lastWords}\n`);
  return ending;
}

export const startScreenTurn = (request: TurnRequest): Turn => heldToReading(request, () => openScreen(request));

function openScreen(request: TurnRequest): Turn {
  const { preset } = request;
  const adapter = SCREENS[preset];
  if (!adapter) {
    return refused(
      refusal(
        `tea cannot follow the screen of ${preset}`,
        `Leave out "interactive", or use ${INTERACTIVE_PRESETS.join(" or ")}.`,
      ),
    );
  }
  if (!isatty(0) || !isatty(1)) {
    return refused(
      refusal(
        `The screen of ${preset} needs a terminal`,
        'Run it in a terminal, with no pipe, or leave out "interactive".',
      ),
    );
  }
  const hooks = new HookFolder(request.scratchFolder);
  const watch = new ScreenWatch(request, adapter, hooks);
  const ended = runScreen(request, adapter, hooks, watch).finally(() => hooks.remove());
  return { ended, say: (text) => watch.say(text) };
}
