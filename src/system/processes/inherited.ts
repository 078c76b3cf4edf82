// What a command inherits from its caller besides variables. A tmux window would get the server's instead.

import { getPriority } from "node:os";
import { askShell } from "./tool.ts";

// Shells differ in their letters and units, so the one that will set the limits is asked. To bash, -p is no limit.
const REPORT = `umask
for letter in c d e f i l m n q r s t u v w x R $([ -n "$BASH_VERSION" ] || echo p); do
  echo "limit -$letter"; ulimit -S "-$letter"; ulimit -H "-$letter"
done
exit 0`;
const LIMIT = /^limit (-\w)\n(\d+|unlimited)\n(\d+|unlimited)$/gm;

/** Lines that give a /bin/sh this process's umask, limits and niceness, as far as its own hard limits allow. */
export function limitsScript(): string {
  const stdout = askShell(REPORT);
  const limits = [...stdout.matchAll(LIMIT)].map(
    ([, flag, soft, hard]) =>
      `ulimit -S ${flag} ${soft} || ulimit -S ${flag} "$(ulimit -H ${flag})"; ulimit -H ${flag} ${hard}`,
  );
  // It costs a process for each window, so only a run under `nice` pays for it.
  if (getPriority() > 0) limits.push(`/usr/bin/renice ${getPriority()} -p $$ >/dev/null`);
  return `{\numask ${stdout.split("\n", 1)[0]}\n${limits.join("\n")}\n} 2>/dev/null\n`;
}
