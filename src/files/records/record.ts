import { ButforError, refuse } from "../../trajectory/errors.js";
import type { Json, JsonObject } from "../../trajectory/json.js";
import type { Numerals } from "./numerals.js";

export const MAX_FILE_MB = 256;
const MAX_RECORDS = 1_000_000;
const MAX_PROBLEMS = 10_000;
export const MAX_DEPTH = 100;
export const MB = 1024 * 1024;

export interface FileRecord {
  /** For messages: "tasks.csv, line 7", or "tasks.parquet, row 7". */
  readonly place: string;
  /** CSV cells are text. So is any number that parsing would respell: 1.50, 007, 12345678901234567890. */
  readonly fields: JsonObject;
  /** Where a JSON file had such numbers. */
  readonly numerals?: Numerals;
}

/** A record that could not be read, in a file whose other records could. */
export interface RecordProblem {
  readonly place: string;
  /** The cause and the fix. */
  readonly message: string;
}

export interface Contents {
  readonly records: FileRecord[];
  readonly problems: RecordProblem[];
  /** The fields beside the list, in a file shaped like `{ scorer: ..., tasks: [...] }`. */
  shared: JsonObject;
  /** Between the cells, if the file is a table. */
  delimiter?: string;
}

export const noContents = (): Contents => ({ records: [], problems: [], shared: {} });

/** An input error that knows its place, so that a reader can list it and go on. */
export class BadRecord extends ButforError {
  readonly problem: RecordProblem;

  constructor(place: string, message: string) {
    super("input", `${place}: ${message}`);
    this.problem = { place, message };
  }
}

export const tooDeep = (place: string): BadRecord =>
  new BadRecord(place, `values are nested more than ${MAX_DEPTH} deep. Flatten them.`);

export function checkRecordCount(count: number, path: string): void {
  if (count > MAX_RECORDS) refuse(`${path} has over ${MAX_RECORDS} records. Split the file.`);
}

export function occursOver(text: string, mark: string, limit: number): boolean {
  let count = 0;
  for (let at = text.indexOf(mark); at !== -1 && count <= limit; at = text.indexOf(mark, at + 1)) count++;
  return count > limit;
}

/** For formats with a record on each line: refuses an oversized file before it is parsed. */
export function checkLineCount(text: string, path: string): void {
  if (occursOver(text, "\n", MAX_RECORDS)) refuse(`${path} has over ${MAX_RECORDS} lines. Split the file.`);
}

/** A file with this many bad records is not what it was taken for, and is refused whole. */
export function addProblem(contents: Contents, problem: RecordProblem): void {
  const first = contents.problems[0] ?? problem;
  if (contents.problems.push(problem) <= MAX_PROBLEMS) return;
  refuse(`${first.place}: ${first.message}\nOver ${MAX_PROBLEMS} records cannot be read.`);
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Null and blank stand for a missing field, since a table has every column in every row. */
export const isBlank = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === "string" && value.trim() === "");

/** A piece of the user's text for a message: short, on one line, with no terminal controls. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text).replace(/\p{Cc}/gu, "\ufffd");
}

/** "Final Answer", "final_answer" and "finalAnswer" are one name. */
export const plainName = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The record's own spellings of `names`, in the order of `names`. */
export function keysNamed(fields: JsonObject, names: readonly string[]): string[] {
  const keys = Object.keys(fields);
  const plain = keys.map(plainName);
  return [...new Set(names.map(plainName))].flatMap((name) => keys.filter((_, index) => plain[index] === name));
}

/** The value of the first of `names` that the record has, however it spells it. */
export function fieldNamed(fields: JsonObject, ...names: string[]): Json | undefined {
  const [key] = keysNamed(fields, names);
  return key === undefined ? undefined : fields[key];
}

export function refuseProblems({ problems }: Contents): void {
  const [first] = problems;
  if (first === undefined) return;
  const more = problems.length > 1 ? `\n${problems.length} records in all cannot be read.` : "";
  refuse(`${first.place}: ${first.message}${more}`);
}
