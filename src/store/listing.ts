import { z } from "zod";
import { outcomeSchema } from "../trajectory/run.js";
import type { Database, Value } from "./database.js";
import { ANNOTATION_VERDICTS } from "./imports.js";
import { decompress, parseStored } from "./stored-json.js";

const listedRunSchema = z.object({
  id: z.string(),
  task: z.string(),
  question: z.string(),
  team: z.string(),
  model: z.string(),
  outcome: outcomeSchema,
  answer: z.string().nullable(),
  length: z.int(),
  agents: z.array(z.string()),
  origin: z.enum(["recorded", "replayed", "imported"]),
  /** Of its best label. `step` and `agent` are the earliest error's. */
  label: z
    .object({
      id: z.string(),
      model: z.string(),
      certified: z.boolean(),
      oldRule: z.boolean(),
      step: z.int().nullable(),
      agent: z.string().nullable(),
    })
    .nullable(),
  /** The label's standing, then the verdicts on its annotations. */
  verdicts: z.array(z.string()),
});
export type ListedRun = z.infer<typeof listedRunSchema>;

export interface RunFilter {
  /** Words that must all be in the id, the task, the question, the answer, the team, the model or an agent's name. */
  words?: string | undefined;
  outcome?: string | undefined;
  team?: string | undefined;
  agent?: string | undefined;
  verdict?: string | undefined;
}

/** How many runs of a team have their earliest error at one place. */
const blameCountSchema = listedRunSchema.pick({ team: true, model: true, origin: true, length: true }).extend({
  agent: z.string(),
  step: z.int(),
  oldRule: z.coerce.boolean(),
  runs: z.int(),
  certified: z.int(),
});
export type BlameCount = z.infer<typeof blameCountSchema>;

/** The standing of a label that names no rule. It is also listed beside the verdicts of such a validation. */
const OLD_RULE = "old-rule";
const verdictsSchema = z.array(z.enum([...ANNOTATION_VERDICTS, OLD_RULE]));

export interface LogVerdicts {
  verdicts: z.infer<typeof verdictsSchema>;
  /** The model of the replays behind them. */
  testedWith: string | null;
}

const speakersSchema = z.array(z.object({ agent: z.string() }));

const QUESTION_SHOWN = 300;

const RUN_FIELDS = `SELECT json_object(
    'id', runs.id, 'outcome', outcome, 'task', header -> '$.task.id', 'answer', header -> '$.answer',
    'length', header -> '$.length', 'question', tasks.body -> '$.question',
    'team', CAST(content AS TEXT) -> '$.system.name', 'model', CAST(content AS TEXT) -> '$.settings.model.id',
    'origin', CASE WHEN parent IS NOT NULL THEN 'replayed'
      WHEN json_type(CAST(content AS TEXT), '$.substitutions') = 'array' THEN 'imported' ELSE 'recorded' END) AS body
  FROM runs JOIN tasks USING (scope) JOIN blobs ON hash = setup WHERE runs.id = ?`;

// A test of an edit labels no run. Nor must an unfinished label, or an older rule's, hide a whole one of today's.
const BEST_LABEL = `SELECT json_object(
    'id', key, 'model', body -> '$.model.id', 'certified', body -> '$.certified',
    'oldRule', json(iif(body ->> '$.method.rule' IS NULL, 'true', 'false')),
    'step', body -> '$.earliest.step', 'agent', body -> '$.earliest.agent') AS body
  FROM documents INDEXED BY documents_by_run WHERE run = ? AND kind = 'label'
    AND documents.body ->> '$.corrector.name' != 'manual'
  ORDER BY documents.body ->> '$.method.rule' IS NULL OR NOT documents.body ->> '$.complete',
    documents.body ->> '$.certified' DESC, documents.body ->> '$.earliest.step' NULLS LAST,
    documents.body ->> '$.lastDecisive' IS NULL, rowid DESC LIMIT 1`;

const VERDICTS = `(SELECT iif(body ->> '$.rule' IS NULL, json_insert(list, '$[#]', '${OLD_RULE}'), list)
  FROM (SELECT json_group_array(DISTINCT value ->> '$.verdict') AS list FROM json_each(body, '$.annotations')))`;

const LATEST_VERDICTS = `SELECT ${VERDICTS} AS body FROM documents INDEXED BY documents_by_run
  WHERE run = ? AND kind = 'validation' ORDER BY rowid DESC LIMIT 1`;

// An error is the only outcome that can change in place.
const CHANGED = `SELECT id FROM runs WHERE parent IS NULL AND rowid > ?
  UNION SELECT run FROM documents WHERE rowid > ? AND +kind IN ('label', 'validation') AND run IS NOT NULL
  UNION SELECT id FROM listing WHERE outcome = 'error'`;

/** Text as a column can hold it. */
const column = (text: string): string => text.replaceAll("\0", " ");

function standingOf(label: ListedRun["label"]): string {
  if (!label) return "unlabelled";
  if (label.oldRule) return OLD_RULE;
  if (!label.certified) return "uncertified";
  return label.step === null ? "no-decisive-error" : "certified";
}

/**
 * Finds recordings, and replays that have a label. Labels are too large to read on every query, so what is filtered
 * is kept in a temporary table, which catches up with whatever any process has added.
 */
export class RunListing {
  readonly #database: Database;
  #seen = { runs: 0, records: 0, layout: 0 };

  constructor(database: Database) {
    this.#database = database;
    database.exec(`CREATE TEMP TABLE IF NOT EXISTS listing (
      id TEXT PRIMARY KEY, place INTEGER, outcome TEXT, team TEXT, agent TEXT, verdicts TEXT, words TEXT, body TEXT)`);
  }

  /** Any run, listed or not. */
  describe(id: string): ListedRun {
    const { question, ...run } = this.#read(id);
    return { ...run, question: question.slice(0, QUESTION_SHOWN) };
  }

  /** Newest first. */
  find(filter: RunFilter, offset: number, limit: number): { total: number; rows: ListedRun[] } {
    this.#catchUp();
    const words = (filter.words ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const conditions = [
      ["outcome = ?", filter.outcome],
      ["team = ?", filter.team],
      ["agent = ?", filter.agent],
      ["instr(verdicts, ?)", filter.verdict && JSON.stringify(filter.verdict)],
      ...words.map((word) => ["instr(words, ?)", word]),
    ].filter(([, value]) => value);
    const from = `FROM listing WHERE ${["true", ...conditions.map(([sql]) => sql)].join(" AND ")}`;
    const values: Value[] = conditions.map(([, value = ""]) => column(value));
    return {
      total: Number(this.#database.get(`SELECT count(*) AS total ${from}`, ...values)?.total),
      rows: this.#database
        .all(`SELECT body ${from} ORDER BY place DESC LIMIT ? OFFSET ?`, ...values, limit, offset)
        .map((row) => parseStored(listedRunSchema, row.body, "a listed run")),
    };
  }

  /** The values that each filter can take. */
  choices(): Record<"outcome" | "team" | "agent" | "verdict", string[]> {
    this.#catchUp();
    const distinct = (name: string, from = "listing"): string[] =>
      this.#database.texts(`SELECT DISTINCT ${name} FROM ${from} WHERE ${name} IS NOT NULL ORDER BY 1`);
    const verdict = distinct("value", "(SELECT DISTINCT verdicts FROM listing), json_each(verdicts)");
    return { outcome: distinct("outcome"), team: distinct("team"), agent: distinct("agent"), verdict };
  }

  blames(): BlameCount[] {
    this.#catchUp();
    const rows = this.#database.all(
      `SELECT team, agent, body ->> '$.label.model' AS model, body ->> '$.label.step' AS step,
         body ->> '$.length' AS length, body ->> '$.origin' AS origin, body ->> '$.label.oldRule' AS oldRule,
         count(*) AS runs, sum(body ->> '$.label.certified') AS certified
       FROM listing WHERE agent IS NOT NULL GROUP BY 1, 2, 3, 4, 5, 6, 7`,
    );
    return rows.map((row) => blameCountSchema.parse(row));
  }

  /** The replays of a run that have replays of their own. */
  forkedAgain(parent: string): Set<string> {
    const sql = "SELECT id FROM runs AS own WHERE parent = ? AND EXISTS (SELECT 1 FROM runs WHERE parent = own.id)";
    return new Set(this.#database.texts(sql, parent));
  }

  /** The replays whose ids begin so, other than those that are listed for their label. */
  unlistedReplays(prefix: string): ListedRun[] {
    const sql = "SELECT id FROM runs WHERE id >= ? AND id < ? AND id NOT IN (SELECT id FROM listing) ORDER BY id";
    return this.#database.texts(sql, prefix, `${prefix}g`).map((id) => this.describe(id));
  }

  /** The ids of the imported logs, oldest first, each with the verdicts of its latest validation. */
  importedLogs(): Map<string, LogVerdicts> {
    const ids = this.#database.texts("SELECT key FROM documents WHERE kind = 'import' ORDER BY rowid");
    const logs = new Map<string, LogVerdicts>(ids.map((id) => [id, { verdicts: [], testedWith: null }]));
    const validations = this.#database.all(
      `SELECT body ->> '$.log' AS log, body ->> '$.model' AS model, ${VERDICTS} AS verdicts
       FROM documents WHERE kind = 'validation' ORDER BY rowid`,
    );
    for (const { log, model, verdicts } of validations) {
      if (!logs.has(String(log))) continue;
      const testedWith = model === null ? null : String(model);
      logs.set(String(log), { verdicts: parseStored(verdictsSchema, verdicts, "a validation"), testedWith });
    }
    return logs;
  }

  #read(id: string): ListedRun {
    const fields = (sql: string): object | null => JSON.parse(String(this.#database.get(sql, id)?.body ?? null));
    const run = listedRunSchema.parse({
      ...fields(RUN_FIELDS),
      agents: this.#agentsOf(id),
      label: fields(BEST_LABEL),
      verdicts: [],
    });
    const annotated = verdictsSchema.parse(fields(LATEST_VERDICTS) ?? []);
    const standing = run.outcome === "failure" ? [standingOf(run.label)] : [];
    return { ...run, verdicts: [...new Set([...standing, ...annotated])] };
  }

  /** Of the steps that the run took itself. */
  #agentsOf(id: string): string[] {
    const steps = decompress(this.#database.get("SELECT steps FROM runs WHERE id = ?", id)?.steps, `run ${id}`);
    return [...new Set(parseStored(speakersSchema, steps, `run ${id}`).map(({ agent }) => agent))];
  }

  #catchUp(): void {
    const last = (table: string): number =>
      Number(this.#database.get(`SELECT max(rowid) AS last FROM ${table}`)?.last ?? 0);
    const layout = Number(this.#database.get("PRAGMA schema_version")?.schema_version);
    // Pruning, the only thing that removes rows, ends by rewriting the file.
    if (layout !== this.#seen.layout) {
      this.#database.runOnTemporary("DELETE FROM listing");
      this.#seen = { runs: 0, records: 0, layout };
    }
    // Taken first: what arrives meanwhile is read twice, never missed.
    const seen = { runs: last("runs"), records: last("documents"), layout };
    for (const id of this.#database.texts(CHANGED, this.#seen.runs, this.#seen.records)) {
      const run = this.#read(id);
      this.#database.runOnTemporary(
        "INSERT OR REPLACE INTO listing SELECT id, rowid, ?, ?, ?, ?, ?, ? FROM runs WHERE id = ?",
        run.outcome,
        column(run.team),
        run.label?.agent ? column(run.label.agent) : null,
        JSON.stringify(run.verdicts),
        column(
          [run.id, run.task, run.question, run.answer, run.team, run.model, ...run.agents].join(" ").toLowerCase(),
        ),
        JSON.stringify({ ...run, question: run.question.slice(0, QUESTION_SHOWN) }),
        run.id,
      );
    }
    this.#seen = seen;
  }
}
