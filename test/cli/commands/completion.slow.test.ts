import assert from "node:assert/strict";
import { test } from "node:test";
import { createProgram } from "../../../src/cli/program.ts";
import { findProgram } from "../../../src/system/processes/find-program.ts";
import { dot, Rig } from "../../rig.ts";

const SHELLS = {
  bash: 'eval "$(tea completion bash)"; echo ready$?',
  "bash without compopt": 'enable -n compopt; eval "$(tea completion bash)"; echo ready$?',
  zsh: "autoload -U compinit; compinit -u; source <(tea completion zsh); echo ready$?",
  fish: "set fish_autosuggestion_enabled 0; tea completion fish | source; echo ready$status",
};

for (const [name, setUp] of Object.entries(SHELLS)) {
  const [shell] = name.split(" ");
  test(`${name} completes commands, options, choices, files, runs and nodes`, {
    skip: !findProgram(shell) && `${shell} is not installed`,
  }, async (t) => {
    const rig = new Rig(t);
    const { result } = await rig.runPlan(dot({ build: "true", "x $(touch y)": "echo odd one" }));
    const terminal = rig.terminal({ columns: 120 });
    if (shell !== "bash") {
      terminal.type(`${shell} ${shell === "zsh" ? "-f" : ""}`);
      await terminal.shows(/sh.*\n(.*\n)*.*[#%>$] ?$/m);
    }
    terminal.type(setUp);
    await terminal.shows(/ready0/);
    for (const [typed, whole] of [
      ["tea resu", "tea resume"],
      ["tea req adv", "tea req advance"],
      ["tea run --dot-sch", "--dot-schedule"],
      ["tea report --format=ju", "--format=junit"],
      ["tea validate pl", "validate plan.dot"],
      ["tea run plan.dot --dot-only bu", "--dot-only build"],
      ["tea status --run ", `--run ${result.run_id}`],
      ["tea logs x", "touch"],
    ]) {
      terminal.keys("C-u", typed, "Tab");
      await terminal.shows(new RegExp(whole));
    }
    terminal.keys("Enter");
    await terminal.shows(/odd one/);
    assert.ok(!rig.exists("y"));
  });
}

test("every command's help has an example", () => {
  const all = (command) => [command, ...command.commands.filter((each) => each.description()).flatMap(all)];
  for (const command of all(createProgram("0", () => {}))) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    assert.match(help, /Examples:\n {2}.*tea /, command.name());
  }
});
