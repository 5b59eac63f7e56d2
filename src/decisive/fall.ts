import type { FixTest, Method } from "../trajectory/label.js";
import { advance, glanceAt, glanceFor, type Pair } from "./compare.js";
import { type Decision, DROP_REASON, type Inquiry } from "./inquiry.js";
import { type Fall, type Hunt, Lookout } from "./lookout.js";
import { Probes, sum } from "./probes.js";

/** A step is tested once the high point is this likely to be just before it. */
const LEADS = 0.3;
/** Missing the first fall gives a wrong label. Missing a later one only leaves a step out of C(τ). */
const GIVE_UP = { first: 0.02, later: 0.4 };
const UNLIKELY = 0.15;
/** A hunt gives up after so many likely steps that the test did not confirm. */
const MOST_MISSES = 3;

/** Finds where the team's own chance of success fell from its last high point. */
export class Falls {
  /** The tests of the team's own retakes that have ended, by place. */
  readonly tests = new Map<number, FixTest>();
  readonly #inquiry: Inquiry;
  readonly #probes: Probes;
  readonly #lookout: Lookout;

  constructor(inquiry: Inquiry) {
    this.#inquiry = inquiry;
    this.#probes = new Probes(inquiry);
    this.#lookout = new Lookout(inquiry, this.#probes, this.tests);
  }

  /** The falls from `start` on that the curve does not come back from, in order. `fast` ends at any one. */
  async all(start: number, named: readonly number[], search: Method["search"]): Promise<Fall[]> {
    let falls: Fall[] = [];
    while (search !== "fast" || falls.length === 0) {
      const [last, known] = [falls.at(-1), this.tests.size];
      const looks = search === "all" || (search === "earliest" && (!last || named.some((place) => place > last.place)));
      const giveUp = last ? GIVE_UP.later : GIVE_UP.first;
      // A drop is confirmed long before its control shows whether the team had anything left to lose.
      const aftermath = last && this.#inquiry.decisions[last.place]?.control;
      if (aftermath) await glanceAt(aftermath, glanceFor(search));
      const fall = await this.#next({ origin: last ? last.place + 1 : start, named, giveUp, looks });
      // A later high point that has only now been found may show that the run got over an earlier fall.
      if (last && this.tests.size > known) falls = [];
      else if (fall) falls.push(fall);
      else if (await this.#confirmsNamed(named, last?.place ?? -1)) falls = [];
      else break;
    }
    return falls;
  }

  /** Whether the curve is unlikely to fall again from this place on. */
  isSpentFrom(origin: number): boolean {
    return sum(this.#probes.chances(origin)) < UNLIKELY;
  }

  /** A step that someone blames is tested for a drop, however unlikely one is. Returns whether any has one. */
  async #confirmsNamed(named: readonly number[], after: number): Promise<boolean> {
    for (const place of named.filter((other) => other > after && !this.tests.has(other))) {
      while (!(await this.#confirm(place)));
      if (this.tests.get(place)?.verdict === "decisive") return true;
    }
    return false;
  }

  /** Each round takes in every sample so far and then takes one batch more, so the label moves with the evidence. */
  async #next(hunt: Hunt): Promise<Fall | null> {
    const { curve, sampler } = this.#inquiry;
    let from = hunt.origin;
    for (let misses = 0; misses < MOST_MISSES && from < curve.length - 1; ) {
      const chances = this.#probes.chances(from);
      const place = chances.indexOf(Math.max(...chances));
      const test = this.tests.get(place);
      if (test?.verdict === "decisive" && sum(chances) >= hunt.giveUp) {
        if (!hunt.looks || sampler.stopped || !(await this.#lookout.look(place, hunt, from, chances)))
          return this.#fall(place, hunt);
      } else if (sum(chances) < hunt.giveUp || sampler.stopped) {
        break;
      } else if (test) {
        from = place + 1;
      } else if ((chances[place] ?? 0) >= LEADS || !(await this.#probes.take("locating", chances))) {
        if ((chances[place] ?? 0) < hunt.giveUp) break;
        const verdict = await this.#confirm(place);
        if (verdict === "decisive") from = hunt.origin;
        else if (verdict) misses++;
      }
    }
    return null;
  }

  /** Takes a batch of the two-arm test, or else ends it with a verdict. */
  async #confirm(place: number): Promise<FixTest["verdict"] | undefined> {
    const inquiry = this.#inquiry;
    const decision = inquiry.decisions[place] as Decision;
    const pair: Pair = { treated: decision.retake, control: decision.control };
    const verdict = inquiry.rule.verdict(pair, inquiry.odds("slip", decision));
    if (verdict === "undecided" && (await advance(pair)) && !inquiry.sampler.stopped) return undefined;
    const test = this.#testAt(decision);
    this.tests.set(place, test);
    if (test.verdict === "undecided") decision.step.note = inquiry.leaveOpen(decision, pair);
    return test.verdict;
  }

  #testAt(decision: Decision): FixTest {
    const pair: Pair = { treated: decision.retake, control: decision.control };
    const retake = { corrector: "resample", action: null, reason: DROP_REASON, atDrop: true } as const;
    return this.#inquiry.testOf(decision, pair, "slip", { ...retake, flags: [] });
  }

  #fall(place: number, hunt: Hunt): Fall {
    // The look has sampled the high point further, which narrows the interval.
    const latest = this.#testAt(this.#inquiry.decisions[place] as Decision);
    if (latest.verdict === "decisive") this.tests.set(place, latest);
    return this.#lookout.fall(place, hunt);
  }
}
