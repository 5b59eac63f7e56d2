import { each } from "../job/each.js";
import { isBudgetError, type Job, type Reusing } from "../job/job.js";
import { modelsOf, prepareReplays, withChoice } from "../job/model-choice.js";
import { carryOut, type Plan, type Workflow } from "../job/workflow.js";
import { checkedEdit, editKey, stepOf } from "../replay/edit.js";
import { checkForkable, forkIds, forkRun } from "../replay/fork.js";
import { restore } from "../replay/restore.js";
import type { Intervention, Outcome } from "../trajectory/run.js";
import { saidIn } from "../trajectory/said.js";
import { Forecast } from "./forecast.js";
import { type ReplayRequest, replaySchema } from "./options.js";
import { type RunSummary, summarize } from "./summary.js";
import { whyNoSamples } from "./variation.js";

export interface Replayed extends Reusing {
  successes: number;
  failures: number;
  errors: number;
  runs: RunSummary[];
}

export async function planReplay(job: Job, request: ReplayRequest): Promise<Plan<Replayed>> {
  const { step, action, samples } = request;
  const run = job.store.runs.load(request.run);
  checkForkable(run);
  stepOf(run, step);
  const { restored, settings } = withChoice(await restore(job, run), request);
  const intervention: Intervention =
    action === undefined
      ? { kind: "keep" }
      : { kind: "replace", action: checkedEdit(job.emit, restored, step, action) };
  await prepareReplays(job, restored, settings);
  const indices = Array.from({ length: samples }, (_, index) => index);
  const missing = indices.filter(
    (sample) => !job.store.runs.hasEnded(forkIds(job.seed, run, { step, intervention, sample, settings }).id),
  );
  const forecast = new Forecast(job);
  const expenses = forecast.replays(restored, settings, step, missing.length);
  return {
    estimate: { ...forecast.total(expenses), models: modelsOf(settings, [restored.task]) },
    async run(): Promise<Replayed> {
      if (intervention.kind === "replace") {
        job.store.edits.save(editKey(run, step, intervention.action), true, { scope: run.task.key, run: run.id });
      }
      const stored = new Set(job.store.runs.list(run.id).flatMap(({ id, outcome }) => (outcome === "error" ? [] : id)));
      const { results, complete } = await each(job, "Replaying", indices, async (sample) => {
        const replayed = await forkRun(job, restored, { step, intervention, sample, settings });
        return { summary: summarize(replayed), ...saidIn(replayed) };
      });
      const said = results.map((result) => result.said);
      const message = await whyNoSamples(job, run, settings, said).catch((error: unknown) => {
        if (!isBudgetError(error)) throw error;
      });
      if (message) job.emit({ type: "warning", message });
      const runs = results.map(({ summary }) => summary);
      const count = (outcome: Outcome): number => runs.filter((replayed) => replayed.outcome === outcome).length;
      const counts = { successes: count("success"), failures: count("failure"), errors: count("error") };
      const reused = runs.filter(({ id }) => stored.has(id)).length;
      return { ...counts, runs, reused, complete, cost: job.models.cost() };
    },
  };
}

export const replay = (job: Job, request: ReplayRequest): Promise<Replayed> => carryOut(job, planReplay(job, request));

export const replayWorkflow: Workflow<ReplayRequest, Replayed> = { schema: replaySchema, plan: planReplay };
