// A node's terminal makes programs think that someone is there. When nobody is, these variables tell them so.
import type { Environment } from "../../system/processes/environment.ts";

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
