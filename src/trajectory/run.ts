import { z } from "zod";
import { jsonObjectSchema, jsonSchema } from "./json.js";
import { logEntrySchema } from "./log.js";
import { type ModelRef, modelRefSchema, settingsSchema, UNNAMED_MODEL } from "./settings.js";
import { usageSchema } from "./usage.js";

/** `success` is Z=0 and `failure` is Z=1. An `error` is neither, and is never labelled. */
export const outcomeSchema = z.enum(["success", "failure", "error"]);
export type Outcome = z.infer<typeof outcomeSchema>;

export const updateSchema = z.strictObject({
  set: jsonObjectSchema.optional(),
  append: z.record(z.string(), z.array(jsonSchema)).optional(),
});
export type StoredUpdate = z.infer<typeof updateSchema>;

export const stepSchema = z.object({
  step: z.int(),
  turn: z.string(),
  agent: z.string(),
  editable: z.boolean(),
  /** Null where there was no decision, or no valid one. */
  action: jsonSchema,
  /** Why the agent produced no valid action. Such a step ends its run. */
  invalid: z.string().optional(),
  update: updateSchema,
  log: z.array(logEntrySchema),
  /** Changes to the workspace: path to content hash, or null for a deleted file. */
  files: z.record(z.string(), z.string().nullable()),
  /** Journal keys of the model calls behind the action, parse retries included. */
  calls: z.array(z.string()),
  usage: usageSchema,
  /** Things that may make the outcome an artefact, such as `missing-package:pandas`. */
  flags: z.array(z.string()),
  /** Of team and workspace after the step. */
  hash: z.string(),
});
export type Step = z.infer<typeof stepSchema>;

/** What a branch does at its fork step. */
const interventionSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("keep") }),
  z.object({ kind: z.literal("replace"), action: jsonSchema }),
  /** Decide the step afresh: with `model`, or else with the agent's own. At step 0 that is a restart. */
  z.object({ kind: z.literal("retake"), model: modelRefSchema.optional() }),
]);
export type Intervention = z.infer<typeof interventionSchema>;

export const systemRefSchema = z.object({
  name: z.string(),
  version: z.string(),
  options: jsonObjectSchema,
  /** The module that a user's own system was loaded from. */
  path: z.string().optional(),
  /** Of the code that made the run. */
  fingerprint: z.string().optional(),
});
export type SystemRef = z.infer<typeof systemRefSchema>;

/** A run without its steps. */
export const runHeaderSchema = z.object({
  id: z.string(),
  /** Its id under the task's first gold answer and scorer, if those were others. */
  firstId: z.string().optional(),
  /** `key` is a hash of the whole task; it scopes the frozen world and the journal. */
  task: z.object({ id: z.string(), key: z.string() }),
  system: systemRefSchema,
  settings: settingsSchema,
  /** What the team was told about its sandbox. */
  environment: z.string(),
  seed: z.number(),
  fork: z.object({ parent: z.string(), step: z.int(), intervention: interventionSchema, sample: z.int() }).nullable(),
  /** Set on a run that was rebuilt from a log, and on its branches: what had to be substituted. */
  substitutions: z.array(z.string()).nullable(),
  outcome: outcomeSchema,
  answer: z.string().nullable(),
  score: z.number().nullable(),
  /** Why the run ended; for an `error`, its cause. */
  stop: z.string(),
  length: z.int(),
  /** How many actions were sampled from the fork on. With none, the outcome is exact. */
  decisions: z.int(),
  /** Of the run's own steps, whether paid for or read from the journal. */
  usage: usageSchema,
  /** The models that the provider says served those steps. */
  servedBy: z.array(z.string()),
  /** Of all its steps, inherited ones too. */
  flags: z.array(z.string()),
  startHash: z.string(),
  /** Set on a replay that `prune` has emptied. Its own steps keep their agent, flags and usage, and the first its action. */
  pruned: z.literal(true).optional(),
  /** Kept by `prune`, so that a model that repeats itself is still found out. */
  said: z.object({ hash: z.string(), opening: z.string(), longest: z.number() }).optional(),
});
export type RunHeader = z.infer<typeof runHeaderSchema>;

/** Seeds derive from this, so a run that is scored anew makes the calls that it made before, and pays for none. */
export const firstIdOf = (run: Pick<RunHeader, "id" | "firstId">): string => run.firstId ?? run.id;

/** `steps` runs from step 0, so a branch's begin with its parent's. */
export interface Run extends RunHeader {
  readonly steps: readonly Step[];
}

/** Whether a fork takes a run's first decision again, and so owes nothing to the run. */
export const isRestart = (
  steps: Run["steps"],
  { step, intervention }: { step: number; intervention: Intervention },
): boolean =>
  intervention.kind === "retake" && !intervention.model && !steps.slice(0, step).some(({ editable }) => editable);

/** The team's model. Where a program chose its own, it is one that served the run. */
export function modelOf({ settings: { model }, servedBy: [served] }: Pick<Run, "settings" | "servedBy">): ModelRef {
  return model.id === UNNAMED_MODEL && served !== undefined ? { ...model, id: `openai:${served}` } : model;
}
