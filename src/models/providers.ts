import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { messageOf, refuse } from "../trajectory/errors.js";
import type { ModelRef } from "../trajectory/settings.js";
import type { ModelsOptions } from "./contracts.js";
import type { CallParameters, Endpoint } from "./endpoint.js";
import type { Server } from "./openai.js";
import type { Redactor } from "./secrets.js";

type ConnectOptions = Pick<ModelsOptions, "findModel" | "givenModels"> & { timeoutSeconds: number; redact: Redactor };

/** What LangChain's other providers call their address. */
const ADDRESS_FIELDS: Record<string, string> = { ollama: "baseUrl", anthropic: "anthropicApiUrl" };

/** Begins the id of a chat model that was given to the library as an object. */
export const GIVEN_PREFIX = "langchain:";

/** Finds a model and checks all that can be checked without calling it. */
export async function connect(model: ModelRef, options: ConnectOptions): Promise<Endpoint> {
  const { findModel } = options;
  // The address is stored with every run, also where this model does not use it.
  const baseUrl = model.baseUrl ? checkAddress(model.baseUrl, "--base-url") : undefined;
  if (findModel?.(model.id, 1)) {
    return throughLangChain(model.id, "in-process", async ({ temperature = 1 }) => {
      const chat = findModel(model.id, temperature);
      if (!chat) refuse(`The model ${model.id} does not take temperature ${temperature}.`);
      return chat;
    });
  }
  const given = options.givenModels?.get(model.id);
  if (given) return throughLangChain(model.id, "given", async () => given);
  if (model.id.startsWith(GIVEN_PREFIX)) {
    refuse(`${model.id} was given to the library as a chat model. Give the same one again, or name another model.`);
  }
  const [, provider, name] = /^([\w-]+):(\S.*)$/.exec(model.id) ?? [];
  if (!provider || !name) {
    const id = options.redact.message(model.id);
    refuse(`Unknown model "${id}". Name one as provider:name, such as openai:gpt-6-luna, or use sim.`);
  }
  if (provider !== "openai" && provider !== "azure") return otherProvider(provider, name, baseUrl, options.redact);
  const server = provider === "openai" ? openAiServer(model.id, baseUrl) : azureServer(model.id, name, baseUrl);
  const { openAiEndpoint } = await import("./openai.js");
  return openAiEndpoint(model.id, name, server, options.timeoutSeconds);
}

/** No message repeats the address, since a wrong one may hold a key. */
function checkAddress(address: string, source: string): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    refuse(`${source} is not an http or https URL. Give one such as http://localhost:8080/v1.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    refuse(
      `${source} holds credentials or a query, which would be stored with every run. Remove them, and put the key in OPENAI_API_KEY or AZURE_OPENAI_API_KEY.`,
    );
  }
  return url.href.replace(/(\/chat\/completions)?\/*$/, "");
}

function addressFrom(variable: string): string | undefined {
  const value = process.env[variable]?.trim();
  return value ? checkAddress(value, variable) : undefined;
}

function keyFrom(variable: string): string | undefined {
  const key = process.env[variable]?.trim();
  if (key && /[^ -~]/.test(key)) {
    refuse(`${variable} holds a line break or another character that no key has. Copy it again.`);
  }
  return key || undefined;
}

function openAiServer(id: string, baseUrl: string | undefined): Server {
  const keyName = "OPENAI_API_KEY";
  const key = keyFrom(keyName);
  const address = baseUrl ?? addressFrom("OPENAI_BASE_URL") ?? addressFrom("OPENAI_API_BASE");
  if (!address && !key) refuse(`${id} needs a key. Set ${keyName}, or name a server of your own with --base-url.`);
  const headers = { authorization: key ? `Bearer ${key}` : null };
  return { address: address ?? "https://api.openai.com/v1", keyName, headers };
}

function azureServer(id: string, deployment: string, baseUrl: string | undefined): Server {
  const keyName = "AZURE_OPENAI_API_KEY";
  const key = keyFrom(keyName);
  const resource = (baseUrl ?? addressFrom("AZURE_OPENAI_ENDPOINT"))?.replace(/(?<!\/)\/openai(\/.*)?$/, "");
  if (!resource) {
    refuse(`${id} needs an address. Set AZURE_OPENAI_ENDPOINT or --base-url to https://RESOURCE.openai.azure.com.`);
  }
  if (!key) refuse(`${id} needs a key. Set ${keyName}.`);
  const headers = { authorization: null, "api-key": key };
  const version = process.env.AZURE_OPENAI_API_VERSION?.trim();
  if (!version) return { address: `${resource}/openai/v1`, keyName, headers };
  const address = `${resource}/openai/deployments/${encodeURIComponent(deployment)}`;
  return { address, keyName, headers, query: { "api-version": version } };
}

async function otherProvider(
  provider: string,
  name: string,
  baseUrl: string | undefined,
  redact: Redactor,
): Promise<Endpoint> {
  const { initChatModel, MODEL_PROVIDER_CONFIG } = await import("langchain/chat_models/universal");
  const id = `${provider}:${name}`;
  const known = Object.entries(MODEL_PROVIDER_CONFIG);
  const needed = known.find(([key]) => key === provider)?.[1].package;
  if (!needed) {
    const choices = ["azure", ...known.map(([key]) => key)].sort().join(", ");
    refuse(`Unknown provider "${provider}" in ${id}. Use one of: ${choices}.`);
  }
  const addressField = ADDRESS_FIELDS[provider];
  if (baseUrl && !addressField) {
    refuse(`${id} does not take --base-url. For an OpenAI-compatible server, use openai:${name}.`);
  }
  const address = baseUrl && addressField ? { [addressField]: baseUrl } : {};
  const create = async ({ temperature, max_tokens: maxTokens }: CallParameters): Promise<BaseChatModel> => {
    const limits = { maxTokens, maxOutputTokens: maxTokens, numPredict: maxTokens };
    try {
      return await (await initChatModel(id, { temperature, maxRetries: 0, ...limits, ...address }))._getModelInstance();
    } catch (error) {
      const cause = redact.message(messageOf(error));
      if (!/Unable to import|Cannot find (package|module)/.test(cause)) {
        refuse(`Cannot set up ${id}: ${cause.split("\n")[0]}`);
      }
      refuse(`${id} needs the package ${needed}. Install it beside butfor: npm install ${needed}`);
    }
  };
  return throughLangChain(id, "provider", create);
}

/** LangChain is slow to load, so only a job that calls a model does. */
const throughLangChain: typeof import("./langchain.js").langChainEndpoint = async (...details) =>
  (await import("./langchain.js")).langChainEndpoint(...details);
