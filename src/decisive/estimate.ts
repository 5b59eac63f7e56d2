import { LRUCache } from "lru-cache";
import type { FixTest, Method } from "../trajectory/label.js";
import { glanceFor } from "./compare.js";
import { LEAST_AT_THE_TOP, SHORT_RUN } from "./lookout.js";
import { alphaShares, LOOK_ODDS, oddsFor, ruleOf } from "./rule.js";
import { passingOdds, screenLength } from "./screen.js";
import type { Subject } from "./subject.js";

/** Expected numbers, so fractions. */
export interface Estimate {
  /** For each step: how often the corrector is asked, and how many replays go on from just after it. */
  readonly steps: readonly { readonly proposals: number; readonly samples: number }[];
  /** Replays of the whole run. */
  readonly restarts: number;
}

export interface EstimateOptions {
  /** The run is replayed at temperature 0. */
  greedy?: boolean;
  only?: readonly number[] | undefined;
  /** The share of sound steps that the corrector suspects. */
  flagged?: number;
  /** How often the team solves the task. Most users' teams fail most of theirs. */
  rate?: number;
}

/** This constant and the next three are fitted to the plain chain, at 4 to 30 steps. */
const RECOVERS = 0.15;
/** Noise and asking ahead make a test longer than its average path. */
const OVERSHOOT = { times: 1.04, plus: 5 };
/** Some fixes succeed now and then, so their tests are longer than one that clears a hopeless fix, and need a control. */
const FIX_TESTS = 1.3;
/** Replays that locate the drop, for each halving of the run, and that look later, all for a team at one in two. */
const PROBES = { locating: 2.9, later: 12 };
const CRITIC_FALSE_ALARMS = 0.15;

/** A team that succeeds less often costs no more, since its tests end at their limit or it has a blind spot. */
const withinReach = (rate: number): number => Math.min(0.95, Math.max(0.11, rate));

/** The standard deviation of one label's calls, over their mean. */
export const LUCK = 0.85;

/** How far the estimate may be off for a whole job, if so many runs tell the team's rate. Calls fall as its 0.6th power. */
export function doubtOfRate(rate: number, runs: number): number {
  const error = Math.sqrt((rate * (1 - rate)) / (runs + 3));
  const ofRate = 0.3 * Math.log(withinReach(rate + error) / withinReach(rate - error));
  return Math.hypot(0.12, ofRate);
}

const lengths = new LRUCache<string, number>({ max: 10_000 });

function samplesPerArm(method: Method, odds: number, high: number, low: number): number {
  const [treated, control] = [high, low].map((rate) => Math.round(100 * rate) / 100) as [number, number];
  const key = [method.minEffect, method.minH, method.maxSamples, odds, treated, control].join();
  const length = lengths.get(key) ?? averagePath(method, odds, treated, control);
  lengths.set(key, length);
  return Math.min(method.maxSamples, OVERSHOOT.times * length + OVERSHOOT.plus);
}

function averagePath(method: Method, odds: number, high: number, low: number): number {
  const arm = (rate: number, trials: number) => ({ successes: rate * trials, trials });
  const isOpen = (trials: number): boolean =>
    ruleOf(method).verdict({ treated: arm(high, trials), control: arm(low, trials) }, odds) === "undecided";
  let trials = 2;
  while (trials < method.maxSamples && isOpen(trials)) trials *= 1.2;
  return trials;
}

/**
 * What a search is expected to ask for, before anything is known of where the run went wrong. It assumes a team that is
 * as likely to slip at every step, and so stands the higher the longer it has not.
 */
export function estimate(
  steps: Subject["steps"],
  method: Method,
  corrector: FixTest["corrector"],
  {
    greedy = false,
    only,
    flagged = corrector === "critic" ? CRITIC_FALSE_ALARMS : 1,
    rate: told = 0.3,
  }: EstimateOptions = {},
): Estimate {
  const rate = withinReach(told);
  const expected = steps.map(() => ({ proposals: 0, samples: 0 }));
  const decisions = steps.flatMap(({ editable }, step) => (editable ? [step] : []));
  const { length } = decisions;
  let restarts = 0;
  /** `place` counts decisions. Samples from just before the first are restarts. */
  const add = (place: number, samples: number, proposals = 0): void => {
    const [before, at] = [expected[decisions[place - 1] ?? -1], expected[decisions[place] ?? -1]];
    if (before) before.samples += samples;
    else restarts += samples;
    if (at) at.proposals += proposals;
  };
  const literal = greedy || method.test === "single";
  const fixes = corrector === "critic" ? method.fixes : 1;
  const shares = alphaShares(decisions.map(() => ({ editable: true })));
  const [suspectPasses = 1, otherPasses = 1] = passingOdds(decisions.map((_, place) => ({ suspect: place === 0 })));
  const passes = suspectPasses ** CRITIC_FALSE_ALARMS * otherPasses ** (1 - CRITIC_FALSE_ALARMS);
  const survival = (place: number): number => rate ** (place / length);
  const places = decisions.flatMap((step, place) => ((only?.includes(step) ?? true) ? [place] : []));

  for (const place of places) {
    const chance = only ? 1 : (survival(place) - survival(place + 1)) / (1 - rate);
    const high = rate / survival(place);
    const derailed = RECOVERS * (1 - (place + 1) / length) * Math.sqrt(high);
    const clearing = fixes * (literal ? 1 : FIX_TESTS * samplesPerArm(method, LOOK_ODDS, derailed, derailed));
    const share = only ? 0.5 : (shares[place] as number) / ((shares[place] as number) + CRITIC_FALSE_ALARMS);
    const pairs = literal ? 1 : samplesPerArm(method, Math.round(oddsFor("slip", method, share)), high, derailed);
    add(place, corrector === "manual" || literal ? 0 : chance * pairs, chance * (fixes + 1));
    add(place + 1, chance * (pairs + (corrector === "manual" ? pairs : Math.min(pairs, 24))));
    const slippedEarlier = (1 - survival(place)) / (1 - rate);
    const suspected = only
      ? 0
      : flagged * (method.search === "all" ? slippedEarlier : 0) + flagged * (literal ? 1 - slippedEarlier : 0);
    add(place + 1, suspected * clearing, suspected * (fixes + 1));
    if (literal || corrector === "manual") continue;
    for (let other = only ? place : 0; other < length; other++) {
      const looking = other > place && method.search !== "fast" ? PROBES.later / (length - place - 1) : 0;
      add(other, (chance * ((PROBES.locating * Math.log2(length)) / length + looking)) / (2 * high));
    }
    if (only || method.search === "fast") continue;
    add(place + 1, chance * Math.max(0, 1.5 * glanceFor(method.search) - pairs));
    if (place === 0) continue;
    const look = samplesPerArm(method, LOOK_ODDS, rate, high);
    for (let other = 0; other < place; other++) {
      const isTested = other === 0 || length <= SHORT_RUN;
      add(other, chance * (isTested ? look : screenLength(rate / survival(other), high, passes, method)));
    }
    add(place, chance * Math.max(0, look - pairs, LEAST_AT_THE_TOP - pairs));
  }
  return { steps: expected, restarts };
}
