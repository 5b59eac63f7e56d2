import { z } from "zod";
import { flag, text } from "../trajectory/option.js";

export const LOGS_HELP = "Who&When logs: a folder, a file, JSON Lines or Parquet";

export const stepBaseOption = flag(
  "--step-base <n>",
  "the number that those files give the first step (default: 0)",
  z.literal([0, 1]).optional(),
);

export const lintSchema = z.object({
  logs: flag("<path>", LOGS_HELP, text),
  attachments: flag("--attachments <dir>", "where the tasks' files are", text.optional()),
});
