import { Counter } from "../../trajectory/collections.js";
import { mean, sumBy } from "../../trajectory/statistics.js";

/** For each thing that was rated, the two or more categories that its raters gave it. */
type Ratings = readonly (readonly string[])[];

/** The share of pairs that differ. */
function disagreement(values: readonly string[]): number {
  const differing = sumBy(new Counter(values).counts.values(), (count) => count * (values.length - count));
  return differing / (values.length * (values.length - 1));
}

/**
 * In Gwet's form, which lets the number of raters vary and is Fleiss' own where it does not. Keeping only the things
 * that everyone rated would keep only the disputes, where a third rater settles those.
 */
export function fleissKappa(ratings: Ratings): number | null {
  const shares = new Map<string, number>();
  for (const values of ratings) {
    for (const value of values) shares.set(value, (shares.get(value) ?? 0) + 1 / values.length / ratings.length);
  }
  const expected = 1 - sumBy(shares.values(), (share) => share ** 2);
  return shares.size > 1 ? 1 - mean(ratings.map(disagreement)) / expected : null;
}

/** For nominal data. */
export function krippendorffAlpha(ratings: Ratings): number | null {
  const all = ratings.flat();
  const expected = disagreement(all);
  const observed = sumBy(ratings, (values) => values.length * disagreement(values)) / all.length;
  return expected > 0 ? 1 - observed / expected : null;
}
