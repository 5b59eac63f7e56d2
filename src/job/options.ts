import { z } from "zod";
import type { GivenSystem } from "../drivers/turns/define.js";
import { budgetSchema } from "../models/budget.js";
import type { System } from "../replay/system.js";
import { flag, natural, positive, text, texts, toggle } from "../trajectory/option.js";
import { serviceTierSchema, worldSettingsSchema } from "../trajectory/settings.js";

export const DEFAULT_CONCURRENCY = 8;

/** How work is done, whatever is asked for. */
export const jobSchema = z.object({
  store: flag("--store <dir>", "where runs, calls and labels are kept", text.default(".butfor")),
  seed: flag("--seed <n>", "every other seed derives from it", natural.default(0)),
  concurrency: flag("-j, --concurrency <n>", "model calls in flight", positive.default(DEFAULT_CONCURRENCY)),
  queue: flag(
    "--queue <url>",
    "a Redis through which workers do record, generate, label, validate and study",
    text.optional(),
  ),
  ...budgetSchema.shape,
  prices: flag("--prices <file>", "prices that override the built-in ones", text.optional()),
  timeout: flag(
    "--timeout <seconds>",
    "when to give up on one call and try again (default: 300)",
    z.number().positive().optional(),
  ),
  serviceTier: flag("--service-tier <tier>", "OpenAI's flex is cheaper and slower", serviceTierSchema.optional()),
  trust: flag(
    "--trust <name>",
    "let stored runs use this module, address or the like, from now on; repeatable",
    texts.optional(),
  ),
  trace: flag("--trace", "let LangSmith's variables upload prompts", toggle),
});

/** Models as a user names them. What is left out of a replay's is taken from its run. */
export const modelChoiceSchema = z.object({
  model: flag("--model <provider:name>", "default: sim, or a program's or a replayed run's own", text.optional()),
  baseUrl: flag("--base-url <url>", "address of an OpenAI-compatible server", text.optional()),
  agentModels: flag(
    "--agent-model <agent=model>",
    "another model for one agent; repeatable",
    z.record(z.string(), text).optional(),
  ),
  temperature: flag("--temperature <x>", "default: 1, or a replayed run's own", z.number().min(0).max(2).optional()),
  maxOutputTokens: flag(
    "--max-output-tokens <n>",
    "longest reply to one call; it is recorded with the run",
    positive.optional(),
  ),
});
export type ModelChoice = z.output<typeof modelChoiceSchema>;

export const worldSchema = z.strictObject({
  ...worldSettingsSchema.shape,
  embeddingModel: flag("--embedding-model <provider:name>", "retrieve agents and tools by embedding", text.optional()),
  visionModel: flag("--vision-model <provider:name>", "the model that describes images", text.optional()),
});

/** All that the settings of a new run are made from. */
export const settingsChoiceSchema = modelChoiceSchema.extend({ world: worldSchema.optional() });
export type SettingsChoice = z.output<typeof settingsChoiceSchema>;

/** A system, with the file that it was loaded from if the command line did so. */
export interface Team {
  system: System;
  path?: string | undefined;
}

/** The command line and the library each turn a system into a `Team` first, which keeps the drivers out of `--help`. */
export const teamSchema = z.custom(
  (value) => typeof Object(value).system === "object",
  "expected a system, from defineSystem, program, butfor/systems or await fromLangGraph",
) as z.ZodType<Team, GivenSystem>;
