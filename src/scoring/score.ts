import { refuse } from "../trajectory/errors.js";
import { scoreAssistantBench } from "./assistantbench.js";
import { matchesGaia } from "./gaia.js";
import { matchesAnswer } from "./match.js";
import { matchesNumber } from "./numeric.js";
import { matchesQuantity } from "./quantity.js";

export const RULE_SCORERS = ["match", "exact", "numeric", "quantity", "gaia", "assistantbench"] as const;
export type RuleScorer = (typeof RULE_SCORERS)[number];

/** From 0 to 1. Only `assistantbench` gives partial credit, and only `quantity` reads the question. */
export function scoreAnswer(scorer: RuleScorer, prediction: string, gold: string, question: string = ""): number {
  if (typeof prediction !== "string" || typeof gold !== "string") {
    refuse("scoreAnswer takes the prediction and the gold answer as strings.");
  }
  switch (scorer) {
    case "match":
      return Number(matchesAnswer(prediction, gold));
    case "exact":
      return Number(prediction.trim().normalize() === gold.trim().normalize());
    case "numeric":
      return Number(matchesNumber(prediction, gold));
    case "quantity":
      return Number(matchesQuantity(prediction, gold, question));
    case "gaia":
      return Number(matchesGaia(prediction, gold));
    case "assistantbench":
      return scoreAssistantBench(prediction, gold);
    default:
      refuse(`Unknown scorer ${JSON.stringify(scorer)}. Use ${RULE_SCORERS.join(", ")}.`);
  }
}
