import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { LimitFunction } from "p-limit";
import { type JobOptions, withJob } from "../job/job.js";
import { atVersion, type System } from "../replay/system.js";
import { type Bundle, moveScorer, trackChanges, unpackTask } from "../store/bundle.js";
import { Consent } from "../store/consent.js";
import { ButforError, messageOf, refuse } from "../trajectory/errors.js";
import type { JobEvent, WorkEvent } from "../trajectory/events.js";
import type { Cost } from "../trajectory/usage.js";
import { Account } from "./account.js";
import { Logs } from "./logs.js";
import type { Ending, Entry, Order } from "./messages.js";
import type { Connection } from "./redis.js";
import { shareLimits } from "./shared-limits.js";
import { remoteUnit } from "./units.js";

/** What one worker does all its jobs with. */
export interface Workshop extends Pick<JobOptions, "findModel" | "timeoutSeconds" | "retrySeconds" | "trace"> {
  name: string;
  connection: Connection;
  places: LimitFunction;
  systems: readonly System[];
  /** The paths of its scorer and fault modules, by their hashes. */
  modules: ReadonlyMap<string, string>;
  signal: AbortSignal;
}

export interface Assignment {
  id: string;
  order: Order;
  /** How often a worker has gone silent with this job. */
  stalls: number;
  onCall(): void;
  onCost(cost: Cost): void;
}

/** The coordinator's user has named what a job uses. None of it becomes trusted by whoever runs the worker. */
class CoordinatorsConsent extends Consent {
  override has = (): boolean => true;
  override grant = (): void => {};
}

const SAVE_MS = 1000;
const MOST_STALLS = 5;

function systemFor({ systems }: Workshop, { name, version }: Order["system"]): System {
  const named = systems.filter((system) => system.name === name);
  const system = named.find((candidate) => atVersion(candidate, version).version === version);
  if (system) return system;
  const has = named.length > 0 ? `version ${named.map((other) => other.version).join(" and ")}` : "no such system";
  refuse(
    `The job needs ${name} version ${version}, and this worker has ${has}. Start it with that version: --system FILE.`,
  );
}

/** A path from Redis is never loaded: it only names one of the modules that the worker was started with. */
function pathHere({ modules }: Workshop, order: Order, path: string, flag: string): string {
  const here = modules.get(order.modules[path] ?? "");
  if (here !== undefined) return here;
  refuse(`The job needs the module ${path}. Start this worker with an exact copy: ${flag} FILE.`);
}

function endingOf({ name }: Workshop, error: unknown): Ending {
  const code = error instanceof ButforError ? error.code : "fatal";
  return { error: { code, message: `${code === "budget" ? "" : `Worker ${name}: `}${messageOf(error)}` } };
}

/**
 * Does one job on a store in memory, from wherever its log ends. Returns its ending, or undefined if it has none from
 * this worker: because the worker is stopping, or the job is no longer its own.
 */
export async function perform(shop: Workshop, assignment: Assignment): Promise<Ending | undefined> {
  const { id, order, stalls, onCall, onCost } = assignment;
  const logs = new Logs(shop.connection, order.store);
  const holder = randomUUID();
  const entries = await logs.hold(id, holder);
  const ended = entries.find((entry) => entry.ending)?.ending;
  if (ended || entries.length === 0) return ended ?? { error: { code: "interrupted", message: "It was withdrawn." } };

  const lost = new AbortController();
  const events: WorkEvent[] = [];
  let changes = (): Bundle | undefined => undefined;
  let length = entries.length;
  let failure: unknown;

  /** Stops the job if the entry is not taken, since every further call would be paid for and lost. */
  async function append(entry: Entry): Promise<void> {
    const taken = await logs
      .append(id, holder, length++, { ...entry, events: events.splice(0) })
      .catch((error: unknown) => {
        failure ??= error;
      });
    if (!taken) lost.abort();
  }

  async function save(): Promise<void> {
    const rows = changes();
    if (rows || events.length > 0) await append({ rows });
  }

  async function run(): Promise<unknown> {
    if (stalls > MOST_STALLS) {
      const cause = `${stalls} workers went silent with one job of task ${order.scope}.`;
      throw new ButforError("fatal", `${cause} Check that they have enough memory, or raise their --lease.`);
    }
    if (stalls > 0) events.push({ type: "warning", message: "A worker went silent. Others go on with its jobs." });
    await append({});
    const system = systemFor(shop, order.system);
    const { findModel, retrySeconds, trace, places } = shop;
    const account = new Account(shop.connection, order);
    const options: JobOptions = {
      ...{ ...order.budget, seed: order.seed, prices: order.prices, findModel, retrySeconds, trace },
      // A store that does not exist is kept in memory.
      ...{ store: join(tmpdir(), `butfor-${holder}`), createStore: false },
      serviceTier: order.serviceTier,
      concurrency: places.concurrency,
      timeoutSeconds: order.timeoutSeconds ?? shop.timeoutSeconds,
      signal: AbortSignal.any([shop.signal, lost.signal]),
      shared: shareLimits({ account, budget: order.budget, places, save, onCall }),
      consent: new CoordinatorsConsent(),
      findSystem: async () => system,
      onEvent: (event: JobEvent) => (event.type === "cost" ? onCost(event.cost) : void events.push(event)),
    };
    return withJob(options, async (job) => {
      const { database } = job.store;
      for (const { rows } of entries.splice(0)) if (rows) unpackTask(database, order.scope, rows);
      moveScorer(database, order.scope, (path) => pathHere(shop, order, path, "--scorer"));
      changes = trackChanges(database);
      const timer = setInterval(() => save().catch(job.fail), SAVE_MS).unref();
      try {
        return await remoteUnit(order.unit).run(job, order.input, (path) => pathHere(shop, order, path, "--faults"));
      } finally {
        await job.models.settled();
        clearInterval(timer);
        await save();
      }
    });
  }

  const ending = await run().then(
    (output): Ending => ({ output: JSON.parse(JSON.stringify(output)) }),
    (error: unknown) => endingOf(shop, error),
  );
  if (shop.signal.aborted && "error" in ending) return undefined;
  if (!lost.signal.aborted) await append({ ending });
  if (failure !== undefined) throw failure;
  return lost.signal.aborted ? undefined : ending;
}
