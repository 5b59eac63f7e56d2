import { type Call, callSchema, type Journal } from "../models/contracts.js";
import { type Json, jsonSchema } from "../trajectory/json.js";
import type { Message } from "../trajectory/message.js";
import type { Database } from "./database.js";
import { type PromptDifference, Prompts } from "./prompts.js";
import { Records } from "./records.js";
import { sharedScopes } from "./scopes.js";
import { packText, parseStored, unpackText } from "./stored-json.js";

/** Each reply is committed as it arrives, so a killed job loses only the calls that were in flight. */
export class StoredJournal implements Journal {
  readonly #database: Database;
  readonly #scopeOf: (task: string) => string;
  readonly #prompts: Prompts;
  readonly #learnt: Records<Json>;

  constructor(database: Database) {
    this.#database = database;
    this.#scopeOf = sharedScopes(database);
    this.#prompts = new Prompts(database);
    this.#learnt = new Records(database, "server", jsonSchema);
  }

  findCall(scope: string, key: string): Call | undefined {
    const row = this.#database.get("SELECT body FROM calls WHERE scope = ? AND key = ?", this.#scopeOf(scope), key);
    const what = `call ${key}`;
    return row && parseStored(callSchema, unpackText(row.body, what), what);
  }

  /** Those of the calls that it holds. */
  findCalls(scope: string, keys: readonly string[]): Call[] {
    return keys.flatMap((key) => this.findCall(scope, key) ?? []);
  }

  saveCall(task: string, call: Call, sent?: readonly Message[]): Call {
    const scope = this.#scopeOf(task);
    const body = packText(JSON.stringify(call));
    const insert = (): number =>
      this.#database.run("INSERT OR IGNORE INTO calls VALUES (?, ?, ?)", scope, call.key, body);
    const added = sent
      ? this.#database.transaction(() => {
          const changes = insert();
          this.#prompts.save(scope, call.key, sent);
          return changes;
        })
      : insert();
    return added > 0 ? call : (this.findCall(scope, call.key) ?? call);
  }

  findPrompt(scope: string, key: string): Message[] | undefined {
    return this.#prompts.find(this.#scopeOf(scope), key);
  }

  findPromptDifference(scope: string, key: string): PromptDifference | undefined {
    return this.#prompts.difference(this.#scopeOf(scope), key);
  }

  recall(key: string): Json | undefined {
    return this.#learnt.find(key);
  }

  remember(key: string, value: Json): void {
    this.#learnt.save(key, value);
  }
}
