import { z } from "zod";
import { jsonIn } from "../../files/parse-json.js";
import { estimateTokens } from "../../models/context.js";
import { isPlainObject, type Json, type JsonObject, jsonSchema } from "../../trajectory/json.js";
import type { Reply, Request } from "./wire/request.js";

/** A reply as people and correctors edit it. What was asked for as JSON is shown as JSON, if it is. */
export type Action = { content: Json; toolCalls: { name: string; arguments: Json }[] };

function objectOrText(text: unknown): unknown {
  const parsed = typeof text === "string" ? jsonIn(text) : text;
  return isPlainObject(parsed) ? parsed : text;
}

const textOf = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));

function formatOf({ parameters }: Request): JsonObject | undefined {
  const format = parameters.response_format;
  return isPlainObject(format) && format.type !== "text" ? format : undefined;
}

export function actionOf(request: Request, { text, toolCalls }: Reply): Action {
  const content = formatOf(request) ? (objectOrText(text) as Json) : text;
  return {
    content: text === "" && toolCalls.length > 0 ? null : content,
    toolCalls: toolCalls.map((call) => ({ name: call.name, arguments: objectOrText(call.arguments) as Json })),
  };
}

/** The reply that an edit stands for. */
export function replyOf({ content, toolCalls }: Action, recorded: Reply): Reply {
  const text = content === null ? "" : textOf(content);
  const calls = toolCalls.map(({ name, arguments: given }) => ({ name, arguments: textOf(given) }));
  return {
    ...recorded,
    text,
    toolCalls: withIds(recorded.id, calls),
    outputTokens: estimateTokens(text.length + calls.map((call) => call.arguments).join("").length),
  };
}

/** Ours, since some servers give none, or the same each time. Mistral takes nine letters and digits only. */
export function withIds(replyId: string, calls: readonly { name: string; arguments: string }[]): Reply["toolCalls"] {
  return calls.map((call, index) => ({
    id: replyId.slice(0, 7) + index.toString(36).padStart(2, "0"),
    name: call.name,
    arguments: call.arguments,
  }));
}

/** An object that fits a JSON Schema, given as it is or as text. */
function fitting(schema: unknown): z.ZodType {
  let shape: z.ZodType = z.record(z.string(), jsonSchema);
  try {
    if (isPlainObject(schema)) shape = z.fromJSONSchema(schema);
  } catch {
    // It uses a keyword that zod lacks, so the program's own validation is all there is.
  }
  return z.preprocess(objectOrText, shape);
}

/** The replies that the request allows. */
export function actionSchema(request: Request): z.ZodType {
  const { tools = [], toolChoice, parallelToolCalls, stop = [] } = request;
  const forced: unknown = Object(toolChoice).function?.name;
  const [first, ...others] = (toolChoice === "none" ? [] : tools)
    .map((tool) => Object(tool.function))
    .filter(({ name }) => forced === undefined || name === forced)
    .map(({ name, parameters }) => z.strictObject({ name: z.literal(name), arguments: fitting(parameters) }));
  const format = formatOf(request);
  const content = format
    ? fitting(Object(format.json_schema).schema)
    : z.string().refine((text) => !stop.some((end) => text.includes(end)), `a reply ends before ${stop.join(" or ")}`);
  if (!first) {
    const none = z.array(z.object({})).max(0, "this request offers no tools");
    return z.strictObject({ content, toolCalls: none.default([]) });
  }
  const any = z.array(z.discriminatedUnion("name", [first, ...others]));
  const calls = parallelToolCalls === false ? any.max(1) : any;
  return z
    .strictObject({
      content: content.nullable().default(null),
      toolCalls: forced !== undefined || toolChoice === "required" ? calls.min(1) : calls.default([]),
    })
    .refine((action) => action.content !== null || action.toolCalls.length > 0, "give content or a tool call");
}
