import type { Interval } from "../decisive/interval.js";
import { mean, sum, sumBy, wilson, Z } from "../trajectory/statistics.js";

const T_FOR_FEW = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706];

export const meanIfAny = (values: readonly number[]): number | null => (values.length === 0 ? null : mean(values));

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return mean(sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1));
}

/** The 97.5% point of Student's t: tabled for few degrees of freedom, and by its series in 1/ν for more. */
function tQuantile(freedom: number): number {
  const series = [
    Z,
    (Z ** 3 + Z) / 4,
    (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / 96,
    (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / 384,
    (79 * Z ** 9 + 776 * Z ** 7 + 1482 * Z ** 5 - 1920 * Z ** 3 - 945 * Z) / 92_160,
  ];
  return T_FOR_FEW[freedom - 1] ?? sum(series.map((term, power) => term / freedom ** power));
}

/**
 * A 95% interval for the mean of which each cluster gave one value, or null for fewer than two.
 *
 * A few clusters often agree by chance, as when only one task in five responds, and a plain t interval then has no
 * width. So for a bounded quantity, one imagined cluster at each bound joins the real ones.
 */
export function clusterInterval(values: readonly number[], bounds?: Interval): Interval | null {
  if (values.length < 2) return null;
  const all = [...values, ...(bounds ?? [])];
  const centre = mean(all);
  const variance = sumBy(all, (value) => (value - centre) ** 2) / (all.length - 1);
  const margin = tQuantile(values.length - 1) * Math.sqrt(variance / all.length);
  const [least, most] = bounds ?? [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  return [Math.max(least, centre - margin), Math.min(most, centre + margin)];
}

export interface WeightedArm {
  successes: number;
  trials: number;
  exact: boolean;
  weight: number;
}

/** A 95% interval for a weighted sum of independent arms' rates. For one difference it is Newcombe's. */
export function armsInterval(arms: readonly WeightedArm[]): Interval {
  let [estimate, below, above] = [0, 0, 0];
  for (const arm of arms) {
    const part = (arm.weight * arm.successes) / arm.trials;
    estimate += part;
    if (arm.exact) continue;
    const ends = wilson(arm.successes, arm.trials).map((rate) => arm.weight * rate);
    below += (part - Math.min(...ends)) ** 2;
    above += (Math.max(...ends) - part) ** 2;
  }
  return [estimate - Math.sqrt(below), estimate + Math.sqrt(above)];
}
