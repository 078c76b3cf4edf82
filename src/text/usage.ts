// What agents spend, and the budgets that limit it. tea holds no prices: a cost is only what a CLI tells.

export interface Usage {
  /** Cached ones included. */
  readonly input_tokens: number;
  readonly output_tokens: number;
  readonly cost_usd?: number | undefined;
}

export interface Budget {
  readonly unit: "usd" | "tokens";
  readonly amount: number;
}

export const NO_USAGE: Usage = { input_tokens: 0, output_tokens: 0 };
export const BUDGET_HINT =
  'Give dollars or tokens, as in "$5" or "2M tokens". In a shell, put single quotes around $5.';

const MULTIPLES: Record<string, number> = { "": 1, k: 1e3, m: 1e6, b: 1e9 };

/** With `sign` -1, it takes the second from the first. */
export function addUsage(one: Usage, other: Usage, sign: 1 | -1 = 1): Usage {
  const cost = (one.cost_usd ?? 0) + sign * (other.cost_usd ?? 0);
  return {
    input_tokens: one.input_tokens + sign * other.input_tokens,
    output_tokens: one.output_tokens + sign * other.output_tokens,
    cost_usd: (one.cost_usd ?? other.cost_usd) === undefined ? undefined : Math.round(cost * 1e8) / 1e8,
  };
}

/** What is in the first and has not been counted yet, in tokens. */
export function beyond(usage: Usage, counted: Usage): Usage {
  return {
    input_tokens: Math.max(0, usage.input_tokens - counted.input_tokens),
    output_tokens: Math.max(0, usage.output_tokens - counted.output_tokens),
  };
}

export function parseBudget(text: string): Budget | undefined {
  // A comma only groups thousands: "1,5" could mean one and a half.
  const plain = text
    .trim()
    .toLowerCase()
    .replace(/(?<=\d)[,_](?=\d{3}(?!\d))/g, "");
  const dollars = /^(?:\$\s*(\d*\.?\d+)|(\d*\.?\d+)\s*(?:\$|usd))$/.exec(plain);
  const [, count, multiple = ""] = /^(\d*\.?\d+)\s*([kmb]?)\s*tokens?$/.exec(plain) ?? [];
  const amount = dollars ? Number(dollars[1] ?? dollars[2]) : Number(count) * (MULTIPLES[multiple] ?? 1);
  return amount > 0 && Number.isFinite(amount) ? { unit: dollars ? "usd" : "tokens", amount } : undefined;
}

export function amountOf(usage: Usage, unit: Budget["unit"]): number {
  return unit === "usd" ? (usage.cost_usd ?? 0) : usage.input_tokens + usage.output_tokens;
}

export function formatAmount(amount: number, unit: Budget["unit"]): string {
  if (unit === "usd") return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
  const [size, suffix] = amount >= 999_950 ? [1e6, "M"] : amount >= 1000 ? [1e3, "k"] : [1, ""];
  return `${Number((amount / size).toFixed(1))}${suffix} tokens`;
}

/** The cost where there is one, and the tokens. */
export function formatUsage(usage: Usage): string {
  const tokens = formatAmount(amountOf(usage, "tokens"), "tokens");
  return usage.cost_usd === undefined ? tokens : `${formatAmount(usage.cost_usd, "usd")}, ${tokens}`;
}
