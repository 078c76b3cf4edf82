// The values of `--logs`.

export const LOG_MODES = ["stream", "group", "failed", "none"] as const;
export type LogMode = (typeof LOG_MODES)[number];
