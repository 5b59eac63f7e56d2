/** The 97.5% point of the normal distribution. */
export const Z = 1.959964;

export function sumBy<Item>(items: Iterable<Item>, measure: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += measure(item);
  return total;
}

export const sum = (values: readonly number[]): number => sumBy(values, Number);
export const mean = (values: readonly number[]): number => sum(values) / values.length;

/** Wilson's 95% interval for a rate, from a number of trials that was fixed beforehand. */
export function wilson(successes: number, trials: number): [low: number, high: number] {
  const centre = (successes + Z ** 2 / 2) / (trials + Z ** 2);
  const margin = (Z * Math.sqrt((successes * (trials - successes)) / trials + Z ** 2 / 4)) / (trials + Z ** 2);
  return [centre - margin, centre + margin];
}
