// Turns the definitions into commander's program.

import { Command, Help } from "commander";
import { COMMANDS } from "./definitions/commands.ts";
import { type Definition, DotSpelling, dotSpellingsOf, TOPICS } from "./definitions/definition.ts";

/** Shows each option once. Hiding the other spellings for good would also take them from the hints for typos. */
function formatHelp(command: Command, helper: Help): string {
  const shown = helper.visibleOptions(command).filter((each) => !(each instanceof DotSpelling));
  return Help.prototype.formatHelp.call(helper, command, Object.assign(helper, { visibleOptions: () => shown }));
}

function define(parent: Command, definition: Definition, onExit: (code: number) => void): void {
  const command = parent
    .command(definition.usage, { hidden: definition.hidden ?? false })
    .description(definition.summary);
  // commander orders the groups by their first commands, even hidden ones.
  if (definition.topic || definition.hidden) command.helpGroup(TOPICS[definition.topic ?? "plans"]);
  const options = definition.options?.() ?? [];
  const spellings = dotSpellingsOf(options);
  for (const option of [...options, ...spellings]) command.addOption(option);
  if (spellings.length > 1)
    command.addHelpText("after", `\nOptions about plans can also be written with dot-, as in ${spellings[0]?.long}.`);
  command.addHelpText("after", ["", "Examples:", ...definition.examples.map((example) => `  ${example}`)].join("\n"));
  for (const each of definition.commands ?? []) define(command, each, onExit);
  const { load } = definition;
  if (!load) return;
  command.action(async (...parameters: unknown[]) => {
    const action = await load();
    onExit(await action(...(parameters as never[])));
  });
}

export function createProgram(version: string, onExit: (code: number) => void, asked?: string): Command {
  const program = new Command("tea")
    .description("Run a Graphviz plan in tmux: one live window per node, with real exit codes")
    .version(version)
    .commandsGroup("Other commands:")
    .helpCommand(true)
    .exitOverride()
    .configureHelp({ formatHelp })
    .addHelpText("after", "\nExamples:\n  tea init\n  tea run\n  tea resume\n  tea help run");
  // Only help, completion and a mistyped name need all of them.
  const named = COMMANDS.filter(({ usage }) => usage.split(" ")[0] === asked && asked !== "complete");
  for (const definition of named.length > 0 ? named : COMMANDS) define(program, definition, onExit);
  return program;
}

export async function parseWords(given: string[], version: string, onExit: (code: number) => void): Promise<void> {
  // commander's own help command takes one name, and would pass over the second.
  const words = /^help \w+ \w[\w-]*$/.test(given.join(" ")) ? [...given.slice(1), "--help"] : given;
  await createProgram(version, onExit, words[0]).parseAsync(words, { from: "user" });
}
