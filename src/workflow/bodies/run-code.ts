// Runs a Python, JavaScript or shell body, and points a failure at its line in the file.

import { readFileSync } from "node:fs";
import { shellWords } from "../../system/processes/find-program.ts";
import { type Diagnostic, messageOf, type Place } from "../../text/diagnostic.ts";
import { isMapping, type Mapping, mergeMappings } from "../../text/formats/exact-json.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { ExitRequest, placeOfLine, WorkflowFailure } from "../failure.ts";
import type { Processes } from "../processes.ts";
import type { TemplateScope } from "../template/template.ts";
import { OTHER_PROGRAM } from "../unsupported.ts";
import type { State } from "../values.ts";
import type { Variables } from "../variables.ts";
import type { CodeBody } from "../workflow.ts";
import { type CodeText, javascriptText, pythonText, shellText, shellVariable } from "./code-text.ts";
import { pythonProgram } from "./worker.ts";

export interface Effect {
  /** With the result merged in. */
  readonly state: State;
  /** What a `goto` sees as `result`. */
  readonly result: Mapping;
}

const TEXT_OF = { python: pythonText, javascript: javascriptText, shell: shellText };

function placeOf(body: CodeBody, { lines }: CodeText, line: number | null | undefined): Place {
  return placeOfLine(body.place, body.source, line ? (lines[line - 1] ?? lines.at(-1) ?? 0) : 0);
}

async function runShell(body: CodeBody, code: CodeText, processes: Processes): Promise<string> {
  const [shell = "/bin/sh"] = shellWords(undefined);
  const lineFile = processes.tempFile("");
  // In a file of their own: values may be too large for the environment, and would shift the body's line numbers.
  const values = processes.tempFile(
    code.values.map(({ text }, index) => `${shellVariable(index)}=${shellQuote(text)}\n`).join(""),
  );
  const noteLine = shell.endsWith("bash")
    ? `trap ${shellQuote(`echo "$? $LINENO" >${shellQuote(lineFile)}`)} ERR; `
    : "";
  const script = processes.tempFile(`. ${shellQuote(values)}; ${noteLine}${code.source}\n`);
  const { ending, stdout, stderr } = await processes.capture([shell, script], {}, ["stderr"]);
  if (ending.kind === "exited" && ending.code === 0) return stdout.trim();
  if (ending.kind !== "exited") throw new WorkflowFailure(`${shell} cannot be started`, body.place);
  process.stderr.write(stdout);
  const [failedWith, line] = readFileSync(lineFile, "utf8").split(" ").map(Number);
  const lastWords = stderr.trim().split("\n").at(-1)?.replace(`${script}: `, "");
  const message = `Exit code ${ending.code}${lastWords ? `: ${lastWords}` : ""}`;
  throw new WorkflowFailure(message, placeOf(body, code, failedWith === ending.code ? line : undefined));
}

function codeOf(body: CodeBody, scope: TemplateScope): CodeText {
  const pieces = body.render(scope);
  try {
    return TEXT_OF[body.language](pieces);
  } catch (error) {
    throw new WorkflowFailure(messageOf(error), body.place);
  }
}

export async function runCode(
  body: CodeBody,
  scope: TemplateScope,
  context: { processes: Processes; variables: Variables },
): Promise<Effect> {
  const code = codeOf(body, scope);
  const { state, variables } = scope;
  const { processes } = context;
  const merged = (base: State, result: Mapping) => ({ state: mergeMappings(base, result), result });
  if (body.language === "shell") return merged(state, { [body.outputKey]: await runShell(body, code, processes) });
  const { source, values } = code;
  const reply = await processes
    .worker(body.language)
    .send({ source, values, isExpression: body.isExpression, scope: { state, variables } });
  const contested = context.variables.adopt(variables, reply.variables ?? variables);
  if (reply.exit !== undefined) throw new ExitRequest(reply.exit, placeOf(body, code, reply.line));
  if (reply.error !== undefined) {
    const hint = reply.isUnsupported ? OTHER_PROGRAM : undefined;
    throw Object.assign(new WorkflowFailure(reply.error, placeOf(body, code, reply.line), hint), {
      reason: reply.reason,
    });
  }
  if (contested !== undefined) {
    const hint = `Change it directly, as in variables["${contested}"] = ..., and the branches take turns.`;
    throw new WorkflowFailure(`Two branches changed the variable "${contested}" at the same time`, body.place, hint);
  }
  const changed = reply.state ?? state;
  const result = reply.result ?? null;
  if (body.isExpression) return merged(changed, { [body.outputKey]: result });
  return merged(changed, isMapping(result) ? result : result === null ? {} : { result });
}

/** Finds syntax errors, and a missing Python, before anything runs. A body whose shape depends on the state is passed over. */
export async function checkCode(bodies: readonly CodeBody[], processes: Processes): Promise<Diagnostic[]> {
  const faults: Diagnostic[] = [];
  for (const body of bodies) {
    if (body.language === "shell") continue;
    const hasFixedShape = !/\{[%#]|\bsafe\b|\$\{|\{\{-|-\}\}/.test(body.source);
    const source = hasFixedShape ? body.source.replace(/\{\{[\s\S]*?\}\}/g, "_") : "None";
    const { error, line, died } = await processes
      .worker(body.language)
      .send({ source, values: [], isExpression: body.isExpression });
    if (died) {
      const hint = body.language === "python" ? "Install Python 3.8 or later, or name one in TEA_PYTHON." : undefined;
      return [
        ...faults,
        {
          message:
            body.language === "python" ? `This body needs Python, but ${pythonProgram()} does not run` : `${error}`,
          place: body.place,
          hint,
        },
      ];
    }
    // Where the fault is on a templated line, the real value may mend it.
    const isSure = !body.source.split("\n")[(line ?? 1) - 1]?.includes("{{");
    if (error !== undefined && isSure)
      faults.push({ message: error, place: placeOfLine(body.place, body.source, (line ?? 1) - 1) });
  }
  return faults;
}
