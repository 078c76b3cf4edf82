// The script that the wrapper reads to do one attempt's work. Users' text is in it only in quotes.
import { inScript } from "../../mailbox/messages.ts";
import { shellQuote } from "../../text/shell/words.ts";

export type Step =
  /** A `run` that fails ends the script. So does a `condition` that exits 1, but then the node is skipped. */
  | { readonly kind: "run" | "condition"; readonly command: readonly string[] }
  /** It comes just before a service's command. The probe tries its `ready` in the background. */
  | { readonly kind: "serve"; readonly probe: readonly string[] | undefined }
  | { readonly kind: "fail"; readonly message: string };

/** Terminals ignore it. What comes before it in a log, such as a gate's question, is not the service's output. */
export const SERVICE_MARK = "\x1b]7373;service\x07";

export interface Launch {
  readonly cwd: string;
  readonly variables: Readonly<Record<string, string>>;
  readonly steps: readonly Step[];
  /** A script that sets the variables which must not stay on disk. It is removed once it is read. */
  readonly secretsFile?: string | undefined;
}

export function exportLines(variables: Readonly<Record<string, string>>): string[] {
  return Object.entries(variables).map(([name, value]) => `export ${name}=${shellQuote(value)}`);
}

// A skip returns 1 too. Should its note not get written, it then counts as a failure, and never as a success.
const JUDGE_CONDITION = `tea_code=$?
case $tea_code in
  0) true >${inScript("met")} ;;
  1) echo 'tea: the condition is false, so the node is skipped'; true >${inScript("unmet")}; return 1 ;;
  *) tea_fail "The when test ended with exit code $tea_code"; return "$tea_code" ;;
esac`;

function serveText(probe: readonly string[] | undefined): string {
  const mark = `printf %s ${shellQuote(SERVICE_MARK)}`;
  if (!probe) return `${mark}; true >${inScript("ready")}`;
  // Through exec, since a subshell would have the wrapper's command line, and be taken for it.
  return `${mark}; exec ${probe.map(shellQuote).join(" ")} </dev/null >/dev/null 2>&1 &`;
}

function stepText(step: Step): string {
  if (step.kind === "serve") return serveText(step.probe);
  if (step.kind === "fail") return `tea_fail ${shellQuote(step.message)}; true >${inScript("final")}; return 1`;
  const command = `tea_run ${step.command.map(shellQuote).join(" ")}`;
  return step.kind === "run" ? `${command} || return` : `${command}\n${JUDGE_CONDITION}`;
}

/** For a script that has the attempt's mailbox, but not its environment. It sets the variables, and runs no step. */
export const TAKE_VARIABLES = `tea_variables_only=1; . ${inScript("launch")}`;

function takeSecrets(file: string): string {
  return `if [ -z "$tea_variables_only" ]; then
  command . ${shellQuote(file)} || { tea_fail "The variables of env and dotenv were lost with the temp folder"; return 1; }
  command -p rm -f ${shellQuote(file)}
fi`;
}

export function launchScript({ cwd, variables, steps, secretsFile }: Launch): string {
  const folder = shellQuote(cwd);
  return [
    ...(secretsFile ? [takeSecrets(secretsFile)] : []),
    ...exportLines(variables),
    '[ -z "$tea_variables_only" ] || return 0',
    `cd ${folder} 2>/dev/null || { tea_fail "Cannot enter the working directory "${folder}; return 1; }`,
    "export PWD",
    ...steps.map(stepText),
    "",
  ].join("\n");
}
