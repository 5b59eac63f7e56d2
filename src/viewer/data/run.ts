import { choiceAt, stepOf } from "../../replay/edit.js";
import { checkIsWhole, type Restored } from "../../replay/restore.js";
import type { Validation } from "../../store/imports.js";
import type { RunListing } from "../../store/listing.js";
import type { Store } from "../../store/store.js";
import { messageOf } from "../../trajectory/errors.js";
import { modelOf, type Run, type Step } from "../../trajectory/run.js";
import { actionDiff, stepGist } from "./action-text.js";
import { authorsIn, branchesOf, forkOf } from "./branches.js";
import { curveOf } from "./curve.js";
import { shownLabel } from "./label.js";
import type { RunView, ShownLabel, ShownStep, ShownValidation, StepView } from "./shapes.js";

function shownStep(recorded: Step): ShownStep {
  const { step, turn, agent, editable, action, invalid, log, flags } = recorded;
  return { step, turn, agent, editable, action, invalid, log, flags, gist: stepGist(recorded) };
}

export function shownValidation(validation: Validation | undefined): ShownValidation | null {
  if (!validation) return null;
  const { rule, model, numbering, annotations, earliest } = validation;
  return { rule, model, numbering, annotations, earliest };
}

export function runView(store: Store, listing: RunListing, run: Run): RunView {
  checkIsWhole(run);
  const listed = listing.describe(run.id);
  const { question, gold } = store.tasks.load(run.task.key);
  const { stop, flags, substitutions } = run;
  const replays = store.runs.list(run.id);
  const succeeded = new Set(replays.filter(({ outcome }) => outcome === "success").map(({ id }) => id));
  const labels = store.labels.ofRun(run.id).map((label) => shownLabel(label, run, succeeded));
  const isBest = ({ id }: ShownLabel): number => Number(id === listed.label?.id);
  const parent = run.fork && store.runs.load(run.fork.parent);
  const fork = parent && forkOf(parent, run, authorsIn(store, parent));
  if (fork?.kind === "retake") {
    fork.diff = actionDiff(parent?.steps[fork.step]?.action ?? null, run.steps[fork.step]?.action ?? null);
  }
  return {
    ...{ ...listed, question, gold, stop, flags, substitutions, fork },
    model: modelOf(run).id,
    steps: run.steps.map(shownStep),
    labels: labels.toReversed().sort((a, b) => isBest(b) - isBest(a)),
    curve: curveOf(store, run, replays),
    branches: branchesOf(store, listing, run, replays),
    log: store.imports.logs.ofRun(run.id).at(-1)?.id ?? null,
    validation: shownValidation(store.imports.validations.ofRun(run.id).at(-1)),
  };
}

export function shownCalls({ journal }: Store, run: Run, step: Step): StepView["calls"] {
  return journal
    .findCalls(run.task.key, step.calls)
    .map(({ model, inputTokens, outputTokens, reply }) => ({ model, tokens: inputTokens + outputTokens, reply }));
}

/** A recording's prompts are stored, so it can be read without its system. Any other step shows its turn's view. */
export async function stepView(
  store: Store,
  run: Run,
  index: number,
  restore: () => Promise<Restored>,
): Promise<StepView> {
  checkIsWhole(run);
  const step = stepOf(run, index);
  const calls = shownCalls(store, run, step);
  const sent = step.calls[0] === undefined ? undefined : store.journal.findPrompt(run.task.key, step.calls[0]);
  try {
    return { saw: sent ?? (step.editable ? choiceAt(await restore(), index).view : []), problem: null, calls };
  } catch (error) {
    // The cause may name a user's module.
    const { path } = run.system;
    return { saw: [], problem: path ? messageOf(error).replaceAll(path, "MODULE") : messageOf(error), calls };
  }
}
