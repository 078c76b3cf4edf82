// Opens a handoff in a debugger, and runs the test afterwards.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { confinedCommand } from "../../agent/confinement.ts";
import { startTurn } from "../../agent/run-turn.ts";
import { eventLines } from "../../agent/show-event.ts";
import type { AgentEvent, TurnRequest } from "../../agent/turn.ts";
import { appsKeysIn, readDotenvs } from "../../plan/dotenv.ts";
import { runChild } from "../../system/processes/child.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { shellWords, strictShellWords } from "../../system/processes/find-program.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { printable, shorten } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { say } from "../task.ts";
import { unresolvedIn } from "../worktree/commits.ts";
import { relink } from "../worktree/folder.ts";
import { Git } from "../worktree/git.ts";
import { variablesFor } from "../worktree/leads-back.ts";
import { type HandoffHeader, readHandoff } from "./handoff-file.ts";

const INSTRUCTION =
  "This task was handed off to you. Find the cause of its failure, and fix it in the present directory.";
/** Such a program would run its standard input, and a handoff is not code. */
const INTERPRETER =
  /^\s*(?:exec\s+)?(?:\S*\/)?(?:\$SHELL|(?:ba|z|da|k|fi|c|tc)?sh|nu|i?python[\d.]*|node|irb)(?:\s+-\S+)*\s*$/;

/** It is one word of a command line. */
const LONGEST_PROMPT = 40_000;

/** In the CLI's own screen, unless there is no terminal. */
async function debugWithPreset(
  given: NonNullable<HandoffHeader["conversation"]> & Pick<TurnRequest, "prompt" | "child" | "folder">,
) {
  const scratchFolder = mkdtempSync(join(tmpdir(), "tea-debug-"));
  const onEvent = (event: AgentEvent) => {
    for (const line of eventLines(event)) process.stdout.write(`${line}\n`);
  };
  const request = { ...given, onEvent, scratchFolder, streamFile: join(scratchFolder, "stream") };
  const openScreen = async () => {
    const command = await confinedCommand(request, given);
    return "refusal" in command ? command.refusal : runChild(command.words, { ...given.child, env: command.env });
  };
  const ended = process.stdin.isTTY && process.stdout.isTTY ? openScreen() : startTurn(request).ended;
  const ending = await ended.finally(() => rmSync(scratchFolder, { recursive: true, force: true }));
  if ("message" in ending) say(ending.message);
}

type HandedWorktree = NonNullable<HandoffHeader["worktree"]>;

/** Makes git work there after a rename of the project. Returns the variables for commands in it. */
async function enter({ path, checkout }: HandedWorktree, file: string): Promise<Environment> {
  const root = resolve(dirname(file), "../..", checkout);
  const gitFolder = await new Git(root).ask("rev-parse", "--git-common-dir");
  if (gitFolder) relink(path, resolve(root, gitFolder));
  return variablesFor(path, root);
}

async function isInConflict({ path, conflictsWith }: HandedWorktree): Promise<boolean> {
  const git = new Git(path);
  if ((await unresolvedIn(git).catch(() => [])).length > 0) return true;
  if (!conflictsWith) return false;
  return !(await git.isAncestor(conflictsWith, "HEAD")) && !(await git.isAncestor(conflictsWith, "MERGE_HEAD"));
}

export async function debugHandoff(file: string, given: string | undefined): Promise<number> {
  const { header, body } = readHandoff(file);
  const { directory, test, shell, resume, worktree, cause } = header;
  if (!existsSync(directory))
    throw new TeaError(`The task's directory is gone: ${directory}`, {
      hint: "A worktree is removed once its task has been merged.",
    });
  const env = {
    ...readDotenvs(header.added?.dotenvFiles.filter(existsSync) ?? [], { ...process.env, ...header.added?.env }),
    ...process.env,
    ...header.added?.env,
    ...(worktree && (await enter(worktree, file))),
    ...header.variables,
    TEA_HANDOFF: file,
    PWD: directory,
  };
  const forAgent = Object.fromEntries(appsKeysIn(env).map((name) => [name, process.env[name]]));
  const run = async (words: readonly string[], input?: string, more: Environment = {}) => {
    const ending = await runChild(words, {
      tag: `debug-${process.pid}`,
      cwd: directory,
      env: { ...env, ...more },
      input,
    });
    return ending.kind === "exited" ? ending.code : EXIT.failure;
  };
  // Ctrl-C is for the debugger.
  const ignore = () => undefined;
  process.on("SIGINT", ignore);
  const command = given ?? header.agent;
  say(`Debugging ${file} in ${directory}`);
  if (given === undefined && header.conversation) {
    await debugWithPreset({
      ...header.conversation,
      prompt: `${INSTRUCTION}\n\n${shorten(body.replaceAll("\0", ""), LONGEST_PROMPT)}`,
      child: { tag: `debug-${process.pid}`, cwd: directory, env: { ...env, ...forAgent } },
      folder: worktree?.path,
    });
  } else if (command !== undefined && !INTERPRETER.test(command))
    await run([...shellWords(undefined), "-c", command], `${INSTRUCTION}\n\n${body}`, forAgent);
  else {
    process.stdout.write(printable(body));
    if (process.stdin.isTTY) {
      say("\nThis shell is in the task's directory, and $TEA_HANDOFF is the file above. Exit it to run the test.");
      await run(command === undefined ? [process.env.SHELL || "/bin/sh"] : [...shellWords(undefined), "-c", command]);
    }
  }
  process.off("SIGINT", ignore);
  if (test !== undefined) say("\n=== test ===");
  const code =
    test === undefined ? 0 : await run([...strictShellWords(shell), "-c", test, "test", ...(header.args ?? [])]);
  const verdict =
    test === undefined
      ? "The task has no test."
      : code === 0
        ? "The test passes."
        : `The test still fails, with exit code ${code}.`;
  say(verdict);
  const hasConflict = worktree !== undefined && (await isInConflict(worktree));
  if (hasConflict)
    say(
      `The conflict is not resolved. In ${worktree.path}, run git merge ${shellQuote(worktree.target)} and resolve it.`,
    );
  else if (cause && !worktree?.conflictsWith)
    say(`The task failed for a reason that the test does not show: ${cause}.`);
  say(`Go on with: ${resume}`);
  return code === 0 && !hasConflict ? EXIT.success : EXIT.failure;
}
