import pLimit from "p-limit";
import { ButforError } from "../trajectory/errors.js";
import type { Finding, Method } from "../trajectory/label.js";
import { Falls } from "./fall.js";
import { findingOf } from "./finding.js";
import { mendSlip, testFixes } from "./fixes.js";
import { Independence } from "./independence.js";
import { type Decision, Inquiry, settle } from "./inquiry.js";
import type { Fall } from "./lookout.js";
import type { Outcome } from "./open.js";
import { Sampler } from "./sampler.js";
import type { Subject } from "./subject.js";

export interface SearchOptions {
  /** Give a verdict on these steps alone. The rest stay `untested`, unless the run is lost at one of them. */
  only?: readonly number[] | undefined;
  /** With `only`: the fixes are the user's own, and each is judged by its two arms alone. */
  byArmsAlone?: boolean | undefined;
  /** Steps that someone blames. Each gets a test of its own, unless `fast` finds a later slip. */
  first?: readonly number[] | undefined;
  /** Told how many steps have a verdict, those that are not editable included. */
  onProgress?: ((settledSteps: number) => void) | undefined;
  /** Given a way to read what is known so far, at any time until the search ends. */
  watch?: ((soFar: () => Finding) => void) | undefined;
}

const STEPS_AT_ONCE = 32;
const MAY_HAVE_COME_BACK = "The team's chance drops here, but may have come back later.";
const MAY_HAVE_FALLEN = "The team's chance may have stood higher here than it ever did again.";

/** Finds the decisive steps of a failed run. If a budget runs out, returns what is known with `complete: false`. */
export async function search(subject: Subject, method: Method, options: SearchOptions = {}): Promise<Finding> {
  const named = [...(options.first ?? []), ...(options.only ?? [])];
  const stray = named.find((step) => !subject.steps[step]);
  if (stray !== undefined) {
    throw new ButforError("input", `The run has no step ${stray}. Its steps are 0 to ${subject.steps.length - 1}.`);
  }
  const sampler = new Sampler(subject);
  const isAsked = !options.only && subject.steps.some(({ editable }) => editable);
  const suspects = [...named, ...((isAsked && (await sampler.ask(() => subject.suspects()))) || [])];
  const attempt = (): Search => new Search(new Inquiry(subject, method, sampler, suspects), options);
  const independence = new Independence(subject, sampler);

  let current = attempt();
  options.watch?.(() => current.finding(false));
  if (await current.run(independence)) {
    current = attempt();
    await current.run(independence);
  }
  sampler.finish();
  return current.finding(!sampler.stopped);
}

class Search {
  readonly #inquiry: Inquiry;
  readonly #options: SearchOptions;
  readonly #named: readonly Decision[];
  readonly #outcome: Outcome;

  constructor(inquiry: Inquiry, options: SearchOptions) {
    const named = new Set([...(options.first ?? []), ...(options.only ?? [])]);
    this.#inquiry = inquiry;
    this.#options = options;
    this.#outcome = { falls: [], lostAtLast: false, reproduces: true, byArmsAlone: options.byArmsAlone === true };
    this.#named = inquiry.decisions.filter(({ step }) => named.has(step.step));
  }

  finding(complete: boolean): Finding {
    return findingOf(this.#inquiry, this.#outcome, complete);
  }

  /** Returns whether its samples turned out not to be independent, so that it has to start again. */
  async run(independence: Independence): Promise<boolean> {
    const inquiry = this.#inquiry;
    const { only, byArmsAlone } = this.#options;
    const [opening] = only ? this.#named : inquiry.decisions;
    if (!opening) return false;
    if (inquiry.literal) {
      await this.#testFixes(0, true);
      return false;
    }
    if (byArmsAlone) {
      await this.#testFixes(0, true);
      return independence.collapsesAtLast();
    }
    const end = inquiry.curve.at(-1);
    await end?.grow(1);
    this.#outcome.reproduces = !(end?.exact && end.successes > 0 && !inquiry.sampler.collapsed);
    if (!this.#outcome.reproduces) return false;
    if (await independence.collapsesAtOnce(opening.retake)) return true;
    await this.#testFixes(await this.#followCurve(inquiry.decisions.indexOf(opening)), false);
    return independence.collapsesAtLast();
  }

  /** Blames each fall in turn. Returns the place after the last, from which on only a corrector's fix can help. */
  async #followCurve(start: number): Promise<number> {
    const { decisions, method, sampler } = this.#inquiry;
    const hunter = new Falls(this.#inquiry);
    const named = this.#named.map((decision) => decisions.indexOf(decision));
    const isFast = method.search === "fast" && !this.#options.only;
    const falls = await hunter.all(start, named, isFast ? "fast" : method.search === "all" ? "all" : "earliest");
    for (const [place, test] of hunter.tests) (decisions[place] as Decision).step.fixes = [test];
    let origin = start;
    for (const fall of falls) {
      this.#outcome.falls.push(fall);
      await this.#blame(fall, origin);
      origin = fall.place + 1;
    }
    for (const [place, { verdict }] of hunter.tests) {
      if (place >= origin && verdict === "decisive") (decisions[place] as Decision).step.note = MAY_HAVE_COME_BACK;
    }
    const unsettled = decisions.slice(origin).filter(({ step }) => step.note !== undefined);
    for (const { step } of unsettled) settle(step, "undecided", step.note);
    this.#outcome.lostAtLast = !isFast && !sampler.stopped && unsettled.length === 0 && hunter.isSpentFrom(origin);
    return origin;
  }

  async #blame({ place, rivals, looked }: Fall, origin: number): Promise<void> {
    const { decisions, method, sampler } = this.#inquiry;
    const decision = decisions[place] as Decision;
    for (const [away, { step }] of decisions.slice(origin, place).entries()) {
      if (!looked || sampler.stopped) settle(step, "untested");
      else if (rivals.includes(origin + away)) settle(step, "undecided", step.note ?? MAY_HAVE_FALLEN);
      else settle(step, "survived");
    }
    decision.step.kind = "slip";
    settle(decision.step, "decisive");
    this.#report();
    const isWanted = this.#options.only ? this.#named.includes(decision) : looked || method.search === "fast";
    if (isWanted) await mendSlip(this.#inquiry, decision);
  }

  /** Tests the corrector's fixes from a place on: under `all` every suspect's, and else in order up to the first error. */
  async #testFixes(origin: number, byArmsAlone: boolean): Promise<void> {
    const { decisions, method, literal } = this.#inquiry;
    const { only } = this.#options;
    const tests = new Map<Decision, Promise<void>>();
    const test = (decision: Decision): Promise<void> => {
      const { step } = decision;
      // With no curve to measure it, the last word is retaken whatever the critic says.
      if (step.suspect || (literal && decision === decisions.at(-1))) {
        if (!tests.has(decision)) tests.set(decision, testFixes(this.#inquiry, decision, byArmsAlone));
      } else if (step.verdict === "untested" && !this.#inquiry.sampler.stopped) {
        settle(step, "no-mistake");
      }
      return Promise.resolve(tests.get(decision)).then(() => this.#report());
    };
    const remaining = decisions.slice(origin);
    const atOnce = method.search === "all" && !only ? remaining : this.#named.filter((it) => remaining.includes(it));
    await pLimit(STEPS_AT_ONCE).map(atOnce, test);
    if (only || this.#outcome.falls.length > 0) return;
    for (const decision of remaining) {
      await test(decision);
      const { verdict, fixes } = decision.step;
      // Past a drop that is all but shown, a fix could only give a label that is too late.
      const dropped = fixes.some(({ atDrop, interval }) => atDrop && interval && interval[0] > 0);
      if (verdict === "decisive" || (verdict === "undecided" && dropped)) return;
    }
  }

  #report(): void {
    this.#options.onProgress?.(this.#inquiry.steps.filter(({ verdict }) => verdict !== "untested").length);
  }
}
