import { resolve } from "node:path";
import { z } from "zod";
import { faultChoiceSchema } from "../intervention/faults/choice.js";
import { modelChoiceSchema, teamSchema, worldSchema } from "../job/options.js";
import { labellingSchema, ownSystems, recordSchema, searchOption } from "../runs/options.js";
import { flag, oneOrMore, positive, text, texts, toggle } from "../trajectory/option.js";

const folder = {
  output: flag("-o, --output <dir>", "the dataset's folder", text),
  inputs: flag("--inputs", "also export what each agent saw", toggle),
};

const modulePath = text.transform((path) => resolve(path));

export const generateSchema = recordSchema.extend({
  system: flag(
    "--system <names|files>",
    "magentic-one, captain-agent or your own module; commas join several",
    oneOrMore(teamSchema),
    { read: "system" },
  ),
  limit: flag("--limit <n>", "only the first n tasks (a pack has no end unless told)", positive.optional()),
  repeat: flag("--repeat <n>", "the most runs of one task by one system (default: 10)", positive.optional()),
  count: flag("--count <n>", "how many logs the folder is to hold", positive),
  ...folder,
  inject: flag("--inject", "plant faults in runs that succeed", z.union([z.boolean(), faultChoiceSchema]).optional()),
  faults: flag("--faults <file>", "more faults to plant, in YAML, JSON or a module", text.optional()),
  onlyFaults: flag("--only-faults <names>", "plant only these; commas join several", texts.optional()),
  patience: flag(
    "--patience <n>",
    "stop after n runs in a row that give no log (default: 500, or 25 that were labelled)",
    positive.optional(),
  ),
  skipErrors: flag("--skip-errors", "leave out a run that keeps ending in an error, instead of stopping", toggle),
  keepFlagged: flag(
    "--keep-flagged",
    "also label runs that lack the web, a search, an attachment or a vision model",
    toggle,
  ),
  ...labellingSchema.shape,
  search: searchOption("earliest"),
});
export type GenerateOptions = z.output<typeof generateSchema>;

export const exportSchema = z.object({
  runs: flag("[run...]", "ids of labelled runs, or of imported logs", texts.optional()),
  labelled: flag("--labelled", "export every recorded run that has a label", toggle),
  imported: flag("--imported", "export every imported log, as it was read", toggle),
  ...folder,
});
export type ExportOptions = z.output<typeof exportSchema>;

const { sandbox, web, search, allowHosts, render } = worldSchema.shape;

export const verifySchema = modelChoiceSchema.extend({
  folder: flag("<dir>", "a folder that generate or export wrote", text),
  system: ownSystems,
  scorer: flag("--scorer <file>", "the scorer module, if the dataset was made with one", modulePath.optional()),
  fresh: flag("--fresh <n>", "also test each label with n new replays an arm", positive.optional()),
  limit: flag("--limit <n>", "with --fresh, only the first n labels", positive.optional()),
  world: z
    .strictObject({
      sandbox: flag("--sandbox <kind>", "where code runs (default: as recorded)", sandbox.unwrap().optional()),
      web: flag("--web <kind>", "live, if the dataset was made so", web.unwrap().optional()),
      ...{ search, allowHosts, render },
    })
    .optional(),
});
export type VerifyOptions = z.output<typeof verifySchema>;
