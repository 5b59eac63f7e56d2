import type { z } from "zod";
import { jsonIn } from "../files/parse-json.js";
import { describeIssues } from "../trajectory/errors.js";
import { canonicalJson } from "../trajectory/json.js";
import { findJson } from "./untidy-json.js";

export type Reading<T> = { value: T } | { problem: string };

const CUT_OFF = { problem: "it ends before its JSON does" };

/** The reply without the reasoning that some servers leave in front of it. */
export function withoutThinking(reply: string, opening = /^\s*<(think)>/): string {
  const tag = opening.exec(reply)?.[1];
  if (tag) {
    const end = reply.indexOf(`</${tag}>`);
    return end < 0 ? "" : reply.slice(end + tag.length + 3).trimStart();
  }
  // Some chat templates open the tag themselves.
  const end = reply.includes("</think>") && !reply.includes("<think>") ? reply.search(/^<\/think>/m) : -1;
  return end < 0 ? reply : reply.slice(end + "</think>".length).trimStart();
}

/** The one value in a reply that satisfies `schema`. `cut` says that the server ended the reply at a limit. */
export function readReply<T>(
  reply: string,
  schema: z.ZodType<T>,
  how: { wrapped: boolean; cut: boolean; literalKeys?: boolean },
): Reading<T> {
  const text = withoutThinking(reply, /^\s*<(think|thinking|reasoning)>/);
  const whole = jsonIn(text);
  // What was cut off may have been a correction of what came before, or the rest of a number.
  if (how.cut && (whole === undefined || typeof whole === "number")) return CUT_OFF;
  if (whole !== undefined && !Array.isArray(whole)) return check(whole, schema, how.wrapped);
  const found = findJson(text, how.literalKeys);
  if (found === "unfinished") return CUT_OFF;
  const readings = (whole === undefined ? found : [whole]).map((value) =>
    value === undefined ? { problem: "its JSON has a syntax error" } : check(value, schema, how.wrapped),
  );
  const valid = readings.filter((reading) => "value" in reading);
  if (new Set(valid.map(canonicalJson)).size > 1) return { problem: "it holds several JSON objects that differ" };
  // A broken object after a valid one may be the one that was meant.
  const last = readings.at(-1) ?? { problem: "it holds no JSON object" };
  return found.at(-1) === undefined ? last : (valid[0] ?? last);
}

function check<T>(found: unknown, schema: z.ZodType<T>, wrapped: boolean): Reading<T> {
  let value = found;
  if (wrapped && typeof found === "object" && found !== null && "value" in found) value = found.value;
  else if (!wrapped && Array.isArray(found) && found.length === 1) value = found[0];
  const result = schema.safeParse(value);
  if (result.success) return { value: result.data };
  // Models write null for a field that they mean to leave out.
  for (const { path } of result.error.issues) dropNull(value, path);
  const second = schema.safeParse(value);
  return second.success ? { value: second.data } : { problem: describeIssues(result.error) };
}

function dropNull(value: unknown, [key, ...rest]: PropertyKey[]): void {
  if (key === undefined || typeof value !== "object" || value === null) return;
  if (rest.length > 0) dropNull(Reflect.get(value, key), rest);
  else if (!Array.isArray(value) && Reflect.get(value, key) === null) Reflect.deleteProperty(value, key);
}
