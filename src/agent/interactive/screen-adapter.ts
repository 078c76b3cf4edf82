// What tea needs to know to follow one CLI's own screen.

import type { Json } from "../adapters/json.ts";
import type { ScreenState } from "./screen-state.ts";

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
