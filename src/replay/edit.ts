import { ButforError, describeIssues, refuse } from "../trajectory/errors.js";
import type { Emit } from "../trajectory/events.js";
import { digest } from "../trajectory/hash.js";
import { isPlainObject, type Json } from "../trajectory/json.js";
import type { Run, Step } from "../trajectory/run.js";
import type { Choice } from "./driver.js";
import { seal } from "./position.js";
import type { Restored } from "./restore.js";

export function stepOf(run: Run, step: number): Step {
  return run.steps[step] ?? refuse(`Run ${run.id} has no step ${step}. Choose a step from 0 to ${run.length - 1}.`);
}

/** What the agent saw at an editable step, and which actions were open to it. */
export function choiceAt(restored: Restored, step: number): Choice {
  const { run } = restored;
  const recorded = stepOf(run, step);
  if (!recorded.editable) {
    refuse(
      `Step ${step} of run ${run.id} is not editable: ${recorded.agent} made no decision there. ` +
        `Edit the step that led to it; "butfor show ${run.id}" marks the editable ones.`,
    );
  }
  return restored.choice(step);
}

export class UnfitAction extends ButforError {
  /** The message without its advice, for a user who has the recorded action before them. */
  readonly problem: string;

  constructor(run: Run, step: number, why: string) {
    const problem = `The action does not fit step ${step} (${stepOf(run, step).turn}): ${why}.`;
    super("input", `${problem} Start from the recorded one: butfor show ${run.id} --step ${step}`);
    this.problem = problem;
  }
}

/** A user's action, as the turn's schema reads it. A field that the schema would drop is most likely a typo. */
export function checkedAction(restored: Restored, step: number, action: unknown): Json {
  const unfit = (why: string): UnfitAction => new UnfitAction(restored.run, step, why);
  const parsed = choiceAt(restored, step).schema.safeParse(action);
  if (!parsed.success) throw unfit(describeIssues(parsed.error));
  const { data } = parsed;
  const unknown =
    isPlainObject(action) && isPlainObject(data) ? Object.keys(action).filter((key) => !(key in data)) : [];
  if (unknown.length > 0) throw unfit(`it has no field ${unknown.join(", ")}`);
  return seal(data);
}

/** The same, for an edit that is about to be paid for: its turn may warn of it. */
export function checkedEdit(emit: Emit, restored: Restored, step: number, action: unknown): Json {
  const checked = checkedAction(restored, step, action);
  const message = restored.choice(step).caution?.(checked);
  if (message) emit({ type: "warning", message });
  return checked;
}

/** An edit's key in `store.edits`. */
export const editKey = (run: Run, step: number, action: Json): string => digest(run.id, step, action);
