import { createRequire } from "node:module";
import { z } from "zod";
import { budgetSchema } from "../models/budget.js";
import { priceSchema } from "../models/prices.js";
import { bundleSchema } from "../store/bundle.js";
import { STORE_FORMAT } from "../store/format.js";
import { workEventSchema } from "../trajectory/events.js";
import { jsonSchema } from "../trajectory/json.js";
import { serviceTierSchema } from "../trajectory/settings.js";

/** Two releases may prompt and decide differently, so a coordinator and its workers must run the same. */
export function release(): string {
  const { version } = createRequire(import.meta.url)("butfor/package.json") as { version: string };
  return `butfor ${version} (store format ${STORE_FORMAT})`;
}

export const idSchema = z.string().regex(/^[0-9a-f]+$/);

/** The one field that every release reads in the same place. */
export const envelopeSchema = z.object({ release: z.string() });

/** The data of a BullMQ job. The task's rows are in the job's log. */
export const orderSchema = envelopeSchema.extend({
  /** The coordinator's store, and the command that is working on it. */
  store: idSchema,
  command: idSchema,
  scope: idSchema,
  unit: z.string(),
  input: jsonSchema,
  seed: z.number(),
  system: z.object({ name: z.string(), version: z.string() }),
  /** The hashes of the scorer and fault modules that it needs, by their paths at the coordinator. */
  modules: z.record(z.string(), z.string()),
  budget: budgetSchema,
  prices: z.record(z.string(), priceSchema),
  serviceTier: serviceTierSchema.optional(),
  timeoutSeconds: z.number().optional(),
});
export type Order = z.infer<typeof orderSchema>;

const endingSchema = z.union([
  z.object({ error: z.object({ code: z.enum(["input", "budget", "interrupted", "fatal"]), message: z.string() }) }),
  z.object({ output: jsonSchema }),
]);
export type Ending = z.infer<typeof endingSchema>;

/** One entry of a job's log. The coordinator writes the first, and the last has the ending. */
export const entrySchema = z.object({
  rows: bundleSchema.optional(),
  events: z.array(workEventSchema).optional(),
  ending: endingSchema.optional(),
});
export type Entry = z.infer<typeof entrySchema>;
