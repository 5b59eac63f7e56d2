import type { Interval } from "../decisive/interval.js";
import { modelName } from "../trajectory/model-name.js";
import { count } from "../trajectory/words.js";
import type { Chain, Effect, StudyResult } from "./result.js";

// What the terminal and the report both say of a result.

const UNKNOWN = "?";

export const percent = (rate: number | null): string => (rate === null ? UNKNOWN : `${Math.round(100 * rate)}%`);

export function signed(value: number | null, digits = 0): string {
  if (value === null) return UNKNOWN;
  const size = Math.abs(value).toLocaleString("en-US", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
  return /[1-9]/.test(size) ? `${value < 0 ? "-" : "+"}${size}` : size;
}

/** A difference of two rates, in percentage points. */
export const points = (effect: number): string => signed(100 * effect);

export function span(interval: Interval | null, format: (value: number) => string): string {
  return interval ? `${format(interval[0])} to ${format(interval[1])}` : "none";
}

/** Where outcomes are unknown, the bounds stand in for a figure that leaves them out. */
export function figureOf(value: number | null, bounds: Interval | null, format: (value: number) => string): string {
  if (bounds && bounds[0] !== bounds[1]) return span(bounds, format);
  return value === null ? UNKNOWN : format(value);
}

export const BOUNDS_LEGEND = "A block spans what replays with no known outcome allow.";

const tasksIn = ({ runs }: StudyResult): number => new Set(runs.map(({ taskKey }) => taskKey)).size;

export const isOfOneTask = (result: StudyResult): boolean => tasksIn(result) === 1;

/** Who was studied, on how many runs, and with how many replays. */
export function scopeOf(result: StudyResult): [teams: string, runs: string, replays: string] {
  const { systems, models, runs, samples } = result;
  const teams = `${systems.join(", ")} with ${models.map(modelName).join(", ")}`;
  return [
    teams,
    `${count(runs.length, "run")} of ${count(tasksIn(result), "task")}`,
    `${count(samples, "replay")} an arm`,
  ];
}

/** A study of one task is about that task. Among many, a group with one task says nothing of others like it. */
export function shownInterval(effect: Effect, oneTask: boolean): Interval | null {
  return oneTask ? effect.replayInterval : effect.interval;
}

export function intervalNote(oneTask: boolean): string {
  return oneTask
    ? "Intervals are 95%, and hold for these steps of this one task only."
    : "Intervals are 95%, for tasks like these. Each task counts once, and a group with one task has none.";
}

/** A first fix may help alone, by less than the test looks for, so a chain does not show that both are needed. */
export const CHAIN_RESULTS: Readonly<Record<Chain["result"], string>> = {
  together: "decisive after an earlier fix",
  single: "one fix is decisive",
  none: "no chain found",
  "in-doubt": "the failure may not be the team's",
};

export const CHAIN_NOTE = "An earlier fix was not found decisive alone, but may still help: see its counts.";

export const NOT_AN_ACTION = "A change of policy or world is not an edit of an action, and never enters C(τ).";

export const SIMULATED = "These figures come from the simulated model. They say nothing about real LLMs.";
