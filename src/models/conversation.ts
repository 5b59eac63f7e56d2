import { z } from "zod";
import { type JsonObject, jsonObjectSchema } from "../trajectory/json.js";
import { type Message, withSystemText } from "../trajectory/message.js";

/** `arguments` is kept as the model wrote it, which may not be JSON. */
export const toolCallSchema = z.object({ id: z.string(), name: z.string(), arguments: z.string() });
export type ToolCall = z.infer<typeof toolCallSchema>;

/** What a provider wants to see again, unchanged, when a reply that called tools comes back in a later prompt. */
export const sendBackSchema = z.object({
  /** The id of the model that wrote it. */
  model: z.string(),
  /** Of the message. */
  fields: jsonObjectSchema.optional(),
  /** Fields of each tool call. */
  calls: z.array(jsonObjectSchema).optional(),
  /** Content that precedes the text. */
  blocks: z.array(jsonObjectSchema).optional(),
});
export type SendBack = z.infer<typeof sendBackSchema>;

const WANTED_BACK = /^(reasoning_content|reasoning_details|extra_content)$|thought_signature/;

/** Those of a message's or a tool call's fields that must be sent back, if any. */
export function wantedBack(fields: object): JsonObject | undefined {
  const wanted = Object.entries(fields).filter(([name, value]) => value != null && WANTED_BACK.test(name));
  return wanted.length > 0 ? Object.fromEntries(wanted) : undefined;
}

export interface Utterance {
  role: Message["role"] | "tool";
  /** Text, or LangChain's content blocks. */
  content: string | JsonObject[];
  name?: string | undefined;
  toolCalls?: ToolCall[] | undefined;
  /** The call that a tool's result answers. */
  toolCallId?: string | undefined;
  sendBack?: SendBack | undefined;
}

/** What a call may do besides writing text. */
export interface ToolUse {
  /** In OpenAI's form. */
  tools?: JsonObject[] | undefined;
  toolChoice?: string | JsonObject | undefined;
  parallelToolCalls?: boolean | undefined;
  stop?: string[] | undefined;
}

/** A request as LangChain code or a program makes it, which plain messages cannot always hold. */
export interface Conversation extends ToolUse {
  messages: Utterance[];
  /** Other fields of an OpenAI request, sent as they are. Other protocols get its reply limit and response format. */
  parameters?: JsonObject | undefined;
  /** Stands for the whole request in the journal's key and in the seed, where parts of it are to be ignored. */
  identity?: string | undefined;
}

export function isPlain({ messages, tools, stop, parameters, identity }: Conversation): boolean {
  const isText = ({ role, content, name, toolCalls }: Utterance): boolean =>
    role !== "tool" && typeof content === "string" && name === undefined && toolCalls === undefined;
  return [tools, stop, parameters, identity].every((part) => part === undefined) && messages.every(isText);
}

export function wordsOf({ content, toolCalls = [] }: Pick<Utterance, "content" | "toolCalls">): string {
  const blocks =
    typeof content === "string"
      ? [content]
      : content.map(({ type, text }) => (typeof text === "string" ? text : `[${String(type)}]`));
  const calls = toolCalls.map((call) => `Calls ${call.name} with ${call.arguments}`);
  return [...blocks, ...calls].filter((part) => part !== "").join("\n");
}

function asMessage(utterance: Utterance): Message {
  const { role, name } = utterance;
  if (role === "tool") return { role: "user", content: `Result of ${name ?? "the tool"}: ${wordsOf(utterance)}` };
  return { role, content: name === undefined ? wordsOf(utterance) : `${name}: ${wordsOf(utterance)}` };
}

/** The conversation in words, for people and for the critic. Tools are listed in its one leading system message. */
export function transcriptOf({ messages, tools }: Conversation): Message[] {
  const said = messages.map(asMessage);
  if (tools === undefined) return said;
  const listed = `Tools:\n${tools.map((tool) => JSON.stringify(tool.function ?? tool)).join("\n")}`;
  return withSystemText(said, listed);
}
