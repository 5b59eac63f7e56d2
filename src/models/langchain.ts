import type { BaseChatModel, BaseChatModelCallOptions } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { refuse } from "../trajectory/errors.js";
import type { JsonObject } from "../trajectory/json.js";
import { wantedBack } from "./conversation.js";
import type { CallParameters, Endpoint, Received } from "./endpoint.js";
import { langChainMessage, toolCallsOf } from "./tool-calls.js";

const count = (value: unknown): number | undefined => (typeof value === "number" && value >= 0 ? value : undefined);

/** Providers name the same facts differently. */
export function receivedFrom(message: BaseMessage): Received {
  const facts: Record<string, unknown> = { ...message.additional_kwargs, ...message.response_metadata };
  const first = (...names: string[]): string | undefined =>
    names.map((name) => facts[name]).find((value): value is string => typeof value === "string" && value !== "");
  const usage = AIMessage.isInstance(message) ? message.usage_metadata : undefined;
  const inputTokens = count(usage?.input_tokens) || undefined;
  const stated = count(usage?.output_tokens) ?? 0;
  // Some providers count thinking in the total alone.
  const unstated = Math.max((count(usage?.total_tokens) ?? 0) - (inputTokens ?? Number.POSITIVE_INFINITY) - stated, 0);
  // LangChain leaves Anthropic's count in the raw usage.
  const thinking = usage?.output_token_details?.reasoning ?? Object(facts.usage).output_tokens_details?.thinking_tokens;
  const blocks = typeof message.content === "string" ? [] : (message.content as JsonObject[]);
  const thoughts = blocks.filter(({ type }) => type === "thinking" || type === "redacted_thinking");
  const stopped = first("finish_reason", "stop_reason", "done_reason", "finishReason", "stopReason");
  return {
    text: typeof message.content === "string" ? message.content : message.text,
    toolCalls: toolCallsOf(message),
    // LangChain does not oblige a model to say why it ended.
    finish: first("refusal") ? "refusal" : (Object(facts.incomplete_details).reason ?? stopped ?? "stop"),
    tokens: {
      inputTokens,
      outputTokens: stated + unstated || (inputTokens && 0),
      cachedInputTokens: count(usage?.input_token_details?.cache_read),
      cacheWriteTokens: count(usage?.input_token_details?.cache_creation),
      thinkingTokens: Math.max(count(thinking) ?? 0, unstated),
    },
    sendBack: { fields: wantedBack(message.additional_kwargs), blocks: thoughts.length > 0 ? thoughts : undefined },
    servedBy: first("model_name", "model"),
  };
}

/** LangChain takes the seed with each call, and the other parameters when a model is made. */
export async function langChainEndpoint(
  id: string,
  kind: Endpoint["kind"],
  create: (parameters: CallParameters) => Promise<BaseChatModel>,
): Promise<Endpoint> {
  const sample = await create({});
  const chats = new Map<string, BaseChatModel>();
  const isAnthropic = sample._llmType() === "anthropic";
  const takes = new Set<keyof CallParameters>(["temperature", "seed"]);
  if (kind === "provider") takes.add("max_tokens");
  return {
    name: id,
    keyName: "the provider's API key",
    kind,
    takes,
    ignoresSeed: kind !== "in-process" && !sample.callKeys.includes("seed"),
    marker: isAnthropic ? "cache_control" : undefined,
    async chat(utterances, parameters, signal, { tools, toolChoice, parallelToolCalls, stop } = {}) {
      const { seed, cache_control } = parameters;
      const variant = `${parameters.temperature} ${parameters.max_tokens}`;
      const chat = chats.get(variant) ?? (await create(parameters));
      chats.set(variant, chat);
      const messages = utterances.map(langChainMessage);
      const options: BaseChatModelCallOptions & CallParameters = {
        ...{ seed, signal },
        ...(stop && { stop }),
        ...(cache_control && { cache_control }),
      };
      if (!tools) return receivedFrom(await chat.invoke(messages, options));
      if (!chat.bindTools) refuse(`${id} cannot call tools, and this system binds some. Name a model that can.`);
      const binding = {
        ...(toolChoice !== undefined && { tool_choice: toolChoice }),
        ...(parallelToolCalls !== undefined && { parallel_tool_calls: parallelToolCalls }),
      };
      return receivedFrom(await chat.bindTools(tools, binding).invoke(messages, options));
    },
  };
}
