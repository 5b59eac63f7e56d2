import { z } from "zod";
import { type Budget, budgetSpent, type Charge } from "../models/budget.js";
import { type Cost, USAGE_FIELDS, usageFrom } from "../trajectory/usage.js";
import { type Connection, QUEUE } from "./redis.js";

/** Every script begins so. A command's account is gone once it has ended, or another has taken its place. */
const IF_OPEN = `if redis.call("HGET", KEYS[1], "command") ~= ARGV[1] then return false end`;

const FIELDS = [...USAGE_FIELDS, "usd", "unpriced"] as const;
const LUA_FIELDS = `{${FIELDS.map((field) => `"${field}"`).join(", ")}}`;

const OPEN = `redis.call("HSET", KEYS[1], "command", ARGV[1], "claimed", ARGV[2])
  for place, field in ipairs(${LUA_FIELDS}) do redis.call("HSET", KEYS[1], field, ARGV[place + 1]) end`;

const CLAIM = `${IF_OPEN}
  local used = redis.call("HMGET", KEYS[1], "claimed", "inputTokens", "outputTokens", "usd")
  for place, amount in ipairs({used[1] + 0, used[2] + used[3], used[4] + 0}) do
    local limit = tonumber(ARGV[place + 1])
    if limit and amount >= limit then return place end
  end
  redis.call("HINCRBY", KEYS[1], "claimed", 1)
  return 0`;

const RELEASE = `${IF_OPEN} redis.call("HINCRBY", KEYS[1], "claimed", -1)`;

const CHARGE = `${IF_OPEN}
  for place, field in ipairs(${LUA_FIELDS}) do
    redis.call("HINCRBYFLOAT", KEYS[1], field, ARGV[place + 1])
  end`;

const READ = `${IF_OPEN} return redis.call("HMGET", KEYS[1], unpack(${LUA_FIELDS}))`;

const CLOSE = `${IF_OPEN} redis.call("DEL", KEYS[1])`;

const PAUSE = `if redis.call("PTTL", KEYS[2]) < tonumber(ARGV[2]) then redis.call("SET", KEYS[2], 1, "PX", ARGV[2]) end`;

const amount = z.string().transform(Number).pipe(z.number());
const costSchema = z.array(amount).transform((amounts): Cost => {
  const of = (field: (typeof FIELDS)[number]): number => amounts[FIELDS.indexOf(field)] ?? 0;
  return { ...usageFrom(of), usd: of("unpriced") > 0 ? null : of("usd") };
});

const fieldsOf = (cost: Cost): number[] => [
  ...USAGE_FIELDS.map((field) => cost[field] ?? 0),
  ...(cost.usd === null ? [0, 1] : [cost.usd, 0]),
];

/** What one command has spent on all its workers. A call is claimed before it is sent, so a killed worker's still count. */
export class Account {
  readonly #connection: Connection;
  readonly #keys: [account: string, pause: string];
  readonly #command: string;

  constructor(connection: Connection, { store, command }: { store: string; command: string }) {
    this.#connection = connection;
    this.#keys = [`${QUEUE.prefix}:${store}:account`, `${QUEUE.prefix}:${store}:pause`];
    this.#command = command;
  }

  /** Also closes the account of any earlier command on the store. */
  async open(spent: Cost): Promise<void> {
    await this.#run(z.null(), OPEN, ...fieldsOf(spent));
  }

  async close(): Promise<void> {
    await this.#run(z.null(), CLOSE);
  }

  /** Claims one call, or throws a `budget` error. False if the account is closed. */
  async claim({ maxCalls, maxTokens, maxCost }: Budget): Promise<boolean> {
    const limits = [maxCalls, maxTokens, maxCost];
    const reached = await this.#run(z.int().nullable(), CLAIM, ...limits.map((limit) => limit ?? "none"));
    if (reached === null || reached === 0) return reached === 0;
    throw budgetSpent(["--max-calls", "--max-tokens", "--max-cost"][reached - 1] ?? "", limits[reached - 1] ?? 0);
  }

  /** Gives back the claim of a call that got no reply. */
  async release(): Promise<void> {
    await this.#run(z.null(), RELEASE);
  }

  async charge(charge: Charge): Promise<void> {
    await this.#run(z.null(), CHARGE, ...fieldsOf({ ...charge, modelCalls: 1 }));
  }

  /** Null if the account is closed. */
  cost(): Promise<Cost | null> {
    return this.#run(costSchema.nullable(), READ);
  }

  /** Holds back the calls of every worker. Redis keeps the time, so their clocks need not agree. */
  async pause(ms: number): Promise<void> {
    await this.#run(z.null(), PAUSE, Math.max(1, Math.ceil(ms)));
  }

  async pauseLeft(): Promise<number> {
    const { redis, ask } = this.#connection;
    return Math.max(0, await ask(z.int(), redis.pttl(this.#keys[1])));
  }

  #run<T>(schema: z.ZodType<T>, script: string, ...values: (string | number)[]): Promise<T> {
    const { redis, ask } = this.#connection;
    return ask(schema, redis.eval(script, this.#keys.length, ...this.#keys, this.#command, ...values));
  }
}
