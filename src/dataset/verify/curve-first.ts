import { comebacks } from "../../decisive/comeback.js";
import { helpsALittle, isClearedByFix } from "../../decisive/open.js";
import { isLowPlateau } from "../../decisive/plateau.js";
import { alphaShares, isHopeless, LOOK_ODDS, oddsFor } from "../../decisive/rule.js";
import { passingOdds, screen } from "../../decisive/screen.js";
import { emptyArm } from "../../decisive/tally.js";
import { judge, judgeOnce } from "../../decisive/verdict.js";
import { canonicalJson } from "../../trajectory/json.js";
import type { Arm, FixTest, Label, StepVerdict, Verdict } from "../../trajectory/label.js";
import type { Standard } from "./standard.js";

const helps = ({ verdict }: FixTest): boolean => verdict === "decisive";

function isOfItsKind({ kind, fixes, aftermath }: StepVerdict): boolean {
  if (kind === "slip") return fixes.some((fix) => fix.atDrop && helps(fix));
  return fixes.some((fix) => !fix.atDrop && helps(fix)) && aftermath !== undefined && isHopeless(aftermath) === true;
}

function verdictsFor({ fixes, note, kind }: StepVerdict): Verdict[] {
  if (note !== undefined) return ["undecided"];
  if (kind) return ["decisive"];
  if (fixes.some(helps)) return ["decisive", "survived", "untested"];
  const cleared = fixes.every(({ verdict }) => verdict === "not-decisive");
  const isUnfixed = fixes.every(({ atDrop }) => atDrop);
  return [
    ...(cleared && fixes.length > 0 ? ["not-decisive" as const] : []),
    ...(cleared && isUnfixed ? ["no-mistake" as const] : []),
    "survived",
    "untested",
  ];
}

/** All that a certificate needs. The search may withhold one for more reasons, which the label then lists. */
function couldBeCertified(label: Label): boolean {
  const { steps, method, looks = [], curveCheck } = label;
  const error = steps.find(({ verdict }) => verdict === "decisive");
  const earlier = steps.slice(0, error?.step).filter(({ verdict }) => verdict !== "not-editable");
  const sampled = label.confirmed && method.test === "sequential" && label.temperature !== 0;
  if (!label.complete || label.hindered || !sampled || method.search === "fast") return false;
  if (error?.kind !== "slip") {
    const isUnfair = error?.kind === "blind-spot" && label.earliest?.flags.includes("states-gold");
    return earlier.every(isClearedByFix) && !earlier.some(helpsALittle) && !isUnfair;
  }
  const own = looks.filter(({ before }) => before === error.step);
  const isLookedAt = ({ step }: StepVerdict): boolean => own.some(({ from }) => from === step);
  const pointAt = (it: StepVerdict): Arm | undefined => label.curve?.find(({ step }) => step === it.step);
  const [start, high] = [earlier[0] ?? error, error].map(pointAt);
  const decisions = steps.filter(({ verdict }) => verdict !== "not-editable");
  const odds = passingOdds(decisions);
  const isScreened = (step: StepVerdict, place: number): boolean =>
    place > 0 &&
    !step.fixes.some(helps) &&
    screen(pointAt(step) ?? emptyArm(), high as Arm, odds[place] as number, method) === "passed";
  return (
    start !== undefined &&
    high !== undefined &&
    isLowPlateau(start, high, earlier.length, decisions.length) === false &&
    comebacks(label, error).length === 0 &&
    own.every(({ result }) => result === "no-drop") &&
    (earlier.length === 0 || curveCheck?.before === error.step) &&
    earlier.every((step, place) => step.verdict === "survived" && (isScreened(step, place) || isLookedAt(step)))
  );
}

/** Each kind of step that keeps a label uncertified must be named among what is open, in whatever words. */
function namesWhatIsOpen({ steps, method, open = [] }: Label): boolean {
  const error = steps.find(({ verdict }) => verdict === "decisive");
  const earlier = steps.slice(0, error?.step).filter(({ verdict }) => verdict !== "not-editable");
  const isOpen = ({ verdict }: StepVerdict): boolean => verdict === "untested" || verdict === "undecided";
  const firsts = [
    earlier.find(({ verdict }) => verdict === "untested"),
    earlier.find(({ verdict }) => verdict === "undecided"),
    error?.kind === "blind-spot" ? earlier.find((step) => !isOpen(step) && !isClearedByFix(step)) : undefined,
  ];
  const isNamed = ({ step }: StepVerdict): boolean => open.some((words) => words.match(/\d+/g)?.includes(String(step)));
  return method.search === "fast" || !error || firsts.every((step) => !step || isNamed(step));
}

/** The replays behind a look are the first so many of a point of the curve. */
function isOnCurve({ curve = [] }: Label, { runs }: Arm): boolean {
  return runs.length === 0 || curve.some((point) => runs.every((id, sample) => point.runs[sample] === id));
}

function stepProblems(label: Label, step: StepVerdict): string[] {
  const { kind, verdict, fixes, suspect } = step;
  const isByArmsAlone = label.corrector.name === "manual" || label.method.test === "single" || label.temperature === 0;
  const isFixed = fixes.some(({ atDrop }) => !atDrop);
  const checks: [holds: boolean, problem: string][] = [
    [!kind || (verdict === "decisive" && isOfItsKind(step)), `is called a ${kind}, which its tests do not show`],
    [kind !== undefined || verdict !== "decisive" || isByArmsAlone, "is decisive, and of no kind"],
    [
      suspect ? verdict !== "not-editable" : !isFixed || kind === "slip" || isByArmsAlone,
      "is wrongly marked as suspected or not",
    ],
  ];
  return checks.flatMap(([holds, problem]) => (holds ? [] : [`Step ${step.step} ${problem}.`]));
}

const RESULTS = { decisive: "drop", "not-decisive": "no-drop", undecided: "undecided" } as const;

function labelProblems(label: Label): string[] {
  const { steps, method, looks, curve, open, curveCheck, pointOfNoReturn } = label;
  if (!looks || !curve || !open) return ["The label lacks its curve, its looks or what is open."];
  const decisive = steps.filter(({ verdict }) => verdict === "decisive");
  const lastSlip = decisive.findLast(({ kind }) => kind === "slip");
  const start = steps.find(({ verdict }) => verdict !== "not-editable");
  const checks: [holds: boolean, problem: string][] = [
    [label.complete && !label.hindered, "The label is unfinished, or its failure may not be the team's."],
    [label.kind === (decisive[0]?.kind ?? null), "The label's kind is not that of its earliest error."],
    [
      !pointOfNoReturn || (pointOfNoReturn.step === lastSlip?.step && pointOfNoReturn.agent === lastSlip.agent),
      "The point of no return is not the last slip.",
    ],
    [
      looks.every((look) => look.result === RESULTS[judge(look, method, LOOK_ODDS).verdict]),
      "A look has a result that its counts do not give.",
    ],
    [
      canonicalJson(curveCheck) === canonicalJson(looks.find(({ from }) => from === start?.step) ?? null),
      "The check of the curve is not the look from the start.",
    ],
    [
      looks.every(({ treated, control }) => isOnCurve(label, treated) && isOnCurve(label, control)) &&
        curve.every(({ step }, place) => step > (curve[place - 1]?.step ?? -1)),
      "The curve lacks a point that was sampled, or has one twice.",
    ],
    [namesWhatIsOpen(label), "The label does not say all that is open."],
  ];
  return [
    ...steps.flatMap((step) => stepProblems(label, step)),
    ...checks.flatMap(([holds, problem]) => (holds ? [] : problem)),
  ];
}

/** The team's own curve says where the run was lost. */
export function curveFirst(label: Label): Standard {
  const { method, steps, temperature, confirmed } = label;
  const shares = alphaShares(steps.map(({ verdict, suspect }) => ({ editable: verdict !== "not-editable", suspect })));
  return {
    judgeFix(fix, { step, kind }) {
      if (method.test === "single" || temperature === 0) return judgeOnce(fix, method.test !== "single");
      const claim = fix.atDrop ? "slip" : kind === "slip" ? "fix-of-slip" : "fix";
      const judged = judge(fix, method, oddsFor(claim, method, shares[step] ?? 0));
      return confirmed ? judged : { ...judged, interval: null };
    },
    judgeLook: (look) => judge(look, method, LOOK_ODDS),
    verdictsFor,
    agreesOnCertificate: () =>
      label.certified === (label.open?.length === 0) && (!label.certified || couldBeCertified(label)),
    problems: () => labelProblems(label),
  };
}
