import { choiceAt } from "../../replay/edit.js";
import type { Restored } from "../../replay/restore.js";
import type { System } from "../../replay/system.js";
import { type Difference, differ } from "../../trajectory/differences.js";
import type { Label } from "../../trajectory/label.js";
import { type LogSubset, speakerOf } from "../../trajectory/log.js";
import { pause } from "../../trajectory/pause.js";
import type { Step } from "../../trajectory/run.js";
import type { Failure } from "../folder/format.js";

function printed({ action, log }: Step): string {
  if (log.length > 0) return log.map(({ content }) => content).join("\n");
  return typeof action === "string" ? action : JSON.stringify(action);
}

export const subsetOf = (system: System): LogSubset => system.driver().subset ?? "Hand-Crafted";

/** A run as a Who&When log. A system that has no `logs` gets the task, and then one entry a step. */
export function teamLogOf({ run, system, task, log }: Restored): Failure["log"] {
  const { steps } = run;
  const written = log?.();
  if (!written) {
    const entries = steps.map((step) => ({ role: step.agent, content: printed(step) }));
    const history = [{ role: "human", content: task.question }, ...entries];
    return { subset: subsetOf(system), history, profiles: {}, entryOfStep: steps.map(({ step }) => step + 1) };
  }
  const { history, profiles, entryOfStep } = written;
  const agents = new Set(["human", ...steps.map(({ agent }) => agent)]);
  // A label on an entry that the log gives to someone else would blame them.
  const isAnothers = (entry: number, step: number): boolean => {
    const speaker = history[entry] && speakerOf(history[entry]);
    return speaker === undefined || (speaker !== steps[step]?.agent && agents.has(speaker));
  };
  return {
    subset: subsetOf(system),
    history: [...history],
    profiles: { ...profiles },
    entryOfStep: entryOfStep.map((entry, step) => (entry === null || isAnothers(entry, step) ? null : entry)),
  };
}

export function inputOf(restored: Restored, { step, editable }: Step): string {
  return JSON.stringify(editable ? choiceAt(restored, step).view.map(({ role, content }) => ({ role, content })) : []);
}

export function decisiveInputsOf(restored: Restored, { decisive }: Label): Record<string, string> {
  const steps = decisive.flatMap(({ step }) => restored.run.steps[step] ?? []);
  return Object.fromEntries(steps.map((step) => [step.step, inputOf(restored, step)]));
}

/** What the agent saw at each step. */
export async function inputsOf(restored: Restored, signal: AbortSignal): Promise<Failure["inputs"]> {
  const differenceOf = differ();
  const differences: Difference[] = [];
  for (const step of restored.run.steps) {
    differences.push(differenceOf(inputOf(restored, step)));
    await pause(signal);
  }
  return { differences };
}
