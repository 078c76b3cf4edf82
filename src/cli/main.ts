// The entry point of the bundle. It runs the command line, and turns every way that it can end into a message and an exit code.

import { CommanderError } from "commander";
import { followSecretsIn, learnNamedSecrets } from "../secrets/logs.ts";
import { learnVariables } from "../system/secret-variables.ts";
import { errorCode } from "../system/system-error.ts";
import { EXIT, messageOf, TeaError } from "../text/diagnostic.ts";
import { printDiagnostics } from "../view/diagnostics.ts";
import { parseWords } from "./program.ts";

function printError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.success : EXIT.usage;
  // The reader has seen enough, as with `| head`.
  if (errorCode(error) === "EPIPE") return EXIT.success;
  printDiagnostics([error instanceof TeaError ? error : { message: messageOf(error) }], "error", 1);
  if (process.env.TEA_DEBUG) console.error(error);
  return error instanceof TeaError ? error.exitCode : EXIT.failure;
}

export async function execute(version: string): Promise<void> {
  // A run outlives its terminal and its pipes. Results that could not be stored must not pass for a success, though.
  let lostResults = false;
  process.stderr.on("error", () => undefined);
  process.stdout.on("error", (error) => {
    if (lostResults || ["EPIPE", "EIO", "ERR_STREAM_DESTROYED"].includes(errorCode(error) ?? "")) return;
    lostResults = true;
    printError(new TeaError(`Cannot write to stdout: ${error.message}`));
  });
  process.on("exit", () => {
    if (lostResults) process.exitCode ||= EXIT.failure;
  });
  process.on("uncaughtException", (error) => process.exit(printError(error) || EXIT.failure));
  // Should the event loop ever run dry before a command has ended, that is no success.
  process.on("beforeExit", () => {
    process.exitCode ??= EXIT.failure;
  });
  learnVariables(process.env);
  // Inside a node, the run has listed the others.
  if (process.env.TEA_MASKS) followSecretsIn(process.env.TEA_MASKS);
  try {
    learnNamedSecrets();
    let exitCode: number = EXIT.success;
    const onExit = (code: number) => {
      exitCode = code;
    };
    await parseWords(process.argv.slice(2), version, onExit);
    process.exitCode = exitCode;
  } catch (error) {
    process.exitCode = printError(error);
  }
}

/** Filled in by the build. */
declare const TEA_VERSION: string;

execute(TEA_VERSION);
