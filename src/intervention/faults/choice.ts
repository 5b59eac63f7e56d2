import { resolve } from "node:path";
import { z } from "zod";
import { text, texts } from "../../trajectory/option.js";

/** Which faults to plant. It is plain JSON, so that it can travel with a job. */
export const faultChoiceSchema = z.strictObject({
  /** Faults to add, each `{name, instruction}` or `{name, find, replace}`. */
  extra: z.unknown().optional(),
  /** A module whose default export is such a list. Its faults may also be `{name, variants(site)}`. */
  module: text.transform((path) => resolve(path)).optional(),
  /** Use these alone, by name. */
  only: texts.optional(),
});
export type FaultChoice = z.output<typeof faultChoiceSchema>;
