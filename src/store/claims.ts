import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf, throwIfAborted } from "../trajectory/errors.js";
import type { Emit } from "../trajectory/events.js";
import { Database } from "./database.js";

const POLL_MS = 50;
/** Shorter waits are the ordinary turn-taking of two commands. */
const POLLS_BEFORE_SAYING = 40;
/** A process id and a random part. It becomes part of a path, so nothing else is taken from the store. */
const HOLDER = /^(\d+)-[0-9a-f]+$/;

/**
 * Says which job is paying for what, so that another waits for the result. Each job that holds a claim keeps a file
 * locked. The system frees that lock when the process ends, however it ends, and its claims are then void.
 */
export class Claims {
  readonly #database: Database;
  readonly #holder = `${process.pid}-${randomBytes(8).toString("hex")}`;
  /** How many pieces of this job's work share each claim. */
  readonly #held = new Map<string, number>();
  #lock: Database | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Does `work` once no other job holds `key`. So `work` must first look for what that job has left. */
  async hold<T>(
    key: string,
    { signal, emit }: { signal: AbortSignal; emit: Emit },
    work: () => Promise<T>,
  ): Promise<T> {
    if (this.#database.inMemory) return work();
    for (let polls = 1, other = this.#take(key); other !== undefined; polls++, other = this.#take(key)) {
      if (polls === POLLS_BEFORE_SAYING) {
        const message = `Waiting for process ${HOLDER.exec(other)?.[1]}, which is doing the same work.`;
        emit({ type: "warning", message });
      }
      await delay(POLL_MS);
      throwIfAborted(signal);
    }
    try {
      return await work();
    } finally {
      this.#release(key);
    }
  }

  /** The process ids of the other jobs that are at work on the store. It clears away what dead ones left. */
  others(): string[] {
    return this.#database
      .transaction(() => this.#database.texts("SELECT DISTINCT holder FROM claims WHERE holder != ?", this.#holder))
      .filter((holder) => this.#isAlive(holder))
      .map((holder) => holder.replace(HOLDER, "$1"));
  }

  close(): void {
    if (!this.#lock) return;
    this.#lock.exec("ROLLBACK");
    this.#lock.close();
    this.#lock = undefined;
    try {
      this.#void(this.#holder);
    } catch {
      // As on a full disk. The claims are void without their lock, and the next job clears them.
    }
  }

  /** Returns the job that holds it, if that is another. */
  #take(key: string): string | undefined {
    this.#lock ??= this.#enrol();
    const shares = this.#held.get(key) ?? 0;
    while (shares === 0 && this.#database.run("INSERT OR IGNORE INTO claims VALUES (?, ?)", key, this.#holder) === 0) {
      const holder = this.#database.get("SELECT holder FROM claims WHERE key = ?", key)?.holder;
      if (holder !== undefined && this.#isAlive(String(holder))) return String(holder);
    }
    this.#held.set(key, shares + 1);
    return undefined;
  }

  #release(key: string): void {
    const shares = (this.#held.get(key) ?? 1) - 1;
    this.#held.set(key, shares);
    if (shares > 0) return;
    this.#held.delete(key);
    this.#database.run("DELETE FROM claims WHERE key = ? AND holder = ?", key, this.#holder);
  }

  /** The claim on its own name lasts as long as the job, so that its file is found if it is killed between claims. */
  #enrol(): Database {
    this.others();
    const lock = this.#openLock(this.#holder, "BEGIN EXCLUSIVE");
    this.#database.run("INSERT INTO claims VALUES (?, ?)", this.#holder, this.#holder);
    return lock;
  }

  #pathOf(holder: string): string {
    return `${this.#database.path}-${holder}.lock`;
  }

  #openLock(holder: string, sql: string): Database {
    const lock = new Database(this.#pathOf(holder));
    try {
      lock.exec(`PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; ${sql}`);
    } catch (error) {
      lock.close();
      throw error;
    }
    return lock;
  }

  #isAlive(holder: string): boolean {
    try {
      if (HOLDER.test(holder)) this.#openLock(holder, "PRAGMA user_version").close();
    } catch (error) {
      if (/database is locked/.test(messageOf(error))) return true;
      throw error;
    }
    this.#void(holder);
    return false;
  }

  #void(holder: string): void {
    if (HOLDER.test(holder)) rmSync(this.#pathOf(holder), { force: true });
    this.#database.run("DELETE FROM claims WHERE holder = ?", holder);
  }
}
