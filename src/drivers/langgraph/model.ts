import type { BaseLanguageModelInput, StructuredOutputMethodOptions } from "@langchain/core/language_models/base";
import {
  BaseChatModel,
  type BaseChatModelCallOptions,
  type BindToolsInput,
} from "@langchain/core/language_models/chat_models";
import {
  assembleStructuredOutputPipeline,
  createContentParser,
} from "@langchain/core/language_models/structured_output";
import { AIMessage, type AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import type { Runnable } from "@langchain/core/runnables";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { type Conversation, sendBackSchema, type Utterance } from "../../models/conversation.js";
import { withoutThinking } from "../../models/read-reply.js";
import { formatOfJsonSchema, type ReplyFormat } from "../../models/reply-format.js";
import { toolCallFields, toolCallsOf } from "../../models/tool-calls.js";
import type { JsonObject } from "../../trajectory/json.js";
import { withSystemText } from "../../trajectory/message.js";
import { MODEL_NAMESPACE, Watch } from "./watch.js";

interface CallOptions extends BaseChatModelCallOptions {
  tools?: BindToolsInput[];
  parallel_tool_calls?: boolean;
  response_format?: { type: string; json_schema?: { schema?: object } };
}

const ROLES: Record<string, Utterance["role"]> = {
  ai: "assistant",
  assistant: "assistant",
  system: "system",
  developer: "system",
  tool: "tool",
};
const FENCED = /^\s*```(?:json)?\s*\n(.*)\n\s*```\s*$/s;

const asJson = <T>(value: unknown): T => JSON.parse(JSON.stringify(value));

function utteranceOf(message: BaseMessage): Utterance {
  const { content, name } = message;
  const { role = message.type, tool_call_id: toolCallId } = Object(message);
  const toolCalls = toolCallsOf(message);
  const isText = typeof content === "string" || content.every((block) => block.type === "text");
  return {
    ...{ role: ROLES[role] ?? "user", name: name ?? undefined, toolCallId },
    content: isText ? message.text : asJson(content),
    toolCalls: toolCalls.length > 0 ? toolCalls : undefined,
    sendBack: sendBackSchema.safeParse(message.additional_kwargs.sendBack).data,
  };
}

function formatIn({ response_format: format }: CallOptions): ReplyFormat | undefined {
  if (!format || format.type === "text") return undefined;
  return formatOfJsonSchema(asJson(format.json_schema?.schema ?? { type: "object", additionalProperties: true }));
}

function conversationOf(messages: Utterance[], options: CallOptions, format: ReplyFormat | undefined): Conversation {
  const { tools = [], tool_choice: toolChoice, parallel_tool_calls: parallelToolCalls, stop } = options;
  if (tools.length === 0) {
    return { messages: format ? [...messages, { role: "user", content: format.instruction }] : messages, stop };
  }
  return {
    // Told so last of all, a model would answer at once and leave its tools unused.
    messages: withSystemText(messages, format && `Once you need no more tools: ${format.instruction}`),
    tools: asJson<JsonObject[]>(tools.map((tool) => convertToOpenAITool(tool))),
    ...{ toolChoice, parallelToolCalls, stop },
  };
}

/** The model that a graph is built around. Each call goes to the model of the step that makes it, through the journal. */
export class JournalledModel extends BaseChatModel<CallOptions> {
  override lc_namespace = [MODEL_NAMESPACE];

  _llmType(): string {
    return MODEL_NAMESPACE;
  }

  /** Otherwise `createAgent` asks through a tool whose name counts the process's calls, and no prompt would repeat. */
  override get profile(): BaseChatModel["profile"] {
    return { toolCalling: true, toolChoice: true, structuredOutput: true };
  }

  /** LangChain's own count downloads a tokenizer. */
  override async getNumTokens(content: BaseMessage["content"]): Promise<number> {
    return Math.ceil((typeof content === "string" ? content : JSON.stringify(content)).length / 4);
  }

  override bindTools(
    tools: BindToolsInput[],
    options?: Partial<CallOptions>,
  ): Runnable<BaseLanguageModelInput, AIMessageChunk, CallOptions> {
    return this.withConfig({ tools, ...options });
  }

  override withStructuredOutput(schema: object, options?: StructuredOutputMethodOptions<boolean>): never {
    const json_schema = { schema: toJsonSchema(schema as never) };
    const asking = this.withConfig({ response_format: { type: "json_schema", json_schema } });
    return assembleStructuredOutputPipeline(asking, createContentParser(schema as never), options?.includeRaw) as never;
  }

  async _generate(messages: BaseMessage[], options: this["ParsedCallOptions"]): Promise<ChatResult> {
    const watch = Watch.current();
    const { caller, instruction } = watch.stage;
    const format = formatIn(options);
    const conversation = conversationOf(withSystemText(messages.map(utteranceOf), instruction), options, format);
    const call = await watch.guard(() => caller.converse(conversation, format));
    const { key, inputTokens, outputTokens, toolCalls = [], sendBack } = call;
    const reply = withoutThinking(call.reply);
    const text = format ? (FENCED.exec(reply)?.[1] ?? reply) : reply;
    const named = toolCalls.map((one, index) => ({ ...one, id: one.id || `call_${key.slice(0, 8)}_${index}` }));
    const message = new AIMessage({
      content: text,
      ...toolCallFields(named),
      // It is stored with the message, so a fork sends it back too.
      additional_kwargs: sendBack ? { sendBack } : {},
      usage_metadata: {
        input_tokens: inputTokens,
        output_tokens: outputTokens,
        total_tokens: inputTokens + outputTokens,
      },
    });
    return { generations: [{ text, message }] };
  }
}
