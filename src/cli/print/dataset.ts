import { join } from "node:path";
import { BLIND_SPOTS } from "../../dataset/folder/standing.js";
import type { Holdings } from "../../dataset/folder/tally.js";
import type { Generated } from "../../dataset/generate/generate.js";
import type { GenerateOptions } from "../../dataset/options.js";
import { teamModel } from "../../job/model-choice.js";
import { modelName } from "../../trajectory/model-name.js";
import { oldRuleNotice } from "../../trajectory/old-rule.js";
import { count, lines } from "../../trajectory/words.js";
import { spentText } from "./format.js";

export function holdingsText(holdings: Holdings, folder: string): string {
  const { written, withoutEntry, blindSpots, unlabelled, oldRule } = holdings;
  return lines(
    `${count(written, "log")} in ${join(folder, "logs")}.`,
    withoutEntry > 0 &&
      `${count(withoutEntry, "labelled failure")} in ${join(folder, "data")} only: a log has no entry for the step.`,
    blindSpots > 0 && `${count(blindSpots, "uncertified blind spot")} in ${join(folder, BLIND_SPOTS)}.`,
    unlabelled > 0 &&
      `${count(unlabelled, "failure")} with no certified decisive error in ${join(folder, "unlabelled.jsonl")}.`,
    oldRule > 0 && `${oldRuleNotice(oldRule)} The field "rule" marks them. Label their runs again to replace them.`,
    `The card is ${join(folder, "README.md")}. To check the labels: butfor verify ${folder}`,
  );
}

export function generatedText(result: Generated, { output, model = "sim" }: GenerateOptions): string {
  const { candidates, discarded } = result;
  const discards = discarded.map(({ reason, count: times }) => `${times} ${reason}`).join(", ") || "none";
  const runs = `${count(candidates, "run")} by ${modelName(teamModel(model, {}).id)}. Discarded: ${discards}.`;
  return [runs, holdingsText(result, output), spentText(result, "run")].join("\n");
}
