import { rateInterval } from "../decisive/interval.js";
import { isClearedByFix } from "../decisive/open.js";
import { sameAgent } from "../logs/log.js";
import { share } from "../runs/continuation.js";
import type { Evidence } from "../runs/fidelity.js";
import type { AnnotationVerdict, Opinion, TestedAnnotation, Validation } from "../store/imports.js";
import { armsOf, type FixTest, type Label, type StepVerdict } from "../trajectory/label.js";
import type { Case } from "./cases.js";

export type Ruling = Pick<TestedAnnotation, "verdict" | "why">;

type Numbered = Pick<Case, "places" | "numbering">;
type Found = NonNullable<Validation["earliest"]>;

export const isRefuted = (verdict: AnnotationVerdict): boolean =>
  verdict === "not-decisive" || verdict === "not-earliest";

export function effectText({ treated, control }: Pick<FixTest, "treated" | "control">): string {
  return `succeeds in ${share(treated)} replays${control.trials > 0 ? `, against ${share(control)} without` : ""}`;
}

const nounOf = ({ numbering }: Numbered): string => (numbering === "entries" ? "entry" : "step");

function nameOf(subject: Numbered, { agent, step, runStep }: Found): string {
  return step === null
    ? `step ${runStep} of the run (${agent}), which has no entry`
    : `${nounOf(subject)} ${step} (${agent})`;
}

/** Why no verdict at all can rest on a label. */
function whyUnsound({ hindered, confirmed, warnings }: Label): string | undefined {
  if (hindered) return ["Trouble that is not the team's doing may explain the failure.", ...warnings].join(" ");
  return confirmed ? undefined : warnings.join(" ");
}

export function earliestOf(subject: Numbered, { label, doubts, guess }: Evidence): Found | null {
  if (!label.earliest || label.hindered || doubts.has(label.earliest.step)) return null;
  const { step: runStep, agent, reason } = label.earliest;
  const place = subject.places.findIndex(({ steps }) => steps.includes(runStep));
  return {
    agent: subject.places[place]?.speaker ?? agent,
    step: place < 0 ? null : place,
    runStep,
    kind: label.kind ?? null,
    reason,
    certified: label.certified && guess === undefined && [...doubts.keys()].every((step) => step > runStep),
  };
}

/** Why the error that was found is too weak to hold against an annotation of another step. */
function whyWeak({ label, guess }: Evidence): string | undefined {
  if (label.method.search === "fast") return "The fast search does not show that the run never got over it.";
  const statesGold = label.kind === "blind-spot" && label.earliest?.flags.includes("states-gold");
  return statesGold ? "Its fix states the gold answer, so it may be no fair one." : guess;
}

/**
 * Why these steps are shown not to have lost the run. The search also clears a step where the curve is merely flat, as
 * it is for a model that guesses, so its verdict alone is not enough.
 */
function whyCleared(steps: readonly StepVerdict[], evidence: Evidence, later: Found | null): string | undefined {
  const { label, doubts } = evidence;
  const last = steps.at(-1);
  if (!last) return later ? "No agent made a decision there." : undefined;
  const isClear = ({ step, verdict }: StepVerdict): boolean =>
    (verdict === "survived" || verdict === "not-decisive") && !doubts.has(step);
  if (!steps.every(isClear)) return undefined;
  if (later?.kind === "blind-spot" && steps.every(isClearedByFix)) return `A fix there ${effectText(last)}.`;
  const isLevel = ({ step }: StepVerdict): boolean =>
    (label.looks ?? []).some(
      ({ from, before, result }) => from === step && before === later?.runStep && result === "no-drop",
    );
  const high = label.curve?.find((point) =>
    later && steps.every(isLevel)
      ? point.step === later.runStep
      : point.step > last.step && point.step < label.steps.length && rateInterval(point)[0] > 0.5,
  );
  return high && `The run survived it: later on, the team still succeeds in ${share(high)} replays.`;
}

function whyOpen(steps: readonly StepVerdict[], { label, doubts }: Evidence): string {
  const noted = steps.map(({ step, note }) => doubts.get(step) ?? note).find((why) => why !== undefined);
  if (noted !== undefined) return noted;
  if (armsOf(label).every(({ successes }) => successes === 0)) return "No replay succeeded from any step.";
  if (steps.length === 0) return "No agent made a decision there.";
  const tested = steps.findLast(({ treated }) => treated.trials > 0);
  const effect = tested ? `Another action there ${effectText(tested)}. ` : "";
  return `${effect}The step is neither shown to have lost the run, nor to have been got over.`;
}

/** The verdict on one annotation of a run that was replayed. `ownFixHelps` is of the annotator's own fix. */
export function rule(
  subject: Numbered,
  opinion: Pick<Opinion, "agent" | "step">,
  evidence: Evidence,
  ownFixHelps = false,
): Ruling {
  const { label, doubts } = evidence;
  const ruling = (verdict: AnnotationVerdict, ...why: (string | null | undefined)[]): Ruling => ({
    verdict,
    why: why.filter(Boolean).join(" "),
  });
  const place = subject.places[opinion.step];
  if (!place) {
    const why = `There is no ${nounOf(subject)} ${opinion.step}: the last is ${subject.places.length - 1}.`;
    return ruling("not-replayable", why);
  }
  const unsound = whyUnsound(label);
  if (unsound !== undefined) return ruling("undecided", unsound);

  const steps = place.steps.flatMap((step) => label.steps[step] ?? []).filter((it) => it.verdict !== "not-editable");
  const decisive = steps.find(({ step, verdict }) => verdict === "decisive" && !doubts.has(step));
  const effect = decisive && `A fix there ${effectText(decisive)}.`;
  const isActor = [place.speaker, ...steps.map(({ agent }) => agent)].some((agent) => sameAgent(agent, opinion.agent));
  const otherAgent = `${opinion.agent} made no decision there: ${place.speaker} did.`;
  const error = earliestOf(subject, evidence);
  const found = error && `The earliest decisive error found is ${nameOf(subject, error)}.`;
  const earlierDoubt = [...doubts].find(([step]) => step < (decisive?.step ?? 0))?.[1];
  const weakness = error && whyWeak(evidence);

  if (error && error.runStep === decisive?.step) {
    if (!isActor) return ruling(weakness ? "undecided" : "not-decisive", otherAgent, found, weakness);
    return ruling(
      error.certified ? "confirmed" : "decisive",
      effect,
      ...(label.open ?? []),
      earlierDoubt,
      evidence.guess,
    );
  }
  const shown = weakness ? null : error;
  const isEarlier = shown !== null && steps.some(({ step }) => step > shown.runStep);
  // An uncertified slip may have been got over, and the run lost here after all.
  if (
    isEarlier &&
    (shown.certified || steps.every(({ verdict }) => verdict !== "undecided" && verdict !== "untested"))
  ) {
    return ruling("not-earliest", `An earlier error is decisive: ${nameOf(subject, shown)}.`);
  }
  const cleared = whyCleared(steps, evidence, isEarlier ? null : shown);
  if (cleared) return ruling(ownFixHelps ? "undecided" : "not-decisive", cleared, found);
  if (!decisive && !ownFixHelps) {
    return ruling("undecided", whyOpen(steps, evidence), found ?? "No other step is shown to be the error.", weakness);
  }
  if (!isActor) return ruling("undecided", otherAgent, found, weakness);
  return ruling("decisive", effect, "It is not shown to be the earliest error.", earlierDoubt, found, weakness);
}
