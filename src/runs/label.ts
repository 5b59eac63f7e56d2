import { z } from "zod";
import { each } from "../job/each.js";
import type { Expense } from "../job/estimate.js";
import type { Job, Reusing, Unit } from "../job/job.js";
import { paceOf } from "../job/pace.js";
import { carryOut, type Plan, type Workflow } from "../job/workflow.js";
import { choiceAt } from "../replay/edit.js";
import { refuse } from "../trajectory/errors.js";
import type { Label } from "../trajectory/label.js";
import { Ahead } from "./ahead.js";
import { Forecast } from "./forecast.js";
import { listRuns } from "./inspect.js";
import { draftLabel, type LabelPlan, planLabel } from "./label-plan.js";
import { labelId, labelRun, type Onlookers } from "./label-run.js";
import { type LabelRequest, labelRequestSchema } from "./options.js";

export interface Labelled extends Reusing {
  labels: Label[];
  /** Replays and corrections of uncertified labels that kept ending in an error. The same request tries them again. */
  errors: number;
}

/** Runs are kept restored for their turn until they have this many steps. The rest wait unrestored. */
const STEPS_KEPT = 10_000;

async function planFor(job: Job, id: string, request: Omit<LabelRequest, "runs">): Promise<LabelPlan> {
  const { step, action } = request;
  const scope = step === undefined ? {} : { suspects: [{ step, action }], onlySuspects: true };
  const plan = await planLabel(job, job.store.runs.load(id), request, scope);
  if (step !== undefined) choiceAt(plan.restored, step);
  return plan;
}

/** `detailed` reports progress by step, for a job with only this run. */
function labelPlanned(job: Job, plan: LabelPlan, detailed: boolean, { watch, play }: Onlookers = {}): Promise<Label> {
  const total = plan.restored.run.length;
  const onProgress = (done: number): void => job.emit({ type: "progress", activity: "Testing steps", done, total });
  return labelRun(job, plan, { play, ...(detailed && { onProgress, watch }) });
}

const oneLabelSchema = z.object({ run: z.string(), request: labelRequestSchema, detailed: z.boolean() });

export const labelUnit: Unit<z.input<typeof oneLabelSchema>, Label> = {
  name: "label",
  input: oneLabelSchema,
  run: async (job, { run, request, detailed }) => labelPlanned(job, await planFor(job, run, request), detailed),
};

function chosenRuns(job: Job, { runs = [], failures, step, action }: LabelRequest): string[] {
  if (runs.length === 0 && !failures) refuse("Name the runs to label, or pass --failures for all that failed.");
  if (action !== undefined && step === undefined) refuse("Say which step --action fixes, with --step T.");
  if (step !== undefined && (failures || runs.length > 1)) refuse("--step takes one run. Label them one at a time.");
  const all = [...runs, ...(failures ? listRuns(job.store, { outcome: "failure" }).map(({ id }) => id) : [])];
  if (all.length === 0) {
    const message = `There is no failed recording in ${job.store.database.path}. See "butfor list", or check --store.`;
    job.emit({ type: "warning", message });
  }
  return all;
}

/** A label that is complete and met no error costs nothing. `watch` is for a single run, labelled in this process. */
export async function planLabels(
  job: Job,
  given: LabelRequest,
  { stepsKept = STEPS_KEPT, watch }: Pick<Onlookers, "watch"> & { stepsKept?: number } = {},
): Promise<Plan<Labelled>> {
  const { runs, failures, ...request } = given;
  const scopes = new Map<string, string>();
  const kept = new Map<string, LabelPlan>();
  let steps = 0;
  const finished = new Set<string>();
  const forecast = new Forecast(job);
  const expenses: Expense[] = [];
  for (const id of chosenRuns(job, given)) {
    const whole = steps < stepsKept ? await planFor(job, id, request) : undefined;
    const plan = whole ?? (await draftLabel(job, job.store.runs.load(id), request));
    const { run } = plan.restored;
    if (scopes.has(run.id)) continue;
    scopes.set(run.id, run.task.key);
    steps += run.length;
    if (whole) kept.set(run.id, whole);
    const known = job.store.labels.find(labelId(job.seed, plan));
    if (known?.complete && known.errors === 0) finished.add(known.id);
    else expenses.push(...forecast.label(plan));
  }
  const estimate = forecast.total(expenses);
  return {
    estimate,
    async run(): Promise<Labelled> {
      const detailed = scopes.size === 1;
      const ahead = new Ahead(job);
      const labelOne = ([run, scope]: [string, string]): Promise<Label> => {
        const ready = kept.get(run);
        kept.delete(run);
        return job.dispatch(labelUnit, scope, { run, request, detailed }, async () => {
          const plan = ready ?? (await planFor(job, run, request));
          return ahead.during(plan, (play) => labelPlanned(job, plan, detailed, { watch, play }));
        });
      };
      const pace = paceOf(job, estimate, scopes.size - finished.size);
      const { results: labels, complete } = await each(job, "Labelling", [...scopes], labelOne, pace);
      // A replay that was drawn ahead may have left a call in flight.
      await job.models.settled();
      return {
        labels,
        errors: labels.reduce((sum, { errors, certified }) => sum + (certified ? 0 : errors), 0),
        reused: labels.filter(({ id }) => finished.has(id)).length,
        complete: complete && labels.every((found) => found.complete),
        cost: job.models.cost(),
      };
    },
  };
}

export const label = (job: Job, request: LabelRequest): Promise<Labelled> => carryOut(job, planLabels(job, request));

export const labelWorkflow: Workflow<LabelRequest, Labelled> = { schema: labelRequestSchema, plan: planLabels };
