// The plan that `tea init --backlog` and `--goal` write, from what the project and the machine have.

import { existsSync, readFileSync } from "node:fs";
import { backlogOf } from "../plan/backlog/backlog.ts";
import { findProgram } from "../system/processes/find-program.ts";
import { unlessMissing } from "../system/system-error.ts";
import { PRESETS } from "../text/presets.ts";
import { plural } from "../text/printable.ts";
import { shellQuote } from "../text/shell/words.ts";

export const GOAL_FILE = "goal.md";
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

export const goalPrompt = (goal: string, folder = STORIES) => `# Write the stories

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
export function backlogPlan(path: string | undefined, hasGoal: boolean): { text: string; notes: string[] } {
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
