// How a command is described. Help is made from these descriptions; a command's code loads only when it runs.

import { InvalidArgumentError, Option } from "commander";

/** A command's code: its arguments, then its options, then commander's command. It returns the exit code. */
export type CommandAction = (...parameters: never[]) => Promise<number>;

export const TOPICS = {
  plans: "Write and run a plan:",
  steering: "Steer a run:",
  seeing: "See a run:",
  tasks: "Tasks and requirements:",
};

export interface Definition {
  /** The name and its arguments, such as `logs <node>`. */
  readonly usage: string;
  /** The heading under which `tea --help` lists it. */
  readonly topic?: keyof typeof TOPICS;
  readonly summary: string;
  /** Made only for the command that is asked for. */
  readonly options?: () => readonly Option[];
  readonly examples: readonly string[];
  /** For tea's own use. */
  readonly hidden?: boolean;
  /** A command has one of these two. */
  readonly load?: () => Promise<CommandAction>;
  readonly commands?: readonly Definition[];
}

export function option<T>(flags: string, description: string, parse?: (text: string, previous: T) => T): Option {
  const created = new Option(flags, description);
  return parse ? created.argParser(parse) : created;
}

/** Its value is taken in any letter case. */
export function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices).argParser((text) => {
    const chosen = choices.find((each) => each.toLowerCase() === text.trim().toLowerCase());
    if (chosen === undefined) throw new InvalidArgumentError(`Allowed choices are ${choices.join(", ")}.`);
    return chosen;
  });
}

export function group(heading: string, options: readonly Option[]): Option[] {
  return options.map((each) => each.helpGroup(`${heading}:`));
}

// The options about plans also have a spelling with `dot-`, such as `--dot-timeout`.

const NAMES = new Set(
  `max-parallel stop-on-failure keep-going schedule only executor timeout input workflow exec dry-run start-wave
  start-step start-from session socket keep-windows poll-interval tmpdir`.split(/\s+/),
);

/** It sets the same value as the option that it stands for, so the two can be mixed. */
export class DotSpelling extends Option {
  constructor(private readonly plain: Option) {
    super(plain.flags.replace(/^(?:-\w, )?--(no-)?/, "--$1dot-"), plain.description);
    if (plain.argChoices) this.choices(plain.argChoices);
    if (plain.parseArg) this.argParser(plain.parseArg);
  }

  override attributeName(): string {
    return this.plain.attributeName();
  }
}

export function dotSpellingsOf(options: readonly Option[]): Option[] {
  return options.filter((each) => NAMES.has(each.name().replace(/^no-/, ""))).map((each) => new DotSpelling(each));
}
