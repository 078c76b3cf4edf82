// tea init

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { thisTea } from "../../system/processes/this-tea.ts";
import { errorCode, reasonOf } from "../../system/system-error.ts";
import { digest } from "../../task/task.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { printLines } from "../../view/style.ts";
import { DEFAULT_PLAN } from "../arguments/default-plan.ts";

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
  const { backlogPlan, GOAL_FILE, goalPrompt } = await import("../backlog-plan.ts");
  const { text, notes } =
    (backlog ?? goal) === undefined ? { text: STARTER, notes: [] } : backlogPlan(backlog, goal !== undefined);
  if (goal !== undefined) create(GOAL_FILE, goalPrompt(goal, backlog), "Move it away first.");
  create(DEFAULT_PLAN, text, hint);
  printLines(process.stdout, [...notes, `Wrote ${DEFAULT_PLAN}. Run it with: tea run`]);
  return EXIT.success;
}
