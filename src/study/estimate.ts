import type { Doubt, Expense } from "../job/estimate.js";
import type { Job } from "../job/job.js";
import { TYPICAL_RUN, usageAfter } from "../job/usage-ahead.js";
import { judging, retrieving } from "../runs/expenses.js";
import { type Forecast, times } from "../runs/forecast.js";
import { planLabel } from "../runs/label-plan.js";
import type { TrackRecord } from "../runs/track-record.js";
import type { Settings } from "../trajectory/settings.js";
import { scaleUsage, sumUsage, type Usage } from "../trajectory/usage.js";
import { chainChoice } from "./chains.js";
import { curveUsage } from "./curve.js";
import { CHANGES, type Design, type StudyIntervention } from "./design.js";
import { placesOf, stepsAt } from "./places.js";
import { type RunStudy, samplesPaid, subjectOf } from "./study-run.js";
import { ownModelOf } from "./treatment.js";

/** What labelling a run takes in replays of it: an order of magnitude. */
const LABEL_RUNS = 100;
const UNSHARED: Doubt = {
  bias: 0.4,
  luck: 0,
  assumes: "that no replay of an unfinished intervention is stored or shared",
};

/**
 * `ahead` is what one replay at each of the intervention's steps takes, in all. Another model for one agent is priced
 * as if it did all the treated arm's work, and a writer as one call a step.
 */
function interventionExpenses(
  one: StudyIntervention,
  settings: Settings,
  samples: number,
  steps: number,
  ahead: Usage,
): Expense[] {
  const own = ownModelOf(one, settings) ?? settings.model;
  const arm = scaleUsage(ahead, settings.temperature === 0 ? 1 : samples);
  const writes =
    CHANGES[one.kind] === "action" && !("action" in one) ? steps * (one.kind === "resample" ? samples : 1) : 0;
  return [
    [settings.model, arm, UNSHARED],
    [one.kind === "model" ? own : settings.model, arm, UNSHARED],
    [own, scaleUsage(TYPICAL_RUN, writes / TYPICAL_RUN.modelCalls), UNSHARED],
  ];
}

/** As if every step took its intervention and no control were shared, so it errs on the high side. */
export async function runExpenses(job: Job, forecast: Forecast, study: RunStudy): Promise<Expense[]> {
  const { design, choice } = study;
  const subject = await subjectOf(job, study);
  const { restored, settings } = subject;
  const { run } = restored;
  const expenses = design.interventions.flatMap((one) => {
    const samples = design.samples - samplesPaid(job, subject, design, one);
    if (samples <= 0) return [];
    const places = placesOf(design, one);
    const open = stepsAt(run, places, one);
    const steps = Math.min(open.length, places.perRun ?? open.length);
    const ahead = sumUsage(open.map(({ step }) => usageAfter(run, CHANGES[one.kind] === "policy" ? step - 1 : step)));
    const taken = scaleUsage(ahead, steps / Math.max(1, open.length));
    return interventionExpenses(one, settings, samples, steps, taken);
  });
  const { curves, repairChains } = design;
  if (curves) expenses.push([settings.model, curveUsage(job.store, run, settings, curves.samples ?? design.samples)]);
  // A replay is half of a run on average.
  const calls = sumUsage(expenses.map(([, usage]) => usage)).modelCalls;
  const replays = (2 * calls) / Math.max(1, usageAfter(run, -1).modelCalls);
  expenses.push(...judging(restored.task, run.answer ?? "", replays), ...retrieving(settings, replays / 2));
  if (repairChains) {
    const label = forecast.label(await planLabel(job, run, chainChoice(repairChains, choice)));
    expenses.push(...times(label, repairChains.length));
  }
  return expenses;
}

/** For `runs` that are yet to be recorded. */
export function typicalExpenses(track: TrackRecord, design: Design, team: Settings, runs: number): Expense[] {
  const settings = track.priced(team);
  const { samples, curves, repairChains } = design;
  const length = track.usage.modelCalls;
  const interventions = design.interventions.flatMap((one) => {
    const { perRun = length, steps: named } = placesOf(design, one);
    const steps = runs * Math.min(perRun, named?.length ?? length);
    return interventionExpenses(one, settings, samples, steps, scaleUsage(track.usage, steps / 2));
  });
  const curveRuns = curves ? (Math.min(runs, curves.runs ?? runs) * length * (curves.samples ?? samples)) / 2 : 0;
  const labels = repairChains
    ? Math.min(runs * (1 - track.standing.rate), repairChains.runs ?? runs) * repairChains.length
    : 0;
  const others: Expense = [settings.model, scaleUsage(track.usage, runs + curveRuns + labels * LABEL_RUNS)];
  const doubt = { ...track.doubt, bias: Math.hypot(track.doubt.bias, UNSHARED.bias), luck: 0 };
  return [...interventions, others].map(([model, usage]) => [model, usage, doubt]);
}
