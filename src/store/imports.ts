import { z } from "zod";
import { jsonObjectSchema } from "../trajectory/json.js";
import { armSchema, kindSchema, RULE } from "../trajectory/label.js";
import { LOG_SUBSETS } from "../trajectory/log.js";
import type { Database } from "./database.js";
import { Records } from "./records.js";
import { parseStored } from "./stored-json.js";

export const importedLogSchema = z.object({
  /** From the record and its run, so a log that is imported with other settings has another. */
  id: z.string(),
  /** Its name among the logs that it was read with. */
  file: z.string(),
  subset: z.enum(LOG_SUBSETS),
  questionId: z.string(),
  /** The record as it was read, stray fields included. */
  raw: jsonObjectSchema,
  /** What `lint` found. */
  findings: z.array(z.object({ code: z.string(), message: z.string() })),
  /** The reconstruction. Null if there is none, and then `notReplayable` says why. */
  run: z.string().nullable(),
  notReplayable: z.string().nullable(),
  /** For each entry of the log, the steps of the run that it came from. */
  stepsOfEntry: z.array(z.array(z.int())),
  /** Whether the run has the pages and files of the very task that the log was recorded on. */
  ownWorld: z.boolean(),
});
export type ImportedLog = z.infer<typeof importedLogSchema>;

/** The first that fits is given. */
export const ANNOTATION_VERDICTS = [
  "not-replayable",
  "not-reproduced",
  "not-decisive",
  "not-earliest",
  "confirmed",
  "decisive",
  "undecided",
] as const;
export type AnnotationVerdict = (typeof ANNOTATION_VERDICTS)[number];

/** One annotator's label of one log. */
export const opinionSchema = z.object({
  annotator: z.string(),
  agent: z.string(),
  /** As annotated, from 0: an entry or a step, as the validation's `numbering` says. */
  step: z.int(),
  reason: z.string(),
  uncertain: z.boolean(),
  /** The annotator's own, as given. */
  fix: z.string().optional(),
});
export type Opinion = z.infer<typeof opinionSchema>;

const testedAnnotationSchema = opinionSchema.extend({
  /** The id of the label that holds the test of the annotator's fix. */
  fixLabel: z.string().optional(),
  /** The steps of the run that it stands for. */
  runSteps: z.array(z.int()),
  /** Whether the leak check kept its reason from the writer. */
  reasonRefused: z.boolean(),
  verdict: z.enum(ANNOTATION_VERDICTS),
  why: z.string(),
});
export type TestedAnnotation = z.infer<typeof testedAnnotationSchema>;

export const validationSchema = z.object({
  id: z.string(),
  /** Absent from the first release's, which refuted an annotation wherever no fix helped. */
  rule: z.literal(RULE).optional(),
  /** The log's name, or the id of a recorded run. */
  file: z.string(),
  /** The ids of the imported log, of the run, and of the label that holds the replays' counts. */
  log: z.string().nullable(),
  run: z.string().nullable(),
  label: z.string().nullable(),
  /** The model of the replays. */
  model: z.string().nullable(),
  numbering: z.enum(["entries", "steps"]),
  annotations: z.array(testedAnnotationSchema),
  /** The earliest decisive step found. `step` is numbered like the annotations, and null if no entry holds it. */
  earliest: z
    .object({
      agent: z.string(),
      step: z.int().nullable(),
      runStep: z.int(),
      kind: kindSchema.nullable().optional(),
      reason: z.string(),
      certified: z.boolean(),
    })
    .nullable(),
  /** Set if its annotations were not tested: why, and what to change, in words that other logs share. */
  leftOut: z.string().optional(),
  /** Replays from the end of a log that stops before its team would. */
  continuation: armSchema.nullable(),
  /** Replays and corrections that kept ending in an error. */
  errors: z.int(),
  /** False if a budget ran out. Its annotations are then `undecided`. */
  complete: z.boolean(),
});
export type Validation = z.infer<typeof validationSchema>;

/** Imported logs, and what came of testing annotations. Both are found by run with `ofRun`. */
export class Imports {
  readonly logs: Records<ImportedLog>;
  readonly validations: Records<Validation>;
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    this.logs = new Records(database, "import", importedLogSchema);
    this.validations = new Records(database, "validation", validationSchema);
  }

  /** The ids of the imported logs, those without a run included, in the order of their names. */
  ids(): string[] {
    const collator = new Intl.Collator("en", { numeric: true });
    return this.#database
      .all("SELECT key, json_extract(body, '$.file') AS file FROM documents WHERE kind = 'import' ORDER BY key")
      .sort((a, b) => collator.compare(String(a.file), String(b.file)))
      .map((row) => String(row.key));
  }

  /** Oldest first. */
  validationsOf(log: string): Validation[] {
    return this.#database
      .all(
        "SELECT body FROM documents WHERE kind = 'validation' AND json_extract(body, '$.log') = ? ORDER BY rowid",
        log,
      )
      .map((row) => parseStored(validationSchema, row.body, `a validation of log ${log}`));
  }
}
