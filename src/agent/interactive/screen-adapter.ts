// How tea follows a CLI's own screen: the folder to which its hooks write, and what each CLI's adapter tells.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { GrowingFile } from "../adapters/growing-file.ts";
import type { Json } from "../adapters/json.ts";
import type { ScreenState } from "./screen-state.ts";

// The folder through which a screen's hooks tell tea what happens, and in which tea can make them wait.

/** It means the same in every shell, and it never changes, so a person who has approved it is not asked again. */
export const HOOK_COMMAND = '/bin/sh "$TEA_HOOK"';

// The event is gathered first, or the pieces of two that come at once would mix. The wait is bounded, as tea may die.
const SCRIPT = `folder=\${0%/*}
{ cat; echo; } >"$folder/$$" && cat "$folder/$$" >>"$folder/events"
rm -f "$folder/$$"
for hold in "$folder"/hold-*; do
  waits=0
  while [ -e "$hold" ] && [ $((waits += 1)) -le 400 ]; do sleep 0.05; done
done
`;

export class HookFolder {
  readonly path: string;
  readonly env: { readonly TEA_HOOK: string };
  readonly events: GrowingFile;
  private holds = 0;
  private held: string | undefined;

  constructor(scratchFolder: string) {
    mkdirSync(scratchFolder, { recursive: true });
    this.path = mkdtempSync(resolve(scratchFolder, "screen-"));
    this.env = { TEA_HOOK: join(this.path, "hook") };
    this.events = new GrowingFile(join(this.path, "events"));
    writeFileSync(this.env.TEA_HOOK, SCRIPT);
  }

  get isHeld(): boolean {
    return this.held !== undefined;
  }

  /** Lets the hooks that wait go on. With `more`, each later one waits for the next call, after it has told its event. */
  hold(more: boolean): void {
    const { held } = this;
    this.held = more ? join(this.path, `hold-${++this.holds}`) : undefined;
    if (this.held) writeFileSync(this.held, "");
    if (held) rmSync(held, { force: true });
  }

  remove(): void {
    rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
  }
}

// What tea needs to know to follow one CLI's own screen.

export interface ScreenAdapter {
  /** The arguments with tea's hooks added, for this one call. Files that it needs go in `folder`. */
  withHooks(args: readonly string[], places: { readonly folder: string; readonly cwd: string }): string[];
  reader(state: ScreenState): ScreenReader;
}

export interface ScreenReader {
  /** For what only this CLI's hooks tell. */
  hook?(event: Json): void;
  /** What its pane shows, where there is one. */
  screen?(lines: readonly string[]): void;
  /** A new row of its transcript. */
  row(row: Json): void;
}
