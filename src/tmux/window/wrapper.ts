// The fixed script that every node's window runs, and the environment file that it reads. No user's text is pasted into it.

import { inScript } from "../../mailbox/messages.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { exportLines, type Launch, launchScript } from "./launch-script.ts";

/** An escape sequence that terminals ignore. Once it is in the log, the log is whole. */
export const endMark = (marker: string) => `\x1b]7373;${marker}\x07`;

const FORGET_ENVIRONMENT = `# A window starts with the tmux server's environment. Only what describes this terminal may stay.
tea_forget() {
  case \${1%%=*} in
    TERM | TERM_PROGRAM | TERM_PROGRAM_VERSION | TMUX | TMUX_PANE) ;;
    *) command unset "\${1%%=*}" ;;
  esac
}
alias export=tea_forget
eval "$(command export -p)" 2>/dev/null
unalias export
`;

export const WRAPPER = String.raw`# Runs one attempt of a node for tea.
# Arguments: marker, mailbox, log, environment file and exit file.
tea_mailbox=$2 tea_path=$PATH

${FORGET_ENVIRONMENT}
tea_fail() {
  printf 'tea: %s\n' "$1" >&2
  printf '%s\n' "$1" >${inScript("error")}
}

command . "$4" || exit 1

# The latch: tmux ends this read once the log is attached.
read -r tea_line
[ -e "$3" ] || exit 1

# Ctrl-C in the window is for the command. HUP stays untrapped, so a killed window ends it.
trap : INT QUIT TERM

# The claim can be made once, so an attempt never runs twice.
set -C
true 2>/dev/null >${inScript("claim")} || exit 1
set +C

command . ${inScript("launch")}
tea_code=$?

# A command may end with 0 because its terminal was taken away. That is no success.
true 2>/dev/null </dev/tty || exit 1
until echo "$tea_code" 2>/dev/null >${inScript("exit")} || true 2>/dev/null >"$tea_mailbox/exited-$tea_code"; do
  [ -w "$tea_mailbox" ] || break
  command -p sleep 1
done
echo "$tea_code" 2>/dev/null >"$5"
printf '\033]7373;%s\007' "$1"

# When this script ends, all that is left in its session gets a hang-up. So it lingers: for a moment, while tmux drains
# the pane and what the command detached gets clear; for some seconds, while a helper still prints to the terminal; and
# for as long as a stop takes.
trap '' HUP
PATH=/usr/bin:/bin:$tea_path LC_ALL=C
export LC_ALL
exec </dev/null >/dev/null 2>&1
tea_ticks=0
while sleep 0.2; [ $((tea_ticks += 1)) -lt 18000 ]; do
  [ -e ${inScript("stopping")} ] || { [ "$tea_ticks" -lt 30 ] && true </dev/tty; } || break
done
exit "$tea_code"
`;

const OF_THE_WINDOW = /^(TERM|TERM_PROGRAM|TERM_PROGRAM_VERSION|TMUX|TMUX_PANE|PWD|_)$/;
const SHELL_NAME = /^(?!(SHELLOPTS|BASHOPTS|BASH_VERSINFO|UID|EUID|PPID|OPTIND)$)[A-Za-z_]\w*$/;

/** Those that sh can export itself. */
export function exportable(variables: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).filter(([name]) => SHELL_NAME.test(name)));
}

/** The caller's environment as a script. It also defines `tea_run`, which starts a program in that environment. */
export function environmentScript(environment: Environment): string {
  const variables: Record<string, string> = {};
  const removals: string[] = [];
  const assignments: string[] = [];
  for (const [name, value = ""] of Object.entries(environment)) {
    if (OF_THE_WINDOW.test(name)) continue;
    if (SHELL_NAME.test(name)) {
      variables[name] = value;
      continue;
    }
    // sh cannot export such a name (`a.b`, a bash function). `env -S` copies it from a carrier, so `ps` shows no value.
    const carrier = `TEA_CARRIED_${removals.length}`;
    variables[carrier] = value;
    removals.push(`-u ${carrier}`);
    assignments.push(`'${name.replace(/['\\]/g, "\\$&")}'=\${${carrier}}`);
  }
  const through = removals.length
    ? `/usr/bin/env -S ${shellQuote([...removals, "--", ...assignments].join(" "))} `
    : "";
  return [...exportLines(variables), `tea_run() { ${through}"$@"; }`, ""].join("\n");
}

const WAIT_FOR_READER = `if tmux list-clients -F '#{pane_id} #{client_flags}' | grep -v no-output | grep -q "^$TMUX_PANE "; then
  printf '\\nPress Enter to close this window.'
  read -r tea_line
fi`;

/** For a window that runs tea itself, with the caller's environment. Its first argument is the environment file. */
export function viewScript(launch: Launch): string {
  return `${FORGET_ENVIRONMENT}tea_fail() { exit 1; }\n. "$1"\ntrap : INT\ntea_view() {\n${launchScript(launch)}}\ntea_view\n${WAIT_FOR_READER}`;
}
