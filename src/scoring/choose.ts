import { resolve } from "node:path";
import { isModulePath } from "../files/load-module.js";
import { refuse } from "../trajectory/errors.js";
import type { ModelRef } from "../trajectory/settings.js";
import type { Scorer } from "../trajectory/task.js";
import { RULE_SCORERS } from "./score.js";
import { hashOfModule } from "./user-scorer.js";

/** The scorer that `--scorer` names: a built-in one, or the path of a module. */
export function chooseScorer(text: string, options: { passMark?: number; judgeModel?: ModelRef } = {}): Scorer {
  const { passMark, judgeModel } = options;
  const name = text.trim().toLowerCase();
  const rule = RULE_SCORERS.find((known) => known === name);
  if (rule === undefined && name !== "judge" && !isModulePath(text)) {
    refuse(
      `Unknown scorer ${JSON.stringify(text)}. Use ${RULE_SCORERS.join(", ")}, judge, or the path of a .js or .ts module.`,
    );
  }
  if (rule === "assistantbench") return { name: rule, passMark: passMark ?? 1 };
  if (passMark !== undefined) {
    refuse(`Only the assistantbench scorer has a pass mark, not ${text}. Drop --pass-mark.`);
  }
  if (rule !== undefined) return { name: rule };
  if (name !== "judge") return { name: "module", hash: hashOfModule(text), path: resolve(text) };
  if (judgeModel === undefined) refuse("The judge scorer needs a model. Give --judge-model.");
  return { name, model: judgeModel };
}
