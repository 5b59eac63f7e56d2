import { BadRecord, type FileRecord, isBlank, keysNamed, quote } from "../files/records/record.js";
import type { Json, JsonObject } from "../trajectory/json.js";

/** The names that each part of a task goes by, the preferred first. Case, spaces and underscores do not matter. */
export const NAMES = {
  id: ["id", "task_id", "question_id"],
  question: ["question", "task", "problem", "prompt", "query", "input"],
  context: ["body", "context", "passage"],
  choices: ["choices", "options"],
  gold: [
    "answer",
    "gold",
    "final_answer",
    "gold_answer",
    "ground_truth",
    "correct_answer",
    "expected_answer",
    "expected",
    "target",
  ],
  files: ["files", "file", "file_name", "attachments", "attachment"],
  scorer: ["scorer"],
  passMark: ["pass_mark"],
  pages: ["pages"],
  metadata: ["metadata"],
} as const;

export const TASK_HEADERS = ["question", "answer", ...NAMES.question, ...NAMES.gold];

/** Text as it looks: a Mac's decomposed accents and a web page's no-break spaces would defeat a comparison. */
export const asSeen = (text: string): string => text.normalize().replaceAll("\u00a0", " ");

export const has = (fields: JsonObject, ...names: string[]): boolean => keysNamed(fields, names).length > 0;

/** The first of `names` that has a value. */
export function filledKey(fields: JsonObject, names: readonly string[]): string | undefined {
  return keysNamed(fields, names).find((key) => !isBlank(fields[key]));
}

export function filledValue(fields: JsonObject, names: readonly string[]): Json | undefined {
  const key = filledKey(fields, names);
  return key === undefined ? undefined : fields[key];
}

export function filledText({ place, fields }: FileRecord, names: readonly string[]): string | undefined {
  const key = filledKey(fields, names);
  if (key === undefined) return undefined;
  const value = fields[key];
  if (typeof value === "object") throw new BadRecord(place, `${quote(key)} is not text. Put its value in quotes.`);
  return String(value).trim();
}
