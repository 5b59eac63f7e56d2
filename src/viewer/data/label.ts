import { stepOf } from "../../replay/edit.js";
import { START } from "../../study/curve.js";
import type { Finding, FixTest, Label } from "../../trajectory/label.js";
import type { Run, Step } from "../../trajectory/run.js";
import { actionDiff } from "./action-text.js";
import { armRate } from "./rate.js";
import type { CurvePoint, ShownFinding, ShownFix, ShownLabel } from "./shapes.js";

function shownFix(fix: FixTest, original: Step, succeeded: ReadonlySet<string>, confirmed: boolean): ShownFix {
  const { corrector, reason, flags, verdict, effect, interval, action, treated, control } = fix;
  const lacksAction = corrector === "resample" && action === null;
  return {
    ...{ corrector, reason, flags, verdict, effect, interval },
    treated: armRate(treated, confirmed),
    control: armRate(control, confirmed),
    edit: lacksAction ? null : { action, diff: actionDiff(original.action, action) },
    replay: treated.runs.find((id) => succeeded.has(id)) ?? treated.runs[0] ?? null,
  };
}

/** `succeeded` holds the ids of the run's replays that did. */
export function shownFinding(finding: Finding, run: Run, succeeded: ReadonlySet<string>): ShownFinding {
  const { earliest, pointOfNoReturn = null, confirmed } = finding;
  return {
    earliest: earliest && { step: earliest.step, agent: earliest.agent, reason: earliest.reason },
    pointOfNoReturn,
    steps: finding.steps.map(({ step, verdict, note, fixes }) => ({
      ...{ verdict, note },
      fixes: fixes.map((fix) => shownFix(fix, stepOf(run, step), succeeded, confirmed)),
    })),
  };
}

export function shownLabel(label: Label, run: Run, succeeded: ReadonlySet<string>): ShownLabel {
  const { id, decisive, lastDecisive, confirmed, complete, warnings, errors, corrector, method, steps } = label;
  const ownModel = corrector.model && corrector.model.id !== label.model.id ? ` (${corrector.model.id})` : "";
  const oldRule = method.rule === undefined;
  const certified = label.certified && !oldRule;
  const isTest = corrector.name === "manual";
  // One that a budget cut short, or that `--step` confined, has left a step before its error untested.
  const skipped = steps.slice(0, label.earliest?.step).some(({ verdict }) => verdict === "untested");
  const isSearch = !isTest && (label.certified || !(skipped || method.search === "fast"));
  const triedAll = errors === 0 && corrector.name === "critic" && method.test === "sequential";
  return {
    ...{ id, decisive, lastDecisive, certified, confirmed, warnings, errors, method, oldRule, isTest, isSearch },
    ...shownFinding(label, run, succeeded),
    isFinal: !oldRule && complete && isSearch && (certified || triedAll),
    kind: label.kind ?? null,
    open: label.open ?? [],
    model: label.model.id,
    corrector: corrector.name + ownModel,
  };
}

/** A search measures the chance just before a decision, which is the chance after the decision before it. */
export function curveSoFar({ curve = [], confirmed }: Finding, run: Run): CurvePoint[] {
  const before = (next: number): number =>
    run.steps.findLast(({ step, editable }) => editable && step < next)?.step ?? START;
  return curve
    .map((arm) => ({ ...armRate(arm, confirmed), step: before(arm.step) }))
    .filter(({ trials }) => trials > 0);
}
