import type { z } from "zod";
import { settingsChoiceSchema } from "../job/options.js";
import { LOGS_HELP, stepBaseOption } from "../logs/options.js";
import { labellingSchema, ownSystems, searchOption, taskChoiceSchema } from "../runs/options.js";
import { flag, oneOrMore, text, texts, toggle } from "../trajectory/option.js";

/** What a log does not keep. */
export const surroundingsSchema = taskChoiceSchema.omit({ limit: true }).extend({
  tasks: flag(
    "--tasks <pack|path>",
    "tasks whose pages and files go to the logs that ask their question",
    taskChoiceSchema.shape.tasks.optional(),
    { read: "tasks" },
  ),
  world: settingsChoiceSchema.shape.world,
});

export const importSchema = settingsChoiceSchema.extend({
  logs: flag("<path...>", LOGS_HELP, oneOrMore(text)),
  system: ownSystems,
  ...surroundingsSchema.shape,
});
export type ImportOptions = z.output<typeof importSchema>;

export const validateSchema = importSchema.extend({
  logs: oneOrMore(text).optional(),
  /** Ids, or unique prefixes. */
  runs: texts.optional(),
  annotations: flag("--annotations <file...>", "more labels: CSV, JSON Lines or prediction files", texts.optional()),
  stepBase: stepBaseOption,
  entries: flag("--entries", "for stored runs, the files count the entries of their logs", toggle),
  onlyDisputed: flag("--only-disputed", "replay only where annotators differ or are uncertain", toggle),
  output: flag(
    "-o, --output <file>",
    "the proposed corrections, .csv or .jsonl (default: corrections.csv in the store)",
    text.optional(),
  ),
  ...labellingSchema.shape,
  search: searchOption("earliest"),
});
export type ValidateOptions = z.output<typeof validateSchema>;
