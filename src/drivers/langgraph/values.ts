import {
  AIMessage,
  BaseMessage,
  ChatMessage,
  HumanMessage,
  RemoveMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { refuse } from "../../trajectory/errors.js";
import { isPlainObject, type Json, type JsonObject } from "../../trajectory/json.js";

/** Marks a stored LangChain message, and gives its type. */
export const MESSAGE = "$message";
/** Writing `undefined` to a field clears it, so it must be told from writing nothing. */
export const UNDEFINED = "$undefined";

const CLASSES: Record<string, new (fields: never) => BaseMessage> = {
  ai: AIMessage,
  human: HumanMessage,
  system: SystemMessage,
  tool: ToolMessage,
  generic: ChatMessage,
  remove: RemoveMessage,
};

/** Token counts and response metadata are left out: the journal has them, and an edit has none. */
const MESSAGE_FIELDS = [
  ...["id", "role", "name", "tool_calls", "invalid_tool_calls", "tool_call_id"],
  ...["status", "artifact", "additional_kwargs"],
];

/** Classes that are nothing but their fields. */
const RECORDS = ["Document", "Overwrite"];

const RANDOM_ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;

export function isStoredMessage(value: unknown): value is JsonObject {
  return isPlainObject(value) && typeof value[MESSAGE] === "string";
}

const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);

function messageFields(message: BaseMessage): object {
  const fields: Record<string, unknown> = { ...message };
  if (AIMessage.isInstance(message)) {
    fields.tool_calls = message.tool_calls?.map(({ id, name, args }) => ({ id, name, args }));
  }
  const kept = MESSAGE_FIELDS.filter((name) => !isEmpty(fields[name])).map((name) => [name, fields[name]]);
  return { [MESSAGE]: message.type, content: message.content, ...Object.fromEntries(kept) };
}

/** A value of the graph as plain JSON. `place` names it for the user. */
export function encode(value: unknown, place: string): Json {
  if (value === undefined) return { [UNDEFINED]: true };
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (Array.isArray(value)) return Array.from(value, (item) => encode(item, place));
  if (BaseMessage.isInstance(value) && value.type in CLASSES) return encode(messageFields(value), place);
  if (typeof value === "object" && (isPlainObject(value) || RECORDS.includes(value.constructor.name))) {
    const fields = Object.entries(value).filter(([key, field]) => field !== undefined && key !== "lg_name");
    return Object.fromEntries(fields.map(([key, field]) => [key, encode(field, place)]));
  }
  const kind = typeof value === "number" ? String(value) : `a ${Object(value).constructor.name}`;
  refuse(`${place} holds ${kind}, which cannot be stored. Keep the graph's state to JSON and LangChain messages.`);
}

/** Fresh objects, which the graph's code is free to change. */
export function decode(value: Json): unknown {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(decode);
  if (value[UNDEFINED] === true) return undefined;
  const fields = Object.fromEntries(Object.entries(value).map(([key, field]) => [key, decode(field)]));
  const { [MESSAGE]: type, ...rest } = fields;
  const Class = typeof type === "string" && Object.hasOwn(CLASSES, type) ? CLASSES[type] : undefined;
  if (!Class) return fields;
  if (Array.isArray(rest.tool_calls)) rest.tool_calls = rest.tool_calls.map((call) => ({ ...call, type: "tool_call" }));
  return new Class(rest as never);
}

export function mapMessages(value: Json, change: (message: JsonObject) => JsonObject): Json {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => mapMessages(item, change));
  if (typeof value[MESSAGE] === "string") return change(value);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, mapMessages(field, change)]));
}

/** Whether an id was drawn at random, as LangGraph's reducer does, and so would differ from one run to the next. */
export function isRandomId(id: Json | undefined): id is string {
  return typeof id === "string" && RANDOM_ID.test(id);
}
