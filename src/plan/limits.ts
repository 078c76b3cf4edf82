// How large a plan may be. Each limit is far above real use, and keeps a mistake from taking minutes or gigabytes.

export const MAX_PLAN_BYTES = 32 * 1024 * 1024;
export const MAX_NODES = 100_000;
/** As written, repeats included: `{a b} -> {c d}` is four. */
export const MAX_EDGES = 1_000_000;
/** Subgraphs inside subgraphs, and plans inside plans. */
export const MAX_NESTING = 64;
/** Names and signs in the whole file. */
export const MAX_TOKENS = 8_000_000;
/** In one statement, and among the `node [...]` defaults in force at one place. */
export const MAX_ATTRIBUTES = 200;
/** Of a label, an id or a placeholder's value. Linux allows 128 KiB for an environment variable with its name. */
export const MAX_VALUE_BYTES = 128_000;
export const MAX_PROMPT_BYTES = 4 * 1024 * 1024;
export const MAX_DOTENV_BYTES = 1024 * 1024;
