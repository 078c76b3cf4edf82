// A task's attributes as options, made from their rows in the table.

import { InvalidArgumentError, type Option } from "commander";
import { ATTRIBUTES, TASK_SETTINGS, type TaskSettings } from "../../plan/attributes/table.ts";
import { needsWorktree, WORKTREE_SETTINGS } from "../../plan/attributes/task-settings.ts";
import type { ValueType } from "../../plan/attributes/value-types.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { choice, option } from "./definition.ts";
import { countFrom, duration, nonEmpty } from "./option-values.ts";

export const optionNameOf = (attribute: string) => `--${attribute.replaceAll("_", "-")}`;

export function checkedBy<T>({ parse, hint }: ValueType<T>): (text: string) => T {
  return (text) => {
    const value = parse(nonEmpty(text));
    if (value === undefined) throw new InvalidArgumentError(hint);
    return value;
  };
}

export function attributeOption(name: keyof TaskSettings): Option {
  const { type, taskOption, help } = ATTRIBUTES[name];
  const flags = `${optionNameOf(name)} <${taskOption}>`;
  switch (type.kind) {
    case "flag":
      return taskOption ? option(flags, help, checkedBy(type)) : option(optionNameOf(name), help);
    case "choice":
      return choice(flags, help, type.choices ?? []);
    case "count":
      return option(flags, help, countFrom(0));
    case "duration":
      return option(flags, help, duration);
    case "text":
      return option(flags, help, checkedBy(type));
  }
}

/** The attributes among a command's flags. */
export function settingsIn(flags: object): TaskSettings {
  const given = new Map(Object.entries(flags));
  const flagOf = (name: string) => given.get(name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()));
  return Object.fromEntries(
    TASK_SETTINGS.flatMap((name) => (flagOf(name) === undefined ? [] : [[name, flagOf(name)]])),
  );
}

/** Passing over `--merge never` would change the very checkout that it was meant to spare. */
export function requireWorktreeFor(given: TaskSettings, sandbox: TaskSettings["sandbox"]): void {
  const name = WORKTREE_SETTINGS.find((each) => given[each] !== undefined);
  if (name && sandbox !== "worktree")
    throw new TeaError(`${optionNameOf(name)} needs a worktree`, { hint: "Give --sandbox worktree too." });
}

export const withNeededWorktree = (given: TaskSettings): TaskSettings =>
  needsWorktree(given) ? { ...given, sandbox: given.sandbox ?? "worktree" } : given;
