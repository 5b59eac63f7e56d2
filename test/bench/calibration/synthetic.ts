import type { Sample, Subject } from "../../../src/decisive/subject.js";
import type { Proposal } from "../../../src/intervention/corrector.js";
import type { Json } from "../../../src/trajectory/json.js";
import type { Intervention } from "../../../src/trajectory/run.js";
import { mix, uniform } from "./random.js";
import type { Truth } from "./shapes.js";

export const KEEP: Intervention = { kind: "keep" };
export const RETAKE: Intervention = { kind: "retake" };

/** A subject that draws outcomes from known chances, and counts the model calls that a real one would make. */
export class Synthetic implements Subject {
  readonly steps: Subject["steps"];
  readonly greedy: boolean = false;
  readonly truth: Truth;
  calls = 0;
  /** The calls of the team's own replays, by the step that they go on from. */
  readonly callsFrom: number[];

  constructor(truth: Truth) {
    this.truth = truth;
    this.callsFrom = Array(truth.steps.length + 1).fill(0);
    this.steps = truth.steps.map((_, step) => ({ agent: step % 2 === 0 ? "Planner" : "Solver", editable: true }));
  }

  /** One replay, at once. Each step after the fork is one call, and so is a retake. */
  replay(step: number, intervention: Intervention, index: number): Sample {
    const { key, steps, failureLength = 1, noisyScore } = this.truth;
    const { kind } = intervention;
    const arm = kind === "replace" ? 2 + Number(intervention.action) : Number(kind === "retake");
    const chance = steps[step][kind === "replace" ? "fix" : kind];
    const won = uniform(mix(mix(~key, step), arm), index) < chance;
    const decisions = steps.length - step - (kind === "retake" ? 0 : 1);
    const calls = decisions * (won ? 1 : failureLength);
    this.calls += calls;
    if (kind !== "replace") this.callsFrom[steps.length - decisions] += calls;
    return {
      outcome: won ? "success" : "failure",
      run: "",
      exact: decisions === 0 && !noisyScore && Number.isInteger(chance),
      action: 0,
    };
  }

  sample(step: number, intervention: Intervention, index: number): Promise<Sample> {
    const sample = this.replay(step, intervention, index);
    let result = Promise.resolve(sample);
    // Every slow failure arrives after the successes that were asked for with it.
    if (sample.outcome === "failure" && this.truth.failureLength) result = result.then().then();
    return result;
  }

  async suspects(): Promise<number[]> {
    this.calls++;
    return this.truth.steps.flatMap(({ flagged }, step) => (flagged ? [step] : []));
  }

  /** The critique is one call, and the writer of a fix another. */
  async propose(step: number, tried: readonly Json[]): Promise<Proposal> {
    this.calls++;
    if (!this.truth.steps[step].flagged) return { kind: "no-mistake" };
    this.calls++;
    return {
      kind: "fix",
      corrector: "critic",
      action: this.truth.oneFix ? 0 : tried.length,
      reason: "A slip.",
      flags: [],
    };
  }
}
