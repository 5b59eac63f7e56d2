import { Belief } from "./belief.js";
import type { Inquiry } from "./inquiry.js";
import type { Tally } from "./tally.js";

const PROBES_AT_ONCE = 4;
const MOST_PROBES = { locating: 240, earlier: 160, later: 64 };
const GOLDEN = (Math.sqrt(5) - 1) / 2;

export const sum = (chances: readonly number[]): number => chances.reduce((total, chance) => total + chance, 0);

/** The noisy bisection: where the curve's last high point is likely to be, and samples that tell more. */
export class Probes {
  readonly #inquiry: Inquiry;
  readonly #belief: Belief;
  readonly #probesLeft = { ...MOST_PROBES };
  #draws = 0;

  constructor(inquiry: Inquiry) {
    this.#inquiry = inquiry;
    this.#belief = new Belief(inquiry.decisions.map(({ suspicion }) => suspicion));
  }

  /** By place, given every sample so far. What is missing from 1 is the chance that there is no fall. */
  chances(origin: number): number[] {
    return this.#belief.highPoints(this.#inquiry.pooledCurve, origin);
  }

  /** Samples the curve at places drawn by their chances, evenly and not at random. Returns whether it could. */
  async take(purpose: keyof typeof MOST_PROBES, chances: readonly number[]): Promise<boolean> {
    const asked = new Map<Tally, number>();
    for (let probe = 0; probe < PROBES_AT_ONCE && this.#probesLeft[purpose]-- > 0; probe++) {
      let left = ((++this.#draws * GOLDEN) % 1) * sum(chances);
      const place = chances.findIndex((chance) => {
        left -= chance;
        return left < 0;
      });
      // Where one step stands out, its far side says as much as its near side.
      const isFar = purpose === "locating" && (chances[place] ?? 0) > sum(chances) / 2 && probe % 2 === 1;
      const { curve, decisions, subject } = this.#inquiry;
      const arm = isFar && !subject.rebuilt ? decisions[place]?.control : curve[place + Number(isFar)];
      if (arm?.room) asked.set(arm, (asked.get(arm) ?? 0) + 1);
    }
    await Promise.all([...asked].map(([arm, samples]) => arm.grow(samples)));
    return asked.size > 0;
  }
}
