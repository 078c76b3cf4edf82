// Turns the definitions into commander's program.
import { Command } from "commander";
import { COMMANDS } from "./definitions/commands.ts";
import type { Definition } from "./definitions/definition.ts";

function define(parent: Command, definition: Definition, onExit: (code: number) => void): void {
  const command = parent
    .command(definition.usage, { hidden: definition.hidden ?? false })
    .description(definition.summary);
  for (const option of definition.options ?? []) command.addOption(option);
  command.addHelpText("after", ["", "Examples:", ...definition.examples.map((example) => `  ${example}`)].join("\n"));
  for (const each of definition.commands ?? []) define(command, each, onExit);
  const { load } = definition;
  if (!load) return;
  command.action(async (...parameters: unknown[]) => {
    const action = await load();
    onExit(await action(...(parameters as never[])));
  });
}

export function createProgram(version: string, onExit: (code: number) => void): Command {
  const program = new Command("tea")
    .description("Run a Graphviz plan in tmux: one live window per node, with real exit codes")
    .version(version)
    .exitOverride()
    .addHelpText("after", "\nExamples:\n  tea run --from-dot plan.dot\n  tea help run");
  for (const definition of COMMANDS) define(program, definition, onExit);
  return program;
}
