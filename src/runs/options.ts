import { z } from "zod";
import { modelChoiceSchema, settingsChoiceSchema, teamSchema } from "../job/options.js";
import { jsonObjectSchema } from "../trajectory/json.js";
import { methodChoiceSchema } from "../trajectory/label.js";
import { flag, natural, oneOrMore, positive, text, texts, toggle } from "../trajectory/option.js";
import { type Task, taskSchema } from "../trajectory/task.js";

/** Tasks without end, which only the command line knows of. */
export interface TaskPack {
  name: string;
  first(choice: { count?: number | undefined; seed: number }): Task[];
  /** The task with this id, if it is the pack's. */
  find(id: string): Task[];
}

const taskListSchema = z
  .array(z.strictObject(taskSchema.shape))
  .min(1)
  .refine((all) => new Set(all.map(({ id }) => id)).size === all.length, "two tasks have the same id");

/** A union would not say which task is wrong. */
const tasksSchema = z.custom<string | readonly z.input<typeof taskSchema>[]>().transform((value, context) => {
  if (typeof value === "string" || "first" in Object(value)) return value as string | TaskPack;
  const { data, error } = taskListSchema.safeParse(value);
  for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
  return data ?? z.NEVER;
});

export const taskChoiceSchema = z.object({
  tasks: flag("--tasks <pack|path>", "a built-in pack such as mixed, a task file or a scenario folder", tasksSchema, {
    read: "tasks",
  }),
  limit: flag("--limit <n>", "only the first n tasks (a pack has 20 unless told)", positive.optional()),
  scorer: flag(
    "--scorer <name|file>",
    "match, exact, numeric, quantity, gaia, assistantbench, judge or your own module",
    text.optional(),
  ),
  passMark: flag(
    "--pass-mark <x>",
    "the AssistantBench score that counts as success",
    z.number().gt(0).max(1).optional(),
  ),
  judgeModel: flag(
    "--judge-model <provider:name>",
    "the model of --scorer judge (default: the team's)",
    text.optional(),
  ),
  attachments: flag("--attachments <dir>", "where the tasks' files are", text.optional()),
});
export type TaskChoice = z.output<typeof taskChoiceSchema>;

export const ownSystems = flag(
  "--system <files>",
  "modules of the systems that are not built in; commas join several",
  oneOrMore(teamSchema).optional(),
  { read: "system" },
);

export const recordSchema = z.object({
  system: flag("--system <name|file>", "magentic-one, captain-agent, a team file or your own module", teamSchema, {
    read: "system",
  }),
  team: flag("--team <file>", "a fixed team for captain-agent, in JSON or YAML", text.optional()),
  options: flag(
    "--option <name=value>",
    "an option of the system: JSON, text or @FILE; repeatable",
    jsonObjectSchema.optional(),
    { read: "option" },
  ),
  ...taskChoiceSchema.shape,
  repeat: flag("--repeat <n>", "runs of each task", positive.default(1)),
  ...settingsChoiceSchema.shape,
});
export type RecordOptions = z.output<typeof recordSchema>;

export const runOperand = flag("<run>", "a run's id, or any unique prefix", text);

export const replaySchema = modelChoiceSchema.extend({
  run: runOperand,
  step: flag("--step <t>", "the step to fork at", natural),
  action: flag("--action <json|@file>", "the action to take instead", z.unknown().optional(), { read: "action" }),
  samples: flag("--samples <n>", "replays to make", positive.default(1)),
});
export type ReplayRequest = z.output<typeof replaySchema>;

const method = methodChoiceSchema.shape;

export const searchOption = (search: "all" | "earliest"): typeof method.search =>
  flag("--search <kind>", "which steps to test", method.search.unwrap().default(search));

/** How to label, whichever models replay. */
export const labellingSchema = z.object({
  ...method,
  search: searchOption("all"),
  corrector: flag("--corrector <kind>", "who writes fixes", z.enum(["critic", "resample"]).default("critic")),
  correctorModel: flag(
    "--corrector-model <provider:name>",
    "the corrector's model (default: the team's)",
    text.optional(),
  ),
  gold: flag("--no-gold", "withhold the gold answer from the critic", z.boolean().default(true)),
  fixes: flag("--fixes <n>", "fixes to try at a step", method.fixes),
  test: flag("--test <kind>", "single gives the literal one-replay result", method.test),
  alpha: flag("--alpha <x>", "chance of blaming any innocent step of a run", method.alpha),
  minEffect: flag(
    "--min-effect <x>",
    "the effect that must not be missed, in place of the default resolution",
    method.minEffect,
  ),
  maxSamples: flag("--max-samples <n>", "replays an arm", method.maxSamples),
  maxLabelCalls: flag(
    "--max-label-calls <n>",
    "give up on one label after so many model calls, stored ones included",
    positive.optional(),
  ),
});

export const labelChoiceSchema = modelChoiceSchema.extend(labellingSchema.shape);

export const labelRequestSchema = labelChoiceSchema.extend({
  runs: flag("[run...]", "ids of failed runs, or unique prefixes", texts.optional()),
  failures: flag("--failures", "label every failed recording in the store", toggle),
  step: flag("--step <t>", "test this step only", natural.optional()),
  action: flag("--action <json|@file>", "with --step, test this fix", z.unknown().optional(), { read: "action" }),
});
export type LabelRequest = z.input<typeof labelRequestSchema>;

export const pruneSchema = z.object({
  runs: flag("[run...]", "ids, or unique prefixes; each goes with its replays", texts.default([])),
  replays: flag("--replays", "remove only the steps of replays that labels count: of these runs, or of all", toggle),
  labels: flag("--labels", "remove a run even if it has a label or an imported log, and those too", toggle, {
    conflicts: ["replays"],
  }),
  dryRun: flag("--dry-run", "only say what would be removed", toggle),
});
