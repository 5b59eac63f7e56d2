import { z } from "zod";
import { NOTES } from "../../decisive/inquiry.js";
import { loadFaults } from "../../intervention/faults/catalogue.js";
import { faultChoiceSchema } from "../../intervention/faults/choice.js";
import { isBudgetError, type Job, type Unit } from "../../job/job.js";
import type { Models } from "../../models/contracts.js";
import { recordRun } from "../../replay/record.js";
import { planLabel } from "../../runs/label-plan.js";
import { labelRun } from "../../runs/label-run.js";
import { labelChoiceSchema } from "../../runs/options.js";
import { recordingSchema } from "../../runs/record.js";
import { Records } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { ButforError, messageOf } from "../../trajectory/errors.js";
import { adviceFor, lacksMeans } from "../../trajectory/flags.js";
import { digest } from "../../trajectory/hash.js";
import { armsOf, type Label } from "../../trajectory/label.js";
import { sumUsage } from "../../trajectory/usage.js";
import { addEffort, type Discard, type Effort, effortSchema, NO_EFFORT } from "../folder/effort.js";
import { injectionSchema } from "../folder/format.js";
import { isLabelled } from "../folder/standing.js";
import { type PlantingNotes, plant } from "./plant.js";
import { spreadSchema } from "./spread.js";
import { gainOf, gainSchema } from "./streaks.js";
import { teamLogOf } from "./team-log.js";

/** One recording, and what is to be made of it. */
const candidateSchema = recordingSchema.extend({
  /** Of all that its result depends on. */
  id: z.string(),
  labelling: labelChoiceSchema,
  inject: faultChoiceSchema.nullable(),
  spread: spreadSchema,
  keepFlagged: z.boolean(),
});
export type Candidate = Omit<z.input<typeof candidateSchema>, "settings"> & z.infer<typeof recordingSchema>;

export const resultSchema = z.object({
  /** Null for a discard. One that the first release stored has no `gain`. */
  failure: z
    .object({ run: z.string(), label: z.string(), injection: injectionSchema.nullable(), gain: gainSchema.optional() })
    .nullable(),
  effort: effortSchema,
  /** Why it could not be finished. Such a result is not stored, so the candidate is tried again. */
  error: z.string().optional(),
});
export type CandidateResult = z.infer<typeof resultSchema>;

/** Finished candidates, from which `export` learns which fault was planted in a run. */
export const candidatesIn = (store: Store): Records<CandidateResult> =>
  new Records(store.database, "candidate", resultSchema);

const TRIES = 2;

function effortOf({ plantings, usages, isLabelBegun }: PlantingNotes, discard?: Discard): Effort {
  return addEffort(NO_EFFORT, {
    candidates: 1,
    discards: discard ? [{ reason: discard, count: 1 }] : [],
    lostLabels: discard && isLabelBegun ? 1 : 0,
    plantings: plantings.map((planting) => ({ ...planting, count: 1 })),
    usage: sumUsage(usages),
  });
}

/** Some replay may err for good, as under a content filter. A label stands if it holds with each counted against it. */
function outlivesItsErrors({ store }: Job, label: Label): boolean {
  const unknown = new Set(armsOf(label).flatMap((arm) => arm.unknown ?? []));
  const erred = [...unknown].filter((id) => store.runs.find(id)?.outcome === "error");
  const isSettled = label.certified || (isLabelled(label) && label.steps.every(({ note }) => note !== NOTES.errors));
  return isSettled && label.errors <= erred.length;
}

/** Whatever ends in `error` is thrown, since a result without it might differ from the one with it. */
async function examine(
  job: Job,
  candidate: Candidate,
  notes: PlantingNotes,
  isLastTry: boolean,
): Promise<CandidateResult> {
  const { system: ref, settings, repeat, labelling, inject, spread, keepFlagged } = candidate;
  const discard = (reason: Discard): CandidateResult => ({ failure: null, effort: effortOf(notes, reason) });
  function flagged(advice: string): CandidateResult {
    job.emit({ type: "warning", message: `Discarded a run whose failure may not be the team's. ${advice}` });
    return discard("flagged");
  }
  const system = await job.findSystem(ref);
  const task = job.store.tasks.load(candidate.task);
  const stored = await recordRun(job, { system, path: ref.path, options: ref.options, task, settings, repeat });
  if (stored.outcome === "error") throw new Error(`Run ${stored.id} ended in an error: ${stored.stop}`);
  // A stored run may name an address or a path that has moved since.
  const run = { ...stored, system: { ...ref, version: stored.system.version }, settings };
  notes.usages.push(run.usage);
  if (run.outcome !== (inject ? "success" : "failure")) return discard(inject ? "failed-unaided" : "succeeded");
  if (!keepFlagged && lacksMeans(run.flags)) return flagged(adviceFor(run.flags));

  const planted =
    inject && (await plant(job, run, { faults: await loadFaults(inject), labelling, spread, keepFlagged }, notes));
  if (inject && !planted) {
    const results = notes.plantings.map(({ result }) => result);
    return discard(results.includes("crowded") ? "crowded" : results.length > 0 ? "no-fault-held" : "no-fault-applies");
  }
  const plan = planted?.plan ?? (await planLabel(job, run, labelling));
  notes.isLabelBegun = true;
  const label = await labelRun(job, plan);
  notes.usages.push(label.usage);
  // Also if it was finished: whether the last calls came in before the cap was seen may depend on timing.
  if (label.usage.modelCalls >= (plan.maxCalls ?? Infinity)) return discard("too-costly");
  if (!label.complete) throw new ButforError("budget", "The budget is spent.");
  if (label.errors > 0 && !(isLastTry && outlivesItsErrors(job, label)))
    throw new Error(`Replays or corrections of run ${label.run} kept ending in an error.`);
  if (label.hindered) return flagged(label.warnings.join(" "));
  const gain = gainOf({ label, log: teamLogOf(plan.restored) });
  const failure = { run: label.run, label: label.id, injection: planted?.injection ?? null, gain };
  return { failure, effort: effortOf(notes) };
}

/** A search outlives a spent budget and returns what it knows. Here that would make results depend on the budget. */
function watchingBudget(models: Models, onSpent: (error: unknown) => void): Models {
  const watched = <T>(call: Promise<T>): Promise<T> =>
    call.catch((error: unknown) => {
      if (isBudgetError(error)) onSpent(error);
      throw error;
    });
  return {
    ...models,
    caller(options) {
      const caller = models.caller(options);
      return {
        get calls() {
          return caller.calls;
        },
        text: (messages) => watched(caller.text(messages)),
        object: (...request) => watched(caller.object(...request)),
        converse: (...request) => watched(caller.converse(...request)),
      };
    },
  };
}

/** Records a run, plants a fault in it if asked to, and labels the failure. */
export const candidateUnit: Unit<Candidate, CandidateResult> = {
  name: "candidate",
  input: candidateSchema,
  async run(job, candidate) {
    for (let tries = 1; ; tries++) {
      const notes: PlantingNotes = { plantings: [], usages: [] };
      const spent: unknown[] = [];
      const models = watchingBudget(job.models, (error) => spent.push(error));
      try {
        const result = await examine({ ...job, models }, candidate, notes, tries === TRIES);
        if (spent.length > 0) throw spent[0];
        candidatesIn(job.store).save(digest(candidate.id, result.failure?.run), result, {
          scope: candidate.task,
          run: result.failure?.run,
        });
        return result;
      } catch (error) {
        if (error instanceof ButforError) throw error;
        if (spent.length > 0) throw spent[0];
        if (tries === TRIES) return { failure: null, effort: effortOf(notes, "error"), error: messageOf(error) };
      }
    }
  },
};
