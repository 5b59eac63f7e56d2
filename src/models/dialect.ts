import { z } from "zod";
import { digest } from "../trajectory/hash.js";
import type { Message } from "../trajectory/message.js";
import { markPrefixes } from "./caching.js";
import type { Journal, ServiceTier } from "./contracts.js";
import type { SendBack, Utterance } from "./conversation.js";
import type { CallParameters, Endpoint } from "./endpoint.js";
import type { ReplyFormat } from "./reply-format.js";
import type { Setback } from "./setback.js";

/** What a server may reject, and what is done instead. */
const REMEDIES = {
  temperature: "the temperature asked for, so it samples at its own",
  seed: "a seed, so none is sent",
  max_tokens: "max_tokens, so max_completion_tokens is sent where it can be",
  max_completion_tokens: "the limit on a reply's length, so none is sent",
  json_schema: "JSON schemas, so JSON mode is asked for",
  json_object: "JSON mode, so JSON is asked for in words only",
  system: "system messages, so they are sent as the user's",
  "repeated-roles": "two messages in a row from one role, so they are joined",
  service_tier: "the service tier asked for, so calls are made and billed at its usual one",
  prompt_cache_key: "prompt_cache_key, so none is sent",
  "cache-marks": "marks for its cache, so none are sent",
  unsigned: "tool calls with no thought signature, so edited ones get Google's stand-in",
  unreasoned: "messages with no reasoning_content, so a blank one is sent",
  "sent-back": "its own reasoning, so that is not sent back",
};
type Quirk = keyof typeof REMEDIES;

const quirksSchema = z.array(z.enum(Object.keys(REMEDIES) as Quirk[])).catch([]);

const MENTIONS: [Quirk, RegExp][] = [
  ["temperature", /\btemperature\b/i],
  ["seed", /\bseed\b/i],
  ["max_tokens", /\bmax_tokens\b/],
  ["max_completion_tokens", /\bmax_completion_tokens\b/],
  ["json_schema", /response[_ ]format|json[_ ]schema|structured output/i],
  ["json_object", /response[_ ]format|json[_ ](object|mode)/i],
  ["system", /(system|developer) (role|message|prompt|instruction)s? (is |are )?not|not support '(system|developer)'/i],
  ["repeated-roles", /roles must alternate|should alternate|successive user/i],
  ["service_tier", /\bservice[_ ]tier\b/i],
  ["prompt_cache_key", /\bprompt_cache_key\b/],
  ["cache-marks", /\b(cache_control|prompt_cache_breakpoint)\b/],
  ["unsigned", /\bthought_signature\b/],
  ["unreasoned", /\breasoning_content\b/],
  ["sent-back", /\b(reasoning_content|reasoning_details|extra_content)\b/],
];
/** Quirks that concern the messages, and not a parameter. */
const OF_MESSAGES: readonly Quirk[] = ["system", "repeated-roles", "unsigned", "unreasoned", "sent-back"];
/** What Google documents for a tool call that its model did not write. */
const NO_SIGNATURE = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };
/** One schema is to blame, and others may still be taken. */
const BAD_SCHEMA = /invalid (json )?schema|schema (conversion|error)|grammar|schema (contains|is too|must)/i;

/** One call's search for a request that the server takes. */
interface Negotiation {
  parameters(seed: number): CallParameters;
  phrase(messages: readonly Message[]): readonly Message[];
  /** Adds what the server wants back with its own messages, and the marks for its cache. */
  dress(utterances: Utterance[]): Utterance[];
  /** Gives up the part of the request that `setback` blames, if it blames any. */
  adapt(setback: Setback): boolean;
  /** The request was taken. Only now is anything remembered, so a misread error teaches nothing. */
  accept(): void;
}

export type Dialect = (format: ReplyFormat | undefined, cacheKey: string | undefined) => Negotiation;

export interface DialectOptions {
  temperature: number;
  maxOutputTokens: number | undefined;
  serviceTier: ServiceTier | undefined;
  journal: Journal;
  warn(message: string): void;
}

/** What one endpoint takes. It is learnt for the values in force, since another temperature may well be taken. */
export function createDialect(id: string, endpoint: Endpoint, options: DialectOptions): Dialect {
  const { temperature, maxOutputTokens, serviceTier, journal, warn } = options;
  const key = `dialect:${digest(endpoint.name, temperature, maxOutputTokens, ...(serviceTier ? [serviceTier] : []))}`;
  let known: readonly Quirk[] = [];
  /** Schemas that were rejected, and whether JSON mode was too. They are kept for this job only. */
  const narrow = new Map<string, readonly Quirk[]>();

  function learn(quirks: readonly Quirk[]): void {
    known = [...new Set([...known, ...quirks])];
    for (const quirk of quirks) warn(`${endpoint.name} rejects ${REMEDIES[quirk]}.`);
  }
  learn(quirksSchema.parse(journal.recall(key)));

  return (format, cacheKey) => {
    const general: Quirk[] = [];
    const ofSchema: Quirk[] = [...((format && narrow.get(format.instruction)) ?? [])];
    const inherited = known;
    const rejects = (quirk: Quirk): boolean =>
      inherited.includes(quirk) || general.includes(quirk) || ofSchema.includes(quirk);

    const marker = (): Endpoint["marker"] => (cacheKey && !rejects("cache-marks") ? endpoint.marker : undefined);

    function parameters(seed: number): CallParameters {
      const sends = (name: Quirk & keyof CallParameters): boolean => endpoint.takes.has(name) && !rejects(name);
      const sent: CallParameters = {};
      if (sends("temperature")) sent.temperature = temperature;
      if (sends("seed")) sent.seed = seed;
      if (maxOutputTokens !== undefined) {
        if (sends("max_tokens")) sent.max_tokens = maxOutputTokens;
        else if (sends("max_completion_tokens")) sent.max_completion_tokens = maxOutputTokens;
      }
      if (format && endpoint.takes.has("response_format")) {
        if (!rejects("json_schema")) sent.response_format = { type: "json_schema", json_schema: format.constraint() };
        else if (!rejects("json_object")) sent.response_format = { type: "json_object" };
      }
      if (serviceTier && sends("service_tier")) sent.service_tier = serviceTier;
      if (cacheKey && sends("prompt_cache_key")) sent.prompt_cache_key = cacheKey;
      if (marker() === "cache_control") sent.cache_control = { type: "ephemeral" };
      return sent;
    }

    /** One model's reasoning means nothing to another. */
    function withSendBack(utterance: Utterance): Utterance {
      if (utterance.role !== "assistant") return utterance;
      const { sendBack: given, toolCalls } = utterance;
      const sendBack: SendBack = given?.model === id ? { ...given } : { model: id };
      if (rejects("sent-back")) return { ...utterance, sendBack: undefined };
      if (rejects("unreasoned")) sendBack.fields = { reasoning_content: " ", ...sendBack.fields };
      if (rejects("unsigned") && !sendBack.calls) sendBack.calls = toolCalls?.map(() => NO_SIGNATURE);
      return { ...utterance, sendBack };
    }

    return {
      parameters,
      phrase: (messages) =>
        rejects("system") || rejects("repeated-roles") ? alternate(messages, !rejects("system")) : messages,
      dress(utterances): Utterance[] {
        const [dressed, mark] = [utterances.map(withSendBack), marker()];
        return mark ? markPrefixes(dressed, mark) : dressed;
      },
      adapt(setback): boolean {
        // Some servers answer a request that their template or validator rejects with HTTP 500.
        const crashed = setback.status === 500 || setback.status === 501;
        const isInvalid = setback.kind === "rejected" && (setback.status === 400 || setback.status === 422);
        // LangChain refuses some temperatures itself.
        const isUnsent = setback.kind === "unexplained";
        if (setback.kind === "bad-sample" || !(crashed || isInvalid || isUnsent)) return false;
        const sent = parameters(0);
        const mode = (["json_schema", "json_object"] as const).find((type) => type === sent.response_format?.type);
        const inForce = (quirk: Quirk): boolean =>
          OF_MESSAGES.includes(quirk)
            ? !rejects(quirk)
            : quirk === mode || (!crashed && (quirk in sent || (quirk === "cache-marks" && marker() !== undefined)));
        const badSchema = mode === "json_schema" && BAD_SCHEMA.test(setback.text);
        let blamed = badSchema ? undefined : firstMentioned(`${setback.parameter ?? ""} ${setback.text}`, inForce);
        // A template without a system role also complains that the roles do not alternate.
        if (!blamed && /roles must alternate/i.test(setback.text) && inForce("system")) blamed = "system";
        if (blamed) general.push(blamed);
        else if (mode && (badSchema || !crashed)) ofSchema.push(mode);
        else {
          // A server that does not say what it rejects must not be lost over a hint.
          const hint = isInvalid ? (["cache-marks", "prompt_cache_key"] as const).find(inForce) : undefined;
          if (!hint) return false;
          general.push(hint);
        }
        return true;
      },
      accept(): void {
        if (format && ofSchema.length > 0) {
          narrow.set(format.instruction, ofSchema);
          warn(`${endpoint.name} rejects one of the JSON schemas, so replies to it are checked but not constrained.`);
        }
        if (general.length === 0) return;
        learn(general);
        journal.remember(key, [...known]);
      },
    };
  };
}

/** The first, because an error may go on to suggest another parameter or to echo the whole request. */
function firstMentioned(text: string, inForce: (quirk: Quirk) => boolean): Quirk | undefined {
  return MENTIONS.map(([quirk, pattern]) => ({ quirk, at: text.search(pattern) }))
    .filter(({ quirk, at }) => at >= 0 && inForce(quirk))
    .sort((a, b) => a.at - b.at)[0]?.quirk;
}

/** The same words, in turns that begin with the user's and alternate. */
function alternate(messages: readonly Message[], keepSystem: boolean): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    const opening = last === undefined || last.role === "system";
    const role = message.role === "system" && !(keepSystem && opening) ? "user" : message.role;
    if (opening && role === "assistant") turns.push({ role: "user", content: "Begin." });
    if (last?.role === role) last.content += `\n\n${message.content}`;
    else turns.push({ role, content: message.content });
  }
  return turns;
}
