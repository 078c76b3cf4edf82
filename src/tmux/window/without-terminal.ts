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
