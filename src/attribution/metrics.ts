import { type BenchmarkLog, type Blame, sameAgent } from "../logs/log.js";
import type { Prediction } from "../logs/predictions.js";
import type { LogSubset } from "../trajectory/log.js";
import { sumBy, wilson } from "../trajectory/statistics.js";

export type LabelledLog = BenchmarkLog & { readonly annotation: Blame };

export type Guess = Pick<Prediction, "agent" | "step">;

/** A predictor's guesses for a log, all equally likely: one for a judge, none where it is silent. */
export type Predictor = (log: LabelledLog) => readonly Guess[];

export interface Accuracy {
  /** For the random baseline, the expected number. */
  correct: number;
  /** Null where there are no logs. */
  percent: number | null;
  /** The 95% Wilson interval, in percent. */
  interval: [low: number, high: number] | null;
}

export const TOLERANCES = ["1", "2", "3", "4", "5"] as const;

export interface Metrics {
  total: number;
  agent: Accuracy;
  step: Accuracy;
  /** Agent and step at once. */
  joint: Accuracy;
  /** The step, give or take so many entries. */
  tolerance: Record<(typeof TOLERANCES)[number], Accuracy>;
  /** Agent and step are in C(τ), among the `total` logs that state it. Null if none does. */
  decisive: (Accuracy & { total: number }) | null;
}

export interface Results extends Metrics {
  /** Always five levels. `from` and `to` count entries; the last has no end. */
  byLength: (Metrics & { level: number; from: number; to: number | null })[];
  bySubset: (Metrics & { subset: LogSubset })[];
}

const LEVEL_ENDS = [17, 29, 49, 91, null] as const;

export function accuracy(correct: number, total: number): Accuracy {
  if (total === 0) return { correct, percent: null, interval: null };
  const [low, high] = wilson(correct, total);
  const interval: Accuracy["interval"] = [correct === 0 ? 0 : 100 * low, correct === total ? 100 : 100 * high];
  return { correct, percent: (100 * correct) / total, interval };
}

const hasAgent = (guess: Guess, label: Blame): boolean => guess.agent !== null && sameAgent(guess.agent, label.agent);
const isNear = (guess: Guess, label: Blame, by: number): boolean =>
  guess.step !== null && Math.abs(guess.step - label.step) <= by;
const hasBoth = (guess: Guess, label: Blame): boolean => hasAgent(guess, label) && isNear(guess, label, 0);

function metricsOf(logs: readonly LabelledLog[], predict: Predictor): Metrics {
  const measure = (isRight: (guess: Guess, log: LabelledLog) => boolean, among = logs): Accuracy => {
    const correct = sumBy(among, (log) => {
      const guesses = predict(log);
      return guesses.filter((guess) => isRight(guess, log)).length / Math.max(guesses.length, 1);
    });
    return accuracy(correct, among.length);
  };
  const within = (by: number): Accuracy => measure((guess, log) => isNear(guess, log.annotation, by));
  const proved = logs.filter(({ decisiveErrors }) => decisiveErrors !== undefined);
  const inSet = measure((guess, log) => log.decisiveErrors?.some((error) => hasBoth(guess, error)) === true, proved);
  return {
    total: logs.length,
    agent: measure((guess, log) => hasAgent(guess, log.annotation)),
    step: within(0),
    joint: measure((guess, log) => hasBoth(guess, log.annotation)),
    tolerance: { 1: within(1), 2: within(2), 3: within(3), 4: within(4), 5: within(5) },
    decisive: proved.length === 0 ? null : { total: proved.length, ...inSet },
  };
}

export function resultsOf(logs: readonly LabelledLog[], predict: Predictor): Results {
  const among = (fits: (log: LabelledLog) => boolean): Metrics => metricsOf(logs.filter(fits), predict);
  return {
    ...metricsOf(logs, predict),
    byLength: LEVEL_ENDS.map((to, index) => {
      const from = (LEVEL_ENDS[index - 1] ?? 0) + 1;
      const fits = ({ history: { length } }: LabelledLog): boolean => length >= from && length <= (to ?? length);
      return { level: index + 1, from, to, ...among(fits) };
    }),
    bySubset: [...new Set(logs.map(({ subset }) => subset))]
      .sort()
      .map((subset) => ({ subset, ...among((log) => log.subset === subset) })),
  };
}
