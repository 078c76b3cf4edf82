// opencode, in its first and its second version. They have the same events, and other flags.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../../system/processes/environment.ts";
import { runTool } from "../../system/processes/tool.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { addUsage, NO_USAGE, type Usage } from "../../text/usage.ts";
import type { Account } from "./account.ts";
import { type Adapter, atHome, type Choices, flag, type Reader, standInFor } from "./adapter.ts";
import { Json, merged } from "./json.ts";
import { brief, troubleIn } from "./trouble.ts";

// The last rule that matches counts, and a key that the user has too keeps the user's place among them. Those with a
// wildcard are new, and so come last.
const WRITING = ["edit", "bash", "task", "edi?", "bas?", "tas?", "shel?", "subagen?"];
const READ_ONLY = { permission: Object.fromEntries(WRITING.map((name) => [name, "deny"])) };
const REFUSED = /rejected permission|rule which prevents|unavailable tool|^permission denied: |^no tool named/i;
const MOST_OVERFLOWS = 3;
const TIMEOUT_MS = 30_000;
const FOLDERS = { DATA: ".local/share", STATE: ".local/state", CACHE: ".cache", CONFIG: ".config" };

const versions = new Map<string | undefined, Promise<boolean>>();

function isSecond(environment: Environment): Promise<boolean> {
  const ask = async () => {
    // A script of the same name would take the question for a turn.
    if (standInFor("opencode", environment)?.includes("--version") === false) return false;
    const { stdout } = await runTool("opencode", ["--version"], { environment, timeout: TIMEOUT_MS });
    return Number(/(\d+)\.\d+\.\d+/.exec(stdout)?.[1]) >= 2;
  };
  const known = versions.get(environment.PATH) ?? ask();
  versions.set(environment.PATH, known);
  return known;
}

function configFor({ permissions }: Choices, { OPENCODE_CONFIG_CONTENT: given }: Environment): string {
  const users = Json.parse(given?.trim() || "{}");
  if (!users) throw new TeaError("OPENCODE_CONFIG_CONTENT is not a JSON object, so tea cannot add to it");
  // Else any refusal ends the turn.
  const own = { experimental: { continue_loop_on_deny: true } };
  const reading = permissions === "read" && { ...READ_ONLY, agent: { build: READ_ONLY } };
  return JSON.stringify(merged(users.value, { ...own, ...reading }));
}

const usageIn = (part: Json): Usage => ({
  input_tokens: part.sum("tokens.input", "tokens.cache.read", "tokens.cache.write"),
  output_tokens: part.sum("tokens.output", "tokens.reasoning"),
  cost_usd: part.number("cost"),
});

/** Through a file, since it may exit before a pipe has taken all. */
async function exported(session: string, environment: Environment): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "tea-session-"));
  const command = (await isSecond(environment)) ? ["session", "export", "--standalone"] : ["export"];
  const words = ["-c", 'exec opencode "$@" >"$0"', join(folder, "session"), ...command, session];
  await runTool("/bin/sh", words, { environment, timeout: TIMEOUT_MS });
  const text = readFileSync(join(folder, "session"), "utf8");
  rmSync(folder, { recursive: true });
  return text;
}

const sessionsIn = (text: string) => [...text.matchAll(/"sessionI[Dd]":\s*"(ses_\w+)"/g)].map(([, id = ""]) => id);

function reader(account: Account, environment: Environment): Reader {
  /** Each subagent's session that may have spent something, with the session that started it. */
  const unread = new Map<string, string | undefined>();
  const counted = new Map<string, Usage>();
  let overflows = 0;
  return {
    async meter() {
      for (const [id, parent] of unread) {
        unread.delete(id);
        const text = await exported(id, environment);
        const info = Json.parse(text)?.at("info");
        if (!info || info.text("parentID") !== parent) continue;
        account.spent(addUsage(usageIn(info), counted.get(id) ?? NO_USAGE, -1));
        counted.set(id, usageIn(info));
        for (const child of sessionsIn(text)) if (child !== id && child !== parent) unread.set(child, id);
      }
    },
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
        const own = account.conversation?.id;
        for (const id of sessionsIn(JSON.stringify(part.at("state.metadata").value ?? "")))
          if (id !== own) unread.set(id, own);
      } else if (type === "step_finish") {
        account.spent(usageIn(part));
        account.outcome = part.text("reason") === "stop" ? "done" : undefined;
      } else if (type === "error") {
        const name = event.text("error.name") || event.text("error.type");
        const trouble = troubleIn(
          `${name}: ${event.text("error.data.message") || event.text("error.message")}`,
          event.number("error.data.statusCode") ?? event.number("error.status"),
        );
        account.outcome = trouble;
        // It compacts and tries again for ever.
        if (name === "ContextOverflowError" && ++overflows >= MOST_OVERFLOWS) account.giveUp(trouble);
      } else if (type === "step_start") account.outcome = undefined;
      else return type === "reasoning";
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
  state: (environment) =>
    Object.entries(FOLDERS).map(([kind, usual]) =>
      join(environment[`XDG_${kind}_HOME`] || atHome(environment, usual), "opencode"),
    ),
  async launch(choices, environment) {
    const { permissions, model, args, conversation, screen } = choices;
    // The second version would work in a server that all its copies share, out of reach of the sandbox and of a stop.
    const ofVersion = (await isSecond(environment))
      ? ["--standalone"]
      : screen
        ? []
        : ["--print-logs", "--log-level", "ERROR"];
    return {
      args: [
        ...(screen ? [`--prompt=${screen.prompt}`] : ["run", "--format", "json"]),
        ...ofVersion,
        ...(permissions === "all" ? ["--auto"] : []),
        ...flag("-m", model),
        ...flag("-s", conversation?.id),
        ...args,
      ],
      env: { OPENCODE_CONFIG_CONTENT: configFor(choices, environment) },
    };
  },
  reader,
};
