import { digest, hashContent } from "../trajectory/hash.js";
import { remembered } from "../trajectory/remembered.js";
import type { ModelRef } from "../trajectory/settings.js";
import { sumUsage } from "../trajectory/usage.js";
import type { Pay } from "./budget.js";
import type { Warmer } from "./caching.js";
import { type Chat, type ChatReply, type ChatRequest, cacheKeyOf, seedOfDraw } from "./chat.js";
import { type Call, type CallerOptions, type Claim, type Journal, NotInJournal } from "./contracts.js";
import type { Gate } from "./gate.js";
import { callKey } from "./journal.js";
import type { Line } from "./retry.js";
import type { Redactor } from "./secrets.js";
import { isSpoiled } from "./spoiled.js";

/** If 15% of replies are spoiled, so many in a row are once in 2,000 calls. */
const REPLIES_A_CALL = 4;

export type ChatLine = Line & { chat: Chat; warmer: Warmer };
type Asker = Pick<CallerOptions, "model" | "keepPrompts" | "journalOnly" | "recorded" | "priority" | "claimed">;
type Discarded = Omit<ChatReply, "learn" | "serviceTier">;

export interface Answers {
  /** The reply that is an agent's act: from the journal, or bought and journalled. Throws if there is none. */
  to(asker: Asker, request: ChatRequest): Promise<Call>;
  /** Resolves once those asked for so far are in. */
  settled(): Promise<unknown>;
}

/** What a job's calls of every kind go through. */
export interface CallServices {
  journal: Journal;
  claim: Claim;
  gate: Gate;
  redact: Redactor;
  pay: Pay;
  lineTo(model: ModelRef): Promise<ChatLine>;
  warn(message: string): void;
}

function keyOf({ id, maxOutputTokens }: ModelRef, request: ChatRequest): string {
  const { messages, temperature, seed, image, conversation } = request;
  const identity = conversation?.identity;
  const extras = {
    ...(maxOutputTokens && { maxOutputTokens }),
    ...(image && { image: hashContent(image) }),
    ...(conversation && { conversation: identity ?? digest(conversation) }),
  };
  return callKey(["chat", id, temperature, seed, extras], identity === undefined ? messages : []);
}

/** A passing mishap gets the same seed once more, so that a server that honours seeds gives the reply that it spoiled. */
function drawAfter(discarded: readonly Discarded[]): number {
  return discarded.length - (discarded.some(({ atLimit }) => !atLimit) ? 1 : 0);
}

function flagsOf(answer: ChatReply, seed: number, discarded: readonly Discarded[]): string[] {
  // Long replies are the ones that get cut, so any stand-in but the same reply in full leans towards short ones.
  const isReplaced = ({ spoilage, reply, toolCalls }: Discarded): boolean =>
    spoilage === "cut" && (reply === "" || toolCalls !== undefined || !answer.reply.startsWith(reply));
  return [
    ...answer.flags,
    ...(discarded.some(isReplaced) ? ["cut-reply-replaced"] : []),
    ...(answer.seed === seed ? [] : ["seed-changed"]),
  ];
}

function complaintOf({ spoilage, finish, reply, toolCalls, atLimit, parameters }: Discarded): string {
  if (spoilage === "refused") return "refused to reply, or a content filter withheld its reply";
  if (spoilage === "empty") return "gave a reply with no content and no tool call";
  if (spoilage === "unfinished")
    return `ended a reply abnormally (finish reason ${JSON.stringify(finish.slice(0, 60))})`;
  const thinking = reply === "" && !toolCalls ? ", before it had finished thinking" : "";
  if (!atLimit) return `cut a reply short${thinking}; raise --max-output-tokens, or the server's own limit`;
  const limit = parameters.max_tokens ?? parameters.max_completion_tokens;
  return `cut a reply at ${limit} tokens${thinking}; raise --max-output-tokens, or the limit that the team itself sets`;
}

export function createAnswers({ journal, claim, gate, redact, pay, lineTo, warn }: CallServices): Answers {
  const inFlight = new Map<string, Promise<Call>>();

  /** The journal's answer, and the key that one belongs under. A spoiled one serves only the run that it is part of. */
  function lookUp({ model, journalOnly, recorded }: Asker, request: ChatRequest): { key: string; found?: Call } {
    const key = keyOf(model, request);
    const found = journal.findCall(request.scope, key);
    if (!found || !isSpoiled(found) || (journalOnly && recorded?.includes(key))) return { key, found };
    const successor = digest(key, "again");
    return { key: successor, found: journal.findCall(request.scope, successor) ?? (journalOnly ? found : undefined) };
  }

  async function buy({ model, keepPrompts }: Asker, request: ChatRequest, key: string): Promise<Call> {
    const { scope, messages } = request;
    const { chat, endpoint } = await lineTo(model);
    const discarded: Discarded[] = [];
    for (;;) {
      const seed = seedOfDraw(request.seed, drawAfter(discarded), "spoiled");
      // A reply cut at the user's limit is kept aside, since asking again would only pay for the same cut.
      const aside = digest(key, "cut", seed);
      const keep = (paid: ChatReply): Call | Discarded => {
        const { learn, finish, spoilage, atLimit, serviceTier, ...reply } = paid;
        const call = { model: model.id, ...reply };
        if (spoilage) {
          if (atLimit) journal.saveCall(scope, { ...call, key: aside, flags: ["reply-cut"] });
          learn();
          return paid;
        }
        const flags = flagsOf(paid, request.seed, discarded);
        const waste = discarded.length > 0 && {
          discarded: sumUsage(discarded.map((one) => ({ ...one, modelCalls: 1 }))),
        };
        const sent = keepPrompts
          ? messages.map(({ role, content }) => ({ role, content: redact.content(content) }))
          : undefined;
        const saved = journal.saveCall(scope, { ...call, key, flags, ...waste }, sent);
        learn();
        return saved;
      };
      const cutBefore = hasLimit(model, request) ? journal.findCall(scope, aside) : undefined;
      const got: Call | Discarded = cutBefore
        ? { ...cutBefore, finish: "length", spoilage: "cut", atLimit: true }
        : await pay(model, () => chat.send({ ...request, seed }), keep);
      if (!("spoilage" in got)) return got;
      const complaint = redact.message(`${endpoint.name} ${complaintOf(got)}.`);
      if (got.spoilage === "refused") throw new Error(complaint);
      warn(`${complaint} Such a reply is no agent's act, and is asked for again.`);
      if (discarded.push(got) === REPLIES_A_CALL) throw new Error(`No usable reply in ${REPLIES_A_CALL}: ${complaint}`);
    }
  }

  async function obtain(asker: Asker, request: ChatRequest, key: string): Promise<Call> {
    const { chat, warmer } = await lineTo(asker.model);
    const cacheKey = chat.mayCache() ? cacheKeyOf(request) : undefined;
    const call = (): Promise<Call> =>
      gate.pass(async (waited) => {
        // Another process may have paid for it in the meantime.
        const found = waited || cacheKey !== undefined ? journal.findCall(request.scope, key) : undefined;
        return found ?? buy(asker, request, key);
      }, asker.priority);
    const warmed = (): Promise<Call> => (cacheKey === undefined ? call() : warmer(cacheKey, request.messages, call));
    return asker.claimed
      ? warmed()
      : claim(`call ${key}`, async () => journal.findCall(request.scope, key) ?? warmed());
  }

  return {
    async to(asker, request): Promise<Call> {
      const { key, found } = lookUp(asker, request);
      if (found) return found;
      if (asker.journalOnly) throw new NotInJournal(asker.model.id, key, request.messages);
      const flight = `${key} ${request.scope}`;
      return remembered(inFlight, flight, () => obtain(asker, request, key).finally(() => inFlight.delete(flight)));
    },
    settled: () => Promise.allSettled(inFlight.values()),
  };
}

function hasLimit({ maxOutputTokens }: ModelRef, { conversation }: ChatRequest): boolean {
  return maxOutputTokens !== undefined || conversation?.parameters !== undefined;
}
