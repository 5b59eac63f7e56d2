import { LRUCache } from "lru-cache";
import type { z } from "zod";
import { ButforError, describeIssues } from "../trajectory/errors.js";
import { digest } from "../trajectory/hash.js";
import type { Json } from "../trajectory/json.js";
import { remembered } from "../trajectory/remembered.js";
import { NotFrozen, type StepWorldOptions, type WorldStore } from "./contracts.js";

/** A `passing` result, such as a timeout, goes to whoever asked and is not kept. */
export interface Produced<T> {
  result: T;
  passing?: boolean | undefined;
}

interface FrozenRequest<T> {
  /** The kind of request, then everything that its result depends on. */
  key: [kind: string, ...inputs: unknown[]];
  schema: z.ZodType<T>;
  /** Names the request, if producing it takes a network or a model. An offline step may not do that. */
  outside?: string | false;
  produce(): Promise<Produced<T>>;
}

type Asker = Pick<StepWorldOptions, "scope" | "offline">;

export type Freeze = <T extends object>(step: Asker, request: FrozenRequest<T>) => Promise<Produced<T>>;

const CACHED_CHARACTERS = 64_000_000;

/** Serves the first result of each request, from memory, from the store or by producing it once. */
export function createFreezer(store: WorldStore): Freeze {
  const cache = new LRUCache<string, object>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (result) => JSON.stringify(result).length + 500,
  });
  const inFlight = new Map<string, Promise<Produced<object>>>();

  return async <T extends object>({ scope, offline }: Asker, request: FrozenRequest<T>): Promise<Produced<T>> => {
    const key = digest(...request.key);
    const id = `${scope} ${key}`;

    function remember(stored: Json): T {
      const parsed = request.schema.safeParse(stored);
      if (!parsed.success) {
        const damage = `The store's ${request.key[0]} result ${key} is damaged (${describeIssues(parsed.error)})`;
        throw new ButforError("fatal", `${damage}. Restore the store from a copy, or use a new one.`);
      }
      cache.set(id, parsed.data);
      return parsed.data;
    }

    async function produce(): Promise<Produced<T>> {
      const produced = await request.produce();
      if (!produced.passing) return { result: remember(store.freeze(scope, key, produced.result as Json)) };
      // Another process may have had better luck meanwhile.
      const stored = store.findFrozen(scope, key);
      return stored === undefined ? produced : { result: remember(stored) };
    }

    const cached = cache.get(id) as T | undefined;
    if (cached) return { result: copy(cached) };
    const stored = store.findFrozen(scope, key);
    if (stored !== undefined) return { result: copy(remember(stored)) };
    if (offline && request.outside) throw new NotFrozen(`The store holds no result for ${request.outside}.`);

    // A program's own requests can fail offline, so an online step must not wait on an offline one.
    const lane = offline ? `${id} offline` : id;
    const flight = remembered(inFlight, lane, () => produce().finally(() => inFlight.delete(lane)));
    return copy((await flight) as Produced<T>);
  };
}

/** Each branch gets objects of its own. Unlike `structuredClone`, this shares the strings, which are most of the size. */
function copy<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copy) as T;
  const fields = { ...value };
  for (const key in fields) fields[key] = copy(fields[key]);
  return fields;
}
