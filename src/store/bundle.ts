import { z } from "zod";
import { jsonIn } from "../files/parse-json.js";
import { callSchema } from "../models/contracts.js";
import { jsonSchema } from "../trajectory/json.js";
import { outcomeSchema } from "../trajectory/run.js";
import { insertBlob } from "./contents.js";
import { bytesOf, type Database, type Row } from "./database.js";
import { SAVE_RUN } from "./runs.js";
import { firstKeyOf } from "./scopes.js";
import { damaged, packText, unpackText } from "./stored-json.js";

/** Rows travel as the text that they are stored as, so that they arrive byte for byte. */
const jsonText = (schema: z.ZodType): z.ZodType<string> =>
  z.string().refine((text) => schema.safeParse(jsonIn(text)).success, "it is not the JSON that such a row holds");

const key = z.string().regex(/^[^\0]+$/);
const body = jsonText(jsonSchema);
const bytes = z.base64();

/** Rows of one task. They do not name it, so a bundle cannot reach another task's. */
export const bundleSchema = z.object({
  tasks: z.array(z.object({ body })),
  blobs: z.array(z.object({ content: bytes })),
  frozen: z.array(z.object({ key, body })),
  calls: z.array(z.object({ key, body: jsonText(callSchema) })),
  prompts: z.array(z.object({ key, base: key.nullable(), shared: z.int().min(0), rest: bytes })),
  runs: z.array(
    z.object({ id: key, parent: key.nullable(), outcome: outcomeSchema, setup: key, header: body, steps: bytes }),
  ),
  records: z.array(z.object({ kind: key, key, run: key.nullable(), body })),
});
export type Bundle = z.infer<typeof bundleSchema>;
type Table = keyof Bundle;

const TABLES = bundleSchema.keyof().options;
const storedName = (table: Table): string => (table === "records" ? "documents" : table);

// By way of the parents, because runs have no index on their scope.
const RUNS_OF_TASK = `WITH RECURSIVE family (id) AS (
    SELECT id FROM runs WHERE parent IS NULL AND scope = ?
    UNION ALL SELECT runs.id FROM family JOIN runs ON runs.parent = family.id)
  SELECT id FROM family`;

const OF_TASK: Record<Table, string> = {
  tasks: "scope = ?",
  blobs: "hash IN (SELECT hash FROM blob_uses WHERE scope = ?)",
  frozen: "scope = ?",
  calls: "scope = ?",
  prompts: "scope = ?",
  runs: `id IN (${RUNS_OF_TASK})`,
  records: `run IN (${RUNS_OF_TASK})`,
};

/** Kept under the task's first key. */
const SHARED: readonly Table[] = ["blobs", "frozen", "calls", "prompts"];

function select(database: Database, table: Table, condition: string, value: string): Row[] {
  const columns = bundleSchema.shape[table].element.keyof().options;
  const plain = (cell: unknown): unknown => {
    if (table === "calls") return unpackText(cell, "a call");
    return typeof cell === "object" && cell !== null ? bytesOf(cell).toString("base64") : cell;
  };
  return database
    .all(`SELECT ${columns.join(", ")} FROM ${storedName(table)} WHERE ${condition} ORDER BY rowid`, value)
    .map((row) => Object.fromEntries(columns.map((column) => [column, plain(row[column])])));
}

const bundleOf = (rowsOf: (table: Table) => Row[]): Bundle =>
  Object.fromEntries(TABLES.map((table) => [table, rowsOf(table)])) as Bundle;

/** All that the store holds of one task. */
export function packTask(database: Database, scope: string): Bundle {
  const first = firstKeyOf(database, scope);
  return database.transaction(() =>
    bundleOf((table) => select(database, table, OF_TASK[table], SHARED.includes(table) ? first : scope)),
  );
}

/** For a store of one task. Each call of the result packs the rows written since the last, if there are any. */
export function trackChanges(database: Database): () => Bundle | undefined {
  database.exec("CREATE TEMP TABLE changed (source TEXT, place INTEGER)");
  for (const table of TABLES) {
    for (const change of ["INSERT", "UPDATE"]) {
      database.exec(`CREATE TEMP TRIGGER ${table}_${change} AFTER ${change} ON ${storedName(table)}
        BEGIN INSERT INTO changed VALUES ('${table}', new.rowid); END`);
    }
  }
  return () => {
    const sources = database.all("SELECT DISTINCT source FROM changed").map((row) => row.source);
    if (sources.length === 0) return undefined;
    const changed = "rowid IN (SELECT place FROM changed WHERE source = ?)";
    const bundle = bundleOf((table) => (sources.includes(table) ? select(database, table, changed, table) : []));
    database.run("DELETE FROM changed");
    return bundle;
  };
}

/**
 * Adds rows by the store's own rules: the first call, result of the world or finished run wins, and the last record,
 * unless the bundle is `old`. Returns how many of its frozen results differ from those that the store holds.
 */
export function unpackTask(database: Database, scope: string, bundle: Bundle, { old = false } = {}): number {
  const decoded = (text: string): Buffer => Buffer.from(text, "base64");
  return database.transaction(() => {
    for (const { body } of bundle.tasks) database.run("INSERT OR IGNORE INTO tasks VALUES (?, ?)", scope, body);
    const first = firstKeyOf(database, scope);
    for (const { content } of bundle.blobs) insertBlob(database, first, decoded(content));
    for (const { key, body } of bundle.calls) {
      database.run("INSERT OR IGNORE INTO calls VALUES (?, ?, ?)", first, key, packText(body));
    }
    for (const { key, base, shared, rest } of bundle.prompts) {
      if (base !== null && !database.get("SELECT 1 FROM prompts WHERE scope = ? AND key = ?", first, base)) {
        throw damaged(`prompt ${key}`, `prompt ${base} is missing`);
      }
      database.run("INSERT OR IGNORE INTO prompts VALUES (?, ?, ?, ?, ?)", first, key, base, shared, decoded(rest));
    }
    for (const { id, parent, outcome, setup, header, steps } of bundle.runs) {
      database.run(SAVE_RUN, id, scope, parent, outcome, setup, header, decoded(steps));
    }
    for (const { kind, key, run, body } of bundle.records) {
      const insert = `INSERT OR ${old ? "IGNORE" : "REPLACE"} INTO documents VALUES (?, ?, ?, ?, ?)`;
      database.run(insert, kind, key, scope, run, body);
    }
    let conflicts = 0;
    for (const { key, body } of bundle.frozen) {
      if (database.run("INSERT OR IGNORE INTO frozen VALUES (?, ?, ?)", first, key, body) > 0) continue;
      if (database.get("SELECT 1 FROM frozen WHERE scope = ? AND key = ? AND body != ?", first, key, body)) conflicts++;
    }
    return conflicts;
  });
}

/** Points a task that has a scorer module at this machine's copy of it. Where a scorer lives is no part of a task's key. */
export function moveScorer(database: Database, scope: string, pathHere: (path: string) => string): void {
  const path = database.get("SELECT body ->> '$.scorer.path' AS path FROM tasks WHERE scope = ?", scope)?.path;
  if (typeof path !== "string") return;
  database.run("UPDATE tasks SET body = json_set(body, '$.scorer.path', ?) WHERE scope = ?", pathHere(path), scope);
}
