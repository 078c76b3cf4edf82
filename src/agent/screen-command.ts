// The command that opens a conversation in the CLI's own screen.

import type { Environment } from "../system/processes/environment.ts";
import type { Preset } from "../text/presets.ts";
import type { Choices } from "./adapters/adapter.ts";
import { ADAPTERS } from "./adapters/adapters.ts";

export interface ScreenRequest extends Choices {
  readonly preset: Preset;
  /** A first message. */
  readonly prompt?: string | undefined;
}

export function screenCommand(request: ScreenRequest, environment: Environment = process.env): string[] {
  return ADAPTERS[request.preset].screen(request, request.prompt, environment);
}
