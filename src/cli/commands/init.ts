// tea init

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { backlogOf } from "../../plan/backlog/backlog.ts";
import { findProgram, thisTea } from "../../system/processes/find-program.ts";
import { errorCode, reasonOf, unlessMissing } from "../../system/system-error.ts";
import { digest } from "../../task/task.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { PRESETS } from "../../text/presets.ts";
import { plural } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { printLines } from "../../view/style.ts";
import { DEFAULT_PLAN } from "../arguments/operands.ts";

// The plan that `tea init --backlog` and `--goal` write, from what the project and the machine have.

const GOAL_FILE = "goal.md";
const STORIES = "stories";
const VENV = "python3 -m venv .venv && .venv/bin/pip install -q pytest";

const textOf = (file: string) => unlessMissing(() => readFileSync(file, "utf8")) ?? "";
const inQuotes = (text: string) => `"${text.replaceAll('"', '\\"')}"`;

function nodeCommands(): { setup?: string; test?: string } {
  const manifest = textOf("package.json");
  const [, manager = "npm", install = "npm install --no-package-lock"] =
    [
      ["pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"],
      ["yarn.lock", "yarn", "yarn install --frozen-lockfile"],
      ["bun.lock", "bun run", "bun install --frozen-lockfile"],
      ["package-lock.json", "npm", "npm ci"],
    ].find(([file = ""]) => existsSync(file)) ?? [];
  const hasTest = /"test"\s*:/.test(manifest) && !manifest.includes("no test specified");
  return { setup: install, ...(hasTest && { test: `${manager} test` }) };
}

function commandsHere(): { setup?: string; test?: string } {
  const make = /^test *:/m.test(textOf("Makefile")) ? { test: "make test" } : {};
  if (existsSync("package.json")) return { ...make, ...nodeCommands() };
  if (existsSync("Cargo.toml")) return { test: "cargo test" };
  if (existsSync("go.mod")) return { test: "go test ./..." };
  if (existsSync("uv.lock")) return { setup: "uv sync", test: "uv run pytest" };
  const packages = [
    ...(/^\[project\]/m.test(textOf("pyproject.toml")) || existsSync("setup.py") ? ["-e ."] : []),
    ...["requirements.txt", "requirements-dev.txt"].filter(existsSync).map((file) => `-r ${file}`),
  ];
  return packages.length > 0 ? { setup: [VENV, ...packages].join(" "), test: ".venv/bin/python -m pytest" } : make;
}

const goalPrompt = (goal: string, folder = STORIES) => `# Write the stories

Read the project, and split the goal below into stories. Each must be small enough for one sitting, and leave the tests
passing. Implement none of them. Write each as a file \`${folder}/ID.md\` of this form:

\`\`\`markdown
---
id: 2
title: What it does, in one line
depends_on: [1]
---
What is to be built, and how one can tell that it works.
\`\`\`

# The goal

${goal.trim()}
`;

/** `notes` say what was found. It throws where the backlog cannot be read. */
function backlogPlan(path: string | undefined, hasGoal: boolean): { text: string; notes: string[] } {
  const backlog = /[*?]/.test(path ?? "") ? (path ?? "") : shellQuote(path ?? STORIES);
  const job = { id: "stories", label: "", needs: [], marker: false, phase: 1, index: 0, work: { backlog } } as const;
  const count = hasGoal ? undefined : backlogOf(job, { input: {}, directory: "." }).items.length;
  const installed = PRESETS.filter((preset) => findProgram(preset));
  const [author = "claude", reviewer = author] = installed;
  const { setup, test } = commandsHere();
  // The run takes the stories of the checkout too.
  const files = `cat ${backlog}/*.md "$TEA_CHECKOUT/$(git rev-parse --show-prefix)"${backlog}/*.md 2>/dev/null`;
  const titles = `echo "titles=$(${files} | sed -n 's/^title: *//p' | awk '!seen[$0]++' | paste -sd ';' -)" >> "$TEA_OUTPUT"`;
  const isNew = "git log -1 --grep=^Tea-Task: | grep -q 'Tea-Task: write$'";
  const fromGoal = [
    `  write   [label="Write the stories", agent=${author}, prompt_file="${GOAL_FILE}", once=true, write_test=true, test=${inQuotes(`ls ${backlog}/*.md`)}]`,
    `  list    [label="List them", command=${inQuotes(titles)}]`,
    "  // It asks until a story has been built from them.",
    `  agree   [label="Agree to them", approve="Build these stories? {{ list.titles }}", when="${isNew}"]`,
  ];
  const lines = [
    "// tea run                  does each open story, and merges it into the branch below",
    "// tea report --format pr   says what was done, and what needs a look",
    "digraph {",
    `  into="tea/backlog"; ${setup ? `setup=${inQuotes(setup)}; ` : ""}schedule=eager; on_failure=keep_going`,
    ...(hasGoal ? fromGoal : []),
    `  stories [backlog=${inQuotes(backlog)}, agent=${author}, review=${reviewer}, ${test ? `test=${inQuotes(test)}, ` : ""}stall="30m"]`,
    ...(hasGoal ? ["  write -> list -> agree -> stories"] : []),
    "}",
  ];
  const notes = [
    `${count === undefined ? "" : `The backlog has ${plural(count, "open item")}. `}Each story is written by ${author}, ${test ? `tested with "${test}", ` : ""}and reviewed by ${reviewer}.`,
    ...(test ? [] : ['No test command was found. Add test="..." to the node "stories".']),
    ...(installed.length > 0 ? [] : [`None of ${PRESETS.join(", ")} is installed. Install one before the run.`]),
  ];
  return { text: `${lines.join("\n")}\n`, notes };
}

const STARTER = `// tea run                       runs every node
// tea run test                  runs test and what it needs
// tea run --set target=public   gives a placeholder another value
digraph {
  schedule=eager
  defaults="target=staging"

  build [label="Build it", command="echo building"]
  lint  [label="Check the style", command="echo linting"]
  test  [label="Run the tests", command="echo testing in $MODE", env="MODE=test", timeout="10m"]
  ship  [label="Ship it", command="echo shipping to {{ target }}"]

  // a -> b means that b waits for a.
  build -> test
  {lint test} -> ship
}
`;

interface Flags {
  backlog?: string;
  goal?: string;
  skill?: boolean;
}

const SKILL_HEAD = `---
name: tea
description: Write, run and steer plans for tea, which runs commands and coding agents in the order of a Graphviz graph. Use it for a plan.dot, a backlog of stories, or any tea command.
---
`;

function create(file: string, text: string, hint: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx" });
  } catch (error) {
    if (errorCode(error) === "EEXIST") throw new TeaError(`${file} already exists`, { hint });
    throw new TeaError(`Cannot write ${file}: ${reasonOf(error)}`);
  }
}

const signed = (text: string) => `${text}\n<!-- Written by tea init --skill: ${digest(text)} -->\n`;
const isUnedited = (text: string) => text === signed(text.replace(/\n<!--.*-->\n$/, ""));

/** One that tea wrote earlier is brought up to date. */
function writeSkill(): string[] {
  const guide = readFileSync(join(dirname(thisTea()[1] ?? ""), "../docs/llm-guide.md"), "utf8");
  // Its links lead to tea's other pages, which are not beside it there.
  const text = `${SKILL_HEAD}\n${guide.replace(/\[([^\]]+)\]\([\w.#-]+\)/g, "$1")}`;
  return [".claude", ".agents"].map((folder) => {
    const file = join(folder, "skills/tea/SKILL.md");
    if (existsSync(file) && isUnedited(readFileSync(file, "utf8"))) rmSync(file);
    create(file, signed(text), "It is not as tea wrote it. Move it away first.");
    return `Wrote ${file}.`;
  });
}

export async function init({ backlog, goal, skill }: Flags): Promise<number> {
  if (skill) printLines(process.stdout, writeSkill());
  if (skill && (backlog ?? goal) === undefined) return EXIT.success;
  const hint = "See its nodes with: tea list";
  if (existsSync(DEFAULT_PLAN)) throw new TeaError(`${DEFAULT_PLAN} already exists`, { hint });
  const { text, notes } =
    (backlog ?? goal) === undefined ? { text: STARTER, notes: [] } : backlogPlan(backlog, goal !== undefined);
  if (goal !== undefined) create(GOAL_FILE, goalPrompt(goal, backlog), "Move it away first.");
  create(DEFAULT_PLAN, text, hint);
  printLines(process.stdout, [...notes, `Wrote ${DEFAULT_PLAN}. Run it with: tea run`]);
  return EXIT.success;
}
