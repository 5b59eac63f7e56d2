import { z } from "zod";
import type { Fault } from "../../intervention/faults/fault.js";
import { deriveSeed } from "../../trajectory/hash.js";
import { rulesThatPick } from "../folder/blind-rules.js";
import type { Failure } from "../folder/format.js";

/** Where a team's labels have fallen so far, so that the next fault can be planted elsewhere. */
export const spreadSchema = z.object({
  logs: z.int(),
  /** How many logs each blind rule gets right, for the rules that get many. */
  rules: z.array(z.tuple([z.string(), z.int()])),
  /** How often each fault was kept, in any team. */
  faults: z.array(z.tuple([z.string(), z.int()])),
});
export type Spread = z.infer<typeof spreadSchema>;

/** A place is open while no blind rule that picks it gets more than the first share of logs right, and shut from the second. */
export const CROWDED = { from: 0.09, to: 0.15 };
/** Or a team with few steps, which cannot spread its faults, would give no logs. */
const LEAST_CHANCE = 0.03;
/** So that the first few logs do not shut a place. */
const SMOOTHING = 8;

export const rulesAt = (log: Failure["log"], entry: number): string[] =>
  Object.values(rulesThatPick(log, entry)).flat();

/** Whether to go on with a fault at this step of a log. The chance falls as a blind rule that picks it does better. */
export function hasRoom({ logs, rules }: Spread, log: Failure["log"], step: number, seed: number): boolean {
  const entry = log.entryOfStep[step] ?? null;
  if (entry === null) return false;
  const hits = new Map(rules);
  const share = Math.max(...rulesAt(log, entry).map((rule) => hits.get(rule) ?? 0)) / (logs + SMOOTHING);
  const chance = Math.max(LEAST_CHANCE, (CROWDED.to - share) / (CROWDED.to - CROWDED.from));
  return deriveSeed(seed, "room") / 2 ** 48 < chance;
}

/** The rules that have been kept far less often than their share. Finding where a rule applies costs nothing. */
export function laggingRules({ faults: counts }: Spread, faults: readonly Fault[]): Fault[] {
  const kept = new Map(counts);
  const logs = counts.reduce((sum, [, count]) => sum + count, 0);
  return faults.filter((fault) => "variants" in fault && (kept.get(fault.name) ?? 0) < logs / faults.length / 4);
}
