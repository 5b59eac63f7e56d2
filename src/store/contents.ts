import { hashContent } from "../trajectory/hash.js";
import { type Json, type JsonObject, jsonSchema } from "../trajectory/json.js";
import type { WorldStore } from "../world/contracts.js";
import { bytesOf, type Database } from "./database.js";
import { sharedScopes } from "./scopes.js";
import { damaged, parseStored } from "./stored-json.js";

export function insertBlob(database: Database, scope: string, content: Uint8Array): string {
  const hash = hashContent(content);
  if (database.get("SELECT 1 FROM blob_uses WHERE scope = ? AND hash = ?", scope, hash)) return hash;
  database.transaction(() => {
    database.run("INSERT OR IGNORE INTO blobs VALUES (?, coalesce(?, x''))", hash, bytesOf(content));
    database.run("INSERT OR IGNORE INTO blob_uses VALUES (?, ?)", scope, hash);
  });
  return hash;
}

/** File contents by hash, and the world's first results. */
export class Contents implements WorldStore {
  readonly #database: Database;
  readonly #scopeOf: (task: string) => string;

  constructor(database: Database) {
    this.#database = database;
    this.#scopeOf = sharedScopes(database);
  }

  saveBlob(task: string, content: Uint8Array): string {
    return insertBlob(this.#database, this.#scopeOf(task), content);
  }

  loadBlob(hash: string): Buffer {
    const row = this.#database.get("SELECT content FROM blobs WHERE hash = ?", hash);
    if (!row) throw damaged(`content ${hash}`, "it is missing");
    return bytesOf(row.content);
  }

  findFrozen(scope: string, key: string): Json | undefined {
    const row = this.#database.get("SELECT body FROM frozen WHERE scope = ? AND key = ?", this.#scopeOf(scope), key);
    return row && parseStored(jsonSchema, row.body, `frozen result ${key}`);
  }

  /** All of a task's first results, with the hashes of the contents that they name. */
  allFrozen(task: string): { frozen: JsonObject; blobs: string[] } {
    const scope = this.#scopeOf(task);
    const rows = this.#database.all("SELECT key, body FROM frozen WHERE scope = ? ORDER BY key", scope);
    const frozen = rows.map(({ key, body }) => [key, parseStored(jsonSchema, body, `frozen result ${key}`)]);
    const named = new Set(rows.flatMap(({ body }) => String(body).match(/\b[0-9a-f]{32}\b/g) ?? []));
    const held = this.#database.texts("SELECT hash FROM blob_uses WHERE scope = ?", scope);
    return { frozen: Object.fromEntries(frozen), blobs: held.filter((hash) => named.has(hash)) };
  }

  freeze(task: string, key: string, result: Json): Json {
    const body = JSON.stringify(result);
    this.#database.run("INSERT OR IGNORE INTO frozen VALUES (?, ?, ?)", this.#scopeOf(task), key, body);
    return this.findFrozen(task, key) ?? result;
  }
}
