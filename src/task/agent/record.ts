// What a task keeps of its preset agents from one try to the next.
import * as z from "zod/mini";
import { PRESETS } from "../../text/presets.ts";

export const usageShape = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cost_usd: z.optional(z.number()),
});
export const conversationShape = z.looseObject({ id: z.string(), totals: z.optional(usageShape) });

export const agentRecord = z.object({
  /** By preset: a fallback has its own. */
  conversations: z.record(z.string(), conversationShape),
  /** The one that had the last turn. */
  preset: z.optional(z.enum(PRESETS)),
  isInTurn: z.optional(z.boolean()),
  /** Tokens have been spent since its CLI last told a cost. */
  owesCost: z.optional(z.boolean()),
  lastMessage: z.optional(z.string()),
  /** Of earlier releases, which had no ledger: what was spent, and how much of that when its budget was allowed again. */
  spent: z.optional(usageShape),
  allowedAt: z.optional(usageShape),
});

export type AgentRecord = z.infer<typeof agentRecord>;

export const NEW_AGENT: AgentRecord = { conversations: {} };
