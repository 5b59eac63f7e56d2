import type { Estimate, Job } from "../../job/job.js";
import { modelIfNamed } from "../../job/model-choice.js";
import { Forecast } from "../../runs/forecast.js";
import type { Method } from "../../trajectory/label.js";
import { sumBy } from "../../trajectory/statistics.js";
import { type GenerateRequest, knownTasks } from "./request.js";

/** The share of labelled failures that give a log, and for how many labels that guess counts against a folder's own. */
const YIELD = { share: 0.9, weight: 5 };
/** Planting takes a few tries, each with a test of its own. */
const PLANTING = 1.3;
const TASKS_LOOKED_AT = 20;

/** What a folder's labels have given so far. */
export interface Yield {
  labelled: number;
  written: number;
}

/** How many more failures must be labelled for the folder to hold `count` logs. */
export function labelsAhead(count: number, { labelled, written }: Yield): number {
  return (Math.max(0, count - written) * (labelled + YIELD.weight)) / (written + YIELD.share * YIELD.weight);
}

/** The cost of the missing logs: the recordings that it takes to find their failures, and the labels of those. */
export function estimateLogs(job: Job, request: GenerateRequest, method: Method, past: Yield): Estimate {
  const labels = labelsAhead(request.count, past);
  const { systems, settings, labelling, inject } = request;
  const correctorModel = modelIfNamed(labelling.correctorModel, settings.model);
  const plan = { settings, method, corrector: labelling.corrector, correctorModel, maxCalls: labelling.maxLabelCalls };
  const some = knownTasks(request).slice(0, TASKS_LOOKED_AT);
  const forecast = new Forecast(job);
  const usable = systems.map(({ system: { name } }) => {
    const { rate } = forecast.trackOf(name, settings.model).standing;
    return { name, share: inject ? rate : 1 - rate };
  });
  // The systems take turns, so each has as many runs.
  const runs = labels / sumBy(usable, ({ share }) => share);
  const expenses = usable.flatMap(({ name, share }) => [
    ...some.flatMap((task) => forecast.recordings(name, settings, task, runs / some.length)),
    ...some.slice(0, 1).flatMap((task) => forecast.labels(name, plan, task, runs * share * (inject ? PLANTING : 1))),
  ]);
  const { assumes, ...estimate } = forecast.total(expenses);
  const share =
    past.labelled > 0
      ? `labels give logs about as often as in this folder (${past.written} of ${past.labelled})`
      : "nine labels in ten give a log";
  const fresh = `that ${share}, and that none of the missing logs is paid for in part`;
  return { ...estimate, assumes: labels > 0 ? [...assumes, fresh] : [] };
}
