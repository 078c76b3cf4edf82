// Codex.
import type { Permissions } from "../../text/presets.ts";
import { splitWords } from "../../text/shell/words.ts";
import type { Account } from "./account.ts";
import type { Adapter, Reader } from "./adapter.ts";
import { flag } from "./adapter.ts";
import type { Json } from "./json.ts";
import { brief, troubleIn } from "./trouble.ts";

const PERMISSION_FLAGS: Record<Permissions, string[]> = {
  read: ["-s", "read-only"],
  edit: ["-s", "workspace-write"],
  all: ["--dangerously-bypass-approvals-and-sandbox"],
};
const REFUSED_WRITE = /read-only file system|operation not permitted|^bwrap: /im;
const REJECTED = /patch rejected|rejected by user approval|blocked by (policy|read-only sandbox)/;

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

function reader(account: Account): Reader {
  const running = new Set<string>();
  const readItem = (item: Json, isOver: boolean): boolean => {
    const [id, type, tool] = [item.text("id"), item.text("type"), toolOf(item)];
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
    event(event) {
      const type = event.text("type");
      if (type.startsWith("item.")) return readItem(event.at("item"), type === "item.completed");
      if (type === "thread.started") account.identify(event.text("thread_id"));
      else if (type === "turn.completed") {
        const [input_tokens, output_tokens] = [event.sum("usage.input_tokens"), event.sum("usage.output_tokens")];
        account.spent(account.growth({ input_tokens, output_tokens }));
        account.outcome = "done";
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
  launch: ({ permissions, model, args, conversation }) => ({
    args: [
      ...["exec", "--json", "--skip-git-repo-check", ...PERMISSION_FLAGS[permissions]],
      ...(permissions === "all" ? [] : ["-c", "approval_policy=never"]),
      ...flag("-m", model),
      ...args,
      // After `resume`, the sandbox could no longer be chosen.
      ...flag("resume", conversation?.id),
      "-",
    ],
  }),
  screen: ({ permissions, model, args, conversation }, prompt) => [
    "codex",
    ...flag("resume", conversation?.id),
    // With its daemon, the work would go on after the window is closed.
    "--no-daemon",
    ...PERMISSION_FLAGS[permissions],
    ...flag("-m", model),
    ...args,
    ...flag("--", prompt),
  ],
  reader,
};
