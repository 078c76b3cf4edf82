// A run's id.

export const RUN_ID = /^[a-z0-9]+$/;

/** The part of a run's id that window names carry. */
export const shortId = (runId: string) => runId.slice(0, 4);
