// What may come next on a command line, worked out from the commands' definitions.

import { readdirSync } from "node:fs";
import type { Command } from "commander";
import { descriptionOf } from "../../plan/plan.ts";
import { contextOf } from "../../run/store/context.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { nodeName, oneLine } from "../../text/printable.ts";
import { splitWords } from "../../text/shell/words.ts";
import { printLines } from "../../view/style.ts";
import { runOperandsOf } from "../arguments/operands.ts";
import { DotSpelling } from "../definitions/definition.ts";
import { SHELLS } from "./completion.ts";

type Candidate = readonly [value: string, description?: string];

interface Line {
  command: Command;
  readonly operands: string[];
  readonly values: Map<string, string>;
  /** The option whose value is being typed. */
  open: Command["options"][number] | undefined;
}

const FILE_NAMES = ["file", "plan", "dir", "path"];
const MOST_CANDIDATES = 2000;

const unquoted = (word: string) => (splitWords(word) ?? splitWords(word + word.charAt(0)))?.join(" ") ?? word;

function readLine(program: Command, words: readonly string[]): Line {
  const line: Line = { command: program, operands: [], values: new Map(), open: undefined };
  for (const word of words) {
    const inner = line.command.commands.find((each) => each.name() === word);
    if (line.open) {
      line.values.set(line.open.long ?? "", word);
      line.open = undefined;
    } else if (word.startsWith("-"))
      line.open = line.command.options.find(
        ({ long, short, required }) => required && (long === word || short === word),
      );
    else if (inner) line.command = inner;
    else line.operands.push(word);
  }
  return line;
}

async function nodesFor({ command, operands, values }: Line): Promise<Candidate[]> {
  if (command.name() === "run") {
    const { kind, file, directory } = await runOperandsOf(operands, values.get("--from-dot"));
    if (kind === "workflow" || file === "-") return [];
    const { loadPlan } = await import("../../plan/load-plan.ts");
    const { plan } = await loadPlan(file, { input: {}, directory, missingWork: "warn" });
    return plan.nodes.flatMap((node) =>
      node.marker && !node.plan ? [] : [[node.id, descriptionOf(node) ?? nodeName(node)] as const],
    );
  }
  const { state } = await (await import("../arguments/stored-run.ts")).namedRun({ run: values.get("--run") });
  const nodes = command.name() === "answer" ? state.byStatus.waiting : state.nodes.values();
  return [...nodes].map(({ job, progress }) => [job.id, progress.status]);
}

function runnableFiles(): Candidate[] {
  return readdirSync(".").flatMap((name) => (/\.(dot|gv|ya?ml)$/i.test(name) ? [[name] as const] : []));
}

/** By the name that the definition gives the value. */
async function valuesOf(name: string, line: Line): Promise<Candidate[]> {
  if (name === "node") return nodesFor(line);
  if (name === "run") {
    const { nearestStore } = await import("../../run/store/find-run.ts");
    const { listRuns } = await import("../../run/store/list-runs.ts");
    return (await listRuns(nearestStore(contextOf()))).map(({ folder, status }) => [folder.runId, status]);
  }
  const fixed =
    name === "choice" ? ["approve", "reject", "retry", "handoff"] : name === "shell" && !line.open ? SHELLS : [];
  return fixed.map((value) => [value]);
}

async function candidates(line: Line, typed: string): Promise<Candidate[] | "files"> {
  const { command, open, operands } = line;
  if (open?.argChoices) return open.argChoices.map((value) => [value]);
  if (!open && typed.startsWith("-"))
    return command
      .createHelp()
      .visibleOptions(command)
      .filter((each) => !(each instanceof DotSpelling) || /^--(no-)?do/.test(typed))
      .map(({ long, description }) => [long ?? "", description]);
  if (!open && command.commands.length > 0)
    return command
      .createHelp()
      .visibleCommands(command)
      .map((each) => [each.name(), each.description()]);
  if (!open && command.name() === "run" && command.registeredArguments.length > 0) {
    if (operands.length > 0 || line.values.has("--from-dot")) return nodesFor(line);
    // The first word may be a file too. Without a sound default plan, it can only be one.
    const nodes = await nodesFor(line).catch(() => []);
    return nodes.some(([id]) => id.startsWith(typed)) ? [...nodes, ...runnableFiles()] : "files";
  }
  const name = open
    ? open.long === "--run"
      ? "run"
      : /<(.*)>/.exec(open.flags)?.[1]
    : command.registeredArguments[operands.length]?.name();
  return FILE_NAMES.includes(name ?? "") ? "files" : valuesOf(name ?? "", line);
}

/** `given` are the words after `tea` as the shell has them. The last is the one being typed. */
export async function complete(given: string[], _: unknown, { parent }: Command): Promise<number> {
  // bash makes `--run=x` three words, and the others keep it as one.
  const words = given
    .flatMap((word, place) =>
      word !== "=" ? (/^(--[^=]+)=(.*)/s.exec(word)?.slice(1) ?? word) : place === given.length - 1 ? "" : [],
    )
    .map(unquoted);
  const typed = words.pop() ?? "";
  const found = parent ? await candidates(readLine(parent, words), typed) : [];
  const fitting =
    found === "files" ? [[":files"]] : found.filter(([value]) => value.startsWith(typed) && !/\p{C}/u.test(value));
  printLines(
    process.stdout,
    fitting
      .slice(0, MOST_CANDIDATES)
      .map(([value, description]) => (description ? `${value}\t${oneLine(description)}` : (value ?? ""))),
  );
  return EXIT.success;
}
