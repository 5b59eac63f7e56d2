import type { z } from "zod";
import type { Job } from "../job/job.js";
import { modelIfNamed, prepareReplays, type Stored, withChoice } from "../job/model-choice.js";
import { checkedEdit } from "../replay/edit.js";
import { checkForkable } from "../replay/fork.js";
import { type Restored, restore } from "../replay/restore.js";
import { ButforError } from "../trajectory/errors.js";
import type { Json } from "../trajectory/json.js";
import { type Method, methodOf } from "../trajectory/label.js";
import type { Run } from "../trajectory/run.js";
import type { ModelRef, Settings } from "../trajectory/settings.js";
import type { labelChoiceSchema } from "./options.js";

export type LabelChoice = z.input<typeof labelChoiceSchema>;

/** A step that someone suspects. It is tested first, with the action or the critique that they gave. */
export interface Suspect {
  step: number;
  action?: unknown;
  /** With an action, the label's reason. Without, a critique for the writer. */
  reason?: string | undefined;
  /** Where the critic finds no mistake, retake the turn: the critic's word is no test. */
  mustTest?: boolean | undefined;
}

export interface Scope {
  suspects?: readonly Suspect[] | undefined;
  /** Test the suspects and no other step. */
  onlySuspects?: boolean | undefined;
}

/** All that labelling one run depends on, checked. */
export interface LabelPlan<Own extends Stored = Restored> {
  restored: Own;
  settings: Settings;
  method: Method;
  corrector: "critic" | "resample" | "manual";
  /** Set if the corrector has a model of its own. */
  correctorModel: ModelRef | undefined;
  gold: boolean;
  suspects: readonly (Suspect & { action?: Json })[];
  onlySuspects: boolean;
  /** The search is cut short once it has asked for so many calls, paid for or stored. */
  maxCalls?: number | undefined;
}

function checkFailed(run: Run): void {
  checkForkable(run);
  if (run.outcome === "success") {
    throw new ButforError("input", `Run ${run.id} succeeded, so it has no error to find. Name a run that failed.`);
  }
}

export async function planLabel(job: Job, run: Run, choice: LabelChoice, scope: Scope = {}): Promise<LabelPlan> {
  checkFailed(run);
  const restored = await restore(job, run);
  const suspects = (scope.suspects ?? []).map(({ action, ...suspect }) =>
    action === undefined ? suspect : { ...suspect, action: checkedEdit(job.emit, restored, suspect.step, action) },
  );
  return planOf(job, restored, choice, suspects, scope.onlySuspects);
}

/** Enough of a plan for its id and its cost, without restoring the run. */
export function draftLabel(job: Job, run: Run, choice: LabelChoice): Promise<LabelPlan<Stored>> {
  checkFailed(run);
  return planOf(job, { run, task: job.store.tasks.load(run.task.key) }, choice);
}

async function planOf<Own extends Stored>(
  job: Job,
  stored: Own,
  choice: LabelChoice,
  suspects: LabelPlan["suspects"] = [],
  onlySuspects = false,
): Promise<LabelPlan<Own>> {
  const method = methodOf(choice);
  const { restored, settings } = withChoice(stored, choice);
  const manual = onlySuspects && suspects.every((suspect) => "action" in suspect);
  const correctorModel = modelIfNamed(choice.correctorModel, settings.model);
  await prepareReplays(job, restored, settings);
  if (correctorModel) await job.models.prepare(correctorModel);
  return {
    restored,
    settings,
    method: manual ? { ...method, fixes: 1 } : method,
    corrector: manual ? "manual" : (choice.corrector ?? "critic"),
    correctorModel,
    gold: choice.gold ?? true,
    suspects,
    onlySuspects,
    maxCalls: choice.maxLabelCalls,
  };
}
