/// <reference lib="es2024.string" />

import { deriveSeed, digest } from "../trajectory/hash.js";
import { isPlainObject, type JsonObject } from "../trajectory/json.js";
import type { Message } from "../trajectory/message.js";
import { remembered } from "../trajectory/remembered.js";
import { type Tokens, usageFrom } from "../trajectory/usage.js";
import { CACHEABLE_CHARACTERS } from "./caching.js";
import { estimateTokens, firstCuts, lengthOf, looksCut, trim } from "./context.js";
import type { Call } from "./contracts.js";
import type { Conversation, Utterance } from "./conversation.js";
import { createDialect, type Dialect, type DialectOptions } from "./dialect.js";
import type { Endpoint, Received } from "./endpoint.js";
import { formatOfJsonSchema, type ReplyFormat } from "./reply-format.js";
import type { Line } from "./retry.js";
import type { Redactor } from "./secrets.js";
import type { Setback } from "./setback.js";
import { type Spoilage, spoilageOf, withoutChannels } from "./spoiled.js";

export interface ChatRequest {
  scope: string;
  messages: readonly Message[];
  temperature: number;
  seed: number;
  format?: ReplyFormat;
  /** A data URL, shown with the last message. */
  image?: string;
  /** Sent as it is, in place of `messages`, which are then its transcript. */
  conversation?: Conversation;
}

export interface ChatReply extends Omit<Call, "key" | "model"> {
  finish: string;
  spoilage: Spoilage | undefined;
  /** It was cut at the limit that the user set, and so would be again. */
  atLimit: boolean;
  serviceTier: string | undefined;
  /** Remembers what the call taught about the server. */
  learn(): void;
}

export interface Chat {
  send(request: ChatRequest): Promise<ChatReply>;
  /** False while the server has answered long prompts, and said no word of a cache. */
  mayCache(): boolean;
}

interface ChatOptions extends Omit<DialectOptions, "temperature"> {
  redact: Redactor;
}

/** So many crashes on one seed may be that seed's doing. */
const CRASHES_A_SEED = 4;

const WARNINGS: Record<string, string> = {
  "context-trimmed": "could not hold a prompt, so the middle of the transcript was left out",
  "prompt-cut":
    "counted far fewer tokens than it was sent, so the server seems to have cut the prompt; raise its context size",
  "usage-estimated": "reports no token counts, so they are estimated",
};

/** The seed of a call's nth draw. The first, number 0, has the call's own. */
export function seedOfDraw(seed: number, draw: number, cause: string): number {
  return draw === 0 ? seed : deriveSeed(seed, cause, draw) % 2 ** 31;
}

/**
 * Groups the calls that can share a cached prefix, in which tools and a schema come first. OpenAI wants little
 * traffic under one key, so those that cannot are kept apart. Undefined if the prompt is too short to be cached.
 */
export function cacheKeyOf({ scope, messages, format, conversation }: ChatRequest): string | undefined {
  if (lengthOf(messages) < CACHEABLE_CHARACTERS) return undefined;
  const opening = messages[0]?.content.slice(0, CACHEABLE_CHARACTERS);
  return digest(scope, format?.instruction, conversation?.parameters?.response_format, opening);
}

/** Gets one reply from an endpoint, in a form that it takes and at a length that it can hold. */
export function createChat(id: string, { endpoint, retry }: Line, options: ChatOptions): Chat {
  const { redact, warn } = options;
  const dialects = new Map<string, Dialect>();
  let hasCache: boolean | undefined;

  function dialectFor(temperature: number, ...limits: unknown[]): Dialect {
    const limit = Math.min(...[options.maxOutputTokens, ...limits].filter((value) => typeof value === "number"));
    const maxOutputTokens = Number.isFinite(limit) ? limit : undefined;
    const create = (): Dialect => createDialect(id, endpoint, { ...options, temperature, maxOutputTokens });
    return remembered(dialects, `${temperature} ${limit}`, create);
  }

  async function send(request: ChatRequest): Promise<ChatReply> {
    const { messages, temperature, format, image, conversation } = request;
    const { max_tokens, max_completion_tokens, ...own } = conversation?.parameters ?? {};
    const passedOn = endpoint.kind === "openai" ? own : {};
    const cacheKey = endpoint.kind === "in-process" ? undefined : cacheKeyOf(request);
    const negotiation = dialectFor(temperature, max_tokens, max_completion_tokens)(format, cacheKey);
    let shown = messages;
    let cuts = 0;
    let { seed } = request;
    const adapt = (setback: Setback): boolean => {
      if (setback.kind !== "overflow") return negotiation.adapt(setback);
      // A cut could part a tool call from its result.
      if (conversation) return false;
      cuts = cuts === 0 ? firstCuts(messages, setback.text) : cuts + 1;
      const shorter = trim(messages, cuts);
      shown = shorter ?? shown;
      return shorter !== undefined;
    };
    const received = await retry(async (signal, setbacks) => {
      seed = seedOfDraw(request.seed, drawsSpent(setbacks), "crash");
      const said = conversation ? utterancesOf(conversation, endpoint) : withImage(negotiation.phrase(shown), image);
      const parameters = { ...passedOn, ...negotiation.parameters(seed) };
      return endpoint.chat(negotiation.dress(said.map(wellFormed)), parameters, signal, conversation);
    }, adapt);

    const sent = negotiation.parameters(seed);
    const parameters = recorded({ ...passedOn, ...sent }, endpoint);
    const reply = redact.content(withoutChannels(received.text));
    const toolCalls = received.toolCalls.map((call) => ({ ...call, arguments: redact.content(call.arguments) }));
    const spoilage = spoilageOf(received.finish, reply, toolCalls);
    const counted = received.tokens.inputTokens;
    const tokens = tokensOf(received, shown);
    if (cacheKey !== undefined && counted !== undefined && !spoilage) {
      hasCache ||= received.tokens.cachedInputTokens !== undefined;
    }

    const flags: string[] = [];
    if (cuts > 0) {
      flags.push("context-trimmed");
      parameters.context_cuts = cuts;
    }
    if (counted === undefined) flags.push("usage-estimated");
    else if (looksCut(shown, counted)) flags.push("prompt-cut");
    for (const flag of flags) warn(`${endpoint.name} ${WARNINGS[flag]}. Such calls are flagged ${flag}.`);
    if (sent.temperature === undefined && temperature !== 1) flags.push("temperature-dropped");

    const limit = sent.max_tokens ?? sent.max_completion_tokens;
    const isWantedBack = toolCalls.length > 0 && Object.values(received.sendBack).some(Boolean);
    return {
      ...{ seed, reply, parameters, flags, ...tokens },
      ...(toolCalls.length > 0 && { toolCalls }),
      ...(isWantedBack && {
        sendBack: JSON.parse(redact.content(JSON.stringify({ model: id, ...received.sendBack }))),
      }),
      servedBy: redact.content(received.servedBy ?? id),
      finish: received.finish,
      spoilage,
      // Servers count a few tokens less than they allow.
      atLimit: spoilage === "cut" && limit !== undefined && (!counted || tokens.outputTokens >= 0.9 * limit),
      serviceTier: received.serviceTier ?? sent.service_tier,
      learn: negotiation.accept,
    };
  }

  return { send, mayCache: () => hasCache ?? endpoint.kind !== "in-process" };
}

function drawsSpent(setbacks: readonly Setback[]): number {
  const badSamples = setbacks.filter(({ kind }) => kind === "bad-sample").length;
  const crashes = setbacks.filter(({ kind, status }) => kind === "passing" && status === 500).length;
  return badSamples + Math.floor(crashes / CRASHES_A_SEED);
}

/** Only OpenAI's protocol can be handed a program's own response format. Other models are told of it in words. */
function utterancesOf({ messages, parameters }: Conversation, endpoint: Endpoint): Utterance[] {
  const format = parameters?.response_format;
  if (endpoint.kind === "openai" || !isPlainObject(format) || format.type === "text") return messages;
  const { instruction } = formatOfJsonSchema(Object(format.json_schema).schema ?? { type: "object" });
  return [...messages, { role: "user", content: instruction }];
}

function withImage(messages: readonly Message[], url: string | undefined): readonly Utterance[] {
  const last = messages.at(-1);
  if (url === undefined || !last) return messages;
  const content: JsonObject[] = [
    { type: "text", text: last.content },
    { type: "image_url", image_url: { url } },
  ];
  return [...messages.slice(0, -1), { role: "user", content }];
}

/** Text cut between the halves of a surrogate pair is rejected by some servers. */
function wellFormed(utterance: Utterance): Utterance {
  const { content } = utterance;
  return typeof content === "string" ? { ...utterance, content: content.toWellFormed() } : utterance;
}

/** The schema is left out: it stands in the prompt. */
function recorded({ response_format: format, ...rest }: JsonObject, { ignoresSeed }: Endpoint): JsonObject {
  if (ignoresSeed) delete rest.seed;
  return format ? { ...rest, response_format: Object(format).type } : rest;
}

/** What the server did not count is estimated, and no part exceeds its whole. */
function tokensOf({ tokens, text, toolCalls }: Received, shown: readonly Message[]): Tokens {
  const written = text.length + toolCalls.map((call) => call.arguments).join("").length;
  const { inputTokens = estimateTokens(lengthOf(shown)), outputTokens = estimateTokens(written) } = tokens;
  const cachedInputTokens = Math.min(tokens.cachedInputTokens ?? 0, inputTokens);
  const cacheWriteTokens = Math.min(tokens.cacheWriteTokens ?? 0, inputTokens - cachedInputTokens);
  const thinkingTokens = Math.min(tokens.thinkingTokens ?? 0, outputTokens);
  const all = { modelCalls: 1, inputTokens, outputTokens, cachedInputTokens, cacheWriteTokens, thinkingTokens };
  const { modelCalls: _, ...counts } = usageFrom((field) => all[field]);
  return counts;
}
