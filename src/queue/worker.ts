import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { hostname } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { Job as QueuedJob } from "bullmq";
import pLimit from "p-limit";
import { DEFAULT_CONCURRENCY } from "../job/options.js";
import { hashesOfModule } from "../scoring/user-scorer.js";
import { describeIssues } from "../trajectory/errors.js";
import { type Cost, sumCosts } from "../trajectory/usage.js";
import { type Ending, envelopeSchema, type Order, orderSchema, release } from "./messages.js";
import { perform, type Workshop } from "./perform.js";
import { connect, QUEUE, within } from "./redis.js";

export interface WorkerOptions
  extends Pick<Workshop, "systems" | "signal" | "findModel" | "timeoutSeconds" | "retrySeconds" | "trace"> {
  /** The URL of Redis. */
  queue: string;
  /** Model calls in flight, over all its jobs. */
  concurrency?: number | undefined;
  /** The paths of the scorer and fault modules that it may load. */
  modules?: readonly string[] | undefined;
  /** How long it may be silent before its jobs go to other workers. */
  leaseSeconds?: number | undefined;
  /** Is told, a line at a time, what the worker does. */
  log?: ((line: string) => void) | undefined;
}

export interface Worked {
  /** Jobs that it brought to an end. */
  jobs: number;
  cost: Cost;
}

const DEFAULT_LEASE_SECONDS = 30;
const POLL_MS = 25;
/** Three seconds for calls in flight to land, and time to hand the jobs back. */
const STOP_MS = 6000;

/** The order, or why this worker refuses it. */
function readOrder(name: string, data: unknown): Order | string {
  const theirs = envelopeSchema.safeParse(data).data?.release;
  if (theirs !== undefined && theirs !== release()) {
    return `Worker ${name} runs ${release()}, and the job comes from ${theirs}. Run the same version everywhere.`;
  }
  const order = orderSchema.safeParse(data);
  return order.data ?? `Worker ${name} cannot read a job (${describeIssues(order.error)}).`;
}

/** Does jobs until `signal` is aborted, and then hands back those that are unfinished. It outlasts any outage of Redis. */
export async function runWorker(options: WorkerOptions): Promise<Worked> {
  const { signal, concurrency = DEFAULT_CONCURRENCY, leaseSeconds = DEFAULT_LEASE_SECONDS, log = () => {} } = options;
  const modules = new Map(options.modules?.flatMap((path) => hashesOfModule(path).map((hash) => [hash, path])));
  const connection = await connect(options.queue, Number.POSITIVE_INFINITY);
  const { redis, bullmq, explain } = connection;
  const name = `${hostname()}/${process.pid}`;
  const places = pLimit(concurrency);
  const shop: Workshop = { ...options, name, connection, places, modules };
  const lease = Math.ceil(leaseSeconds * 1000);
  const worker = new bullmq.Worker<unknown>(QUEUE.name, null, {
    connection: redis,
    prefix: QUEUE.prefix,
    lockDuration: lease,
    stalledInterval: Math.ceil(lease / 3),
    // `perform` gives up on such a job itself, with its rows kept.
    maxStalledCount: Number.MAX_SAFE_INTEGER,
    drainDelay: 0.5,
  });
  const worked: Worked = { jobs: 0, cost: sumCosts([]) };
  const running = new Set<Promise<void>>();
  let away = false;
  worker.on("error", () => {});
  redis.on("reconnecting", () => {
    if (!away) log(`${connection.name} is away. Waiting for it.`);
    away = true;
  });
  redis.on("ready", () => {
    if (away) log(`${connection.name} is back.`);
    away = false;
  });

  async function handle(job: QueuedJob<unknown>, token: string, onCall: () => void): Promise<void> {
    const order = readOrder(name, job.data);
    if (typeof order === "string") {
      log(order);
      await job.moveToFailed(new bullmq.UnrecoverableError(order), token, false);
      return;
    }
    let cost = sumCosts([]);
    const onCost = (total: Cost): void => {
      cost = total;
    };
    // A lock that is lost shows at the next entry of the log.
    const renewal = setInterval(() => job.extendLock(token, lease).catch(() => {}), lease / 4).unref();
    let ending: Ending | undefined;
    try {
      ending = await perform(shop, { id: job.id ?? "", order, stalls: job.stalledCounter, onCall, onCost });
    } catch (error) {
      await job.moveToFailed(new bullmq.UnrecoverableError(`Worker ${name}: ${explain(error).message}`), token, false);
      throw error;
    } finally {
      clearInterval(renewal);
      worked.cost = sumCosts([worked.cost, cost]);
    }
    const result = !ending ? "given up to another worker" : "error" in ending ? ending.error.message : "done";
    log(`${order.unit} of task ${order.scope}, ${cost.modelCalls} model calls: ${result}`);
    if (ending) worked.jobs++;
    // Either fails if the job has gone to another worker meanwhile, which then ends it.
    await (ending ? job.moveToCompleted(null, token, false) : job.moveToWait(token)).catch(() => {});
  }

  /** Takes a job only while a place for a call is idle, so that it hoards none that another worker could do. */
  async function takeJobs(): Promise<void> {
    let starting: Promise<void> | undefined;
    while (!signal.aborted) {
      if (starting || running.size >= concurrency || places.activeCount >= concurrency) {
        await delay(POLL_MS, undefined, { ref: false });
        continue;
      }
      const token = randomUUID();
      const job = await worker.getNextJob(token).catch(async (error: unknown) => {
        if (!signal.aborted) log(explain(error).message);
        await delay(1000, undefined, { ref: false });
      });
      if (!job) continue;
      const started = (): void => {
        if (starting === work) starting = undefined;
      };
      const work: Promise<void> = handle(job, token, started)
        .catch((error: unknown) => log(explain(error).message))
        .finally(() => {
          started();
          running.delete(work);
        });
      running.add(work);
      starting = work;
    }
    await Promise.all(running);
  }

  try {
    await worker.waitUntilReady();
    await worker.startStalledCheckTimer();
    log(`Worker ${name} is listening to ${connection.name}, with ${concurrency} model calls at once.`);
    const taking = takeJobs();
    await Promise.race([taking, signal.aborted || once(signal, "abort")]);
    await within(STOP_MS, taking);
    return worked;
  } catch (error) {
    throw explain(error);
  } finally {
    await within(1000, worker.close(true));
    connection.close();
  }
}
