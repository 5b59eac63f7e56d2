import { rateInterval } from "../decisive/interval.js";
import { Sampler } from "../decisive/sampler.js";
import type { Subject } from "../decisive/subject.js";
import { Tally } from "../decisive/tally.js";
import type { Arm, Method } from "../trajectory/label.js";

/** So many failures in a row show a rate below one half. */
export const BATCH = 8;

export const share = ({ successes, trials }: Arm): string => `${successes} of ${trials}`;

/** Whether the samples leave it open on which side of `rate` an arm is. */
export function straddles(arm: Arm, rate: number): boolean {
  const [low, high] = rateInterval(arm);
  return low <= rate && high >= rate;
}

/** The replays that are taken beside a search. */
export class Continuations {
  readonly #subject: Pick<Subject, "steps" | "greedy" | "sample">;
  readonly #method: Method;
  readonly #sampler: Sampler;

  constructor(subject: Pick<Subject, "steps" | "greedy" | "sample">, method: Method) {
    this.#subject = subject;
    this.#method = method;
    this.#sampler = new Sampler(subject);
  }

  /** The budget ran out, so some arm is shorter than was asked. */
  get stopped(): boolean {
    return this.#sampler.stopped;
  }

  /** Lets the team go on from just before `step`, with all that the log observed, while the question is open. */
  async from(step: number, most: number, isOpen: (arm: Arm) => boolean): Promise<Arm> {
    const { test, maxSamples } = this.#method;
    const samples = this.#subject.greedy || test === "single" ? 1 : Math.min(most, maxSamples);
    const tally = new Tally(this.#sampler, step, { kind: "retake" }, samples);
    while (tally.room > 0 && isOpen(tally.arm)) await tally.grow(BATCH);
    this.#sampler.finish();
    return tally.arm;
  }
}
