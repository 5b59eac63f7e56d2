import { rateInterval } from "../decisive/interval.js";
import type { Job } from "../job/job.js";
import { usageAfter } from "../job/usage-ahead.js";
import { sharesRestarts, withSharedSeed } from "../replay/fork.js";
import type { Restored } from "../replay/restore.js";
import { staleAmong } from "../replay/stale.js";
import type { Store } from "../store/store.js";
import { groupBy } from "../trajectory/collections.js";
import { isExact } from "../trajectory/flags.js";
import { deriveSeed, digest } from "../trajectory/hash.js";
import { firstIdOf, type Intervention, type Run, type RunHeader } from "../trajectory/run.js";
import { type Settings, withoutAddresses } from "../trajectory/settings.js";
import { scaleUsage, sumUsage, type Usage } from "../trajectory/usage.js";
import { sampleArm } from "./arm.js";
import { bothEnds, covering, rateAt, rateOf, settled, tallyOf } from "./bounds.js";
import type { Chance, SuccessCurve } from "./result.js";

/** The step after which a restart's chance is measured. */
export const START = -1;

const forkAfter = (step: number): { step: number; intervention: Intervention } =>
  step === START ? { step: 0, intervention: { kind: "retake" } } : { step, intervention: { kind: "keep" } };

/** The team's own retake of a step, as `label` makes them, samples its chance after the decision before. */
function pointOf(run: Run, { fork }: RunHeader): number | undefined {
  if (fork?.intervention.kind === "keep") return fork.step;
  if (fork?.intervention.kind !== "retake" || fork.intervention.model) return undefined;
  return run.steps.findLast(({ step, editable }) => editable && step < fork.step)?.step ?? START;
}

const hasOwnSeed = (replay: RunHeader): boolean => replay.seed === deriveSeed(firstIdOf(replay));

/** Replays beyond a gap in the sample order outran one that a stop cut short, and quick ones are a biased lot. */
function unbroken(replays: readonly Run[]): Run[] {
  const present = new Set(replays.map(({ fork }) => fork?.sample));
  let gap = 0;
  while (present.has(gap)) gap++;
  return replays.filter(({ fork }) => fork !== null && fork.sample < gap);
}

function chanceOf(replays: readonly Run[], parent: Run, greedy: boolean): Chance {
  const ended = replays.filter(({ outcome }) => outcome !== "error");
  const exact = ended.length > 0 && ended.every(isExact);
  const counted = ended.length > 0 && (exact || greedy) ? ended.slice(0, 1) : replays;
  const tally = tallyOf(counted, parent);
  const measured = counted.length > 0;
  return {
    ...tally,
    exact,
    rate: rateOf(tally),
    bounds: measured ? bothEnds((end) => rateAt(tally, end)) : null,
    interval:
      measured && (exact || !greedy) ? covering((end) => rateInterval({ ...settled(tally, end), exact })) : null,
  };
}

/** By point, the stored replays that changed nothing, whichever command made them. */
function samplesOf(store: Store, run: Run, settings: Settings): Map<number | undefined, Run[]> {
  const wanted = digest(withoutAddresses(settings));
  const replays = store.runs.list(run.id);
  const stale = staleAmong(store, run.id, replays);
  const samples = replays
    // A kept action with a borrowed seed repeats another run, and is no sample. A restart's is its task's.
    .filter((replay) => hasOwnSeed(replay) || replay.fork?.intervention.kind === "retake")
    .filter((replay) => pointOf(run, replay) !== undefined)
    .filter((replay) => digest(withoutAddresses(replay.settings)) === wanted)
    .filter((replay) => !stale.has(replay.id))
    // Steps are slow to load, and matter here only for their flags.
    .map((replay): Run => (replay.flags.length === 0 ? { ...replay, steps: [] } : store.runs.load(replay.id)));
  const arms = groupBy(samples, (it) => `${it.fork?.intervention.kind} ${it.fork?.step} ${hasOwnSeed(it)}`);
  return groupBy([...arms.values()].flatMap(unbroken), (replay) => pointOf(run, replay));
}

/** It spends nothing. */
export function successCurve(store: Store, run: Run, settings: Settings = run.settings): SuccessCurve {
  const samples = samplesOf(store, run, settings);
  const at = (point: number): Chance => chanceOf(samples.get(point) ?? [], run, settings.temperature === 0);
  return { start: at(START), steps: run.steps.map(({ step, agent }) => ({ step, agent, ...at(step) })) };
}

/** `START` and every decision: a step without one leaves the chance as it was. */
function curvePoints(run: Run): number[] {
  return [START, ...run.steps.filter(({ editable }) => editable).map(({ step }) => step)];
}

/** For each point to have `total` replays: the `samples` of its own arm, and how many of those are not stored. */
export function curvePlan(
  store: Store,
  run: Run,
  settings: Settings,
  total: number,
): Map<number, { samples: number; missing: number }> {
  const stored = samplesOf(store, run, settings);
  return new Map(
    curvePoints(run).map((point) => {
      const { step, intervention } = forkAfter(point);
      const all = stored.get(point) ?? [];
      const isShared = point === START && sharesRestarts(run);
      const own = all.filter(
        (it) =>
          it.fork?.step === step && it.fork.intervention.kind === intervention.kind && hasOwnSeed(it) !== isShared,
      );
      const samples = Math.max(0, (settings.temperature === 0 ? 1 : total) - (all.length - own.length));
      const missing = Math.max(0, samples - own.filter(({ outcome }) => outcome !== "error").length);
      return [point, { samples, missing }];
    }),
  );
}

export function curveUsage(store: Store, run: Run, settings: Settings, samples: number): Usage {
  const plan = [...curvePlan(store, run, settings, samples)];
  return sumUsage(plan.map(([point, { missing }]) => scaleUsage(usageAfter(run, point), missing)));
}

export function samplePoint(
  job: Job,
  restored: Restored,
  settings: Settings,
  point: number,
  samples: number,
): Promise<Run[]> {
  return sampleArm(job, restored, { ...forkAfter(point), settings }, samples, (fork) =>
    withSharedSeed(job.seed, restored, fork),
  );
}
