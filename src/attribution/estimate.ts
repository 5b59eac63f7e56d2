import type { Doubt } from "../job/estimate.js";
import type { BenchmarkLog } from "../logs/log.js";
import { estimateTokens, lengthOf } from "../models/context.js";
import { sumBy } from "../trajectory/statistics.js";
import { scaleUsage, sumUsage, type Usage } from "../trajectory/usage.js";
import type { AttributionMethod } from "./names.js";
import { type Briefing, wholeLogPrompt } from "./prompts.js";

const REPLY_TOKENS = { withReason: 80, without: 10 };

export const doubtOf = (method: AttributionMethod): Doubt =>
  method === "step-by-step" || method === "hybrid"
    ? { bias: 0.6, luck: 0, assumes: "a judge that never stops early" }
    : { bias: 0.1, luck: 0 };

/** Where a judge will stop is not known, so this supposes that it reads on: every entry, or half of them for `hybrid`. */
export function expectedUsage(log: BenchmarkLog, method: AttributionMethod, briefing: Briefing): Usage {
  const outputTokens = briefing.reason ? REPLY_TOKENS.withReason : REPLY_TOKENS.without;
  const call = (characters: number): Usage => ({
    modelCalls: 1,
    inputTokens: estimateTokens(characters),
    outputTokens,
  });
  const whole = lengthOf(wholeLogPrompt(log, briefing));
  const frame = lengthOf(wholeLogPrompt({ ...log, history: [] }, briefing));
  const markup = (whole - frame - sumBy(log.history, ({ content }) => content.length)) / log.history.length;
  let shown = frame;
  const everyStep = sumUsage(
    log.history.map(({ content }) => {
      shown += content.length + markup;
      return call(shown);
    }),
  );
  const halvings = Array.from({ length: Math.ceil(Math.log2(log.history.length)) }, (_, round) =>
    call(frame + (whole - frame) / 2 ** round),
  );
  return {
    "all-at-once": call(whole),
    "step-by-step": everyStep,
    "binary-search": sumUsage(halvings),
    hybrid: sumUsage([call(whole), scaleUsage(everyStep, 0.5)]),
  }[method];
}
