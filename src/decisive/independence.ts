import type { Sampler } from "./sampler.js";
import type { Sample, Subject } from "./subject.js";
import type { Tally } from "./tally.js";

/** A sampled model does not repeat a text of so many characters: in a few replays, or in every one of a search. */
const LONG = { atOnce: 300, atLast: 60 };
const FIRST_REPLAYS = 3;

/**
 * Whether two replays of an arm opened alike, as they do behind any cache, even one that expires. So do those of an
 * honest model with short replies, which is why only the model itself can tell.
 */
export function repeats(arm: readonly Sample["said"][]): boolean {
  const openings = arm.flatMap((said) => said?.opening ?? []);
  return new Set(openings).size < openings.length;
}

/** Finds out whether replays are samples. A caching gateway or a greedy server makes any number of them into a few. */
export class Independence {
  readonly #subject: Subject;
  readonly #sampler: Sampler;

  constructor(subject: Subject, sampler: Sampler) {
    this.#subject = subject;
    this.#sampler = sampler;
  }

  /** The first replay goes alone, or a cache that is still empty would let all of them through. */
  async collapsesAtOnce(arm: Tally): Promise<boolean> {
    await arm.grow(1);
    await arm.grow(FIRST_REPLAYS - 1);
    return this.#collapses(async () => {
      const varies = await this.#askModel();
      return varies === undefined ? this.#agreeOn(LONG.atOnce) : varies === false;
    });
  }

  collapsesAtLast(): Promise<boolean> {
    return this.#collapses(async () => this.#agreeOn(LONG.atLast) || (await this.#askModel()) === false);
  }

  /** Whether each arm's samples are all alike, and some arm has repeated a text of this length. */
  #agreeOn(length: number): boolean {
    const arms = this.#sampler.said.map((arm) => arm.filter((said) => said !== undefined));
    return (
      arms.every((arm) => arm.every(({ hash }) => hash === arm[0]?.hash)) &&
      arms.some(([, second]) => second && second.longest >= length)
    );
  }

  #askModel(): Promise<boolean | undefined | null> {
    return this.#sampler.ask(async () => this.#subject.varies?.());
  }

  async #collapses(isShown: () => Promise<boolean>): Promise<boolean> {
    const sampler = this.#sampler;
    if (sampler.collapsed || sampler.stopped || !sampler.said.some(repeats)) return false;
    sampler.collapsed = await isShown();
    return sampler.collapsed;
  }
}
