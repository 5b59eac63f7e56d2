import type { Job, JobOptions } from "../../job/job.js";
import type { ModelChoice } from "../../job/model-choice.js";
import { stepOf, UnfitAction } from "../../replay/edit.js";
import { ButforError, refuse } from "../../trajectory/errors.js";
import { canonicalJson } from "../../trajectory/json.js";
import { type Cost, sumCosts } from "../../trajectory/usage.js";
import { actionDiff } from "../data/action-text.js";
import type { JobPlan, JobRequest, ListedJob } from "../data/shapes.js";
import { PageJob } from "./page-job.js";
import { changedAction, type Order, planRequest } from "./request.js";

const ENDED_JOBS_KEPT = 50;

const LIMITS = [
  { name: "maxCalls", flag: "--max-calls", spentOf: (cost: Cost): number => cost.modelCalls },
  { name: "maxTokens", flag: "--max-tokens", spentOf: (cost: Cost): number => cost.inputTokens + cost.outputTokens },
  { name: "maxCost", flag: "--max-cost", spentOf: (cost: Cost): number => cost.usd ?? 0 },
] as const;

/** The jobs that pages ask for. They take turns, so each has exactly what the others left of the command's budget. */
export class Jobs {
  readonly #planner: Job;
  readonly #options: JobOptions;
  readonly #choice: ModelChoice;
  #jobs: PageJob[] = [];
  #forgotten = sumCosts([]);
  #last: Promise<void> = Promise.resolve();
  #closed = false;

  /** `planner` only checks and estimates. */
  constructor(planner: Job, options: JobOptions, choice: ModelChoice) {
    this.#planner = planner;
    this.#options = {
      ...options,
      createStore: false,
      queue: undefined,
      consent: planner.consent,
      onEvent: planner.emit,
    };
    this.#choice = choice;
  }

  /** Checks all that its command would before it spends, and spends nothing. */
  async plan(request: JobRequest): Promise<JobPlan> {
    const warnings: string[] = [];
    const job: Job = { ...this.#planner, emit: (event) => event.type === "warning" && warnings.push(event.message) };
    try {
      const { estimate } = await planRequest(job, this.#choice, request);
      await job.approve(estimate);
      const models = estimate.models.map(({ id }) => id);
      const budget = this.#limits().map(({ flag, limit, left, spentOf }) => ({
        flag,
        limit,
        left,
        needed: spentOf(estimate),
      }));
      return { problem: null, warnings, diff: await diffOf(job, request), estimate: { ...estimate, models }, budget };
    } catch (error) {
      if (!(error instanceof ButforError)) throw error;
      const problem = error instanceof UnfitAction ? error.problem : error.message;
      return { problem, warnings, diff: [], estimate: null, budget: [] };
    }
  }

  /** A request that is under way already, as after a double click or from another tab, stays one job with one Stop. */
  start(order: Order): ListedJob {
    if (this.#closed) refuse("The viewer is stopping.");
    const job = new PageJob(this.#planner.store, order);
    const twin = this.#jobs.find(
      ({ state, request }) =>
        (state === "waiting" || state === "running") && canonicalJson(request) === canonicalJson(job.request),
    );
    if (twin) return twin.listed();
    const ended = this.#jobs.filter(({ state }) => state === "ended");
    for (const past of ended) past.isPast = true;
    const old = ended.slice(0, -ENDED_JOBS_KEPT);
    this.#forgotten = sumCosts([this.#forgotten, ...old.map(({ cost }) => cost)]);
    this.#jobs = [...this.#jobs.filter((known) => !old.includes(known)), job];
    this.#last = this.#last.then(() => {
      const left = Object.fromEntries(this.#limits().map(({ name, left }) => [name, left]));
      return job.carryOut({ ...this.#options, ...left }, this.#choice);
    });
    return job.listed();
  }

  /** Oldest first. */
  list(): ListedJob[] {
    return this.#jobs.map((job) => job.listed());
  }

  find(id: string): PageJob {
    return this.#jobs.find((job) => job.id === id) ?? refuse("The viewer no longer knows this job.");
  }

  cost(): Cost {
    return sumCosts([this.#forgotten, ...this.#jobs.map(({ cost }) => cost)]);
  }

  /** Stops them all, and resolves once none is using the store. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const job of this.#jobs) job.stop();
    await this.#last;
  }

  #limits(): ((typeof LIMITS)[number] & { limit: number; left: number })[] {
    const cost = this.cost();
    return LIMITS.flatMap((kind) => {
      const limit = this.#options[kind.name];
      return limit === undefined ? [] : [{ ...kind, limit, left: Math.max(0, limit - kind.spentOf(cost)) }];
    });
  }
}

async function diffOf(job: Job, request: JobRequest): Promise<JobPlan["diff"]> {
  if (request.kind === "label") return [];
  const action = await changedAction(job, request);
  return action === undefined ? [] : actionDiff(stepOf(job.store.runs.load(request.run), request.step).action, action);
}
