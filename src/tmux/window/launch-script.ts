// The script that the wrapper reads to do one attempt's work. Users' text is in it only in quotes.

import { inScript } from "../../mailbox/messages.ts";
import type { Environment } from "../../system/processes/environment.ts";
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

// Runs a command with a pipe for its output and nothing on stdin. What it prints still reaches the window and the log.

// A daemon may keep the pipe open for good, so once the command has ended, the copying gets three seconds to finish.
// The copying outlasts Ctrl-C and TERM, or the command's last words would be lost.
const THROUGH_PIPE = `exec 3>&1 2>/dev/null
trap : INT QUIT TERM
{
  trap : INT QUIT TERM
  { trap : INT QUIT TERM; ("$@") </dev/null 2>&1 3>&- 4>&-; echo "code $?" >&4; } |
    PATH=/usr/bin:/bin:$PATH /bin/sh -c 'trap "" INT QUIT TERM; echo "copier $$" >&4; exec cat >&3'
} 4>&1 | {
  trap '' INT QUIT TERM
  tea_code=1
  for tea_line in 1 2; do
    read -r tea_kind tea_value
    case $tea_kind in code) tea_code=$tea_value ;; copier) tea_copier=$tea_value ;; esac
  done
  (trap - TERM; PATH=/usr/bin:/bin:$PATH; sleep 3 && kill -9 "$tea_copier") >/dev/null 3>&- &
  read -r tea_line
  kill -9 $!
  exit "$tea_code"
}`;

export function withoutTerminal(command: readonly string[]): string[] {
  return ["/bin/sh", "-c", THROUGH_PIPE, "tea", ...command];
}

// A node's terminal makes programs think that someone is there. When nobody is, these variables tell them so.

/** They replace the caller's, since without a terminal no pager would start, whichever was chosen. */
const NO_PAGER = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GH_PAGER: "cat",
  MANPAGER: "cat",
  SYSTEMD_PAGER: "cat",
  PSQL_PAGER: "cat",
  BAT_PAGER: "cat",
  AWS_PAGER: "",
};

/** The caller's own values win. Credential helpers, agents and askpass programs still answer. */
const NO_PROMPT = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_MERGE_AUTOEDIT: "no",
  GCM_INTERACTIVE: "never",
  GH_PROMPT_DISABLED: "1",
  PIP_NO_INPUT: "1",
  // ssh has no variable that forbids a question, so it is sent to a program that refuses.
  SSH_ASKPASS_REQUIRE: "force",
  SSH_ASKPASS: "false",
};

export function unattendedVariables(environment: Environment): Record<string, string> {
  const unset = Object.entries(NO_PROMPT).filter(([name]) => environment[name] === undefined);
  return { ...NO_PAGER, ...Object.fromEntries(unset) };
}
