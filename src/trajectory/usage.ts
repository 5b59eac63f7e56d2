import { z } from "zod";

/** Cached input and cache writes are parts of the input, and thinking is part of the output. None means 0. */
export const tokensSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedInputTokens: z.number().optional(),
  cacheWriteTokens: z.number().optional(),
  thinkingTokens: z.number().optional(),
});
export type Tokens = z.infer<typeof tokensSchema>;

export const usageSchema = z.object({ modelCalls: z.number(), ...tokensSchema.shape });
export type Usage = z.infer<typeof usageSchema>;
export const USAGE_FIELDS = usageSchema.keyof().options;

/** Calls really made; replies from the journal are free. `usd` is null if a model's price is unknown. */
export type Cost = Usage & { usd: number | null };

/** Parts that are 0 are left out, so usage without them is stored as it always was. */
export function usageFrom(count: (field: keyof Usage) => number): Usage {
  const usage: Usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0 };
  for (const field of USAGE_FIELDS) {
    const amount = count(field);
    if (amount !== 0) usage[field] = amount;
  }
  return usage;
}

export function sumUsage(parts: readonly Usage[]): Usage {
  return usageFrom((field) => parts.reduce((sum, part) => sum + (part[field] ?? 0), 0));
}

export function sumCosts(parts: readonly Cost[]): Cost {
  const usd = parts.reduce<number | null>((sum, { usd }) => (sum === null || usd === null ? null : sum + usd), 0);
  return { ...sumUsage(parts), usd };
}

export function scaleUsage(usage: Usage, factor: number): Usage {
  return usageFrom((field) => Math.round((usage[field] ?? 0) * factor));
}

/** For estimates: that share of the input is read from the provider's cache, and the rest is written to it. */
export function withCachedShare(usage: Usage, share: number): Usage {
  const cachedInputTokens = Math.round(usage.inputTokens * share);
  return { ...usage, cachedInputTokens, cacheWriteTokens: usage.inputTokens - cachedInputTokens };
}
