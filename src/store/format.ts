import { refuse } from "../trajectory/errors.js";
import { type Database, notAStore } from "./database.js";

/** "BUTF", which tells our files from other SQLite databases. */
const APPLICATION_ID = 0x42555446;

/**
 * Entry n takes a store from format n to format n + 1. A released entry never changes. An older store is read as it
 * is, so a migration adds only what writing needs, and a new field of a stored value is optional or has a default.
 */
const MIGRATIONS: readonly string[] = [
  `CREATE TABLE tasks (scope TEXT PRIMARY KEY, body TEXT NOT NULL);
   CREATE TABLE blobs (hash TEXT PRIMARY KEY, content BLOB NOT NULL);
   CREATE TABLE blob_uses (scope TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (scope, hash)) WITHOUT ROWID;
   CREATE TABLE frozen (scope TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (scope, key));
   CREATE TABLE calls (scope TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (scope, key));
   CREATE TABLE prompts (
     scope TEXT NOT NULL, key TEXT NOT NULL, base TEXT, shared INTEGER NOT NULL, rest BLOB NOT NULL,
     UNIQUE (scope, key));
   CREATE TABLE runs (
     id TEXT NOT NULL UNIQUE, scope TEXT NOT NULL, parent TEXT, outcome TEXT NOT NULL,
     setup TEXT NOT NULL, header TEXT NOT NULL, steps BLOB NOT NULL);
   CREATE INDEX runs_by_parent ON runs (parent, scope);
   CREATE TABLE documents (
     kind TEXT NOT NULL, key TEXT NOT NULL, scope TEXT NOT NULL, run TEXT, body TEXT NOT NULL, UNIQUE (kind, key));
   CREATE INDEX documents_by_run ON documents (run, kind);`,
  `CREATE TABLE claims (key TEXT PRIMARY KEY, holder TEXT NOT NULL) WITHOUT ROWID;
   CREATE INDEX tasks_by_id ON tasks (body -> '$.id');`,
];

export const STORE_FORMAT = MIGRATIONS.length;

/** Refuses a foreign or newer file. */
export function formatOf(database: Database): number {
  const row = database.get(
    `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS tables
     FROM pragma_application_id, pragma_user_version`,
  );
  if (row?.application_id !== APPLICATION_ID && row?.tables !== 0) throw notAStore(database.path);
  const format = Number(row.user_version);
  if (format > STORE_FORMAT) {
    refuse(
      `${database.path} has store format ${format}, and this butfor reads up to format ${STORE_FORMAT}. ` +
        "Upgrade butfor, or name another folder with --store.",
    );
  }
  return format;
}

/** Switching to WAL ignores the busy timeout, so two processes that create one store have to take turns. */
function enableWriteAheadLog(database: Database): void {
  for (let attempt = 1; ; attempt++) {
    try {
      database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000");
      return;
    } catch (error) {
      if (attempt === 100 || !/locked/.test(String(error))) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }
  }
}

/** Brings the store to the present format, which older releases refuse. */
export function prepareToWrite(database: Database): void {
  enableWriteAheadLog(database);
  if (formatOf(database) === STORE_FORMAT) return;
  database.transaction(() => {
    for (const migration of MIGRATIONS.slice(formatOf(database))) database.exec(migration);
    database.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${STORE_FORMAT}`);
  });
}
