import type { FixTest, Look } from "../trajectory/label.js";
import { likeliest, MOST_DOUBT } from "./comeback.js";
import { advance, batchFor, type Pair } from "./compare.js";
import type { Decision, Inquiry } from "./inquiry.js";
import { isLowPlateau } from "./plateau.js";
import { type Probes, sum } from "./probes.js";
import { LOOK_ODDS } from "./rule.js";
import { passingOdds, screen } from "./screen.js";
import type { Tally } from "./tally.js";
import { judge } from "./verdict.js";

/** The look ends once the high point is no likelier than this to be earlier, or later. */
const DOUBT = { earlier: MOST_DOUBT, later: 0.0007 };
/** In a run of so many decisions replays are cheap, so every earlier point gets a full test. */
export const SHORT_RUN = 10;
/** A drop is confirmed soonest on a lucky streak, which would make its top seem to leave no room above it. */
export const LEAST_AT_THE_TOP = 24;
/** So many later suspects are each replayed from, however unlikely a comeback is there. */
const SUSPECTS_LOOKED_AT = 20;

const RESULTS = { decisive: "drop", "not-decisive": "no-drop", undecided: "undecided" } as const;

/** A confirmed drop that the curve is not seen to come back from. Places count decisions, not steps. */
export interface Fall {
  readonly place: number;
  readonly looks: Look[];
  /** The other places at which the curve's last high point may still be. */
  readonly rivals: readonly number[];
  readonly lowPlateau: boolean;
  /** Whether the curve was searched on both sides of it. */
  readonly looked: boolean;
}

export interface Hunt {
  /** The first place that may be blamed. */
  readonly origin: number;
  /** Whether to look both ways from a drop. */
  readonly looks: boolean;
  /** The hunt ends once a fall is less likely than this. */
  readonly giveUp: number;
  /** Places that must be compared with a later drop, however unlikely they are. */
  readonly named: readonly number[];
}

/** Looks both ways from a confirmed drop, for a point at which the curve stood higher or came back. */
export class Lookout {
  readonly #inquiry: Inquiry;
  readonly #probes: Probes;
  readonly #passingOdds: readonly number[];
  readonly #tests: ReadonlyMap<number, FixTest>;
  /** For each drop, the earlier places to compare it with. One has no look until its test has ended. */
  readonly #looked = new Map<number, Map<number, Look | undefined>>();

  constructor(inquiry: Inquiry, probes: Probes, tests: ReadonlyMap<number, FixTest>) {
    this.#inquiry = inquiry;
    this.#probes = probes;
    this.#tests = tests;
    this.#passingOdds = passingOdds(inquiry.decisions.map(({ step }) => step));
  }

  /** Takes a batch of samples before or after a confirmed drop. Returns whether any was called for. */
  async look(place: number, hunt: Hunt, from: number, chances: readonly number[]): Promise<boolean> {
    const [earlier, later] = [chances.slice(0, place), chances.map((chance, other) => (other > place ? chance : 0))];
    const suspects = this.#inquiry.decisions.slice(place + 1).filter(({ step }) => step.suspect);
    const due = suspects.slice(0, SUSPECTS_LOOKED_AT).filter(({ retake }) => retake.trials === 0 && retake.room > 0);
    if ((await Promise.all(due.map(({ retake }) => retake.grow(1)))).length > 0) return true;
    if (sum(later) > DOUBT.later && (await this.#probes.take("later", later))) return true;
    if (await this.#lookEarlier(place, hunt)) return true;
    // An earlier place has had all the samples that a test can give it.
    if (from > hunt.origin) return false;
    const { curve } = this.#inquiry;
    const ends = { treated: curve[hunt.origin], control: curve[place] } as Pair;
    const plateau = this.#isLowPlateau(place, hunt);
    if (plateau === undefined && (await advance(ends))) return true;
    if (plateau !== false || sum(earlier) <= DOUBT.earlier) return false;
    const high = this.#inquiry.curve[place];
    const lags = high && 2 * high.trials < sum(this.#inquiry.curve.slice(from, place).map(({ trials }) => trials));
    const [probed] = await Promise.all([this.#probes.take("earlier", earlier), lags && high.grow(batchFor(high))]);
    return probed;
  }

  /** Tests whether the curve stood higher at the start, at named steps and at earlier drops, and screens the rest. */
  async #lookEarlier(place: number, { origin, named }: Hunt): Promise<boolean> {
    const { curve, decisions, method, rule } = this.#inquiry;
    const looks = this.#looked.get(place) ?? new Map<number, Look | undefined>();
    this.#looked.set(place, looks);
    const high = curve[place] as Tally;
    if (place > origin && high.trials < LEAST_AT_THE_TOP && high.room > 0) {
      await high.grow(LEAST_AT_THE_TOP - high.trials);
      return true;
    }
    const unscreened: Tally[] = [];
    for (let other = origin; other < place; other++) {
      if (looks.has(other)) continue;
      const arm = curve[other] as Tally;
      const screening = screen(arm, high, this.#passingOdds[other] as number, method);
      const isDue = other === origin || named.includes(other) || this.#tests.get(other)?.verdict === "decisive";
      const isStuck = screening === "open" && arm.room === 0;
      if (isDue || isStuck || screening === "stands-out" || decisions.length <= SHORT_RUN) looks.set(other, undefined);
      else if (screening === "open") unscreened.push(arm);
    }
    for (const [other, ended] of looks) {
      if (ended) continue;
      const pair = { treated: curve[other] as Tally, control: high };
      if (rule.verdict(pair, LOOK_ODDS) === "undecided" && (await advance(pair))) return true;
      looks.set(other, this.#lookAt(other, place));
    }
    await Promise.all(unscreened.map((arm) => arm.grow(Math.ceil(batchFor(arm) / 2))));
    return unscreened.length > 0;
  }

  #isLowPlateau(place: number, { origin }: Hunt): boolean | undefined {
    const { curve, decisions } = this.#inquiry;
    return isLowPlateau(curve[origin] as Tally, curve[place] as Tally, place - origin, decisions.length - origin);
  }

  #lookAt(earlier: number, place: number): Look {
    const inquiry = this.#inquiry;
    const [from, before] = [inquiry.decisions[earlier], inquiry.decisions[place]] as [Decision, Decision];
    const arms = { treated: from.retake.arm, control: before.retake.arm };
    const { verdict, ...measures } = judge(arms, inquiry.method, LOOK_ODDS);
    if (verdict === "undecided")
      from.step.note = inquiry.leaveOpen(from, { treated: from.retake, control: before.retake });
    return { from: from.step.step, before: before.step.step, result: RESULTS[verdict], ...arms, ...measures };
  }

  /** What the look has left open. */
  fall(place: number, hunt: Hunt): Fall {
    const { origin } = hunt;
    const looks = [...(this.#looked.get(place) ?? [])].map(([other, look]) => ({
      other,
      look: look ?? this.#lookAt(other, place),
    }));
    const chances = this.#probes.chances(origin);
    const rivals = new Set([
      ...likeliest(chances, origin, place),
      ...looks.flatMap(({ other, look }) => (look.result === "no-drop" ? [] : [other])),
      ...likeliest(chances, place + 1, chances.length),
    ]);
    return {
      place,
      looks: looks.map(({ look }) => look),
      rivals: [...rivals].sort((a, b) => a - b),
      looked: hunt.looks,
      lowPlateau: this.#isLowPlateau(place, hunt) !== false,
    };
  }
}
