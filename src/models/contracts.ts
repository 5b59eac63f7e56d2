import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { z } from "zod";
import type { Emit } from "../trajectory/events.js";
import { type Json, jsonObjectSchema } from "../trajectory/json.js";
import type { Message } from "../trajectory/message.js";
import type { ModelRef, serviceTierSchema } from "../trajectory/settings.js";
import { type Cost, sumUsage, tokensSchema, type Usage, usageSchema } from "../trajectory/usage.js";
import type { Budget, Charge } from "./budget.js";
import { type Conversation, sendBackSchema, toolCallSchema } from "./conversation.js";
import type { Embeddable } from "./endpoint.js";
import type { Model } from "./model.js";
import type { Price } from "./prices.js";
import type { ReplyFormat } from "./reply-format.js";

export const callSchema = z.object({
  /** A hash of the model's id, the request and the seed. */
  key: z.string(),
  model: z.string(),
  servedBy: z.string(),
  /** That of the reply, which is another than the call's if it is flagged `seed-changed`. */
  seed: z.number(),
  reply: z.string(),
  toolCalls: z.array(toolCallSchema).optional(),
  sendBack: sendBackSchema.optional(),
  ...tokensSchema.shape,
  /** What the spoiled replies before this one took. */
  discarded: usageSchema.optional(),
  /** The parameters really sent, after any that the server rejected were dropped. */
  parameters: jsonObjectSchema,
  flags: z.array(z.string()),
});
export type Call = z.infer<typeof callSchema>;

export function usageOfCalls(calls: readonly Call[]): Usage {
  return sumUsage(calls.flatMap((call) => [{ ...call, modelCalls: 1 }, ...(call.discarded ? [call.discarded] : [])]));
}

export type ServiceTier = z.infer<typeof serviceTierSchema>;

/** `scope` groups calls that travel together: a task's key, or a log's. */
export interface Journal {
  findCall(scope: string, key: string): Call | undefined;
  /** The first call saved under a key wins, also across processes, and is returned. */
  saveCall(scope: string, call: Call, sent?: readonly Message[]): Call;
  /** What was learnt about a server, kept between jobs. */
  recall(key: string): Json | undefined;
  remember(key: string, value: Json): void;
}

/** Limits that a job has in common with jobs in other processes. */
export interface SharedLimits {
  /** Makes one call once they allow it, or throws a `budget` error. `call` reports the cost of a reply. */
  spend<T>(call: (onCharge: (charge: Charge) => void) => Promise<T>): Promise<T>;
  /** Holds back the attempts of all the jobs for so long. */
  backOff(ms: number): void;
  /** The milliseconds that are left of any back-off. */
  heldBack(): Promise<number>;
}

/** Does `work` once no other process is at work under `key`. So `work` must first look in the journal. */
export type Claim = <T>(key: string, work: () => Promise<T>) => Promise<T>;

export interface ModelsOptions extends Budget {
  journal: Journal;
  claim?: Claim;
  /** Model calls in flight at once. */
  concurrency: number;
  signal: AbortSignal;
  emit: Emit;
  /** Supplies chat models that no provider serves, such as the simulated one. They cost nothing unless priced. */
  findModel?: (id: string, temperature: number) => BaseChatModel | undefined;
  /** Chat models that the user has set up, by id. Each keeps its own temperature, and its price is unknown. */
  givenModels?: ReadonlyMap<string, BaseChatModel>;
  /** A JSON file of prices that override the built-in ones. */
  pricesFile?: string;
  /** Prices by model id, which override those too. */
  prices?: Readonly<Record<string, Price>>;
  shared?: SharedLimits;
  serviceTier?: ServiceTier | undefined;
  /** For one attempt at a call. Default 300, or 900 at the `flex` tier. */
  timeoutSeconds?: number;
  /** The wait before the first retry of a failed call. It doubles, up to 32 times this. Default 0.25. */
  retrySeconds?: number;
  /** Let LangSmith's environment variables take effect. */
  trace?: boolean;
}

export interface CallerOptions {
  model: ModelRef;
  temperature: number;
  scope: string;
  /** The caller's nth call, parse retries included, has a seed derived from this and n. */
  seed: number;
  /** Store what was sent. Replays do not, since theirs can be rebuilt from their state. */
  keepPrompts: boolean;
  /** Answer from the journal alone, and throw `NotInJournal` otherwise. */
  journalOnly?: boolean;
  /** With `journalOnly`: the keys of the stored calls that are being repeated, which may be spoiled ones of format 1. */
  recorded?: readonly string[] | undefined;
  /** Among calls that wait for a place, a higher one goes first. Calls with none go before all. */
  priority?: number | undefined;
  /** Its calls are part of a run, whose claim keeps other processes from making them. */
  claimed?: boolean;
}

/** One decision's line to a model. */
export interface Caller extends Model {
  /** Every call so far, whether paid for or read from the journal. */
  readonly calls: readonly { call: Call; sent: readonly Message[] }[];
  /** One reply, which may call tools. Its seed derives from what is asked, so the order of asking does not matter. */
  converse(conversation: Conversation, format?: ReplyFormat): Promise<Call>;
}

export class NotInJournal extends Error {
  override readonly name = "NotInJournal";

  constructor(
    model: string,
    readonly key: string,
    readonly sent: readonly Message[],
  ) {
    super(`The journal has no reply from ${model} to this request.`);
  }
}

/** All the models of one job, under one budget and one limit on calls in flight. */
export interface Models {
  /** Throws an `input` error for an unknown provider, a missing package, key or price. Spends nothing. */
  prepare(model: ModelRef): Promise<void>;
  caller(options: CallerOptions): Caller;
  embed(model: ModelRef, scope: string, texts: readonly Embeddable[], dimensions?: number): Promise<number[][]>;
  describeImage(
    model: ModelRef,
    scope: string,
    image: Uint8Array,
    mediaType: string,
  ): Promise<{ text: string; flags: string[] }>;
  /** In US dollars at the job's service tier, or null if the price is unknown. See also `withCachedShare`. */
  price(model: ModelRef, usage: Usage): number | null;
  cost(): Cost;
  /** Resolves once no call is in flight, so that every paid reply is in the journal. */
  settled(): Promise<void>;
}
