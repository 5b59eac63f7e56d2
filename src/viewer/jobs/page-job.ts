import { randomUUID } from "node:crypto";
import { type JobOptions, withJob } from "../../job/job.js";
import type { ModelChoice } from "../../job/model-choice.js";
import type { Store } from "../../store/store.js";
import { doubtsAbout } from "../../study/bounds.js";
import { messageOf, refuse } from "../../trajectory/errors.js";
import type { JobEvent } from "../../trajectory/events.js";
import { isExact } from "../../trajectory/flags.js";
import type { Finding } from "../../trajectory/label.js";
import type { Run } from "../../trajectory/run.js";
import { type Cost, sumCosts } from "../../trajectory/usage.js";
import { curveSoFar, shownFinding } from "../data/label.js";
import { rateOf } from "../data/rate.js";
import type { JobRequest, JobView, ListedJob, Rate } from "../data/shapes.js";
import { type Order, planRequest } from "./request.js";

const STOPPED = "Stopped. Finished work is kept, and asking again goes on from it.";
const OUT_OF_BUDGET = "The budget ran out. Finished work is kept: start butfor view with a larger one to go on.";

/** One request from the page, and what has come of it. It has a job of its own, so its end is no other's. */
export class PageJob {
  readonly id = randomUUID();
  readonly request: JobRequest;
  state: ListedJob["state"] = "waiting";
  isPast = false;
  cost: Cost = sumCosts([]);
  readonly #approvedCalls: number;
  readonly #store: Store;
  readonly #run: Run;
  readonly #stop = new AbortController();
  readonly #replays = new Set<string>();
  readonly #outcomes: JobView["outcomes"] = [];
  readonly #warnings: string[] = [];
  #exact = true;
  #greedy = false;
  #soFar: (() => Finding) | undefined;
  #label: string | null = null;
  #problem: string | null = null;

  constructor(store: Store, { request, approvedCalls }: Order) {
    this.#store = store;
    this.#approvedCalls = approvedCalls;
    this.#run = store.runs.load(request.run);
    this.request = { ...request, run: this.#run.id };
  }

  /** It never rejects, and resolves once every reply that was paid for is stored. */
  async carryOut(options: JobOptions, choice: ModelChoice): Promise<void> {
    if (this.state !== "waiting") return;
    this.state = "running";
    const onEvent = (event: JobEvent): void => {
      this.#hear(event);
      if (event.type === "warning") options.onEvent?.(event);
    };
    try {
      const result = await withJob({ ...options, signal: this.#stop.signal, onEvent }, async (job) => {
        const { estimate, run } = await planRequest(job, choice, this.request, (soFar) => {
          this.#soFar = soFar;
        });
        if (estimate.modelCalls > this.#approvedCalls) {
          refuse(`This takes about ${estimate.modelCalls} model calls, more than were approved.`);
        }
        return run();
      });
      this.#label = ("labels" in result && result.labels[0]?.id) || null;
      this.#problem = result.complete ? null : OUT_OF_BUDGET;
    } catch (error) {
      this.#problem = this.#stop.signal.aborted ? STOPPED : messageOf(error);
    }
    this.#soFar = undefined;
    this.state = "ended";
  }

  stop(): void {
    this.#stop.abort();
    if (this.state === "running") this.state = "stopping";
    if (this.state !== "waiting") return;
    this.state = "ended";
    this.#problem = STOPPED;
  }

  listed(): ListedJob {
    const { id, request, state, isPast, cost } = this;
    return {
      ...{ id, request, state, isPast, cost },
      finished: this.#replays.size,
      rate: this.#rate(),
      label: this.#label,
      problem: this.#problem,
    };
  }

  view(): JobView {
    const finding = this.#soFar?.();
    return {
      ...this.listed(),
      outcomes: this.#outcomes,
      warnings: this.#warnings,
      soFar: finding
        ? { finding: shownFinding(finding, this.#run, new Set()), curve: curveSoFar(finding, this.#run) }
        : null,
    };
  }

  /** Failures run longer, so a rate over the first to finish would flatter an edit. */
  #rate(): Rate | null {
    if (this.state !== "ended" || this.#problem !== null || this.#outcomes.length === 0) return null;
    const having = (outcome: string): number => this.#outcomes.filter((replay) => replay.outcome === outcome).length;
    const [successes, errors, doubted] = [having("success"), having("error"), having("doubted")];
    return rateOf({ successes, trials: successes + having("failure"), errors, doubted }, this.#exact, !this.#greedy);
  }

  #hear(event: JobEvent): void {
    if (event.type === "cost") this.cost = event.cost;
    if (event.type === "warning") this.#warnings.push(event.message);
    if (event.type !== "run") return;
    this.#replays.add(event.id);
    if (this.request.kind !== "replay") return;
    const replay = this.#store.runs.load(event.id);
    const { id, outcome, answer, stop, pruned } = replay;
    const doubts = doubtsAbout(replay, this.#run);
    const ending = doubts.length > 0 ? { outcome: "doubted" as const, stop: doubts.join(", ") } : { outcome, stop };
    this.#outcomes.push({ id, answer, pruned, ...ending });
    this.#exact &&= isExact(replay);
    this.#greedy = replay.settings.temperature === 0;
  }
}
