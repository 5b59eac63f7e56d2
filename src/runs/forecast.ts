import { doubtOfRate, estimate, LUCK } from "../decisive/estimate.js";
import { viewText } from "../intervention/knowledge.js";
import { type Doubt, type Expense, totalOf } from "../job/estimate.js";
import type { Estimate, Job } from "../job/job.js";
import type { Stored } from "../job/model-choice.js";
import { stepUsages, tokensIn } from "../job/usage-ahead.js";
import { forkIds, withSharedSeed } from "../replay/fork.js";
import type { Restored } from "../replay/restore.js";
import { ButforError } from "../trajectory/errors.js";
import { modelOf } from "../trajectory/run.js";
import type { Settings } from "../trajectory/settings.js";
import { scaleUsage, sumUsage } from "../trajectory/usage.js";
import { decisions, describing, judging, type Labelling, type Played, retrieving, searching } from "./expenses.js";
import type { LabelPlan } from "./label-plan.js";
import { Restarts } from "./restarts.js";
import { type TrackRecord, trackRecords, UNKNOWN_TEAM } from "./track-record.js";

/** A label that has outlasted its estimate is a hard one, with this share of it still to come. */
const LEAST_LEFT = 0.3;

/** Thinking can be most of a bill, and only a model's own runs tell how much it thinks. */
const THINKING = "any thinking by a model that did not make the run";

const callsIn = (expenses: readonly Expense[]): number => sumUsage(expenses.map(([, usage]) => usage)).modelCalls;

export const times = (expenses: readonly Expense[], factor: number): Expense[] =>
  expenses.map(([model, usage, doubt]) => [model, scaleUsage(usage, factor), doubt]);

/** A log does not show its agents' instructions, which may be most of every prompt. */
function openingOf(stored: Stored | Restored): number {
  const first = stored.run.steps.find(({ editable }) => editable);
  if (!first || first.usage.modelCalls > 0 || !("choice" in stored)) return 0;
  try {
    return tokensIn(viewText(stored.choice(first.step).view));
  } catch (error) {
    // Only code that is not trusted could tell.
    if (error instanceof ButforError) return 0;
    throw error;
  }
}

/** What the work of one job is expected to cost, from what the store holds. */
export class Forecast {
  readonly trackOf: ReturnType<typeof trackRecords>;
  readonly #job: Job;
  readonly #leftOut = new Set<string>();
  readonly #restarts: Restarts;

  constructor(job: Job) {
    this.#job = job;
    this.trackOf = trackRecords(job.store);
    this.#restarts = new Restarts(job);
  }

  total(expenses: readonly Expense[]): Estimate {
    const writers = expenses.flatMap(([model, { outputTokens }]) => (outputTokens > 0 ? [model] : []));
    if (writers.some((model) => this.trackOf(null, model).standing.runs === 0)) this.#leftOut.add(THINKING);
    return totalOf(this.#job.models, expenses, [...this.#leftOut]);
  }

  /** So many runs of one task that are yet to be recorded. */
  recordings(system: string, settings: Settings, task: Played & { files: object }, runs: number): Expense[] {
    const track = this.trackOf(system, settings.model);
    const { usage, doubt } = track;
    if (runs > 0 && Object.keys(settings.agentModels).length > 0)
      this.#leftOut.add("the prices of single agents' own models, in runs that are yet to be recorded");
    const expenses: Expense[] = [
      [track.priced(settings).model, scaleUsage(usage, runs)],
      ...judging(task, task.gold, runs),
      ...retrieving(settings, runs),
      ...describing(settings, runs > 0 ? Object.keys(task.files) : []),
    ];
    return this.#noted(settings, expenses, { ...doubt, luck: doubt.luck / Math.sqrt(Math.max(runs, 1)) });
  }

  /** So many replays that go on from just after a step. */
  replays({ run, task }: Stored, settings: Settings, step: number, samples: number): Expense[] {
    const expenses = [
      ...decisions(settings, run.steps, stepUsages(run), (later) => (later > step ? samples : 0)),
      ...judging(task, run.answer ?? "", samples),
      ...retrieving(settings, samples * (1 - (step + 1) / run.length)),
    ];
    return this.#noted(settings, expenses, { bias: 0.25, luck: 0, assumes: "replays as long as their run" });
  }

  /** The search's expected samples, priced by what the run's own steps took, less the replays that are stored. */
  label(plan: LabelPlan<Stored>): Expense[] {
    const { restored, settings } = plan;
    const { run, task } = restored;
    const track = this.trackOf(run.system.name, settings.model);
    const only = plan.onlySuspects ? plan.suspects.map(({ step }) => step) : undefined;
    const options = { greedy: settings.temperature === 0, only, rate: track.rateFor(run) };
    const alone = estimate(run.steps, plan.method, plan.corrector, options);
    const samples = {
      ...alone,
      restarts: this.#restarts.unshared(restored, settings, track.alike(run), alone.restarts),
    };
    if (run.substitutions !== null || modelOf(run).id !== settings.model.id) this.#leftOut.add(THINKING);
    const story = tokensIn(run.steps.flatMap(({ log }) => log.map(({ content }) => content)).join());
    const shape = { steps: run.steps, usages: stepUsages(run, openingOf(restored)), story, answer: run.answer ?? "" };
    const expenses = searching(plan, task, shape, samples);
    const [whole, paid] = [callsIn(expenses), this.#paidFor(restored, settings)];
    const left = Math.min(Math.max(whole - paid, LEAST_LEFT * whole), Math.max((plan.maxCalls ?? Infinity) - paid, 0));
    return this.#noted(settings, times(expenses, left / (whole || 1)), doubtOf(track, 1));
  }

  /** The labels of so many failures that are yet to be recorded. */
  labels(system: string, labelling: Labelling, task: Played, count: number): Expense[] {
    const track = this.trackOf(system, labelling.settings.model);
    const length = Math.max(1, track.usage.modelCalls);
    const steps = Array.from({ length }, () => ({ agent: "", editable: true }));
    const each = { ...scaleUsage(track.usage, 1 / length), modelCalls: 1 };
    const shape = { steps, usages: steps.map(() => each), story: 2 * each.inputTokens, answer: task.gold };
    const samples = estimate(steps, labelling.method, labelling.corrector, { rate: track.standing.rate });
    const expenses = searching({ ...labelling, settings: track.priced(labelling.settings) }, task, shape, samples);
    const share = Math.min(1, (labelling.maxCalls ?? Infinity) / (callsIn(expenses) || 1));
    const doubt = doubtOf(track, count);
    const bias = track.standing.runs === 0 ? UNKNOWN_TEAM.bias : Math.hypot(doubt.bias, track.doubt.bias);
    return this.#noted(labelling.settings, times(expenses, share * count), { ...doubt, bias });
  }

  /** The calls of the run's stored replays that a search with this seed and these settings would find. */
  #paidFor(stored: Stored, settings: Settings): number {
    const { seed, store } = this.#job;
    const found = store.runs.list(stored.run.id).filter(({ id, fork, outcome }) => {
      const again = fork && forkIds(seed, stored.run, withSharedSeed(seed, stored, { ...fork, settings }));
      return outcome !== "error" && again?.id === id;
    });
    return sumUsage(found.map(({ usage }) => usage)).modelCalls;
  }

  #noted({ world }: Settings, expenses: readonly Expense[], doubt: Doubt): Expense[] {
    if (world.search) this.#leftOut.add("the search provider's fees");
    if (world.visionModel) this.#leftOut.add("descriptions of images that agents fetch or make");
    return expenses.map(([model, usage]) => [model, usage, doubt]);
  }
}

function doubtOf(track: TrackRecord, labels: number): Doubt {
  const { rate, runs } = track.standing;
  return { bias: doubtOfRate(rate, runs), luck: LUCK / Math.sqrt(Math.max(labels, 1)), assumes: track.inWords };
}
