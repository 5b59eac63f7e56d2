import { z } from "zod";
import { jsonIn } from "../files/parse-json.js";
import { BadRecord, type FileRecord, fieldNamed, isBlank } from "../files/records/record.js";
import { describeIssues } from "../trajectory/errors.js";
import { digest } from "../trajectory/hash.js";
import type { Json } from "../trajectory/json.js";
import { type LogSubset, speakerOf } from "../trajectory/log.js";
import { type BenchmarkLog, type Entry, isFromTool } from "./log.js";
import { historySchema } from "./messages.js";

const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => (isBlank(value) ? undefined : value), schema.optional());

/** Tables may hold a list or an object as JSON text. */
const nested = <T>(schema: z.ZodType<T>): z.ZodType<T> =>
  z.preprocess((value) => (typeof value === "string" ? (jsonIn(value) ?? value) : value), schema);

const text = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);
const trimmed = text.transform((value) => value.trim());
const step = trimmed.pipe(z.string().regex(/^-?\d{1,9}(?:\.0+)?$/, "expected a whole number")).transform(Number);

const CHAT_ROLES = ["system", "user", "assistant"];

const recordSchema = z.object({
  history: nested(historySchema),
  question: text.optional(),
  question_ID: optional(trimmed),
  ground_truth: optional(text),
  system_prompt: optional(nested(z.record(z.string(), z.string().nullable()))),
  mistake_agent: optional(trimmed),
  mistake_step: optional(step),
  mistake_reason: optional(text),
  decisive_errors: optional(nested(z.array(z.object({ step, agent: trimmed })))),
});

/** What other frameworks call these fields. */
const OTHER_NAMES: Partial<Record<string, string[]>> = {
  history: ["traj", "messages", "chat_history", "trajectory"],
  question: ["problem_statement", "task"],
  question_ID: ["trajectory_id", "task_id", "instance_id", "id"],
  ground_truth: ["gold", "gold_answer", "expected_answer"],
};

export const LOG_FIELDS = [...Object.keys(recordSchema.shape), ...(OTHER_NAMES.history ?? [])];

/** In Who&When's own shape, names mark CaptainAgent. In any other, only Magentic-One can be told from its speakers. */
function subsetOf(history: readonly Entry[], isWhoAndWhen: boolean): LogSubset {
  if (history.some((entry) => entry.tool_calls || isFromTool(entry))) return "Chat";
  if (history.some(({ name }) => name !== undefined)) return isWhoAndWhen ? "Algorithm-Generated" : "Chat";
  if (history.some(({ role }) => role === "Orchestrator (thought)")) return "Hand-Crafted";
  return isWhoAndWhen && !history.every((entry) => CHAT_ROLES.includes(speakerOf(entry))) ? "Hand-Crafted" : "Chat";
}

export type UnnamedLog = Omit<BenchmarkLog, "file" | "path">;

/** One view of the record, whichever framework or copy of the benchmark it comes from. */
export function normalise({ place, fields, numerals }: FileRecord): UnnamedLog {
  // A table that joins two copies has both spellings of a field, one of them empty.
  const filled = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== ""));
  const own = (name: string): Json | undefined => filled[name] ?? fieldNamed(filled, name);
  const isWhoAndWhen = own("history") !== undefined && own("question") !== undefined;
  const other = (name: string): Json | undefined =>
    OTHER_NAMES[name]
      ?.map(own)
      .find((value) => value !== undefined && (name === "history" || typeof value !== "object"));
  const named = (name: string): Json | undefined => own(name) ?? (isWhoAndWhen ? undefined : other(name));
  if (named("history") === undefined)
    throw new BadRecord(place, 'this is not a log: it has no "history" or "messages".');
  const parsed = recordSchema.safeParse(Object.fromEntries(LOG_FIELDS.map((name) => [name, named(name)])));
  if (!parsed.success) throw new BadRecord(place, `this log is not valid: ${describeIssues(parsed.error)}.`);

  const { history: entries, mistake_agent: agent, mistake_step: step, ...record } = parsed.data;
  if ((agent === undefined) !== (step === undefined)) {
    throw new BadRecord(place, 'this log has half a label. Give both "mistake_agent" and "mistake_step", or neither.');
  }
  // A generated log repeats each role as the name, for scripts that read only names.
  const repeatsRoles = isWhoAndWhen && entries.every(({ name, role }) => name === role);
  const history = repeatsRoles ? entries.map(({ name: _, ...entry }) => entry) : entries;
  const subset = subsetOf(history, isWhoAndWhen);
  const opening = history.find((entry) => entry.role !== "system");
  const question = record.question ?? opening?.content ?? "";
  const questionId = record.question_ID ?? digest(question);
  const profiles = Object.entries(record.system_prompt ?? {}).filter(
    (pair): pair is [string, string] => pair[1] !== null,
  );
  return {
    id: digest(subset, questionId, history),
    subset,
    questionId,
    question,
    gold: record.ground_truth ?? null,
    markedCorrect:
      /^true$/i.test(String(fieldNamed(filled, "is_correct", "is_corrected"))) || Number(own("reward")) >= 1,
    history,
    ...(profiles.length > 0 && { profiles: Object.fromEntries(profiles) }),
    annotation: agent === undefined || step === undefined ? null : { agent, step, reason: record.mistake_reason ?? "" },
    ...(record.decisive_errors && { decisiveErrors: record.decisive_errors }),
    raw: fields,
    ...(numerals && { numerals }),
  };
}
