import Libsql from "libsql";
import { ButforError, messageOf } from "../trajectory/errors.js";
import { remembered } from "../trajectory/remembered.js";

/** libsql aborts the process on a boolean, and cuts text at NUL: outside text goes in as JSON or as bytes. */
export type Value = string | number | Buffer | null;
export type Row = Record<string, unknown>;

const BUSY_TIMEOUT_MS = 60_000;

/** The only module that touches libsql. Every failure stops the job, so none is mistaken for a run's outcome. */
export class Database {
  readonly path: string;
  readonly inMemory: boolean;
  readonly #connection: Libsql.Database;
  readonly #statements = new Map<string, Libsql.Statement>();
  #inTransaction = false;
  #closed = false;
  #beforeWriting: (() => void) | undefined;

  constructor(path: string, location: string = path) {
    this.path = path;
    this.inMemory = location === ":memory:";
    this.#connection = this.#guard(() => new Libsql(location));
    this.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA trusted_schema = OFF`);
  }

  /** Puts `prepare` off until something is written, so that reading leaves the file as it is. */
  beforeFirstWrite(prepare: () => void): void {
    this.#beforeWriting = prepare;
  }

  exec(sql: string): void {
    this.#guard(() => this.#connection.exec(sql));
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: Value[]): number {
    this.#prepareToWrite();
    return this.runOnTemporary(sql, ...values);
  }

  /** For a statement that changes only temporary tables. */
  runOnTemporary(sql: string, ...values: Value[]): number {
    return this.#use(sql, (statement) => statement.run(values).changes);
  }

  get(sql: string, ...values: Value[]): Row | undefined {
    return this.#use(sql, (statement) => statement.get(values) as Row | undefined);
  }

  all(sql: string, ...values: Value[]): Row[] {
    return this.#use(sql, (statement) => statement.all(values) as Row[]);
  }

  /** The one column of each row. */
  texts(sql: string, ...values: Value[]): string[] {
    return this.all(sql, ...values).map((row) => String(Object.values(row)[0]));
  }

  transaction<T>(work: () => T): T {
    if (this.#inTransaction) return work();
    this.#prepareToWrite();
    this.exec("BEGIN IMMEDIATE");
    this.#inTransaction = true;
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      // A full disk rolls back by itself.
      if (this.#connection.inTransaction) this.exec("ROLLBACK");
      throw error;
    } finally {
      this.#inTransaction = false;
    }
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#statements.clear();
    this.#connection.close();
  }

  #prepareToWrite(): void {
    const prepare = this.#beforeWriting;
    this.#beforeWriting = undefined;
    try {
      prepare?.();
    } catch (error) {
      this.#beforeWriting = prepare;
      throw error;
    }
  }

  #use<T>(sql: string, work: (statement: Libsql.Statement) => T): T {
    try {
      return this.#guard(() => work(remembered(this.#statements, sql, () => this.#connection.prepare(sql))));
    } catch (error) {
      // A statement that has failed keeps failing.
      this.#statements.delete(sql);
      throw error;
    }
  }

  #guard<T>(work: () => T): T {
    if (this.#closed) throw new ButforError("interrupted", `The store ${this.path} is closed.`);
    try {
      return work();
    } catch (error) {
      throw explain(error, this.path);
    }
  }
}

export const notAStore = (path: string): ButforError =>
  new ButforError("input", `${path} is not a butfor store. Name another folder with --store.`);

function explain(error: unknown, path: string): ButforError {
  const message = messageOf(error);
  if (/not a database/.test(message)) return notAStore(path);
  const advice = /disk is full|disk I\/O/.test(message)
    ? "The disk may be full. Free some space and run the same command again: finished work is kept."
    : "Check that it can be read and written, or name another folder with --store.";
  return new ButforError("fatal", `The store ${path} failed: ${message}. ${advice}`, { cause: error });
}

export function bytesOf(column: unknown): Buffer {
  return column instanceof Uint8Array
    ? Buffer.from(column.buffer, column.byteOffset, column.byteLength)
    : Buffer.from(column as ArrayBuffer);
}
