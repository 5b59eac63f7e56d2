import { z } from "zod";
import { LOG_SUBSETS, logEntrySchema } from "../trajectory/log.js";
import type { Message } from "../trajectory/message.js";
import type { Run } from "../trajectory/run.js";
import type { Database } from "./database.js";
import { Prompts } from "./prompts.js";
import { Records } from "./records.js";
import { firstKeyOf } from "./scopes.js";

const copySchema = z.object({
  subset: z.enum(LOG_SUBSETS).optional(),
  /** Left out if the system has no log format of its own. */
  log: z
    .object({
      history: z.array(logEntrySchema).readonly(),
      profiles: z.record(z.string(), z.string()).optional(),
      entryOfStep: z.array(z.int().nullable()).readonly(),
    })
    .optional(),
});
type Copy = z.infer<typeof copySchema>;

/** A run as a user's own system wrote it out: its log, and each step's view, which is kept like a prompt. */
export class Copies {
  readonly #database: Database;
  readonly #records: Records<Copy>;
  readonly #views: Prompts;

  constructor(database: Database) {
    this.#database = database;
    this.#records = new Records(database, "copy", copySchema);
    this.#views = new Prompts(database);
  }

  /** Each view is asked for in turn, since together they grow with the square of the run's length. */
  save({ id, task, steps }: Run, copy: Copy, viewAt: (step: number) => Message[]): void {
    const scope = firstKeyOf(this.#database, task.key);
    const checked = copySchema.parse(copy);
    for (const { step, editable } of steps) this.#views.save(scope, `${id} ${step}`, editable ? viewAt(step) : []);
    this.#records.save(id, checked, { scope: task.key, run: id });
  }

  find(run: string): Copy | undefined {
    return this.#records.find(run);
  }

  view({ id, task }: Run, step: number): Message[] | undefined {
    return this.#views.find(firstKeyOf(this.#database, task.key), `${id} ${step}`);
  }
}
