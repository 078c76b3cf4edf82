// How a command is described. Help is made from these descriptions; a command's code loads only when it runs.
import { Option } from "commander";

/** A command's code: its arguments, then its options, then commander's command. It returns the exit code. */
export type Action = (...parameters: never[]) => Promise<number>;

export interface Definition {
  /** The name and its arguments, such as `logs <node>`. */
  readonly usage: string;
  readonly summary: string;
  readonly options?: readonly Option[];
  readonly examples: readonly string[];
  /** For tea's own use. */
  readonly hidden?: boolean;
  readonly load: () => Promise<Action>;
}

export function option<T>(flags: string, description: string, parse?: (text: string, previous: T) => T): Option {
  const created = new Option(flags, description);
  return parse ? created.argParser(parse) : created;
}

export function group(heading: string, options: readonly Option[]): Option[] {
  return options.map((each) => each.helpGroup(`${heading}:`));
}
