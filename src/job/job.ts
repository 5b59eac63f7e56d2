import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { z } from "zod";
import type { Budget } from "../models/budget.js";
import type { Claim, ModelsOptions } from "../models/contracts.js";
import { createModels } from "../models/models.js";
import type { Engine } from "../replay/engine.js";
import { Consent } from "../store/consent.js";
import { openStore } from "../store/store.js";
import { ButforError } from "../trajectory/errors.js";
import type { Emit } from "../trajectory/events.js";
import type { ModelRef } from "../trajectory/settings.js";
import type { Cost } from "../trajectory/usage.js";
import { createWorlds } from "../world/worlds.js";
import { DEFAULT_CONCURRENCY } from "./options.js";

/** How many of the logs that were asked for are tested, and why the others are not. */
export interface Coverage {
  logs: number;
  tested: number;
  leftOut: { why: string; files: string[] }[];
}

/** What a job expects to spend, before it spends anything. */
export interface Estimate extends Cost {
  readonly range: { readonly low: Cost; readonly high: Cost };
  readonly assumes: readonly string[];
  readonly leavesOut: readonly string[];
  readonly coverage?: Coverage;
  readonly models: readonly ModelRef[];
}

/** Does `work` with a job whose units go to other machines. */
export type Queue = <T>(job: Job, options: JobOptions, work: (job: Job) => Promise<T>) => Promise<T>;

export interface JobOptions extends Omit<ModelsOptions, "journal" | "concurrency" | "signal" | "emit"> {
  store: string;
  /** False for work on stored runs, which has no reason to make a store. */
  createStore?: boolean;
  queue?: Queue | undefined;
  seed?: number;
  concurrency?: number;
  signal?: AbortSignal;
  onEvent?: Emit;
  /** Modules, addresses and the like that the user names now, for stored runs to use. */
  trust?: readonly string[] | undefined;
  /** The team's server, which is named now too. */
  baseUrl?: string | undefined;
  /** In place of the user's. */
  consent?: Consent;
  findSystem(ref: Parameters<Engine["findSystem"]>[0], consent: Consent): ReturnType<Engine["findSystem"]>;
  /** May throw to refuse the job. */
  approve?: (estimate: Estimate) => Promise<void>;
}

/**
 * Work on one task that another machine can do. Input and output are plain JSON, and `run` reads and writes nothing
 * but the store's rows of that task, which travel with it.
 */
export interface Unit<Input, Output> {
  readonly name: string;
  /** A worker checks what it is sent by this. */
  readonly input: z.ZodType<Input>;
  run(job: Job, input: Input): Promise<Output>;
}

/**
 * `scope` is the key of the task, which must already be in the store. Work that stays in this process is done by
 * `here`, if given, which can use what is already in memory.
 */
export type Dispatch = <Input, Output>(
  unit: Unit<Input, Output>,
  scope: string,
  input: Input,
  here?: () => Promise<Output>,
) => Promise<Output>;

/** One command's worth of work, under one budget. */
export interface Job extends Engine {
  readonly concurrency: number;
  readonly budget?: Budget;
  approve(estimate: Estimate): Promise<void>;
  /** Such a model, as the simulated one, keeps no call waiting. */
  isInProcess(model: ModelRef): boolean;
  /** Does a unit of work: in this process, unless the job has a queue. */
  readonly dispatch: Dispatch;
  /** Stops all of the job's work with this error. */
  fail(error: unknown): void;
  /** Hears of the job's events from now on, its workers' too. */
  listen(listener: Emit): void;
}

/** What every workflow that calls a model adds to its result. */
export interface Spent {
  cost: Cost;
  /** False if a budget ran out. The same request with a larger one goes on. */
  complete: boolean;
}

export interface Reusing extends Spent {
  /** How many of the results were found in the store. */
  reused: number;
}

export function isBudgetError(error: unknown): boolean {
  return error instanceof ButforError && error.code === "budget";
}

function warningOnce(listeners: readonly Emit[]): Emit {
  const warned = new Set<string>();
  return (event) => {
    if (event.type === "warning") {
      if (warned.has(event.message)) return;
      warned.add(event.message);
    }
    for (const listener of listeners) listener(event);
  };
}

/** However `work` ends, the store stays open until every reply that was paid for is in it. */
export async function withJob<T>(options: JobOptions, work: (job: Job) => Promise<T>): Promise<T> {
  const { store: folder, createStore, seed = 0, concurrency = DEFAULT_CONCURRENCY, onEvent, ...rest } = options;
  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);
  const listeners = onEvent ? [onEvent] : [];
  const emit = warningOnce(listeners);
  const consent = options.consent ?? Consent.of([options.trust ?? [], options.baseUrl ?? []].flat());
  const store = openStore(folder, { create: createStore ?? true });
  try {
    const claim: Claim = (key, work) => store.claims.hold(key, { signal, emit }, work);
    const models = createModels({ ...rest, journal: store.journal, claim, concurrency, signal, emit });
    const worlds = createWorlds({ store: store.contents, models, signal, emit });
    worlds.secrets.push(store.database.path);
    try {
      const job: Job = {
        store,
        consent,
        models,
        worlds,
        signal,
        emit,
        seed,
        concurrency,
        budget: { maxCalls: options.maxCalls, maxTokens: options.maxTokens, maxCost: options.maxCost },
        // More runs than calls, so that one waiting for a tool leaves no place idle.
        admit: pLimit(2 * concurrency),
        findSystem: (ref, given = consent) => options.findSystem(ref, given),
        approve: options.approve ?? (async (): Promise<void> => {}),
        isInProcess: ({ id }) => options.findModel?.(id, 1) !== undefined,
        fail: (error) => controller.abort(error),
        dispatch: (unit, _scope, input, here) => here?.() ?? unit.run(job, input),
        listen: (listener) => void listeners.push(listener),
      };
      return await (options.queue ? options.queue(job, options, work) : work(job));
    } finally {
      await models.settled();
      controller.abort();
      await worlds.close();
    }
  } finally {
    store.close();
  }
}
