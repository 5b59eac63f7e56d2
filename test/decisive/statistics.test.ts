import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Bets, CELLS, EDGES, evidence } from "../../src/decisive/evidence.js";
import { effectInterval, rateInterval } from "../../src/decisive/interval.js";
import { type Arms, alphaShares, isHopeless, oddsFor, ruleOf } from "../../src/decisive/rule.js";
import { judge } from "../../src/decisive/verdict.js";
import { method } from "./scripted.js";

const arm = (successes: number, trials: number) => ({ successes, trials });
const inTurn = ({ treated, control }: Arms) => treated.trials <= control.trials;
/** Samples the control only while it is behind, which is the kind of rule that a fixed test would not survive. */
const chasing = ({ treated, control }: Arms) =>
  control.trials > 2 * treated.trials || treated.successes <= control.successes;

/** The exact chance that two arms, looked at after every sample, ever meet a condition. */
function chanceEver([p, q]: number[], limit: number, meets: (arms: Arms) => boolean, picksTreated = inTurn): number {
  let open = [{ arms: { treated: arm(0, 0), control: arm(0, 0) }, chance: 1 }];
  let met = 0;
  for (let samples = 0; samples < limit; samples++) {
    const next = new Map();
    for (const state of open) {
      const [side, rate] = picksTreated(state.arms) ? ["treated", p] : ["control", q];
      for (const won of [0, 1]) {
        const arms = { ...state.arms, [side]: arm(state.arms[side].successes + won, state.arms[side].trials + 1) };
        const key = `${arms.treated.successes} ${arms.treated.trials} ${arms.control.successes}`;
        next.set(key, { arms, chance: state.chance * (won ? rate : 1 - rate) + (next.get(key)?.chance ?? 0) });
      }
    }
    open = [];
    for (const state of next.values()) {
      if (state.chance < 1e-8) continue;
      if (meets(state.arms)) met += state.chance;
      else open.push(state);
    }
  }
  return met;
}

describe("error rates, computed exactly", () => {
  it("no bet gains on average unless the rate is above its edge", () => {
    const bets = new Bets([0.2, 0.7, 2]);
    const property = fc.property(
      fc.integer({ min: 1, max: CELLS - 1 }),
      fc.integer({ min: 0, max: 100 }),
      (edge, percent) => {
        const rate = (EDGES[edge] * percent) / 100;
        const mean = rate * evidence(bets.above(edge, arm(1, 1))) + (1 - rate) * evidence(bets.above(edge, arm(0, 1)));
        expect(mean).toBeLessThanOrEqual(1 + 1e-9);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it.each([
    [0.1, inTurn],
    [0.5, inTurn],
    [0.8, chasing],
  ])("equal arms at %f are told apart within the odds, however they are sampled", (rate, picks) => {
    const blames = (arms: Arms) => ruleOf(method()).verdict(arms, 20) === "decisive";
    const blamed = chanceEver([rate, rate], 70, blames, picks);
    expect(blamed).toBeGreaterThan(0);
    expect(blamed).toBeLessThanOrEqual(1 / 20);
  });

  it.each([
    [0.1, 0, undefined],
    [0.35, 0.1, undefined],
    [0.6, 0.3, undefined],
    [0.93, 0.7, undefined],
    [0.75, 0.25, 0.5],
    [0.6, 0.4, 0.2],
  ])("%f against %f is cleared at most once in 20, with a minimum effect of %s", (p, q, minEffect) => {
    const clears = (arms: Arms) => ruleOf(method({ minEffect })).verdict(arms, 100) === "not-decisive";
    const cleared = chanceEver([p, q], 90, clears, q === 0 ? () => true : inTurn);
    expect(cleared).toBeGreaterThan(0);
    expect(cleared).toBeLessThanOrEqual(0.05);
  });

  it.each([
    [0.5, 0.5],
    [0.1, 0.9],
    [0.65, 0],
  ])("intervals for %f against %f hold at every look at once", (p, q) => {
    const misses = ([low, high]: number[], truth: number) => truth < low - 1e-9 || truth > high + 1e-9;
    expect(chanceEver([p, q], 24, (arms) => misses(effectInterval(arms), p - q))).toBeLessThanOrEqual(0.05);
    expect(
      chanceEver(
        [p, 0],
        60,
        ({ treated }) => misses(rateInterval(treated), p),
        () => true,
      ),
    ).toBeLessThanOrEqual(0.05);
  });

  it("intervals narrow with more samples", () => {
    const [low, high] = effectInterval({ treated: arm(75, 100), control: arm(25, 100) });
    expect(high - low).toBeLessThan(0.55);
    expect(rateInterval(arm(0, 0))).toEqual([0, 1]);
    expect(rateInterval(arm(100, 100))[0]).toBeGreaterThan(0.9);
  });

  it("shares out no more than alpha, whatever the critic suspects", () => {
    const steps = fc.array(fc.record({ editable: fc.boolean(), suspect: fc.boolean() }), { maxLength: 40 });
    const property = fc.property(steps, (some) => {
      const chances = alphaShares(some).map(
        (it) => 1 / oddsFor("slip", method(), it) + 2 / oddsFor("fix", method(), it),
      );
      expect(chances.reduce((sum, chance) => sum + chance, 0)).toBeLessThanOrEqual(0.05 + 1e-12);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("a verdict", () => {
  const verdict = (treated, control, odds = 200) => judge({ treated, control }, method(), odds).verdict;

  it.each([
    [arm(12, 50), arm(0, 50), "decisive"],
    [arm(110, 400), arm(27, 400), "decisive"],
    [arm(0, 40), arm(0, 0), "not-decisive"],
    [arm(0, 0), arm(45, 45), "not-decisive"],
    [arm(0, 20), arm(0, 20), "undecided"],
  ])("on %o against %o is %s", (treated, control, expected) => {
    expect(verdict(treated, control)).toBe(expected);
  });

  it("does not blame the loss of next to no chance, even against a sure failure", () => {
    expect(verdict(arm(2, 100), { ...arm(0, 1), exact: true })).toBe("not-decisive");
  });

  it("counts an unknown outcome against each claim", () => {
    const unknown = Array.from("abcde");
    expect([verdict(arm(8, 8), arm(0, 8)), verdict(arm(8, 8), { ...arm(0, 8), unknown })]).toEqual([
      "decisive",
      "undecided",
    ]);
    expect(verdict({ ...arm(0, 40), unknown }, arm(0, 40))).toBe("undecided");
    expect([isHopeless(arm(0, 40)), isHopeless({ ...arm(0, 40), unknown })]).toEqual([true, undefined]);
  });
});
