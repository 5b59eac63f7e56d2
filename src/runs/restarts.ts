import type { Job } from "../job/job.js";
import type { Stored } from "../job/model-choice.js";
import { withSharedSeed } from "../replay/fork.js";
import { remembered } from "../trajectory/remembered.js";
import type { RunHeader } from "../trajectory/run.js";
import type { Settings } from "../trajectory/settings.js";

/** For one estimate: the restarts that failures of a task share, so that each is counted once. */
export class Restarts {
  readonly #job: Job;
  /** By the seed of their first: how many are stored for each run, and how many are stored or counted in all. */
  readonly #groups = new Map<number, { stored: Map<string, number>; covered: number }>();

  constructor(job: Job) {
    this.#job = job;
  }

  /** So many of the `wanted` restarts as no other failure pays for. `alike` are the recordings of the task. */
  unshared(stored: Stored, settings: Settings, alike: readonly RunHeader[], wanted: number): number {
    const { seed, store } = this.#job;
    const step = stored.run.steps.findIndex(({ editable }) => editable);
    const seedOf = (sample: number): number | undefined =>
      withSharedSeed(seed, stored, { step, intervention: { kind: "retake" }, sample, settings }).seed;
    const first = seedOf(0);
    if (first === undefined) return wanted;
    const isShared = ({ fork, outcome, pruned, seed: own }: RunHeader): boolean =>
      fork?.step === step && outcome !== "error" && !pruned && own === seedOf(fork.sample);
    const group = remembered(this.#groups, first, () => {
      const counts = new Map(alike.map(({ id }) => [id, store.runs.list(id).filter(isShared).length]));
      return { stored: counts, covered: Math.max(0, ...counts.values()) };
    });
    // The run's own are taken off with its other stored replays.
    const others = Math.max(0, Math.min(wanted, group.covered) - (group.stored.get(stored.run.id) ?? 0));
    group.covered = Math.max(group.covered, wanted);
    return wanted - others;
  }
}
