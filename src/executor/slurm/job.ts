// Wraps a command in `srun`, and reads what its job left in the mailbox. It does not know tmux or scheduling.

import { type Exit, type Mailbox, readExitFile } from "../../mailbox/mailbox.ts";
import { inScript } from "../../mailbox/messages.ts";
import { readLogPart } from "../../system/files/log-file.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { shorten } from "../../text/printable.ts";
import { splitWords } from "../../text/shell/words.ts";
import { TAKE_VARIABLES } from "../../tmux/window/launch-script.ts";
import type { Placement } from "../executor.ts";

/** Each attempt has its own, by which it can be cancelled before its id is known. */
export const jobName = (runId: string, window = "") => `tea-${runId}-${window}`;

/** Runs on the compute node. Arguments: the mailbox, the directory, and the command. */
const REMOTE = `tea_mailbox=$1
[ "$SLURM_PROCID" != 0 ] || echo "$SLURM_JOB_ID $SLURMD_NODENAME" >${inScript("job")} || exit 1
tea_fail() {
  echo "tea: $1" >&2
  echo "$1" >${inScript("error")}
}
# With --export=NONE or a list of names, Slurm leaves out tea's variables, and placeholders would be empty.
${TAKE_VARIABLES}
# Left to itself, Slurm would run the command in the host's temp folder.
cd "$2" 2>/dev/null || { tea_fail "The host $SLURMD_NODENAME lacks the working directory $2"; exit 1; }
shift 2
trap : INT QUIT
# A command may answer Slurm's TERM with exit 0. That is no success.
trap 'tea_fail "Slurm stopped the job $SLURM_JOB_ID"; exit 143' TERM
"$@"
tea_code=$?
[ "$SLURM_PROCID" = 0 ] || exit "$tea_code"
true 2>/dev/null </dev/tty || exit 1
if [ "$SLURM_NTASKS" = 1 ]; then echo "$tea_code" >${inScript("job-exit")}; else true >${inScript("several-tasks")}; fi
exit "$tea_code"
`;

/** Runs in the node's window. Arguments: the mailbox, and srun's. Only stderr is taken: a pipe would cost the terminal. */
const LOCAL = `tea_mailbox=$1
shift
trap : INT QUIT
true >${inScript("submitted")} || exit 1
srun "$@" 2>${inScript("srun")}
tea_code=$?
[ "$tea_code" = 0 ] || cat ${inScript("srun")} >&2
exit "$tea_code"
`;

/** What a user may set for srun. Any other SLURM_ variable describes the job that tea itself runs in. */
const USERS_OWN = /^SLURM_(CONF|CONF_SERVER|ACCOUNT|PARTITION|QOS|CONSTRAINT|RESERVATION|TIMELIMIT|CLUSTERS|JWT)$/;
const LONGEST_COMPLAINT = 400;
const NOTICE_BYTES = 1 << 16;

/** An `--export` that leaves variables out must still pass the node's own. Only their names show in `ps`. */
function exportOption(options: readonly string[], added: readonly string[], environment: Environment): string[] {
  const lists = options.flatMap(
    (word, at) => /^--export=(.*)/s.exec(word)?.[1] ?? (options[at - 1] === "--export" ? word : []),
  );
  // A site may set the default of that option.
  const list = lists.at(-1) ?? (environment.SRUN_EXPORT_ENV || environment.SLURM_EXPORT_ENV || undefined);
  if (list === undefined || added.length === 0 || /(^|,)ALL(,|$)/i.test(list)) return [];
  return [`--export=${[...(/^(NONE|NIL)$/i.test(list) ? [] : [list]), ...added].join(",")}`];
}

export function srunCommand(
  command: readonly string[],
  { files, cwd, work, environment, added = [] }: Placement,
): string[] {
  const { mailbox } = files;
  const [name, options] = [jobName(files.runId, files.window), splitWords(work.slurm ?? "") ?? []];
  // Inside an allocation, srun would make a step of that job, which has no name to cancel it by.
  const inherited = environment.SLURM_JOB_ID
    ? Object.keys(environment).filter((each) => /^SLURM_\w+$/.test(each) && !USERS_OWN.test(each))
    : [];
  const local = mailbox.write("submit", `${inherited.map((each) => `unset ${each}\n`).join("")}${LOCAL}`);
  const remote = ["/bin/sh", mailbox.write("remote", REMOTE), mailbox.folder, cwd, ...command];
  // The user's options come first, so that these win.
  return [
    "/bin/sh",
    local,
    mailbox.folder,
    ...options,
    ...exportOption(options, added, environment),
    "--pty",
    `--job-name=${name}`,
    ...remote,
  ];
}

/** The command's own, since srun's can be 0 for a job that never ran it. Of several tasks, only srun knows the worst. */
export function jobExit(mailbox: Mailbox, srunExit: Exit | undefined): Exit | undefined {
  return mailbox.has("several-tasks") ? srunExit : readExitFile(mailbox.path("job-exit"));
}

/** Slurm says so in the job's output. Its signal may reach the command first, and the script only when that has ended. */
export function stopNotice(mailbox: Mailbox, log: string): string | undefined {
  const { id } = mailbox.read("job") ?? {};
  const notices = readLogPart(log, -NOTICE_BYTES)
    .bytes.toString()
    .matchAll(/\*\*\* ((?:STEP|JOB) (\d+)\S* ON .*) \*\*\*/g);
  const notice = [...notices].find((match) => match[2] === id)?.[1];
  return notice && `Slurm stopped the job: ${notice}`;
}

/** Why a job has no exit code, in Slurm's words where it gave any. */
export function jobTrouble(mailbox: Mailbox): string {
  const lines = (mailbox.read("srun") ?? "")
    .split(/[\r\n]+/)
    .filter((line) => /^srun: /.test(line) && !/queued and waiting|has been allocated/.test(line));
  const words = shorten(lines.map((line) => line.replace(/^srun: (error: )?/, "")).join("; "), LONGEST_COMPLAINT);
  const placement = mailbox.read("job");
  if (placement) return `Slurm job ${placement.id} ended before its command did${words && `: ${words}`}`;
  if (words === "" || /task \d+: Exited/.test(words))
    return "The Slurm job did not run tea's script. Check that the state folder is shared, and that slurm holds only options";
  return `Slurm ${/revoked|cancelled/i.test(words) ? "did not start" : "refused"} the job: ${words}`;
}
