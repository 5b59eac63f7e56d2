import type { Run, Step } from "../trajectory/run.js";
import { sumUsage, type Usage, withCachedShare } from "../trajectory/usage.js";

const CHARACTERS_PER_TOKEN = 4;
/** Providers cache no shorter prompt, and the newest tokens of a longer one have not been sent before. */
const CACHE = { shortest: 1024, newest: 800, most: 0.85 };

export function tokensIn(text: string): number {
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN);
}

/** The share of a team's input that a provider serves from its cache, if it has one and prompts grow at their end. */
export function likelyCachedShare({ inputTokens, modelCalls }: Usage): number {
  const prompt = inputTokens / (modelCalls || 1);
  return prompt < CACHE.shortest ? 0 : Math.min(CACHE.most, 1 - CACHE.newest / prompt);
}

function likelyCached(usage: Usage): Usage {
  const share = likelyCachedShare(usage);
  return share > 0 ? withCachedShare(usage, share) : usage;
}

/** For a team of which no run is stored: only the order of magnitude. */
export const TYPICAL_RUN: Usage = likelyCached({ modelCalls: 25, inputTokens: 50_000, outputTokens: 5_000 });

/**
 * What each step costs to decide. An edited or imported step has no usage of its own, and is sized by its text, after
 * the `opening` tokens that the first agent saw.
 */
export function stepUsages(run: Run, opening = 0): Usage[] {
  let context = Math.max(500, opening);
  return run.steps.map((step: Step) => {
    const guessed = { modelCalls: 1, inputTokens: context, outputTokens: tokensIn(JSON.stringify(step.action)) };
    context += tokensIn(step.log.map((entry) => entry.content).join());
    return step.editable && step.usage.modelCalls === 0 ? likelyCached(guessed) : step.usage;
  });
}

/** What one replay that keeps or replaces this step's action costs, if it runs as long as the original did. */
export function usageAfter(run: Run, step: number): Usage {
  return sumUsage(stepUsages(run).slice(step + 1));
}
