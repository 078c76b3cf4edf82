// The digests by which a node is up to date. None of them gives away a value.

import * as z from "zod/mini";

export const fingerprint = z.object({
  work: z.string(),
  /** The outputs of other nodes that its texts use. */
  outputs: z.string(),
  /** Of `env`, `dotenv` and `sources_env`. */
  variables: z.string(),
  sources: z.string(),
  generated: z.string(),
  /** By dependency: the digest of the files that it generates, or else the mark of its last attempt. */
  needs: z.array(z.tuple([z.string(), z.string()])),
});

export type Fingerprint = z.infer<typeof fingerprint>;

/** In place of a digest, for files that changed while nobody could tell who changed them. It equals no digest. */
export const IN_DOUBT = "?";
