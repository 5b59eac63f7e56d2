import { findSimulatedModel } from "../../scenarios/sim/ids.js";
import { type Estimate, type Job, type JobOptions, type Spent, withJob } from "../job/job.js";
import { jobSchema } from "../job/options.js";
import { carryOut, storeFor, type Workflow } from "../job/workflow.js";
import { jobOptions } from "../queue/queue.js";
import { forReading } from "../replay/reading.js";
import { refuse } from "../trajectory/errors.js";
import { formatEstimate } from "../trajectory/words.js";
import { type Common, EXIT, type Invocation, type Report } from "./command.js";
import type { DryRun } from "./options.js";
import { dryRunText } from "./print/estimate.js";
import { Progress } from "./progress.js";
import { findSystem } from "./systems.js";
import { userAgrees } from "./terminal.js";

const CALLS_WITHOUT_ASKING = 500;

/** A simulated team shares its address with no other model, so prompts meant for that server would go to OpenAI. */
function checkAddressIsUsed({ baseUrl }: Common, { models }: Estimate): void {
  const real = models.filter(({ id }) => !findSimulatedModel(id, 1));
  if (baseUrl === undefined || real.some((model) => model.baseUrl === baseUrl)) return;
  const stray = real.find((model) => model.id.startsWith("openai:") && model.baseUrl === undefined);
  if (!stray) return;
  refuse(
    `--base-url is the address of the team's model, and does not reach ${stray.id}. ` +
      `Name that one as ${stray.id}@URL, or leave --base-url out.`,
  );
}

async function confirm({ flags, terminal }: Invocation, estimate: Estimate): Promise<void> {
  checkAddressIsUsed(flags, estimate);
  const budgeted = [flags.maxCalls, flags.maxTokens, flags.maxCost].some((budget) => budget !== undefined);
  const real = estimate.models.some(({ id }) => !findSimulatedModel(id, 1));
  if (flags.yes || budgeted || !real || estimate.modelCalls <= CALLS_WITHOUT_ASKING) return;
  const expected = `This job has no budget, and is estimated at ${formatEstimate(estimate)}.`;
  const advice = "Set --max-calls, --max-tokens or --max-cost, or pass --yes.";
  if (!terminal.interactive) refuse(`${expected} ${advice}`);
  if (!(await userAgrees(`${expected} Go on?`))) refuse(`Not started. ${advice}`);
}

export function cliJobOptions(invocation: Invocation): JobOptions {
  return {
    ...jobOptions(jobSchema.parse(invocation.flags)),
    baseUrl: invocation.flags.baseUrl,
    signal: invocation.terminal.signal,
    findSystem,
    findModel: findSimulatedModel,
    approve: (estimate) => confirm(invocation, estimate),
  };
}

/** Runs a job as the common flags describe it, showing its progress. */
export async function runJob<T>(
  invocation: Invocation,
  work: (job: Job) => Promise<T>,
  options: Partial<JobOptions> = { createStore: false },
): Promise<T> {
  const progress = new Progress(invocation.terminal);
  try {
    return await withJob({ ...cliJobOptions(invocation), ...options, onEvent: progress.onEvent }, work);
  } finally {
    progress.stop();
  }
}

/** Carries out the request and reports its result, which is also the JSON, or with `--dry-run` only its estimate. */
export function runWorkflow<Request, Result>(
  invocation: Invocation<Request>,
  workflow: Workflow<Request, Result>,
  report: (result: Result, job: Job) => Omit<Report, "json"> & Partial<Report>,
): Promise<Report> {
  const { request, flags } = invocation;
  const work = async (job: Job): Promise<Report> => {
    const { dryRun } = request as DryRun;
    const planning = workflow.plan(dryRun ? forReading(job) : job, request);
    if (dryRun) {
      const { estimate } = await planning;
      return { json: { estimate, cost: job.models.cost() }, text: dryRunText(estimate, job.models.cost()) };
    }
    const result = await carryOut(job, planning);
    return { json: result, ...report(result, job) };
  };
  return runJob(invocation, work, storeFor(workflow, request, flags.store));
}

export function exitOf({ complete }: Pick<Spent, "complete">, errors: number): number {
  if (!complete) return EXIT.budget;
  return errors > 0 ? EXIT.broke : EXIT.done;
}
