import type { Finding, StepVerdict } from "../trajectory/label.js";
import { Belief } from "./belief.js";
import type { Counts } from "./evidence.js";
import { suspicions } from "./rule.js";

/** A certificate leaves no more than this chance to a high point on either side of its slip. */
export const MOST_DOUBT = 0.02;

/** The likeliest places in a stretch, if the high point may be there at all. */
export function likeliest(chances: readonly number[], first: number, end: number): number[] {
  const side = chances.slice(first, end);
  const enough = Math.max(...side) / 4;
  const isOpen = side.reduce((sum, chance) => sum + chance, 0) > MOST_DOUBT;
  return isOpen ? side.flatMap((chance, away) => (chance >= enough ? [first + away] : [])) : [];
}

/** The steps by which the curve may have come back from a slip. It reads only what a label keeps, as `verify` must. */
export function comebacks({ steps, curve = [] }: Pick<Finding, "steps" | "curve">, slip: StepVerdict): StepVerdict[] {
  const decisions = steps.filter(({ verdict }) => verdict !== "not-editable");
  const points = new Map(curve.map((point) => [point.step, point]));
  const pooled = decisions.map(({ step }, place): Counts => {
    const arms = [points.get(step), decisions[place - 1]?.control].filter((arm) => arm !== undefined);
    const total = (count: "successes" | "trials"): number => arms.reduce((sum, arm) => sum + arm[count], 0);
    const unknown = arms.flatMap((arm) => arm.unknown ?? []);
    return points.get(step)?.exact
      ? (arms[0] as Counts)
      : { successes: total("successes"), trials: total("trials"), unknown };
  });
  const belief = new Belief(suspicions(decisions.map(({ suspect }) => ({ editable: true, suspect }))));
  const chances = belief.highPoints([...pooled, points.get(steps.length) ?? { successes: 0, trials: 0 }], 0);
  return likeliest(chances, decisions.indexOf(slip) + 1, chances.length).flatMap((place) => decisions[place] ?? []);
}
