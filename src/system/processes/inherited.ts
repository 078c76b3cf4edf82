// What a command inherits from its caller besides variables. A tmux window would get the server's instead.

import { getPriority } from "node:os";

/**
 * Has a /bin/sh that this process started print what it has inherited. Shells differ in their letters and units, so the
 * one that will set the limits is asked. To one that counts processes with -u, -p is no limit.
 */
export const REPORT_LIMITS = `umask
tea_tell() { echo "limit -$1"; ulimit -S "-$1"; ulimit -H "-$1"; }
for tea_letter in c d e f i l m n q r s t u v w x R; do tea_tell $tea_letter; done
ulimit -u >/dev/null || tea_tell p`;
const LIMIT = /^limit (-\w)\n(\d+|unlimited)\n(\d+|unlimited)$/gm;

/** Lines that give a /bin/sh the umask and limits of that report, as far as its own hard limits allow, and the niceness. */
export function limitsScript(report: string): string {
  const limits = [...report.matchAll(LIMIT)].map(
    ([, flag, soft, hard]) =>
      `ulimit -S ${flag} ${soft} || ulimit -S ${flag} "$(ulimit -H ${flag})"; ulimit -H ${flag} ${hard}`,
  );
  // It costs a process for each window, so only a run under `nice` pays for it.
  if (getPriority() > 0) limits.push(`/usr/bin/renice ${getPriority()} -p $$ >/dev/null`);
  return `{\numask ${/^[0-7]+$/m.exec(report)?.[0]}\n${limits.join("\n")}\n} 2>/dev/null\n`;
}
