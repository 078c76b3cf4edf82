// Opens a handoff in a debugger, and runs the test afterwards.
import { existsSync } from "node:fs";
import { runChild } from "../system/child.ts";
import { shellWords } from "../system/find-program.ts";
import { EXIT, TeaError } from "../text/diagnostic.ts";
import { printable } from "../text/printable.ts";
import { readHandoff } from "./handoff-file.ts";
import { say } from "./steps.ts";

const INSTRUCTION =
  "This task was handed off to you. Find the cause of its failure, and fix it in the present directory.";
/** Such a program would run its standard input, and a handoff is not code. */
const INTERPRETER =
  /^\s*(?:exec\s+)?(?:\S*\/)?(?:\$SHELL|(?:ba|z|da|k|fi|c|tc)?sh|nu|i?python[\d.]*|node|irb)(?:\s+-\S+)*\s*$/;

export async function debugHandoff(file: string, given: string | undefined): Promise<number> {
  const { header, body } = readHandoff(file);
  const { directory, test, shell, resume } = header;
  if (!existsSync(directory))
    throw new TeaError(`The task's directory is gone: ${directory}`, {
      hint: "A worktree is removed once its task has been merged.",
    });
  const env = { ...header.variables, TEA_HANDOFF: file, PWD: directory };
  const run = async (words: readonly string[], input?: string) => {
    const ending = await runChild(words, { tag: `debug-${process.pid}`, cwd: directory, env, input });
    return ending.kind === "exited" ? ending.code : EXIT.failure;
  };
  // Ctrl-C is for the debugger.
  const ignore = () => undefined;
  process.on("SIGINT", ignore);
  const command = given ?? header.agent;
  say(`Debugging ${file} in ${directory}`);
  if (command !== undefined && !INTERPRETER.test(command))
    await run([...shellWords(undefined), "-c", command], `${INSTRUCTION}\n\n${body}`);
  else {
    process.stdout.write(printable(body));
    if (process.stdin.isTTY) {
      say("\nThis shell is in the task's directory, and $TEA_HANDOFF is the file above. Exit it to run the test.");
      await run(command === undefined ? [process.env.SHELL || "/bin/sh"] : [...shellWords(undefined), "-c", command]);
    }
  }
  process.off("SIGINT", ignore);
  if (test !== undefined) say("\n=== test ===");
  const code = test === undefined ? 0 : await run([...shellWords(shell), "-c", test]);
  const verdict =
    test === undefined
      ? "The task has no test."
      : code === 0
        ? "The test passes."
        : `The test still fails, with exit code ${code}.`;
  say(`${verdict}\nGo on with: ${resume}`);
  return code === 0 ? EXIT.success : EXIT.failure;
}
