import { z } from "zod";
import { modelChoiceSchema } from "../job/options.js";
import { lintSchema, stepBaseOption } from "../logs/options.js";
import { flag, oneOrMore, text, toggle } from "../trajectory/option.js";
import { ATTRIBUTION_METHODS, isBuiltIn } from "./names.js";

const { logs } = lintSchema.shape;

/** A bare word is likelier a misspelt name than a program. */
const methodSchema = text.refine(
  (method) => isBuiltIn(method) || /[\s/\\]/.test(method.trim()),
  `expected ${ATTRIBUTION_METHODS.join(", ")}, or a command such as "python method.py" or ./method`,
);

export const attributeSchema = modelChoiceSchema.omit({ agentModels: true }).extend({
  logs,
  method: flag("--method <name|command>", `${ATTRIBUTION_METHODS.join(", ")}, or a command of your own`, methodSchema),
  output: flag("-o, --output <file>", "the prediction file to write", text.optional()),
  gold: flag("--no-gold", "withhold the gold answer from the judge", toggle),
  reason: flag("--[no-]reason", "ask for a reason (default, except in binary-search)", toggle),
});
export type AttributeOptions = z.output<typeof attributeSchema>;

export const scoreSchema = z.object({
  logs,
  predictions: flag("--predictions <file...>", "one prediction file, or several to compare", oneOrMore(text)),
  stepBase: stepBaseOption,
  upstream: flag("--upstream", "add what the benchmark's substring matching would give", toggle),
});
