import { LRUCache } from "lru-cache";
import type { FixTest, Method } from "../trajectory/label.js";
import { angleOf, Bets, CELLS, type Counts, EDGES, edgeBelow, evidence, keyOf, rateAt, rulesOut } from "./evidence.js";

export type TestVerdict = FixTest["verdict"];
export type Resolution = Pick<Method, "minEffect" | "minH">;

export interface Arms {
  readonly treated: Counts;
  readonly control: Counts;
}

/** A difference that reaches the resolution is cleared at most once in this many tests. */
const CLEARING_ODDS = 20;
/** A chance up to this is next to none, so losing it is no error. One from `SOME_CHANCE` on is never taken for that. */
const NO_CHANCE = 0.03;
export const SOME_CHANCE = 0.12;
/** The bets of each claim, in multiples of the resolution. */
const SHIFTS = { beats: [0.36, 0.75, 1.6], clears: [0.5, 0.9] };

/** Half the default resolution, in cells: equal arms are hardest to clear that far below their rate. */
const NEAR_BOUNDARY = 24;

/** The least rate that stands above this one by the resolution. From 1 on, there is none. */
export const raised = (rate: number, { minEffect, minH = 0 }: Resolution): number =>
  Math.max(rate + minEffect, rateAt(angleOf(rate) + minH));

/** When two arms differ, and when they do not. Each claim holds whenever the sampling stops, and however it is shared. */
export class Rule {
  readonly #beats: Bets;
  readonly #clears: Bets;
  readonly #floor: number;
  /** For a control's rate in each cell, the edge below which the treated rate is within the resolution. */
  readonly #reach: readonly number[];
  readonly #cleared = new LRUCache<string, boolean>({ max: 50_000 });

  constructor({ minEffect, minH = 0 }: Resolution) {
    const h = Math.max(minH, 2 * Math.asin(minEffect));
    this.#beats = new Bets(SHIFTS.beats.map((shift) => shift * h));
    this.#clears = new Bets(SHIFTS.clears.map((shift) => shift * h));
    this.#floor = edgeBelow(Math.min(NO_CHANCE, minEffect / 3));
    this.#reach = EDGES.filter((rate) => rate + minEffect <= 1).map((rate) =>
      edgeBelow(raised(rate, { minEffect, minH })),
    );
  }

  /** `odds` is one over the chance of calling equal arms `decisive`. */
  verdict({ treated, control }: Arms, odds: number): TestVerdict {
    const pooled = edgeBelow((treated.successes + control.successes) / (treated.trials + control.trials || 1));
    const parts = (cell: number): boolean =>
      evidence(this.#beats.above(cell + 1, treated), this.#beats.below(cell, control)) >= odds;
    const hasChance = evidence(this.#beats.above(this.#floor, treated)) >= odds;
    if (hasChance && rulesOut(this.#floor, CELLS - 1, pooled, parts)) {
      return "decisive";
    }
    const fallsShort = (cell: number): boolean =>
      evidence(this.#clears.below(this.#reach[cell] ?? CELLS, treated), this.#clears.above(cell + 1, control)) >=
      CLEARING_ODDS;
    const key = keyOf(treated, control);
    const isCleared = this.#cleared.get(key) ?? rulesOut(0, this.#reach.length - 1, pooled - NEAR_BOUNDARY, fallsShort);
    this.#cleared.set(key, isCleared);
    return isCleared ? "not-decisive" : "undecided";
  }
}

const rules = new LRUCache<string, Rule>({ max: 32 });

export function ruleOf(resolution: Resolution): Rule {
  const key = `${resolution.minEffect} ${resolution.minH}`;
  const rule = rules.get(key) ?? new Rule(resolution);
  rules.set(key, rule);
  return rule;
}

const chanceBets = new Bets([0.35, 0.6]);

/** Whether an arm has next to no chance. Undefined while its samples do not say. */
export function isHopeless(arm: Counts): boolean | undefined {
  if (evidence(chanceBets.below(edgeBelow(SOME_CHANCE), arm)) >= CLEARING_ODDS) return true;
  return evidence(chanceBets.above(edgeBelow(NO_CHANCE), arm)) >= CLEARING_ODDS ** 2 ? false : undefined;
}

const SUSPECTS_SHARE = 0.75;

type Suspected = readonly { editable: boolean; suspect?: boolean | undefined }[];

/** Shares out 1 over the editable steps, each weighed by how much of the run is left. No critic can leave one nothing. */
function shareOut(steps: Suspected, weigh: (left: number) => number): number[] {
  const decisions = steps.filter(({ editable }) => editable).length;
  let passed = 0;
  const weights = steps.map(({ editable }) => (editable ? weigh(1 - passed++ / decisions) : 0));
  const all = weights.reduce((sum, weight) => sum + weight, 0);
  const suspects = weights.reduce((sum, weight, step) => sum + (steps[step]?.suspect ? weight : 0), 0);
  const shared = suspects === 0 ? 1 : 1 - SUSPECTS_SHARE;
  return weights.map(
    (weight, step) => weight && weight * (shared / all + (steps[step]?.suspect ? SUSPECTS_SHARE / suspects : 0)),
  );
}

/** How likely each step is to be the error, by the critic's word alone. */
export const suspicions = (steps: Suspected): number[] => shareOut(steps, () => 1);

/** Each step's share of alpha. Early steps get the most, since their replays are long and their drops small. */
export const alphaShares = (steps: Suspected): number[] => shareOut(steps, (left) => 0.05 + left ** 4);

/** What a test at a step would show: that the team's own retake is better, or a fix, or a fix for a known slip. */
export type Claim = "slip" | "fix" | "fix-of-slip";

const RETAKES_SHARE = 0.8;

/**
 * Alpha is shared over every test that could blame a step, by shares that are fixed before the first sample. The
 * bound therefore holds even where the samples that picked a step also test it.
 */
export function oddsFor(claim: Claim, { alpha, fixes }: Method, share: number): number {
  if (claim === "fix-of-slip") return 1 / alpha;
  return 1 / (alpha * share * (claim === "slip" ? RETAKES_SHARE : (1 - RETAKES_SHARE) / fixes));
}

/** Finding that the curve stood higher earlier blames no step, and only withholds a certificate. */
export const LOOK_ODDS = 40;
