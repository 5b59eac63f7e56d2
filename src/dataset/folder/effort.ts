import { z } from "zod";
import { groupBy } from "../../trajectory/collections.js";
import { sumBy } from "../../trajectory/statistics.js";
import { sumUsage, usageSchema } from "../../trajectory/usage.js";

/** Why a candidate gave no failure. */
const discardSchema = z.enum([
  "succeeded",
  "failed-unaided",
  "flagged",
  "no-fault-applies",
  "no-fault-held",
  "too-costly",
  "crowded",
  "error",
]);
export type Discard = z.infer<typeof discardSchema>;

/** What came of one planted fault: the run recovered, was flagged or failed at a crowded place, or else the verdict on restoring. */
const plantingSchema = z.object({
  fault: z.string(),
  result: z.enum(["recovered", "flagged", "crowded", "not-decisive", "undecided", "decisive"]),
});
export type Planting = z.infer<typeof plantingSchema>;

/** The work behind some candidates, whoever paid for it and when. */
export const effortSchema = z.object({
  candidates: z.int().min(0),
  discards: z.array(z.object({ reason: discardSchema, count: z.int() })),
  /** The discards whose labels had been paid for, if any. */
  lostLabels: z.int().optional(),
  plantings: z.array(plantingSchema.extend({ count: z.int() })),
  usage: usageSchema,
});
export type Effort = z.infer<typeof effortSchema>;

export const NO_EFFORT: Effort = { candidates: 0, discards: [], plantings: [], usage: sumUsage([]) };

function merged<T extends { count: number }>(items: readonly T[], keyOf: (item: T) => string): T[] {
  const groups = [...groupBy(items, keyOf)].sort(([a], [b]) => (a < b ? -1 : 1));
  return groups.map(([, same]) => ({ ...same[0], count: sumBy(same, ({ count }) => count) }));
}

export function addEffort(a: Effort, b: Effort): Effort {
  const lostLabels = (a.lostLabels ?? 0) + (b.lostLabels ?? 0);
  return {
    candidates: a.candidates + b.candidates,
    discards: merged([...a.discards, ...b.discards], ({ reason }) => reason),
    ...(lostLabels > 0 && { lostLabels }),
    plantings: merged([...a.plantings, ...b.plantings], ({ fault, result }) => `${fault} ${result}`),
    usage: sumUsage([a.usage, b.usage]),
  };
}
