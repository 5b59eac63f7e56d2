import { z } from "zod";
import { parseInput } from "./errors.js";
import { jsonSchema } from "./json.js";
import { modelRefSchema } from "./settings.js";
import { usageSchema } from "./usage.js";

const verdictSchema = z.enum([
  "decisive",
  "not-decisive",
  "survived",
  "undecided",
  "no-mistake",
  "not-editable",
  "untested",
]);
export type Verdict = z.infer<typeof verdictSchema>;

const BETWEEN = "It must be between 0 and 1";
const fraction = z.number().gt(0, BETWEEN).lt(1, BETWEEN);

/** How to label, as a user chooses it. */
export const methodChoiceSchema = z.object({
  search: z.enum(["all", "earliest", "fast"]).default("all"),
  test: z.enum(["sequential", "single"]).default("sequential"),
  alpha: fraction.default(0.05),
  /** A plain difference, in place of the default resolution. */
  minEffect: fraction.optional(),
  maxSamples: z.int().min(1).default(300),
  fixes: z.int().min(1).default(2),
});
export type MethodChoice = z.input<typeof methodChoiceSchema>;

/** The rule that makes labels today. A stored method that names none is the first release's. */
export const RULE = "curve-first";

/** A difference must not be missed if it is at least `minEffect`, and Cohen's h is at least `minH`. */
const methodSchema = methodChoiceSchema.extend({
  rule: z.literal(RULE).optional(),
  minEffect: fraction,
  minH: z.number().min(0).optional(),
});
export type Method = z.infer<typeof methodSchema>;

export function methodOf(choice: MethodChoice = {}): Method {
  const { minEffect, ...rest } = parseInput(methodChoiceSchema, choice, "The labelling method");
  return { rule: RULE, ...rest, ...(minEffect === undefined ? { minEffect: 0.1, minH: 0.6 } : { minEffect, minH: 0 }) };
}

/** At a `slip` the team's own retake does better. At a `blind-spot` only a corrector's fix does. */
export const kindSchema = z.enum(["slip", "blind-spot"]);
export type Kind = z.infer<typeof kindSchema>;

const correctorNameSchema = z.enum(["critic", "resample", "manual"]);

export const armSchema = z.object({
  successes: z.int(),
  trials: z.int(),
  /** The ids of the replays counted, in sample order. */
  runs: z.array(z.string()),
  /** Those that kept erring, or whose failure may not be the team's. They count against whatever is claimed. */
  unknown: z.array(z.string()).optional(),
  /** Set where the replay sampled nothing, so that its one trial stands for any number. */
  exact: z.literal(true).optional(),
});
export type Arm = z.infer<typeof armSchema>;

const comparison = {
  treated: armSchema,
  control: armSchema,
  effect: z.number().nullable(),
  interval: z.tuple([z.number(), z.number()]).nullable(),
};

/** One fix and its two-arm test. For `resample`, `action` is a retake that worked, if any did. */
const fixTestSchema = z.object({
  corrector: correctorNameSchema,
  action: jsonSchema,
  reason: z.string(),
  flags: z.array(z.string()),
  /** Set on the team's own retake, which measures a drop in its chance. Any other test is of a corrector's fix. */
  atDrop: z.literal(true).optional(),
  verdict: z.enum(["decisive", "not-decisive", "undecided"]),
  ...comparison,
});
export type FixTest = z.infer<typeof fixTestSchema>;

/** The arms are those of the fix that settled the verdict, and empty where nothing was tested. */
const stepVerdictSchema = z.object({
  step: z.int(),
  agent: z.string(),
  verdict: verdictSchema,
  /** Of a decisive step. It has none where its two arms alone were judged. */
  kind: kindSchema.optional(),
  /** Of a blind spot: the replays which show that the team had next to no chance after it. */
  aftermath: armSchema.optional(),
  /** The corrector suspected it, so it had a larger share of alpha. */
  suspect: z.literal(true).optional(),
  ...comparison,
  fixes: z.array(fixTestSchema),
  /** Why the step is undecided. */
  note: z.string().optional(),
});
export type StepVerdict = z.infer<typeof stepVerdictSchema>;

const blame = { step: z.int(), agent: z.string() };

/** The team's chance just before step `from` (treated) against its chance just before step `before` (control). */
const lookSchema = z.object({
  from: z.int().optional(),
  before: z.int(),
  result: z.enum(["no-drop", "drop", "undecided"]),
  ...comparison,
});
export type Look = z.infer<typeof lookSchema>;

/** What a search finds. It knows nothing of teams or models. */
export const findingSchema = z.object({
  /** C(τ). */
  decisive: z.array(z.object(blame)),
  earliest: z.object({ ...blame, reason: z.string(), action: jsonSchema, flags: z.array(z.string()) }).nullable(),
  /** Of the earliest error. */
  kind: kindSchema.nullable().optional(),
  /** The curve's last fall, after which the team had next to no chance. */
  pointOfNoReturn: z.object(blame).nullable().optional(),
  /** The last step at which one fix was found to save the run. Null unless all later steps were searched. */
  lastDecisive: z.object(blame).nullable(),
  certified: z.boolean(),
  /** Why it is not certified, a sentence for each thing that is left open. */
  open: z.array(z.string()).optional(),
  /** False where a verdict rests on one replay: `--test single`, temperature 0, or a model that ignores its seed. */
  confirmed: z.boolean(),
  steps: z.array(stepVerdictSchema),
  /** The team's own replays from just before each step that was sampled. The last `step` may be the run's length. */
  curve: z.array(armSchema.extend({ step: z.int() })).optional(),
  /** The tests of whether the curve stood higher before a slip. */
  looks: z.array(lookSchema).optional(),
  /** The one of them that starts from a restart. */
  curveCheck: lookSchema.nullable(),
  /** Set if trouble that is not the team's doing may explain the label. It is then neither certified nor exported. */
  hindered: z.literal(true).optional(),
  warnings: z.array(z.string()),
  /** False if a budget ran out before the search ended. */
  complete: z.boolean(),
});
export type Finding = z.infer<typeof findingSchema>;

/** A finding, with what it takes to repeat it. */
export const labelSchema = findingSchema.extend({
  id: z.string(),
  run: z.string(),
  system: z.object({ name: z.string(), version: z.string() }),
  model: modelRefSchema,
  temperature: z.number(),
  corrector: z.object({
    name: correctorNameSchema,
    model: modelRefSchema.nullable(),
    sawGold: z.boolean(),
    refusedCritiques: z.int(),
  }),
  method: methodSchema,
  seed: z.number(),
  /** Replays and corrections that kept ending in an error. They are tried again next time. */
  errors: z.int(),
  /** Of the corrector and of every replay asked for, whether paid for now or earlier. */
  usage: usageSchema,
});
export type Label = z.infer<typeof labelSchema>;

/** Every arm of a label. One replay may stand in several. */
export function armsOf({ steps, curve = [], looks = [], curveCheck }: Finding): Arm[] {
  const tests = [...steps.flatMap(({ fixes }) => fixes), ...looks, ...(curveCheck ? [curveCheck] : [])];
  return [
    ...tests.flatMap(({ treated, control }) => [treated, control]),
    ...steps.flatMap(({ aftermath }) => aftermath ?? []),
    ...curve,
  ];
}
