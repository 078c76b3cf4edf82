// Codex.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { foldersUpFrom } from "../../system/files/paths.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { splitWords } from "../../text/shell/words.ts";
import { beyond, NO_USAGE, type Usage } from "../../text/usage.ts";
import type { Account } from "./account.ts";
import { type Adapter, atHome, type Choices, flag, type Reader } from "./adapter.ts";
import { GrowingFile } from "./growing-file.ts";
import type { Json } from "./json.ts";
import { brief, fault, troubleIn } from "./trouble.ts";

// Codex's rules for commands. One that allows a command also takes it out of the sandbox, so those must not count,
// and the others must. Codex itself can only ignore all or none.

const RULE = /\bprefix_rule\b/g;
const DENIAL = /\bdecision\s*=\s*["'](?:forbidden|prompt)["']/g;
/** The files are programs in Starlark. */
const ONLY_DENIALS = `def tea_rule(*words, **named):
    if named.get("decision", "allow") != "allow":
        prefix_rule(*words, **named)
`;

const codexHome = (environment: Environment) => environment.CODEX_HOME || atHome(environment, ".codex");

/** The user's, and those of the project around `cwd`. */
export function rulesFor(cwd: string, environment: Environment) {
  const homes = [codexHome(environment), ...[...foldersUpFrom(cwd)].map((folder) => join(folder, ".codex"))];
  const files = [...new Set(homes)].flatMap((home) =>
    (unlessMissing(() => readdirSync(join(home, "rules"))) ?? [])
      .filter((name) => name.endsWith(".rules"))
      .map((name) => join(home, "rules", name))
      .map((path) => ({ path, text: readFileSync(path, "utf8") })),
  );
  const code = files.map(({ text }) => text.replace(/^\s*#.*/gm, "")).join("\n");
  const [all = 0, denials = 0] = [RULE, DENIAL].map((pattern) => code.match(pattern)?.length);
  return { files, allows: all > denials, denies: denials > 0 };
}

/** Writes a copy of each file in which only the denials count, and pairs the two. */
function onlyDenials({ files }: ReturnType<typeof rulesFor>, folder: string) {
  mkdirSync(folder, { recursive: true });
  return files.map(({ path, text }, index) => {
    const copy = join(folder, `codex-${index}.rules`);
    writeFileSync(copy, ONLY_DENIALS + text.replace(RULE, "tea_rule"));
    return [path, copy] as const;
  });
}

const REFUSED_WRITE = /read-only file system|operation not permitted|^bwrap: /im;
const REJECTED = /patch rejected|rejected by user approval|blocked by (policy|read-only sandbox)/;

function permissionFlags({ permissions, byItself }: Choices, { TMPDIR }: Environment): string[] {
  if (permissions === "all") return ["--dangerously-bypass-approvals-and-sandbox"];
  if (permissions === "read") return ["-s", "read-only"];
  if (!byItself) return ["-s", "danger-full-access"];
  const limits = ["writable_roots=[]", ...(TMPDIR ? ["exclude_slash_tmp=true"] : [])];
  return ["-s", "workspace-write", ...limits.flatMap((limit) => ["-c", `sandbox_workspace_write.${limit}`])];
}

const tokensOf = (usage: Json): Usage => ({
  input_tokens: usage.sum("input_tokens"),
  output_tokens: usage.sum("output_tokens"),
});

/** Its stream tells the usage only at the end, and without subagents. Each thread's record has it after every reply. */
function meterOf(account: Account, subagents: ReadonlySet<string>, environment: Environment) {
  const records = new Map<string, GrowingFile | undefined>();
  const counted = new Map<string, Usage>();
  return () => {
    const own = account.conversation?.id ?? "";
    for (const id of [own, ...subagents].filter((each) => /^[\w-]+$/.test(each))) {
      const record =
        records.get(id) ?? GrowingFile.matching(join(codexHome(environment), "sessions"), `*/*/*/*-${id}.jsonl`);
      records.set(id, record);
      const told = record?.read().map((row) => row.at("payload.info.total_token_usage"));
      const total = told?.map(tokensOf).findLast(({ input_tokens }) => input_tokens > 0);
      const before = (id === own ? account.conversation?.totals : counted.get(id)) ?? NO_USAGE;
      if (!total || total.input_tokens <= before.input_tokens) continue;
      account.spent(id === own ? account.growth(total) : beyond(total, before));
      counted.set(id, total);
    }
  };
}

function toolOf(item: Json): { name: string; summary: string } | undefined {
  switch (item.text("type")) {
    case "command_execution": {
      const [, option, script] = splitWords(item.text("command")) ?? [];
      return { name: "Shell", summary: script && /^-l?c$/.test(option ?? "") ? script : item.text("command") };
    }
    case "file_change":
      return {
        name: "Edit",
        summary: item
          .list("changes")
          .map((change) => change.text("path"))
          .join(" "),
      };
    case "mcp_tool_call":
    case "collab_tool_call":
      return { name: item.text("tool"), summary: item.at("arguments").subject };
    case "web_search":
      return { name: "Search", summary: item.text("query") };
    default:
      return undefined;
  }
}

function reader(account: Account, environment: Environment): Reader {
  const subagents = new Set<string>();
  const running = new Set<string>();
  const readItem = (item: Json, isOver: boolean): boolean => {
    const [id, type, tool] = [item.text("id"), item.text("type"), toolOf(item)];
    for (const { value } of item.list("receiver_thread_ids")) subagents.add(String(value));
    if (tool) {
      if (!running.has(id)) account.emit({ kind: "tool", ...tool });
      running[isOver ? "delete" : "add"](id);
      const status = item.text("status");
      const refused = type === "file_change" || REFUSED_WRITE.test(item.text("aggregated_output"));
      if (status === "declined" || (status === "failed" && refused))
        account.emit({ kind: "denial", what: brief(`${tool.name} ${tool.summary}`) });
    } else if (type === "agent_message") {
      if (isOver) account.says(item.text("text"));
    } else if (type === "error") account.emit({ kind: "unknown", line: item.text("message") });
    else return type === "reasoning" || type === "todo_list";
    return true;
  };
  return {
    meter: meterOf(account, subagents, environment),
    event(event) {
      const type = event.text("type");
      if (type.startsWith("item.")) return readItem(event.at("item"), type === "item.completed");
      if (type === "thread.started") account.identify(event.text("thread_id"));
      else if (type === "turn.completed") {
        account.spent(account.growth(tokensOf(event.at("usage"))));
        const isUnsent = !account.hasReplied && event.number("usage.input_tokens") !== undefined;
        account.outcome = isUnsent ? fault("unsent", "it used no tokens") : "done";
      } else if (type === "turn.failed") account.outcome = troubleIn(event.text("error.message"));
      else if (type === "error") {
        const why = event.text("message");
        account.emit(why.startsWith("Reconnecting") ? { kind: "retry", why } : { kind: "unknown", line: why });
        // Its first retry may come with a renewed token.
        if (/^Reconnecting\W+[2-9].*status 401/.test(why))
          account.giveUp(troubleIn(why.replace(/^.*?\(|\)$/g, ""), 401));
      } else return type === "turn.started";
      return true;
    },
    stderr(line) {
      // A patch that its sandbox refuses gives no event.
      const start = line.search(REJECTED);
      if (start >= 0) account.emit({ kind: "denial", what: brief(line.slice(start)) });
      return start >= 0 || line.startsWith("Reading prompt from stdin");
    },
  };
}

export const codex: Adapter = {
  install: "npm install -g @openai/codex",
  login: 'run "codex login", or set CODEX_API_KEY',
  loginCheck: { args: ["login", "status"], keys: ["CODEX_API_KEY"] },
  tried: "0.177.3",
  state: (environment) => [codexHome(environment)],
  launch(choices, environment) {
    const { permissions, model, args, conversation, screen, byTea, byItself } = choices;
    const rules = byItself ? rulesFor(choices.cwd, environment) : undefined;
    const masks = byTea && rules?.allows ? onlyDenials(rules, choices.scratchFolder) : [];
    // Codex makes this folder before each command, whatever TMPDIR is. In tea's sandbox it could not, and each would fail.
    if (byTea && byItself) mkdirSync(`/tmp/codex-daemon-${process.getuid?.()}`, { recursive: true, mode: 0o700 });
    const common = [...permissionFlags(choices, environment), ...flag("-m", model), ...args];
    const resume = flag("resume", conversation?.id);
    // With its daemon, the work would go on after the window is closed.
    if (screen) return { masks, args: [...resume, "--no-daemon", ...common, ...flag("--", screen.prompt)] };
    const unattended = [
      ...["exec", "--json", "--skip-git-repo-check"],
      ...(permissions === "all" ? [] : ["-c", "approval_policy=never"]),
      ...(!byTea && rules?.allows && !rules.denies ? ["--ignore-rules"] : []),
    ];
    // After `resume`, the sandbox could no longer be chosen.
    return { masks, args: [...unattended, ...common, ...resume, "-"] };
  },
  reader,
};
