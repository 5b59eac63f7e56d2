import type { Cost } from "./usage.js";

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount.toLocaleString("en-US")} ${amount === 1 ? noun : plural}`;
}

export const dollars = (usd: number): string =>
  usd > 0 && usd < 0.0001 ? "under $0.0001" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`;

export function formatCost({ modelCalls, inputTokens, cachedInputTokens, outputTokens, usd }: Cost): string {
  const price = usd === null ? ", price unknown" : usd === 0 ? "" : `, ${dollars(usd)}`;
  const cached = cachedInputTokens ? ` (${cachedInputTokens.toLocaleString("en-US")} cached)` : "";
  return `${count(modelCalls, "model call")}, ${count(inputTokens + outputTokens, "token")}${cached}${price}`;
}

/** The expected cost, and its range in calls and dollars. */
export function formatEstimate({ range: { low, high }, ...cost }: Cost & { range: { low: Cost; high: Cost } }): string {
  if (cost.modelCalls === 0) return formatCost(cost);
  const calls = [low, high].map(({ modelCalls }) => modelCalls.toLocaleString("en-US")).join(" to ");
  const price = high.usd ? `, ${dollars(low.usd ?? 0)} to ${dollars(high.usd)}` : "";
  return `${formatCost(cost)} (likely ${calls} calls${price})`;
}

/** A piece of text, or the condition that left it out. */
export type Part = string | false | 0 | null | undefined;

export const present = (parts: readonly Part[]): string[] => parts.filter((part) => typeof part === "string");

export const lines = (...parts: readonly (Part | readonly Part[])[]): string => present(parts.flat()).join("\n");
