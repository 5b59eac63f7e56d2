import { z } from "zod";
import { type Conversation, type ToolCall, toolCallSchema } from "../../../models/conversation.js";
import { describeIssues } from "../../../trajectory/errors.js";
import type { JsonObject } from "../../../trajectory/json.js";

/** One model call, whichever protocol it came in. Its parts have the form of chat completions. */
export interface Request
  extends Pick<Conversation, "messages" | "tools" | "toolChoice" | "parallelToolCalls" | "stop"> {
  /** Who asks, where the program's framework tells. */
  caller?: string | undefined;
  model: string;
  temperature?: number | undefined;
  /** Such as `response_format` and `top_p`. */
  parameters: JsonObject;
}

export const replySchema = z.object({
  /** Replays repeat it, as they do the ids of the calls, since a program may send either back. */
  id: z.string(),
  text: z.string(),
  toolCalls: z.array(toolCallSchema),
  inputTokens: z.number(),
  outputTokens: z.number(),
});
export type Reply = z.infer<typeof replySchema>;

export interface Parsed {
  request: Request;
  stream: boolean;
  /** The response's body. */
  render(reply: Reply): string;
}

export function parseBody<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  throw new Error(`The program sent a request that butfor does not support: ${describeIssues(parsed.error)}.`);
}

export const unsupported = (why: string): z.ZodType => z.custom((value) => !value, why).optional();

/** Servers without vision take text only as a string. */
export function contentOf(parts: string | JsonObject[] | null | undefined): string | JsonObject[] {
  if (!Array.isArray(parts)) return parts ?? "";
  return parts.every(({ type }) => type === "text") ? parts.map(({ text }) => text).join("\n") : parts;
}

export function withoutNulls(fields: Record<string, unknown>): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as JsonObject;
}

export const someOf = <T>(items: T[] | null | undefined): T[] | undefined => (items?.length ? items : undefined);

export const wireCall = ({ id, ...called }: ToolCall): JsonObject => ({ id, type: "function", function: called });
