import { randomBytes } from "node:crypto";
import pLimit, { type LimitFunction } from "p-limit";
import { z } from "zod";
import type { Job, JobOptions } from "../job/job.js";
import { loadPrices } from "../models/prices.js";
import { hashOfModule } from "../scoring/user-scorer.js";
import { packTask } from "../store/bundle.js";
import { Records } from "../store/records.js";
import { ButforError, refuse, throwIfAborted } from "../trajectory/errors.js";
import { digest } from "../trajectory/hash.js";
import type { Json } from "../trajectory/json.js";
import { remembered } from "../trajectory/remembered.js";
import type { Cost } from "../trajectory/usage.js";
import { Coordinator } from "./coordinator.js";
import { type Ending, idSchema, type Order, release } from "./messages.js";
import { type Connection, connect, QUEUE } from "./redis.js";
import { remoteUnit } from "./units.js";

/** Jobs that no worker has begun. Any number of workers find one, and Redis holds few tasks that nobody works on. */
const WAITING_JOBS = 32;
const OUTAGE_MS = 15_000;

const newId = (): string => randomBytes(8).toString("hex");

/** Keeps apart the jobs of stores that share a Redis, since each has first results of its own. */
function storeId({ store: { database } }: Job): string {
  const ids = new Records(database, "store", idSchema);
  return database.transaction(() => {
    const id = ids.find("id") ?? newId();
    ids.save("id", id);
    return id;
  });
}

/** Sends the units of one job to workers. It connects when the first one comes. */
export class Dispatcher {
  readonly #address: string;
  readonly #job: Job;
  readonly #terms: Pick<Order, "release" | "command" | "seed" | "budget" | "prices" | "serviceTier" | "timeoutSeconds">;
  readonly #waitingRoom = pLimit(WAITING_JOBS);
  readonly #lanes = new Map<string, LimitFunction>();
  readonly #connections: Connection[] = [];
  #opening: Promise<{ coordinator: Coordinator; store: string }> | undefined;
  #coordinator: Coordinator | undefined;

  constructor(address: string, job: Job, options: JobOptions) {
    const { maxCalls, maxTokens, maxCost, pricesFile, timeoutSeconds } = options;
    this.#address = address;
    this.#job = job;
    this.#terms = {
      ...{ release: release(), command: newId(), seed: job.seed, timeoutSeconds },
      budget: { maxCalls, maxTokens, maxCost },
      serviceTier: options.serviceTier,
      prices: Object.fromEntries(loadPrices(pricesFile)),
    };
  }

  /** Of the workers, and of what this process spent before them. */
  cost(): Cost {
    return this.#coordinator?.cost ?? this.#job.models.cost();
  }

  /** The units of one task take turns, so that each starts from all the first results that the last one froze. */
  send(unit: string, scope: string, input: unknown): Promise<unknown> {
    return remembered(this.#lanes, scope, () => pLimit(1))(() => this.#sendNow(unit, scope, input));
  }

  async close(): Promise<void> {
    await this.#opening?.catch(() => {});
    await this.#coordinator?.close();
    for (const connection of this.#connections) connection.close();
  }

  async #connect(): Promise<Connection> {
    const connection = await connect(this.#address, OUTAGE_MS);
    this.#connections.push(connection);
    return connection;
  }

  async #open(): Promise<{ coordinator: Coordinator; store: string }> {
    const connection = await this.#connect();
    const store = storeId(this.#job);
    // Unlike a lock, a subscription ends the moment that its process is killed.
    const channel = `${QUEUE.prefix}:${store}`;
    await connection.ask(z.number(), (await this.#connect()).redis.subscribe(channel));
    const subscribers = connection.redis.pubsub("NUMSUB", channel);
    if ((await connection.ask(z.tuple([z.string(), z.number()]), subscribers))[1] > 1) {
      const taken = `Another command is using ${this.#job.store.database.path}, or a copy of it, with ${connection.name}.`;
      refuse(`${taken} Wait for it to end, or name another store with --store.`);
    }
    this.#coordinator = new Coordinator(connection, this.#job, { store, command: this.#terms.command });
    await this.#coordinator.start();
    return { coordinator: this.#coordinator, store };
  }

  #orderOf(store: string, unit: string, scope: string, input: Json): Order {
    const { system, faultModules } = remoteUnit(unit).needs(this.#job.store, input);
    const { scorer } = this.#job.store.tasks.load(scope);
    const modules = Object.fromEntries(faultModules.map((path) => [path, hashOfModule(path)]));
    if (scorer.name === "module") modules[scorer.path] = scorer.hash;
    const { name, version } = system;
    return { ...this.#terms, store, scope, unit, input, modules, system: { name, version } };
  }

  async #sendNow(unit: string, scope: string, input: unknown): Promise<unknown> {
    const { signal, store: local } = this.#job;
    throwIfAborted(signal);
    this.#opening ??= this.#open();
    const { coordinator, store } = await this.#opening;
    const order = this.#orderOf(store, unit, scope, JSON.parse(JSON.stringify(input)));
    const id = digest(store, order.seed, unit, scope, order.input);

    let onAbort = (): void => {};
    const ending = await new Promise<Ending | undefined>((resolve, reject) => {
      onAbort = (): void => resolve(undefined);
      signal.addEventListener("abort", onAbort);
      const waitForWorker = (): Promise<void> =>
        new Promise((begun) => {
          throwIfAborted(signal);
          const first = { rows: packTask(local.database, scope) };
          coordinator.submit(id, order, first, begun).then(resolve, reject).finally(begun);
        });
      this.#waitingRoom(waitForWorker).catch(reject);
    })
      .catch((error: unknown) => Promise.reject(this.#connections[0]?.explain(error)))
      .finally(() => signal.removeEventListener("abort", onAbort));

    throwIfAborted(signal);
    if (ending && "error" in ending) throw new ButforError(ending.error.code, ending.error.message);
    return remoteUnit(unit).checkOutput(local, ending?.output);
  }
}
