import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { GIVEN_PREFIX } from "../models/providers.js";
import { ButforError, refuse } from "../trajectory/errors.js";
import { digest } from "../trajectory/hash.js";
import { isPlainObject } from "../trajectory/json.js";

export interface Identity {
  /** The journal and every run id know the model by this alone. */
  id: string;
  /** Undefined where the model does not say. */
  temperature: number | undefined;
  simulated: boolean;
}

const SECRET = /(key|key_?id|token|secret|password|credentials?|authorization|cookie)$/i;
/** Settings that change how a reply is fetched, and not what it says. */
const TRANSPORT =
  /^(callbacks|callbackManager|verbose|tags|metadata|maxRetries|maxConcurrency|onFailedAttempt|timeout)$/;

function needsName(why: string): ButforError {
  return new ButforError(
    "input",
    `This chat model cannot be told from others, since ${why}. Name it: { name: "my-model", chat }.`,
  );
}

/** What decides the model's replies, with no secret. Anything whose effect cannot be read off is refused. */
function settingsIn(value: unknown, name: string): unknown {
  if (Array.isArray(value)) return value.map((item) => settingsIn(item, name));
  if (isPlainObject(value)) {
    const fields = Object.entries(value).filter(([key]) => !SECRET.test(key) && !TRANSPORT.test(key));
    return Object.fromEntries(fields.map(([key, field]) => [key, settingsIn(field, key)]));
  }
  if (Object(value) === value) throw needsName(`its setting "${name}" is not plain data`);
  return typeof value === "string" ? value.replace(/(?<=:\/\/)[^/@\s]*@/, "") : value;
}

function parametersOf(chat: BaseChatModel): Record<string, unknown> {
  try {
    return Object(chat.invocationParams());
  } catch {
    return {};
  }
}

/** A provider's class spells out its own name, and can be rebuilt from its arguments. A subclass may hold more. */
function isProviders({ lc_serializable, constructor: Class }: BaseChatModel): boolean {
  return lc_serializable && Object(Class).lc_name.call({}) === Class.name;
}

function derivedName(chat: BaseChatModel): string {
  const { model, modelName = model, clientConfig, defaultOptions, baseUrl, apiUrl } = Object(chat);
  if (!isProviders(chat) || typeof modelName !== "string") {
    throw needsName(`${chat.constructor.name} does not declare all its settings`);
  }
  const settings = { given: chat.lc_kwargs, sent: parametersOf(chat), clientConfig, defaultOptions, baseUrl, apiUrl };
  return `${chat._llmType()}/${model ?? modelName}#${digest(chat.lc_id, settingsIn(settings, "")).slice(0, 12)}`;
}

/** `initChatModel` gives a stand-in, which makes the provider's model when it is first used. */
async function unwrapped(chat: BaseChatModel): Promise<BaseChatModel> {
  const { _getModelInstance: instance } = Object(chat);
  return typeof instance === "function" ? instance.call(chat) : chat;
}

export async function identify(given: BaseChatModel, name: string | undefined): Promise<Identity> {
  const chat = await unwrapped(given);
  const setting = (key: string): number | undefined =>
    [parametersOf(chat)[key], Object(chat)[key]].find((value) => typeof value === "number");
  if (chat.cache || setting("seed") !== undefined) {
    refuse("A chat model with a cache or a seed may give every sample one reply. Remove it.");
  }
  const own = setting("temperature");
  if (chat._llmType() === "butfor-simulated")
    return { id: String(Object(chat).model), temperature: own, simulated: true };
  // A provider that is sent no temperature samples at its default, which for most is 1.
  if (name === undefined) return { id: GIVEN_PREFIX + derivedName(chat), temperature: own ?? 1, simulated: false };
  const id = `${GIVEN_PREFIX}${name}${own === undefined ? "" : `,temperature=${own}`}`;
  return { id, temperature: own, simulated: false };
}
