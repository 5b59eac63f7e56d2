import type { z } from "zod";
import type { Database } from "./database.js";
import { parseStored } from "./stored-json.js";

/** Whole JSON values of one kind, such as labels. Saving under a key replaces what was there. Their table is `documents`. */
export class Records<T> {
  readonly #database: Database;
  readonly #kind: string;
  readonly #schema: z.ZodType<T>;

  constructor(database: Database, kind: string, schema: z.ZodType<T>) {
    this.#database = database;
    this.#kind = kind;
    this.#schema = schema;
  }

  save(key: string, value: T, about?: { scope: string; run?: string }): void {
    const sql = "INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?)";
    this.#database.run(sql, this.#kind, key, about?.scope ?? "", about?.run ?? null, JSON.stringify(value));
  }

  find(key: string): T | undefined {
    const row = this.#database.get("SELECT body FROM documents WHERE kind = ? AND key = ?", this.#kind, key);
    return row && parseStored(this.#schema, row.body, `${this.#kind} ${key}`);
  }

  /** Oldest first. */
  ofRun(run: string): T[] {
    return this.#database
      .all("SELECT body FROM documents WHERE run = ? AND kind = ? ORDER BY rowid", run, this.#kind)
      .map((row) => parseStored(this.#schema, row.body, `a ${this.#kind} of run ${run}`));
  }
}
