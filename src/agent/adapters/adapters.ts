import type { Preset } from "../../text/presets.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";

export const ADAPTERS: Readonly<Record<Preset, Adapter>> = { claude, codex, gemini, opencode };
