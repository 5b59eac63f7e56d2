import { knowledgeAt } from "../intervention/knowledge.js";
import { findLeak } from "../intervention/leaks/check.js";
import type { Expense } from "../job/estimate.js";
import type { Job } from "../job/job.js";
import { TYPICAL_RUN } from "../job/usage-ahead.js";
import { choiceAt, stepOf } from "../replay/edit.js";
import { runId } from "../replay/record.js";
import { type Restored, restore } from "../replay/restore.js";
import { BATCH } from "../runs/continuation.js";
import { Fidelity } from "../runs/fidelity.js";
import type { Forecast } from "../runs/forecast.js";
import { type LabelChoice, type LabelPlan, planLabel, type Suspect } from "../runs/label-plan.js";
import { labelId } from "../runs/label-run.js";
import { UNKNOWN_TEAM } from "../runs/track-record.js";
import type { Opinion } from "../store/imports.js";
import { digest } from "../trajectory/hash.js";
import type { Run } from "../trajectory/run.js";
import { withoutAddresses } from "../trajectory/settings.js";
import { scaleUsage } from "../trajectory/usage.js";
import { type Case, stepsOf } from "./cases.js";
import { type OwnFix, ownFixOf } from "./own-fix.js";
import type { Ruling } from "./verdict.js";

/** An annotator's own fix with the plan of its test, or why it has none. */
type PlannedFix = (OwnFix & { plan: LabelPlan }) | string;

/** A case that needs replays. */
export interface Trial {
  plan: LabelPlan;
  /** The annotations whose reasons leak. */
  refused: ReadonlySet<Opinion>;
  fixes: ReadonlyMap<Opinion, PlannedFix>;
}

/** The verdict on all of a case's annotations, where they are not tested. `leftOut` has none of `why`'s particulars. */
export interface Dismissal extends Ruling {
  leftOut: string;
}

export const dismissal = (verdict: Ruling["verdict"], leftOut: string, particulars?: string): Dismissal => ({
  verdict,
  why: particulars ? `${particulars} ${leftOut}` : leftOut,
  leftOut,
});

function leaks(restored: Restored, step: number, reason: string): boolean {
  const { run, task } = restored;
  return findLeak(reason, knowledgeAt(run, stepOf(run, step), choiceAt(restored, step).view, task.gold)) !== null;
}

/** Annotators who blame one step make one critique, without the reasons that the leak check would refuse. */
function suspectsOf(subject: Case, restored: Restored): { suspects: Suspect[]; refused: Set<Opinion> } {
  const refused = new Set<Opinion>();
  const suspects = restored.run.steps.flatMap(({ step, editable }): Suspect[] => {
    const opinions = subject.opinions.filter((opinion) => stepsOf(subject, opinion).includes(step));
    if (!editable || opinions.length === 0) return [];
    const reasons = new Set<string>();
    for (const opinion of opinions.filter(({ reason }) => reason.trim() !== "")) {
      if (leaks(restored, step, opinion.reason)) refused.add(opinion);
      else reasons.add(opinion.reason.trim());
    }
    return [{ step, reason: [...reasons].join("\n") || undefined, mustTest: true }];
  });
  return { suspects, refused };
}

async function fixesOf(job: Job, subject: Case, restored: Restored, choice: LabelChoice): Promise<Trial["fixes"]> {
  const fixes = new Map<Opinion, PlannedFix>();
  for (const opinion of subject.opinions) {
    if (opinion.fix === undefined) continue;
    const fix = ownFixOf(restored, stepsOf(subject, opinion), opinion.fix);
    if (typeof fix === "string") fixes.set(opinion, fix);
    else {
      const plan = await planLabel(job, restored.run, choice, { suspects: [fix], onlySuspects: true });
      fixes.set(opinion, { ...fix, plan });
    }
  }
  return fixes;
}

/** Checks a case, and spends nothing. */
export async function prepare(job: Job, subject: Case, choice: LabelChoice): Promise<Dismissal | Trial> {
  if (subject.run === null) return dismissal("not-replayable", subject.notReplayable ?? "It has no run.");
  const run = job.store.runs.load(subject.run);
  if (run.outcome === "error") {
    return dismissal("not-replayable", "The run ended in an error. Repeat the command that made it.", run.stop);
  }
  if (run.outcome === "success") {
    return dismissal("not-reproduced", "Its own answer is scored as right. If it is not, choose another --scorer.");
  }
  const restored = await restore(job, run);
  const { suspects, refused } = suspectsOf(subject, restored);
  const plan = await planLabel(job, run, choice, { suspects });
  const lack = run.substitutions && (await new Fidelity(job, plan).lack());
  if (lack) return dismissal("not-replayable", lack.why, lack.files.map((name) => `It needs ${name}.`).join(" "));
  return { plan, refused, fixes: await fixesOf(job, subject, restored, choice) };
}

export const stopsEarly = (run: Run): boolean => run.substitutions !== null && run.stop === "log-ended";

export function validationId(job: Job, subject: Case, prepared: Dismissal | Trial): string {
  const basis = "plan" in prepared ? labelId(job.seed, prepared.plan) : withoutAddresses(prepared);
  return runId("validation", subject, basis);
}

/** One that is already settled will cost nothing. */
export function trialExpenses(job: Job, forecast: Forecast, subject: Case, trial: Trial): Expense[] {
  if (job.store.imports.validations.find(validationId(job, subject, trial))?.complete) return [];
  const { plan, fixes } = trial;
  const tested = [...fixes.values()].filter((fix) => typeof fix !== "string");
  const plans = new Map(tested.map((fix) => [digest(fix.step, fix.action), fix.plan]));
  // How long a team goes on after its log is not known.
  const goingOn = scaleUsage(TYPICAL_RUN, stopsEarly(plan.restored.run) ? BATCH / 2 : 0);
  return [
    ...[plan, ...plans.values()].flatMap((one) => forecast.label(one)),
    [plan.settings.model, goingOn, UNKNOWN_TEAM],
  ];
}
