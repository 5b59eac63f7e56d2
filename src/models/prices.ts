import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { z } from "zod";
import { decodeText, withoutFence } from "../files/decode-text.js";
import { parseJson } from "../files/parse-json.js";
import { ButforError, messageOf, parseInput, refuse } from "../trajectory/errors.js";
import type { ModelRef } from "../trajectory/settings.js";
import type { Usage } from "../trajectory/usage.js";

const rate = z.number().min(0);
/** Without a price of their own, cached input and cache writes cost what other input does. */
export const priceSchema = z.strictObject({
  input: rate,
  output: rate,
  cachedInput: rate.optional(),
  cacheWrite: rate.optional(),
});

/** US dollars per million tokens. */
export type Price = z.infer<typeof priceSchema>;

/** The user's own prices, by model id. */
export function loadPrices(file: string | undefined): Map<string, Price> {
  if (file === undefined) return new Map();
  const prices = parseInput(z.record(z.string(), priceSchema), readJsonFile(file), `The prices file ${file}`);
  return new Map(Object.entries(prices));
}

function readJsonFile(file: string): unknown {
  try {
    return parseJson(withoutFence(decodeText(readFileSync(file), file, "JSON")));
  } catch (error) {
    if (error instanceof ButforError) throw error;
    const cause = error instanceof SyntaxError ? `it is not JSON (${error.message})` : messageOf(error);
    refuse(
      `Cannot read the prices file ${file}: ${cause}. Write it as {"openai:NAME": {"input": 2.5, "output": 10}}, in US dollars per million tokens.`,
    );
  }
}

export function dollars(price: Price, usage: Usage): number {
  const { input, output, cachedInput = input, cacheWrite = input } = price;
  const { inputTokens, outputTokens, cachedInputTokens = 0, cacheWriteTokens = 0 } = usage;
  const plain = inputTokens - cachedInputTokens - cacheWriteTokens;
  return (
    (plain * input + cachedInputTokens * cachedInput + cacheWriteTokens * cacheWrite + outputTokens * output) / 1e6
  );
}

const load = createRequire(import.meta.url);

/** At the provider's list price, from the data that ships in the package. Null for a model that it does not know. */
export function listedDollars({ id, baseUrl }: ModelRef, usage: Usage, serviceTier: string | undefined): number | null {
  const [, prefix, name] = /^([\w-]+):(.+)$/.exec(id) ?? [];
  if (!prefix || !name) return null;
  // It is large, and most commands price nothing.
  const { calcPrice, findProvider }: typeof import("@pydantic/genai-prices") = load("@pydantic/genai-prices");
  const address = baseUrl ?? (prefix === "openai" ? process.env.OPENAI_BASE_URL : undefined);
  const provider = (address && findProvider({ providerApiUrl: address })) || findProvider({ providerId: prefix });
  if (!provider) return null;
  // Long prompts have higher rates, which a sum of short ones must not reach. So the average call is priced.
  const calls = Math.max(usage.modelCalls, 1);
  const [read, written] = [(usage.cachedInputTokens ?? 0) / calls, (usage.cacheWriteTokens ?? 0) / calls];
  const average = {
    input_tokens: Math.max(usage.inputTokens / calls, read + written),
    output_tokens: usage.outputTokens / calls,
    cache_read_tokens: read,
    cache_write_tokens: written,
  };
  const priceContext = serviceTier === undefined ? undefined : { service_tier: serviceTier };
  const price = calcPrice(average, name, { providerId: provider.id, priceContext });
  return price && price.total_price * calls;
}
