import type { Counts } from "./evidence.js";
import { type Resolution, raised } from "./rule.js";

/** The odds against a higher chance that let a point pass. A short run's replays are cheap, so it asks for more. */
const PASSES = { suspect: 15, other: 1.5, timesDecisions: 30 };
/** The odds for a higher chance at which a point gets a full test. */
const STANDS_OUT = 500;
/** A chance that would have to be above this to stand higher leaves no room. */
const NO_ROOM = 0.995;

export type Screening = "passed" | "open" | "stands-out";

/** The odds that each decision must pass by. A critic that suspects most steps singles out none. */
export function passingOdds(decisions: readonly { suspect?: boolean | undefined }[]): number[] {
  const isChoosy = 2 * decisions.filter(({ suspect }) => suspect).length <= decisions.length;
  const other = Math.max(PASSES.other, PASSES.timesDecisions / decisions.length);
  return decisions.map(({ suspect }) => (suspect && isChoosy ? PASSES.suspect : other));
}

/** What these replays add to the log odds that their chance stands above `level` by the resolution, and not at it. */
function logOdds(wins: number, losses: number, level: number, resolution: Resolution): number {
  const higher = raised(level, resolution);
  if (higher >= NO_ROOM) return -Infinity;
  return wins * Math.log(higher / level) + losses * Math.log((1 - higher) / (1 - level));
}

/**
 * Whether an earlier point of the curve stands above the high point. A lucky step and a slip can raise the curve for one
 * step alone, so every point is screened. Most pass at their first failures, for a tenth of a full test's replays.
 */
export function screen(point: Counts, high: Counts, odds: number, resolution: Resolution): Screening {
  const wins = point.successes + (point.unknown?.length ?? 0);
  const higher = logOdds(wins, point.trials - wins, (high.successes + 0.5) / (high.trials + 1), resolution);
  if (higher <= -Math.log(odds)) return "passed";
  return higher >= Math.log(STANDS_OUT) ? "stands-out" : "open";
}

/** The replays that a point at this rate takes to pass, by Wald's identity. The last failure overshoots by half. */
export function screenLength(rate: number, level: number, odds: number, resolution: Resolution): number {
  const drift = logOdds(rate, 1 - rate, level, resolution);
  return drift === -Infinity ? 0 : (logOdds(0, 0.5, level, resolution) - Math.log(odds)) / drift;
}
