import { sum } from "../../../src/decisive/probes.js";
import { search } from "../../../src/decisive/search.js";
import type { Finding, Method } from "../../../src/trajectory/label.js";
import type { Baseline } from "./baselines.js";
import { keyOf } from "./random.js";
import {
  type Critic,
  drawRun,
  isResolved,
  NO_EFFECT,
  SHAPE_NAMES,
  type ShapeName,
  type Truth,
  trueError,
} from "./shapes.js";
import { Synthetic } from "./synthetic.js";

export interface Cell {
  readonly shape: ShapeName;
  readonly length: number;
  readonly base: number;
  readonly critic?: Critic;
}

const ROUNDING = 1e-9;

/** Failed runs as they come, with none left out. */
export function runsOf({ shape, length, base, critic }: Cell, seed: number, runs: number): Truth[] {
  const keyAt = (run: number) => keyOf(seed, SHAPE_NAMES.indexOf(shape), length, 100 * base, run);
  return Array.from({ length: runs }, (_, run) => drawRun(shape, length, base, keyAt(run), critic));
}

export class Share {
  hits = 0;
  total = 0;

  add(hit: boolean): void {
    this.total++;
    if (hit) this.hits++;
  }

  get percent(): number {
    return (100 * this.hits) / this.total;
  }
}

/** How one search did on some runs. Each share is of them all, but for that of intervals. */
export class Tally {
  readonly innocent = new Share();
  readonly right = new Share();
  readonly certified = new Share();
  readonly wrongAndCertified = new Share();
  /** Wrong and certified, past an earlier error that is below the resolution. */
  readonly passedOver = new Share();
  readonly covered = new Share();
  /** Calls by where they went, seen from the true error. */
  readonly spent = { "at the error": 0, earlier: 0, later: 0, fixes: 0 };
  #calls = 0;

  get calls(): number {
    return this.#calls / this.right.total;
  }

  addRun(
    { truth, calls, callsFrom }: Synthetic,
    label: number | undefined,
    blamedEffects: readonly number[],
    certified = false,
  ): void {
    const error = trueError(truth);
    this.right.add(label === error);
    this.certified.add(certified);
    this.wrongAndCertified.add(certified && label !== error);
    const isEarlier = error !== undefined && error < (label ?? Infinity);
    const { retake = 0, keep = 0 } = isEarlier ? truth.steps[error] : {};
    const comesBackTo = Math.max(keep, label === undefined ? 0 : truth.steps[label].retake);
    this.passedOver.add(certified && isEarlier && !isResolved(retake, comesBackTo));
    this.innocent.add(blamedEffects.some((effect) => effect <= NO_EFFECT));
    this.#calls += calls;
    const at = error ?? truth.steps.length;
    this.spent.earlier += sum(callsFrom.slice(0, at));
    this.spent["at the error"] += sum(callsFrom.slice(at, at + 2));
    this.spent.later += sum(callsFrom.slice(at + 2));
    this.spent.fixes += calls - sum(callsFrom);
  }

  addFinding(subject: Synthetic, { steps, earliest, certified }: Finding): void {
    const blamedEffects: number[] = [];
    for (const { step, fixes, verdict } of steps) {
      const effects = fixes.map(({ corrector }) =>
        effectOf(subject.truth, step, corrector === "resample" ? "retake" : "fix"),
      );
      for (const [index, { interval }] of fixes.entries()) {
        if (interval)
          this.covered.add(interval[0] <= effects[index] + ROUNDING && effects[index] - ROUNDING <= interval[1]);
      }
      if (verdict === "decisive")
        blamedEffects.push(Math.max(...effects.filter((_, index) => fixes[index].verdict === verdict)));
    }
    this.addRun(subject, earliest?.step, blamedEffects, certified);
  }
}

const effectOf = ({ steps }: Truth, step: number, tried: "fix" | "retake"): number =>
  steps[step][tried] - steps[step].keep;

export async function tallySearch(runs: readonly Truth[], method: Method): Promise<Tally> {
  const tally = new Tally();
  for (const truth of runs) {
    const subject = new Synthetic(truth);
    tally.addFinding(subject, await search(subject, method));
  }
  return tally;
}

export async function tallyBaseline(runs: readonly Truth[], baseline: Baseline): Promise<Tally> {
  const tally = new Tally();
  for (const truth of runs) {
    const subject = new Synthetic(truth);
    const blamed = await baseline.blame(subject);
    tally.addRun(
      subject,
      blamed[0],
      blamed.map((step) => effectOf(truth, step, baseline.tries)),
    );
  }
  return tally;
}
