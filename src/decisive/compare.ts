import type { Method } from "../trajectory/label.js";
import { isHopeless, type Rule } from "./rule.js";
import type { Tally } from "./tally.js";

export interface Pair {
  readonly treated: Tally;
  readonly control: Tally;
}

/** Samples go out together, and those past the point where a test could have stopped are paid for in vain. */
export const batchFor = ({ trials }: Tally): number => Math.max(2, Math.ceil(trials / 12));

const seldomWins = ({ successes, trials, unknown }: Tally): boolean =>
  successes + (unknown?.length ?? 0) <= trials / 25;

/** The arms whose next samples could change the verdict. */
function worthSampling({ treated, control }: Pair): Tally[] {
  if (treated.stopped || control.stopped) return [];
  // A fix that hardly ever succeeds needs no control, and a control that never fails leaves no room above it.
  const neverLoses = control.trials > 0 && control.successes === control.trials;
  if (seldomWins(treated) && treated.room > 0 && (seldomWins(control) || treated.trials <= control.trials))
    return [treated];
  if (neverLoses && control.room > 0 && treated.successes === treated.trials && treated.trials > 3) return [control];
  const open = [treated, control].filter(({ room }) => room > 0);
  const fewest = Math.min(...open.map(({ trials }) => trials));
  return open.filter((arm) => arm.trials < fewest + batchFor(arm));
}

/** Takes one batch of samples. Returns whether there was any to take. */
export async function advance(pair: Pair): Promise<boolean> {
  const arms = worthSampling(pair);
  await Promise.all(arms.map((arm) => arm.grow(batchFor(arm))));
  return arms.length > 0;
}

/** Samples two arms until the rule decides, or until a verdict would no longer be worth its samples. */
export async function compare(pair: Pair, rule: Rule, odds: number, isMoot = (): boolean => false): Promise<void> {
  while (rule.verdict(pair, odds) === "undecided" && !isMoot() && (await advance(pair)));
}

/** Samples an arm until it shows whether the team had next to no chance. */
export async function hadNoChance(arm: Tally): Promise<boolean> {
  while (isHopeless(arm) === undefined && arm.room > 0) await arm.grow(batchFor(arm));
  return isHopeless(arm) === true;
}

/** So many replays show a chance of 0.3, or under `all` one of 0.12, in all but 2% of tries. */
export const glanceFor = (search: Method["search"]): number => (search === "all" ? 32 : 12);

/** Samples an arm just far enough that a fair chance would show, and as far again if it has a success. */
export async function glanceAt(arm: Tally, samples: number): Promise<void> {
  if (arm.trials < samples) await arm.grow(samples - arm.trials);
  if (arm.successes > 0 && arm.trials < 2 * samples) await arm.grow(2 * samples - arm.trials);
}

/** One replay of the fix. If it succeeds, and a control is wanted, one replay of that too. */
export async function compareOnce({ treated, control }: Pair, needsControl: boolean): Promise<void> {
  await treated.grow(1);
  if (treated.successes > 0 && needsControl && control.trials === 0) await control.grow(1);
}
