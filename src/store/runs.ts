import { LRUCache } from "lru-cache";
import { z } from "zod";
import { refuse } from "../trajectory/errors.js";
import { type Run, type RunHeader, runHeaderSchema, type Step, stepSchema } from "../trajectory/run.js";
import { saidIn } from "../trajectory/said.js";
import type { Contents } from "./contents.js";
import type { Database, Row } from "./database.js";
import { compress, damaged, decompress, parseStored } from "./stored-json.js";

const SETUP = { system: true, settings: true, environment: true, substitutions: true } as const;
const setupSchema = runHeaderSchema.pick(SETUP);
const ownHeaderSchema = runHeaderSchema.omit(SETUP);
const stepsSchema = z.array(stepSchema);

/** A finished run is never replaced, except one that ended in `error`. */
export const SAVE_RUN = `INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
  SET outcome = excluded.outcome, setup = excluded.setup, header = excluded.header, steps = excluded.steps
  WHERE runs.outcome = 'error'`;

/** A branch's row holds only its own steps. What thousands of branches have in common is kept once, as a blob. */
export class Runs {
  readonly #database: Database;
  readonly #contents: Contents;
  readonly #setups = new LRUCache<string, z.infer<typeof setupSchema>>({ max: 256 });
  readonly #parents = new LRUCache<string, Run>({ max: 64 });

  constructor(database: Database, contents: Contents) {
    this.#database = database;
    this.#contents = contents;
  }

  /** Returns the run that the store holds. */
  save(run: Run): Run {
    const { steps, system, settings, environment, substitutions, ...header } = run;
    const setup = Buffer.from(JSON.stringify({ system, settings, environment, substitutions }));
    const changes = this.#database.run(
      SAVE_RUN,
      run.id,
      run.task.key,
      run.fork?.parent ?? null,
      run.outcome,
      this.#contents.saveBlob(run.task.key, setup),
      JSON.stringify(header),
      compress(JSON.stringify(steps.slice(run.fork?.step ?? 0))),
    );
    return changes > 0 ? run : this.load(run.id);
  }

  /** Leaves of a replay what a label and an export read of it. */
  empty(run: Run): void {
    const { id, steps, fork } = run;
    const own = steps.slice(fork?.step).map((step, index): Step => {
      return { ...step, action: index === 0 ? step.action : null, update: {}, log: [], files: {}, calls: [], hash: "" };
    });
    const sql = "UPDATE runs SET header = json_patch(header, ?), steps = ? WHERE id = ?";
    this.#database.run(sql, JSON.stringify({ pruned: true, ...saidIn(run) }), compress(JSON.stringify(own)), id);
  }

  find(id: string): Run | undefined {
    const row = this.#database.get("SELECT setup, header, steps FROM runs WHERE id = ?", id);
    if (!row) return undefined;
    const header = this.#header(row);
    const own = parseStored(stepsSchema, decompress(row.steps, `run ${id}`), `run ${id}`);
    const inherited = header.fork ? this.#parent(header.fork.parent).steps.slice(0, header.fork.step) : [];
    return { ...header, steps: [...inherited, ...own] };
  }

  hasEnded(id: string): boolean {
    return this.#database.get("SELECT 1 FROM runs WHERE id = ? AND outcome != 'error'", id) !== undefined;
  }

  /** Takes an id or any unique prefix of one. */
  load(prefix: string): Run {
    const ids = /^[0-9a-f]+$/.test(prefix)
      ? this.#database.texts("SELECT id FROM runs WHERE id >= ? AND id < ? LIMIT 4", prefix, `${prefix}g`)
      : [];
    if (ids.length > 1) refuse(`"${prefix}" begins several run ids (${ids.join(", ")}). Give more of the id.`);
    const run = ids[0] === undefined ? undefined : this.find(ids[0]);
    return run ?? refuse(`There is no run "${prefix}" in ${this.#database.path}. See "butfor list", or check --store.`);
  }

  /** The direct branches of a run, or with null the recordings. */
  list(parent: string | null): RunHeader[] {
    return this.#database
      .all("SELECT setup, header FROM runs WHERE parent IS ?", parent)
      .map((row) => this.#header(row))
      .sort(byPlace);
  }

  /** The direct branch that was made last. */
  latestBranch(parent: string): RunHeader | undefined {
    const sql = "SELECT setup, header FROM runs WHERE parent = ? ORDER BY rowid DESC LIMIT 1";
    const row = this.#database.get(sql, parent);
    return row && this.#header(row);
  }

  /** The recordings that have since been scored with another gold answer or scorer. */
  rescored(): Set<string> {
    const rows = this.#database.all(
      `SELECT id, scope != first_value(scope) OVER alike AS old
       FROM runs JOIN tasks USING (scope) WHERE parent IS NULL AND outcome != 'error'
       WINDOW alike AS (PARTITION BY coalesce(header ->> '$.firstId', id) ORDER BY tasks.rowid DESC)`,
    );
    return new Set(rows.filter(({ old }) => old).map(({ id }) => String(id)));
  }

  #parent(id: string): Run {
    const run = this.#parents.get(id) ?? this.find(id);
    if (!run) throw damaged(`run ${id}`, "it is missing, and has branches");
    this.#parents.set(id, run);
    return run;
  }

  #header(row: Row): RunHeader {
    const hash = String(row.setup);
    const setup = this.#setups.get(hash) ?? parseStored(setupSchema, this.#contents.loadBlob(hash), `setup ${hash}`);
    this.#setups.set(hash, setup);
    return { ...parseStored(ownHeaderSchema, row.header, "a run"), ...setup };
  }
}

const collator = new Intl.Collator("en", { numeric: true });

/** Not by time of arrival, which would make a listing depend on concurrency. */
function byPlace(a: RunHeader, b: RunHeader): number {
  return (
    collator.compare(a.system.name, b.system.name) ||
    collator.compare(a.task.id, b.task.id) ||
    (a.fork?.step ?? 0) - (b.fork?.step ?? 0) ||
    (a.fork?.sample ?? 0) - (b.fork?.sample ?? 0) ||
    (a.id < b.id ? -1 : 1)
  );
}
