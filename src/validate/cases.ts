import { z } from "zod";
import { subsetOf, teamLogOf } from "../dataset/generate/team-log.js";
import type { Job } from "../job/job.js";
import type { BenchmarkLog } from "../logs/log.js";
import { normalise } from "../logs/normalise.js";
import { restore } from "../replay/restore.js";
import {
  type ImportedLog,
  importedLogSchema,
  type Opinion,
  opinionSchema,
  validationSchema,
} from "../store/imports.js";
import { speakerOf } from "../trajectory/log.js";
import type { Run } from "../trajectory/run.js";

/** One log or run with its annotations, as plain JSON. */
export const caseSchema = z.object({
  ...validationSchema.pick({ file: true, log: true, run: true, numbering: true }).shape,
  ...importedLogSchema.pick({ notReplayable: true }).shape,
  /** What an annotation's step can name, in order: who speaks there, and the run's steps behind it. */
  places: z.array(z.object({ speaker: z.string(), steps: z.array(z.int()) })),
  opinions: z.array(opinionSchema),
});
export type Case = z.infer<typeof caseSchema>;

/** A stored run as annotation files see it: a log whose name is the run's id. */
export interface RunAsLog {
  log: BenchmarkLog;
  subject: Omit<Case, "opinions">;
}

export const stepsOf = ({ places }: Case, { step }: Opinion): number[] => places[step]?.steps ?? [];

/** The annotator of a recorded run's stored label. */
const LABEL_ANNOTATOR = "label";

export function caseOfImport(imported: ImportedLog, { history }: BenchmarkLog): Omit<Case, "opinions"> {
  const { id, file, run, notReplayable, stepsOfEntry } = imported;
  const places = history.map((entry, index) => ({ speaker: speakerOf(entry), steps: stepsOfEntry[index] ?? [] }));
  return { file, log: id, run, numbering: "entries", notReplayable, places };
}

/** An entry that holds no decision, such as a ledger's instruction, belongs to the step that printed the one before. */
async function entriesOf(job: Job, run: Run): Promise<Case["places"]> {
  const written = teamLogOf(await restore(job, run));
  let steps: number[] = [];
  return written.history.map((entry, index) => {
    const own = written.entryOfStep.flatMap((held, step) => (held === index ? [step] : []));
    if (own.length > 0) steps = own;
    return { speaker: speakerOf(entry), steps };
  });
}

/** A reconstruction is annotated like its log. Any other run is annotated by step, unless `byEntry`. */
export async function runAsLog(job: Job, run: Run, byEntry: boolean): Promise<RunAsLog> {
  const named = { file: `${run.id}.json`, path: null };
  const imported = job.store.imports.logs.ofRun(run.id).at(-1);
  if (imported) {
    const log = { ...normalise({ place: imported.file, fields: imported.raw }), ...named };
    return { log: { ...log, path: imported.file }, subject: caseOfImport(imported, log) };
  }
  const places = byEntry
    ? await entriesOf(job, run)
    : run.steps.map(({ agent, step }) => ({ speaker: agent, steps: [step] }));
  const { question, gold } = job.store.tasks.load(run.task.key);
  const history = places.map(({ speaker }) => ({ role: "user", name: speaker, content: "" }));
  const subset = subsetOf(await job.findSystem(run.system));
  const unlabelled = { markedCorrect: false, annotation: null, raw: {} };
  return {
    log: { id: run.id, ...named, subset, questionId: run.task.id, question, gold, history, ...unlabelled },
    subject: {
      ...{ file: run.id, log: null, run: run.id, places },
      numbering: byEntry ? "entries" : "steps",
      notReplayable: null,
    },
  };
}

/** A recorded run's label, as an annotation. One that a validation made is not taken, so repeating it changes nothing. */
export function labelAsOpinion(job: Job, { run, places }: RunAsLog["subject"]): Opinion[] {
  if (run === null) return [];
  const ofValidations = new Set(
    job.store.imports.validations
      .ofRun(run)
      .flatMap(({ label, annotations }) => [label, ...annotations.map(({ fixLabel }) => fixLabel)]),
  );
  const label = job.store.labels
    .ofRun(run)
    .findLast(({ id, complete, earliest }) => complete && earliest && !ofValidations.has(id));
  if (!label?.earliest) return [];
  const { step: runStep, reason } = label.earliest;
  const step = places.findIndex(({ steps }) => steps.includes(runStep));
  const agent = places[step]?.speaker;
  if (agent === undefined) return [];
  if (label.seed === job.seed) {
    const message = "A label is being tested with the seed that made it, so on the same replays. Give another --seed.";
    job.emit({ type: "warning", message });
  }
  return [{ annotator: LABEL_ANNOTATOR, agent, step, reason, uncertain: false }];
}
