import { setTimeout as delay } from "node:timers/promises";
import type { Queue } from "bullmq";
import { z } from "zod";
import type { Job } from "../job/job.js";
import { unpackTask } from "../store/bundle.js";
import { refuse, throwIfAborted } from "../trajectory/errors.js";
import type { Cost } from "../trajectory/usage.js";
import { Account } from "./account.js";
import { Logs } from "./logs.js";
import type { Ending, Entry, Order } from "./messages.js";
import { type Connection, QUEUE, within } from "./redis.js";

const POLL_MS = 50;
const LOOK_AROUND_MS = 2000;
/** How long the calls in flight of a stopped command may take to land. Later ones wait in Redis for the next command. */
const GRACE_MS = 3000;

interface Pending {
  scope: string;
  /** How many entries of its log are in the store. */
  read: number;
  onBegun(): void;
  resolve(ending: Ending): void;
}

/** Puts one command's jobs into Redis, and keeps the store up to date with what the workers make of them. */
export class Coordinator {
  readonly #connection: Connection;
  readonly #job: Job;
  readonly #queue: Queue;
  readonly #logs: Logs;
  readonly #account: Account;
  readonly #pending = new Map<string, Pending>();
  #watching: Promise<void> | undefined;
  #closed = false;
  cost: Cost;

  constructor(connection: Connection, job: Job, ids: Pick<Order, "store" | "command">) {
    this.#connection = connection;
    this.#job = job;
    this.#queue = new connection.bullmq.Queue(QUEUE.name, {
      connection: connection.redis,
      prefix: QUEUE.prefix,
      streams: { events: { maxLen: 100 } },
    });
    // A command that an outage outlasts fails by itself.
    this.#queue.on("error", () => {});
    this.#logs = new Logs(connection, ids.store);
    this.#account = new Account(connection, ids);
    this.cost = job.models.cost();
  }

  /**
   * Takes over from a command that was killed. Its jobs can claim no more calls, so they end once those in flight have
   * landed. Their rows are kept and their endings are not, since a new budget may take them further.
   */
  async start(): Promise<void> {
    await this.#account.open(this.cost);
    const message = "Waiting for the workers to hand in the jobs of an earlier command.";
    const slow = setTimeout(() => this.#job.emit({ type: "warning", message }), GRACE_MS);
    await this.#withdrawAll(() => this.#job.signal.aborted).finally(() => clearTimeout(slow));
    throwIfAborted(this.#job.signal);
    this.#watching = this.#watch().catch((error: unknown) => this.#job.fail(this.#connection.explain(error)));
  }

  /** Resolves once the job's rows are in the store and it has left Redis. */
  async submit(id: string, order: Order, first: Entry, onBegun: () => void): Promise<Ending> {
    const ending = new Promise<Ending>((resolve) => {
      this.#pending.set(id, { scope: order.scope, read: 1, onBegun, resolve });
    });
    await this.#logs.begin(id, order.scope, first);
    await this.#queue.add(order.unit, order, { jobId: id, removeOnComplete: true });
    await ending;
    // Its worker has yet to tell BullMQ.
    while (!(await this.#remove(id))) await delay(POLL_MS, undefined, { signal: this.#job.signal });
    await this.#logs.remove(id);
    return ending;
  }

  /** Stops the jobs that are left. If Redis is away, what it holds waits there for the next command. */
  async close(): Promise<void> {
    this.#closed = true;
    const deadline = performance.now() + GRACE_MS;
    const windDown = async (): Promise<void> => {
      await this.#account.close();
      await this.#watching;
      await this.#withdrawAll(() => performance.now() > deadline);
      await this.#queue.close();
    };
    await within(3 * GRACE_MS, windDown()).catch(() => {});
  }

  /** False while a worker has the job. */
  async #remove(id: string): Promise<boolean> {
    return (await this.#connection.ask(z.number(), this.#queue.remove(id))) === 1;
  }

  async #withdrawAll(givesUp: () => boolean): Promise<void> {
    const left = new Map(await this.#logs.list());
    const read = new Map([...this.#pending].map(([id, pending]) => [id, pending.read]));
    for (;;) {
      // All at once, or a worker would begin the next job as it ends one.
      const removed = await Promise.all([...left.keys()].map((id) => this.#remove(id)));
      for (const [index, [id, scope]] of [...left].entries()) {
        const entries = await this.#logs.read(id, read.get(id) ?? 0);
        this.#store(scope, entries, { old: true });
        read.set(id, (read.get(id) ?? 0) + entries.length);
        if (!removed[index]) continue;
        await this.#logs.remove(id);
        left.delete(id);
      }
      if (left.size === 0 || givesUp()) return;
      await delay(2 * POLL_MS);
    }
  }

  #store(scope: string, entries: readonly Entry[], age: { old: boolean }): void {
    const { database, tasks } = this.#job.store;
    const conflicts = database.transaction(() =>
      entries.reduce((sum, { rows }) => sum + (rows ? unpackTask(database, scope, rows, age) : 0), 0),
    );
    if (conflicts === 0) return;
    const message =
      `A command without --queue worked on task ${tasks.load(scope).id} while a worker had it, and their tools gave ` +
      'different results. The store keeps the first, so check the task\'s runs with "butfor replay RUN --check".';
    this.#job.emit({ type: "warning", message });
  }

  async #watch(): Promise<void> {
    let lookedAround = performance.now();
    while (!this.#closed) {
      await this.#collect();
      if (performance.now() - lookedAround > LOOK_AROUND_MS) {
        await this.#lookAround();
        lookedAround = performance.now();
      }
      await delay(POLL_MS);
    }
  }

  async #collect(): Promise<void> {
    const news = await this.#logs.takeNews();
    const endings = await Promise.all(news.map((id) => this.#catchUp(id)));
    // Read after the logs, so that it holds every call of a job that has ended.
    const cost = await this.#account.cost();
    if (this.#closed) return;
    if (!cost) throw new Error("it has lost this command's jobs, as after a restart without persistence");
    if (cost.modelCalls !== this.cost.modelCalls) this.#job.emit({ type: "cost", cost });
    this.cost = cost;
    for (const [index, id] of news.entries()) this.#end(id, endings[index]);
  }

  async #catchUp(id: string): Promise<Ending | undefined> {
    const pending = this.#pending.get(id);
    if (!pending) return undefined;
    pending.onBegun();
    const entries = await this.#logs.read(id, pending.read);
    this.#store(pending.scope, entries, { old: false });
    pending.read += entries.length;
    for (const event of entries.flatMap(({ events = [] }) => events)) this.#job.emit(event);
    return entries.find(({ ending }) => ending)?.ending;
  }

  #end(id: string, ending: Ending | undefined): void {
    if (!ending) return;
    this.#pending.get(id)?.resolve(ending);
    this.#pending.delete(id);
  }

  /** A worker of another release cannot write a log, so it fails the job in BullMQ. */
  async #lookAround(): Promise<void> {
    const { ask, name } = this.#connection;
    for (const id of await ask(z.array(z.string()), this.#queue.getRanges(["failed"], 0, -1))) {
      if (!this.#pending.has(id)) continue;
      const { failedReason } = await ask(z.object({ failedReason: z.string() }), this.#queue.getJob(id));
      refuse(failedReason);
    }
    // Some hosted servers do not list their clients.
    if (this.#pending.size === 0 || (await this.#queue.getWorkersCount().catch(() => 1)) > 0) return;
    const message = `No worker is listening to ${name}, so the jobs are waiting. Start one with "butfor worker --queue URL".`;
    this.#job.emit({ type: "warning", message });
  }
}
