import type { Job } from "../job/job.js";
import { type Fork, forkIds, type Play, playFork, withSharedSeed } from "../replay/fork.js";
import type { Concluded } from "../replay/outcome.js";
import type { Restored } from "../replay/restore.js";
import { canonicalJson } from "../trajectory/json.js";
import type { LabelPlan } from "./label-plan.js";

/** The share of a job's calls that may be on replays which no search has asked for. */
const MOST_WASTED = 0.08;
/** A test that has taken n samples of an arm is likely to take `share` times n more, and a batch. */
const REACH = { share: 0.25, batch: 2 };

interface Arm {
  readonly fork: Omit<Fork, "sample" | "seed">;
  /** The first round that had to play it, and the last. */
  readonly rounds: { first: number; last: number };
  /** The first sample that has not been asked for, and the first that has not been drawn either. */
  asked: number;
  next: number;
  readonly ended: { replays: number; calls: number };
  /** By sample, with the calls that each was expected to take. */
  readonly drawn: Map<number, { played: Promise<Concluded>; calls: number }>;
}

/** One label's search. A round is the replays that it waits for together. */
interface Search {
  readonly parent: Restored;
  readonly maxSamples: number;
  readonly arms: Map<string, Arm>;
  readonly ending: AbortController;
  round: number;
  awaited: number;
}

/** The lower, the likelier that an arm's next sample is asked for. Above 1 it is not worth drawing. */
const distanceOf = ({ asked, next }: Arm): number => (next - asked + 1) / (REACH.share * asked + REACH.batch);

/**
 * Fills a job's idle places with the replays that its searches are likely to ask for next. Until one is asked for, only
 * its calls are stored, so labels and runs are the same with or without it.
 */
export class Ahead {
  readonly #job: Job;
  readonly #searches = new Set<Search>();
  #playing = 0;
  #unaskedCalls = 0;

  constructor(job: Job) {
    this.#job = job;
  }

  /** Gives `work` the way to play one label's replays. */
  async during<T>({ restored, method, settings, maxCalls }: LabelPlan, work: (play?: Play) => Promise<T>): Promise<T> {
    // Under any limit, a call in vain could be the one that a label lacks.
    const isLimited = [maxCalls, ...Object.values(this.#job.budget ?? {})].some((limit) => limit !== undefined);
    if (isLimited || this.#job.isInProcess(settings.model)) return work();
    const [arms, ending] = [new Map<string, Arm>(), new AbortController()];
    const search = { parent: restored, maxSamples: method.maxSamples, arms, ending, round: 0, awaited: 0 };
    this.#searches.add(search);
    try {
      return await work((_engine, _parent, fork) => this.#ask(search, fork));
    } finally {
      this.#searches.delete(search);
      ending.abort();
      await Promise.allSettled([...arms.values()].flatMap(({ drawn }) => [...drawn.values()].map((it) => it.played)));
    }
  }

  async #ask(search: Search, fork: Fork): Promise<Concluded> {
    const { step, intervention, settings, sample } = fork;
    if (search.awaited++ === 0) search.round++;
    const key = canonicalJson([step, intervention]);
    const arm: Arm = search.arms.get(key) ?? {
      ...{ fork: { step, intervention, settings }, rounds: { first: search.round, last: 0 } },
      ...{ asked: 0, next: 0, ended: { replays: 0, calls: 0 }, drawn: new Map() },
    };
    search.arms.set(key, arm);
    arm.rounds.last = search.round;
    arm.asked = Math.max(arm.asked, sample + 1);
    arm.next = Math.max(arm.next, arm.asked);
    const drawn = arm.drawn.get(sample);
    arm.drawn.delete(sample);
    this.#unaskedCalls -= drawn?.calls ?? 0;
    this.#fillSoon();
    try {
      return await (drawn?.played ?? this.#play(search.parent, arm, fork, this.#job.signal));
    } finally {
      search.awaited--;
    }
  }

  async #play(parent: Restored, { ended }: Arm, fork: Fork, signal: AbortSignal): Promise<Concluded> {
    this.#playing++;
    try {
      const played = await playFork({ ...this.#job, signal }, parent, fork);
      ended.replays++;
      ended.calls += played.usage.modelCalls;
      return played;
    } finally {
      this.#playing--;
      this.#fillSoon();
    }
  }

  /** By then a search whose round has ended has asked for the next, which goes first. */
  #fillSoon(): void {
    setImmediate(() => {
      while (this.#playing < this.#job.concurrency && !this.#job.signal.aborted && this.#drawOne());
    });
  }

  #drawOne(): boolean {
    const [likeliest] = [...this.#searches]
      .flatMap((search) => openArms(search).map((arm) => ({ search, arm })))
      .sort((a, b) => distanceOf(a.arm) - distanceOf(b.arm));
    if (!likeliest) return false;
    const { search, arm } = likeliest;
    const { seed, store, models, signal } = this.#job;
    const calls = arm.ended.calls / arm.ended.replays;
    // Most of the allowance is kept for the job's end, where a call buys the most time.
    const idle = 1 - [...this.#searches].reduce((sum, { awaited }) => sum + awaited, 0) / this.#job.concurrency;
    if (this.#unaskedCalls + calls > idle * MOST_WASTED * models.cost().modelCalls) return false;
    const fork = withSharedSeed(seed, search.parent, { ...arm.fork, sample: arm.next++ });
    if (store.runs.hasEnded(forkIds(seed, search.parent.run, fork).id)) return true;
    const played = this.#play(search.parent, arm, fork, AbortSignal.any([signal, search.ending.signal]));
    // Only a search that asks for it hears of its failure.
    played.catch(() => {});
    arm.drawn.set(fork.sample, { played, calls });
    this.#unaskedCalls += calls;
    return true;
  }
}

/** Those that a search has come back to, and is waiting for. An arm's first batch is never widened. */
function openArms({ arms, round, awaited, maxSamples }: Search): Arm[] {
  const isOpen = ({ rounds, ended, next }: Arm): boolean =>
    awaited > 0 && rounds.first < round && rounds.last === round && ended.calls > 0 && next < maxSamples;
  return [...arms.values()].filter((arm) => isOpen(arm) && distanceOf(arm) <= 1);
}
