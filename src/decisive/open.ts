import type { StepVerdict } from "../trajectory/label.js";
import { comebacks } from "./comeback.js";
import type { Inquiry } from "./inquiry.js";
import type { Fall } from "./lookout.js";

/** What the curve showed. */
export interface Outcome {
  readonly falls: Fall[];
  /** The search went on past the last of the falls, and found no sign of another. */
  lostAtLast: boolean;
  /** False if an unedited replay from the end succeeded. */
  reproduces: boolean;
  /** The user's own fix was tested, and the curve was not asked. */
  readonly byArmsAlone: boolean;
}

const MOST_NAMED = 8;

function listed(steps: readonly StepVerdict[]): string {
  const named = steps.slice(0, MOST_NAMED).map(({ step }) => step);
  const more = steps.length > MOST_NAMED ? ` and ${steps.length - MOST_NAMED} more` : "";
  return `step${steps.length > 1 ? "s" : ""} ${named.join(", ")}${more}`;
}

const firstError = ({ steps }: Inquiry): StepVerdict | undefined => steps.find(({ verdict }) => verdict === "decisive");

/** Only a corrector's fix can clear a step at which the team never does better. */
export const isClearedByFix = ({ verdict, fixes }: StepVerdict): boolean =>
  verdict === "not-decisive" && fixes.some(({ atDrop }) => !atDrop);

/** A fix can be cleared, as below the resolution, and still be shown to help. */
export const helpsALittle = ({ verdict, fixes }: StepVerdict): boolean =>
  verdict === "not-decisive" && fixes.some(({ interval }) => interval && interval[0] > 0);

/** A coin comes up right five times running in 3% of tries. */
const SURE = { rate: 0.9, successes: 5 };

function wasSure({ decisions, pooledCurve }: Inquiry, slip: StepVerdict): boolean {
  const chance = pooledCurve[decisions.findIndex(({ step }) => step === slip)];
  return chance !== undefined && chance.successes >= Math.max(SURE.successes, SURE.rate * chance.trials);
}

/**
 * Whether trouble that is not the team's doing could explain the label. Trouble after the run was lost changed nothing.
 * Trouble at a fall, or where no fall was found, may be the cause. So may trouble before a slip, unless the team was
 * still all but sure to succeed: an agent that was denied a page must guess, and a wrong guess looks like a slip.
 */
export function isHindered(inquiry: Inquiry): boolean {
  const { subject, steps, decisions, hindered } = inquiry;
  const error = firstError(inquiry);
  const isDoubted = (from: number, to: number): boolean => {
    const end = decisions.find(({ step }) => step.step > to)?.step.step;
    return subject.steps.slice(from, end).some(({ doubted }) => doubted);
  };
  const slips = steps.filter(({ kind }) => kind === "slip");
  const recorded =
    error?.kind === "slip"
      ? slips.some(({ step }) => isDoubted(step, step)) || (isDoubted(0, error.step) && !wasSure(inquiry, error))
      : isDoubted(0, error?.step ?? steps.length);
  return recorded || steps.slice(0, error?.step).some((it) => it.verdict === "undecided" && hindered.has(it.step));
}

function openSteps(inquiry: Inquiry, { falls: [fall] }: Outcome): string[] {
  const error = firstError(inquiry);
  const decisions = inquiry.decisions.map(({ step }) => step);
  const earlier = decisions.filter(({ step }) => step < (error?.step ?? Infinity));
  const having = (...verdicts: StepVerdict["verdict"][]): StepVerdict[] =>
    earlier.filter(({ verdict }) => verdicts.includes(verdict));
  const rivals = fall?.rivals.flatMap((place) => (place > fall.place ? (decisions[place] ?? []) : [])) ?? [];
  const later =
    fall && error && rivals.length === 0 ? comebacks({ steps: inquiry.steps, curve: inquiry.points }, error) : rivals;
  const unfixed = fall ? [] : having("no-mistake", "not-decisive", "survived").filter((step) => !isClearedByFix(step));
  const sentences: [StepVerdict[], string][] = [
    [having("untested"), "Nothing was tested at %."],
    [having("undecided"), "An error at % is not ruled out."],
    [unfixed, "No corrector's fix was tested at %, so a blind spot there is not ruled out."],
    [earlier.filter(helpsALittle), "A fix helps at %, though by less than the resolution."],
    [later, "The team's chance may have come back by %."],
  ];
  const open = sentences.flatMap(([steps, words]) => (steps.length > 0 ? [words.replace("%", listed(steps))] : []));
  const statesGold = error?.fixes.find(({ verdict }) => verdict === "decisive")?.flags.includes("states-gold");
  if (error?.kind === "blind-spot" && statesGold)
    open.push("The fix states the gold answer, so it may be no fair one.");
  if (fall?.lowPlateau)
    open.push("The team's chance was low from the start and did not climb, which can hide a small earlier error.");
  if (error?.kind === "slip" && !fall) open.push("The curve was not searched on either side of the slip.");
  return open;
}

/** What stands between a label and its certificate, a sentence for each. */
export function leftOpen(inquiry: Inquiry, outcome: Outcome, complete: boolean): string[] {
  const { method, literal, sampler } = inquiry;
  if (!outcome.reproduces) return ["An unedited replay from the end succeeds, so there is no failure to label."];
  if (!complete) return ["The budget ran out."];
  return [
    ...(isHindered(inquiry) ? ["Trouble that is not the team's doing may explain the failure."] : []),
    ...(literal || sampler.collapsed ? ["Each verdict rests on one replay."] : []),
    ...(method.search === "fast"
      ? ["The fast search finds a decisive step, which need not be the earliest."]
      : openSteps(inquiry, outcome)),
    ...(outcome.byArmsAlone ? ["An edit can help at a sound step too, and only its two arms were judged."] : []),
  ];
}
