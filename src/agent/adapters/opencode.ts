// opencode.

import type { Account } from "./account.ts";
import type { Adapter, Choices, Reader } from "./adapter.ts";
import { flag } from "./adapter.ts";
import { brief, troubleIn } from "./trouble.ts";

const READ_ONLY = JSON.stringify({ edit: "deny", bash: "deny", task: "deny" });
const REFUSED = /rejected permission|rule which prevents|unavailable tool/i;
const MOST_OVERFLOWS = 3;

function commonFlags({ permissions, model, args, conversation }: Choices): string[] {
  return [...(permissions === "all" ? ["--auto"] : []), ...flag("-m", model), ...flag("-s", conversation?.id), ...args];
}

function reader(account: Account): Reader {
  let overflows = 0;
  return {
    event(event) {
      const [type, part] = [event.text("type"), event.at("part")];
      account.identify(event.text("sessionID"));
      if (type === "text") account.says(part.text("text"));
      else if (type === "tool_use") {
        const [name, summary] = [part.text("tool"), part.at("state.input").subject];
        account.emit({ kind: "tool", name, summary });
        if (REFUSED.test(part.text("state.error") || part.text("state.input.error")))
          account.emit({ kind: "denial", what: brief(part.text("state.input.tool") || `${name} ${summary}`) });
        overflows = 0;
      } else if (type === "step_finish") {
        account.spent({
          input_tokens: part.sum("tokens.input", "tokens.cache.read", "tokens.cache.write"),
          output_tokens: part.sum("tokens.output", "tokens.reasoning"),
          cost_usd: part.number("cost"),
        });
        account.outcome = part.text("reason") === "stop" ? "done" : undefined;
      } else if (type === "error") {
        const name = event.text("error.name");
        const trouble = troubleIn(
          `${name}: ${event.text("error.data.message")}`,
          event.number("error.data.statusCode"),
        );
        account.outcome = trouble;
        // It compacts and tries again for ever.
        if (name === "ContextOverflowError" && ++overflows >= MOST_OVERFLOWS) account.giveUp(trouble);
      } else return type === "step_start" || type === "reasoning";
      return true;
    },
    stderr(line) {
      if (!line.startsWith("timestamp=")) return false;
      // Only its log tells of a request that failed. A small one is for the title.
      const why = /message="stream error".* small=false .*error\.error="(.*)"/.exec(line)?.[1];
      if (why === undefined) return /message=(process|"stream error") /.test(line);
      const trouble = troubleIn(why);
      // It would wait in silence, for hours if the server asks it to.
      if (trouble.kind === "limit") account.giveUp(trouble);
      else if (trouble.kind === "fault" && trouble.cause === "error") account.emit({ kind: "retry", why });
      return true;
    },
  };
}

export const opencode: Adapter = {
  install: "npm install -g opencode-ai",
  login: 'run "opencode auth login", or set the key of its provider',
  tried: "1.19.5",
  // Copies that start together all try to set up or lock its one database.
  collision: /Failed query|database is locked|SQLITE_BUSY|SQLiteError/i,
  launch: (request) => ({
    args: ["run", "--format", "json", "--print-logs", "--log-level", "ERROR", ...commonFlags(request)],
    env: request.permissions === "read" ? { OPENCODE_PERMISSION: READ_ONLY } : {},
  }),
  screen: (choices, prompt) => [
    ...(choices.permissions === "read" ? ["env", `OPENCODE_PERMISSION=${READ_ONLY}`] : []),
    "opencode",
    ...commonFlags(choices),
    ...(prompt ? [`--prompt=${prompt}`] : []),
  ],
  reader,
};
