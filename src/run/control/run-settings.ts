// What a caller may choose for a run, and how that becomes the options in its journal.

import type { AskMode } from "../../mailbox/ask.ts";
import type { Plan } from "../../plan/plan.ts";
import type { Diagnostic } from "../../text/diagnostic.ts";
import { formatJson, type Mapping, parseMapping } from "../../text/formats/exact-json.ts";
import type { RunOptions } from "../model/events.ts";
import { DEFAULT_OPTIONS, type RunState } from "../model/state.ts";

type Chosen = Omit<
  RunOptions,
  "ask" | "ask_given" | "budget" | "notify" | "branches" | "into" | "input" | "defaulted" | "logs"
>;

const SET_BY_GRAPH = ["max_parallel", "schedule", "on_failure"] as const;

export interface RunSettings {
  /** What is undefined keeps its default or, on a resume, its earlier value. */
  readonly options?: { readonly [Name in keyof Chosen]?: Chosen[Name] | undefined };
  /** The user's word on whether the run waits for answers. */
  readonly ask?: AskMode | undefined;
  /** Without that word, it waits if somebody is there to answer. */
  readonly isAttended?: boolean | undefined;
  readonly budget?: string | undefined;
  readonly notify?: string | undefined;
  /** A file for the result. */
  readonly output?: string | undefined;
  readonly onWarnings?: (warnings: readonly Diagnostic[]) => void;
}

function askOptions({ ask, isAttended }: RunSettings, resumed?: RunState): Pick<RunOptions, "ask" | "ask_given"> {
  if (ask) return { ask, ask_given: true };
  // Questions that are open stay so, whoever resumes.
  if (resumed && (resumed.options.ask_given || resumed.byStatus.waiting.size > 0))
    return { ask: resumed.options.ask, ask_given: resumed.options.ask_given };
  return { ask: isAttended ? "wait" : "never" };
}

/** A run's values without those that came from the graph's `defaults`. */
export function givenInput({ input, defaulted }: RunOptions): Mapping {
  return Object.fromEntries(Object.entries(parseMapping(input)).filter(([key]) => !defaulted?.input.includes(key)));
}

/** Strongest first: the settings, what was given earlier in the run, the graph, and tea's defaults. */
export function optionsOf(settings: RunSettings, { defaults }: Plan, input: Mapping, resumed?: RunState): RunOptions {
  const open = SET_BY_GRAPH.filter(
    (name) => settings.options?.[name] === undefined && (!resumed || resumed.options.defaulted?.options.includes(name)),
  );
  const chosen = Object.entries({ ...settings.options, budget: settings.budget, notify: settings.notify }).filter(
    ([, value]) => value !== undefined,
  );
  return {
    ...(resumed?.options ?? DEFAULT_OPTIONS),
    ...Object.fromEntries(open.map((name) => [name, defaults?.[name] ?? DEFAULT_OPTIONS[name]])),
    ...Object.fromEntries(chosen),
    ...(settings.budget === "none" && { budget: undefined }),
    ...askOptions(settings, resumed),
    logs: defaults?.logs,
    input: formatJson({ ...defaults?.input, ...input }),
    defaulted: { options: open, input: Object.keys(defaults?.input ?? {}).filter((key) => !Object.hasOwn(input, key)) },
  };
}
