import type { Interval } from "../decisive/interval.js";
import { groupBy } from "../trajectory/collections.js";
import { mean, sumBy } from "../trajectory/statistics.js";
import { bothEnds, covering, type End, rateAt, rateOf, settled } from "./bounds.js";
import { type Comparison, type Effect, GROUPINGS, type Grouping, type Recovery, type Replay } from "./result.js";
import { armsInterval, clusterInterval, meanIfAny, median, type WeightedArm } from "./statistics.js";

export const POSITIONS = ["0-20%", "20-40%", "40-60%", "60-80%", "80-100%"] as const;

const GROUP_OF: Record<Grouping, (comparison: Comparison) => string | null> = {
  all: () => "all",
  position: ({ position }) => POSITIONS[Math.floor(position * POSITIONS.length)] ?? POSITIONS[4],
  agent: ({ agent }) => agent,
  turn: ({ turn }) => turn,
  fault: ({ fault }) => fault,
  model: ({ model }) => model,
  step: ({ step }) => String(step),
};

const collator = new Intl.Collator("en", { numeric: true });

export const difference = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? null : a - b;

/** Runs of one task share their question and their world, so the task is the cluster. */
const byTask = (comparisons: readonly Comparison[]): Comparison[][] => [
  ...groupBy(comparisons, ({ taskKey }) => taskKey).values(),
];

/** Comparisons that lack the measure are left out, and tasks in which all do. */
const taskMeans = (tasks: readonly Comparison[][], measure: (comparison: Comparison) => number | null): number[] =>
  tasks.flatMap((task) => meanIfAny(task.flatMap((comparison) => measure(comparison) ?? [])) ?? []);

/** The noise of replaying in the mean over these tasks. */
export function replayInterval(
  tasks: readonly Pick<Comparison, "treated" | "control" | "temperature">[][],
): Interval | null {
  if (tasks.flat().some(({ temperature }) => temperature === 0)) return null;
  const armsAt = (end: End): WeightedArm[] =>
    tasks.flatMap((task) => {
      const weight = 1 / (tasks.length * task.length);
      return task.flatMap(({ treated, control }) => [
        { ...settled(treated, end), exact: treated.exact, weight },
        { ...settled(control, end === 0 ? 1 : 0), exact: control.exact, weight: -weight },
      ]);
    });
  return covering((end) => armsInterval(armsAt(end)));
}

function effectOf(comparisons: [Comparison, ...Comparison[]], by: Grouping, group: string): Effect {
  const { intervention, kind, changes } = comparisons[0];
  const tasks = byTask(comparisons);
  const effectsAt = (end: End): number[] => taskMeans(tasks, ({ bounds }) => bounds[end]);
  const rateIn = (arm: "treated" | "control"): number | null =>
    meanIfAny(taskMeans(tasks, (one) => (one.effect === null ? null : rateOf(one[arm]))));
  const arms = comparisons.flatMap(({ treated, control }) => [treated, control]);
  const changeIn = (field: "length" | "tokens"): Effect["length"] => {
    const differences = taskMeans(tasks, ({ treated, control }) => difference(treated[field], control[field]));
    return { effect: meanIfAny(differences), interval: clusterInterval(differences) };
  };
  return {
    ...{ intervention, kind, changes, by, group },
    tasks: tasks.length,
    comparisons: comparisons.length,
    replays: sumBy(arms, ({ trials }) => trials),
    unknown: sumBy(arms, ({ errors, doubted }) => errors + doubted),
    treated: rateIn("treated"),
    control: rateIn("control"),
    effect: meanIfAny(taskMeans(tasks, ({ effect }) => effect)),
    bounds: bothEnds((end) => mean(effectsAt(end))),
    interval: covering((end) => clusterInterval(effectsAt(end), [-1, 1])),
    replayInterval: replayInterval(tasks),
    length: changeIn("length"),
    tokens: changeIn("tokens"),
  };
}

/** One intervention's effect, overall and in each group. Interventions are never pooled: they share their controls. */
export function effectsOf(comparisons: readonly Comparison[]): Effect[] {
  return GROUPINGS.flatMap((by) =>
    [...groupBy(comparisons, GROUP_OF[by])]
      .flatMap(([group, members]) => (group === null ? [] : [effectOf(members, by, group)]))
      .sort((a, b) => collator.compare(a.group, b.group)),
  );
}

/** For one intervention. A run that failed anyway has nothing to recover. */
export function recoveryOf(comparisons: readonly Comparison[], replays: readonly Replay[]): Recovery | undefined {
  const faulted = comparisons.filter(({ fault, outcome }) => fault !== null && outcome === "success");
  if (!faulted[0]) return undefined;
  const { intervention, kind, changes } = faulted[0];
  const tasks = byTask(faulted);
  const ratesAt = (end: End): number[] => taskMeans(tasks, ({ treated }) => rateAt(treated, end));
  const total = (field: "successes" | "trials"): number => sumBy(faulted, ({ treated }) => treated[field]);
  const traced = replays.filter((replay) => replay.intervention === intervention && replay.recoveredBy !== null);
  const agents = [...groupBy(traced, ({ recoveredBy }) => recoveredBy ?? "")].map(([agent, own]) => ({
    agent,
    replays: own.length,
    medianSteps: median(own.map(({ recoveredAfter }) => recoveredAfter ?? 0)),
  }));
  return {
    ...{ intervention, kind, changes },
    tasks: tasks.length,
    replays: total("trials"),
    recovered: total("successes"),
    rate: meanIfAny(taskMeans(tasks, ({ treated }) => rateOf(treated))),
    bounds: bothEnds((end) => mean(ratesAt(end))),
    interval: covering((end) => clusterInterval(ratesAt(end), [0, 1])),
    control: meanIfAny(taskMeans(tasks, ({ control }) => rateOf(control))),
    untraced: total("successes") - traced.length,
    agents: agents.sort((a, b) => b.replays - a.replays || collator.compare(a.agent, b.agent)),
  };
}
