import { setTimeout as delay } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { z } from "zod";
import { ButforError, describeIssues, messageOf, refuse } from "../trajectory/errors.js";

/** BullMQ's keys begin with `butfor:jobs:`. */
export const QUEUE = { name: "jobs", prefix: "butfor" } as const;

const CONNECT_MS = 5000;
const RECONNECT_MS = 500;

export interface Connection {
  readonly redis: Redis;
  readonly bullmq: typeof import("bullmq");
  /** Names the server without its password. */
  readonly name: string;
  /** The error for the user, without the password and without the cause, which may quote it. */
  explain(error: unknown): ButforError;
  /** Checks a reply. A failure stops the job, so that it is not mistaken for a run's outcome. */
  ask<T>(schema: z.ZodType<T>, reply: Promise<unknown>): Promise<T>;
  close(): void;
}

/** No message repeats the address, since it may hold a password. */
export function parseAddress(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const wellEscaped = !/%(?![0-9a-f]{2})/i.test(address);
  if (url?.hostname && /^rediss?:$/.test(url.protocol) && /^(\/\d*)?$/.test(url.pathname + url.search + url.hash)) {
    if (wellEscaped) return url;
  }
  refuse(
    "--queue is not a Redis URL. Give one such as redis://:PASSWORD@host:6379/0, with the password percent-encoded.",
  );
}

async function loadPackages(): Promise<[typeof import("bullmq"), { Redis: typeof Redis }]> {
  try {
    return await Promise.all([import("bullmq"), import("ioredis")]);
  } catch (error) {
    if (!/Cannot find (package|module)/.test(messageOf(error))) throw error;
    refuse("--queue needs two more packages. Install them beside butfor: npm install bullmq ioredis");
  }
}

/** Resolves with `work`, or with undefined once the time is up. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const over = new AbortController();
  try {
    return await Promise.race([work, delay(ms, undefined, { signal: over.signal })]);
  } finally {
    over.abort();
  }
}

/** Fails at once if Redis is not there. After that, commands wait out an outage of up to `patienceMs`. */
export async function connect(address: string, patienceMs: number): Promise<Connection> {
  const url = parseAddress(address);
  const name = `Redis at ${url.hostname}:${url.port || 6379}`;
  const [bullmq, { Redis }] = await loadPackages();
  const secrets = url.password ? [url.password, decodeURIComponent(url.password)] : [];
  const quote = (error: unknown): string => {
    // A name with several addresses fails once for each.
    const text = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, "");
    return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[password]"), text);
  };

  let connected = false;
  let refusal: unknown;
  const redis = new Redis(url.href, {
    lazyConnect: true,
    // The older protocol is all that is needed, and every server speaks it.
    protocol: 2,
    maxRetriesPerRequest: null,
    keepAlive: 10_000,
    disconnectTimeout: 200,
    retryStrategy: (tries) => (connected && tries * RECONNECT_MS <= patienceMs ? RECONNECT_MS : null),
  });
  redis.on("error", (error) => {
    refusal ??= error;
  });
  const greeted = redis.connect().then(() => redis.ping());
  const answer = await within(CONNECT_MS, greeted).catch((error: unknown) => {
    refusal ??= error;
  });
  if (answer === undefined || refusal !== undefined) {
    redis.disconnect();
    const cause = refusal === undefined ? `no answer in ${CONNECT_MS / 1000} s` : quote(refusal);
    refuse(`Cannot use ${name} (${cause}). Check --queue, and that Redis is running there.`);
  }
  connected = true;

  // BullMQ waits for jobs on a duplicate, and leaves it reconnecting if it is closed during an outage.
  const clients = [redis];
  const duplicate = redis.duplicate.bind(redis);
  redis.duplicate = ((override) => {
    const twin = duplicate(override).on("error", () => {});
    clients.push(twin);
    return twin;
  }) as Redis["duplicate"];

  const explain = (error: unknown): ButforError =>
    error instanceof ButforError
      ? error
      : new ButforError("fatal", `${name} failed (${quote(error)}). Once it works again, the same command goes on.`);
  return {
    ...{ redis, bullmq, name, explain },
    close(): void {
      connected = false;
      for (const client of clients) client.disconnect();
    },
    async ask(schema, reply) {
      const checked = schema.safeParse(await reply.catch((error: unknown) => Promise.reject(explain(error))));
      if (checked.success) return checked.data;
      throw explain(new Error(`an unexpected reply: ${describeIssues(checked.error)}`));
    },
  };
}
