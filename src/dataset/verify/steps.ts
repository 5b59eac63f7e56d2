import { NotRestored } from "../../replay/driver.js";
import type { Engine } from "../../replay/engine.js";
import { restore } from "../../replay/restore.js";
import { ButforError, messageOf } from "../../trajectory/errors.js";
import { canonicalJson } from "../../trajectory/json.js";
import type { Run } from "../../trajectory/run.js";
import type { Failure } from "../folder/format.js";
import { inputAt } from "../folder/rows.js";
import { decisiveInputsOf, inputOf, teamLogOf } from "../generate/team-log.js";

/** Format 1 gave some steps an entry that is another agent's, such as a chat's opening to the captain's delegation. */
function asFirstWritten(log: Failure["log"], claimed: Failure["log"]): Failure["log"] {
  return { ...log, entryOfStep: log.entryOfStep.map((entry, step) => entry ?? claimed.entryOfStep[step] ?? null) };
}

/** Restores the run by its hashes, and has its system write the log again. */
export async function stepProblems(engine: Engine, run: Run, failure: Failure, format: number): Promise<string[]> {
  try {
    const restored = await restore(engine, run);
    // An export that had no system to ask gives an entry a step.
    const plain = { ...teamLogOf({ ...restored, log: undefined }), subset: "Hand-Crafted" };
    const written = format === 1 ? asFirstWritten(teamLogOf(restored), failure.log) : teamLogOf(restored);
    const pairs = {
      log: [failure.log, canonicalJson(failure.log) === canonicalJson(plain) ? plain : written],
      "input to a decisive step": [
        failure.decisiveInputs,
        format === 1 || failure.inputs ? undefined : decisiveInputsOf(restored, failure.label),
      ],
      answer: [run.answer, restored.ending()?.answer ?? null],
      length: [run.length, run.steps.length],
      "list of inputs": [
        true,
        !failure.inputs || run.steps.every((it) => inputAt(failure, it.step) === inputOf(restored, it)),
      ],
    };
    return Object.entries(pairs)
      .filter(([, [claimed, derived]]) => canonicalJson(claimed) !== canonicalJson(derived))
      .map(([what]) => `The run's ${what} does not match its recorded steps.`);
  } catch (error) {
    if (error instanceof ButforError && error.code === "interrupted") throw error;
    const why = error instanceof NotRestored ? `${error.place} differs from its hash.` : messageOf(error);
    return [`The run does not restore: ${why}`];
  }
}
