import { z } from "zod";
import { shuffled } from "../intervention/faults/edits.js";
import { isBudgetError, type Job, type Unit } from "../job/job.js";
import { withChoice } from "../job/model-choice.js";
import { modelChoiceSchema } from "../job/options.js";
import { restore } from "../replay/restore.js";
import { Records } from "../store/records.js";
import { ButforError, messageOf } from "../trajectory/errors.js";
import { deriveSeed, digest } from "../trajectory/hash.js";
import { firstIdOf } from "../trajectory/run.js";
import { withoutAddresses } from "../trajectory/settings.js";
import { repairChain } from "./chains.js";
import { compare, originOf } from "./compare.js";
import { curvePlan, samplePoint, successCurve } from "./curve.js";
import { type Design, designSchema, nameOf, type StudyIntervention } from "./design.js";
import { placesOf, stepsAt } from "./places.js";
import type { RunFindings } from "./result.js";
import { type Subject, treating } from "./treatment.js";

/** A study's work on one run under one model. The design has `curves` and `repairChains` only if this run gets them. */
const runStudySchema = z.object({ run: z.string(), choice: modelChoiceSchema, design: designSchema });
export type RunStudy = z.infer<typeof runStudySchema>;

export async function subjectOf(job: Job, { run, choice }: Pick<RunStudy, "run" | "choice">): Promise<Subject> {
  return withChoice(await restore(job, job.store.runs.load(run)), choice);
}

/** How many samples an arm each intervention on a run has had, once it was carried through. For estimates alone. */
const finishedIn = ({ store }: Job): Records<number> => new Records(store.database, "intervention", z.int());

const keyOf = (job: Job, { restored, settings }: Subject, design: Design, one: StudyIntervention): string =>
  digest(job.seed, restored.run.id, withoutAddresses(settings), { ...one, name: "", at: placesOf(design, one) });

export const samplesPaid = (...intervention: Parameters<typeof keyOf>): number =>
  finishedIn(intervention[0]).find(keyOf(...intervention)) ?? 0;

/** A spent budget or an outage ends only the work that meets it: the rest may be in the store already. */
async function attempt(found: RunFindings, what: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (isBudgetError(error)) {
      found.complete = false;
    } else if (error instanceof ButforError) {
      throw error;
    } else {
      found.errors++;
      found.warnings.push(`${what} met an error: ${messageOf(error)}`);
    }
  }
}

async function intervene(
  job: Job,
  subject: Subject,
  design: Design,
  intervention: StudyIntervention,
  found: RunFindings,
): Promise<void> {
  const { run } = subject.restored;
  const name = nameOf(intervention);
  const places = placesOf(design, intervention);
  const open = new Set(stepsAt(run, places, intervention));
  const treat = await treating(job, subject, intervention);
  // One order serves every intervention, so that they meet at the same steps and share their controls.
  const order = shuffled(run.steps, deriveSeed(job.seed, firstIdOf(run), "study")).filter((step) => open.has(step));
  let left = places.perRun ?? order.length;
  for (const at of order) {
    // A step that is cut short keeps its place, or the steps drawn would depend on the budget.
    if (left-- === 0) return;
    await attempt(found, `"${name}"`, async () => {
      const treatment = await treat(at);
      if (typeof treatment === "string") {
        left++;
        found.skipped.push({ intervention: name, why: treatment, steps: 1 });
        return;
      }
      await compare(job, subject, { intervention, at, treatment, samples: design.samples }, found);
    });
  }
}

export const studyUnit: Unit<RunStudy, RunFindings> = {
  name: "study",
  input: runStudySchema,
  async run(job, input) {
    const { design, choice } = input;
    const { curves, repairChains } = design;
    const subject = await subjectOf(job, input);
    const { restored, settings } = subject;
    const origin = originOf(subject);
    const found: RunFindings = {
      ...{ runs: [origin], comparisons: [], replays: [], curves: [], chains: [], skipped: [] },
      ...{ errors: 0, warnings: [], complete: true },
    };
    for (const one of design.interventions) {
      await intervene(job, subject, design, one, found);
      if (!found.complete || found.errors > 0 || samplesPaid(job, subject, design, one) >= design.samples) continue;
      const about = { scope: restored.run.task.key, run: restored.run.id };
      finishedIn(job).save(keyOf(job, subject, design, one), design.samples, about);
    }
    found.comparisons.sort((a, b) => a.step - b.step);
    found.replays.sort((a, b) => a.step - b.step);
    const erred = new Set(found.replays.filter(({ outcome }) => outcome === "error").map(({ replay }) => replay));

    if (repairChains) {
      await attempt(found, "A repair chain", async () => {
        const { errors, ...chain } = await repairChain(job, restored.run, repairChains, choice);
        found.errors += errors;
        found.chains.push({ ...origin, ...chain });
      });
    }
    if (curves) {
      const plan = curvePlan(job.store, restored.run, settings, curves.samples ?? design.samples);
      for (const [point, { samples }] of plan) {
        await attempt(found, "A curve", async () => {
          const replays = await samplePoint(job, restored, settings, point, samples);
          for (const { id, outcome } of replays) if (outcome === "error") erred.add(id);
        });
      }
      found.curves.push({ ...origin, ...successCurve(job.store, restored.run, settings) });
    }
    const [example] = erred;
    if (example) found.warnings.push(`A replay ended in an error: ${job.store.runs.load(example).stop}`);
    return { ...found, errors: found.errors + erred.size };
  },
};
