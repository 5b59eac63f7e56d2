import { z } from "zod";
import { budgetSchema } from "../models/budget.js";
import { recordSchema } from "../runs/options.js";
import { designSchema, type Flaw, flawsOf, listOf, wordsSchema } from "./design.js";

const recording = {
  system: wordsSchema.optional(),
  team: wordsSchema.optional(),
  ...recordSchema.pick({ options: true, limit: true, passMark: true }).shape,
  tasks: wordsSchema.optional(),
  repeat: z.int().min(1).optional(),
  scorer: wordsSchema.optional(),
  judgeModel: wordsSchema.optional(),
  attachments: wordsSchema.optional(),
};

const fieldsSchema = z.strictObject({
  title: wordsSchema.optional(),
  /** Ids or prefixes of stored runs, or `all` for every recording. */
  runs: listOf(wordsSchema).optional(),
  ...recording,
  models: listOf(wordsSchema).optional(),
  temperature: z.number().min(0).max(2).optional(),
  ...designSchema.shape,
  budget: budgetSchema.default({}),
});
export type Spec = z.output<typeof fieldsSchema>;

function sourceFlaws(spec: Spec): Flaw[] {
  if (spec.runs) {
    const stray = Object.keys(recording).find((field) => field in spec);
    if (stray) return [{ path: [stray], message: 'it is for recording tasks, and "runs" names stored runs. Keep one' }];
    const mixed = spec.runs.length > 1 && spec.runs.includes("all");
    return mixed ? [{ path: ["runs"], message: 'give "all" or a list of ids, not both' }] : [];
  }
  if (spec.system !== undefined && spec.tasks !== undefined) return [];
  return [{ path: [], message: 'name what to study: "runs", or both "system" and "tasks"' }];
}

/** A study as it is written in a file. */
export const specSchema: z.ZodType<Spec> = fieldsSchema.check(({ value, issues }) => {
  if (issues.length > 0) return;
  for (const flaw of [...sourceFlaws(value), ...flawsOf(value)]) issues.push({ code: "custom", input: value, ...flaw });
});
