import {
  BadRecord,
  type FileRecord,
  fieldNamed,
  isBlank,
  isObject,
  keysNamed,
  quote,
} from "../files/records/record.js";
import { chooseScorer } from "../scoring/choose.js";
import { RULE_SCORERS } from "../scoring/score.js";
import { digest } from "../trajectory/hash.js";
import type { Json, JsonObject } from "../trajectory/json.js";
import { JSON_ANSWERS, type Page, type Scorer, type Task } from "../trajectory/task.js";
import { workspacePath } from "./attachments.js";
import { asSeen, filledKey, filledText, filledValue, NAMES } from "./fields.js";
import { formatOf, loggedAttachments, type TaskFormat } from "./formats.js";
import { checkScorable, checkUnambiguous, isProgram, PROGRAM_GOLD, readGold } from "./gold.js";
import { withInlinePages } from "./pages.js";
import { questionOf } from "./question.js";

/** A task whose attachments are not read yet. `files` has those that are written into the record. */
export interface Draft {
  readonly task: Task;
  readonly place: string;
  readonly format: TaskFormat["name"];
  /** Undefined if the record says nothing of files. */
  readonly attachments: readonly string[] | undefined;
  /** Fields that went to the metadata, where no agent sees them. */
  readonly unused: readonly string[];
  /** The place of a later copy. */
  readonly repeatedAt?: string;
}

export interface DraftContext {
  readonly scorer?: Scorer | undefined;
  readonly passMark?: number | undefined;
  /** Defaults for every record of the file. */
  readonly shared: JsonObject;
  readonly pages: Page[];
  /** Between the cells, if the file is a table. */
  readonly delimiter: string | undefined;
}

const TOTAL_ROW = /^(?:grand |sub)?(?:totals?|sum):?$/i;

/** How messages name a task. */
export const nameOf = (id: string): string => `task ${quote(id)}`;

/** The caller's choice, else the file's, else the format's. A file of data can name neither code to run nor a model to pay. */
function scorerOf({ place, fields }: FileRecord, format: TaskFormat, context: DraftContext): Scorer {
  const { scorer, passMark: chosenMark } = context;
  if (scorer?.name === "assistantbench") return { ...scorer, passMark: chosenMark ?? scorer.passMark };
  if (scorer !== undefined) return scorer;
  const setting = (names: readonly string[]): Json | undefined =>
    filledValue(fields, names) ?? filledValue(context.shared, names);
  const named = setting(NAMES.scorer) ?? format.scorer;
  const name = String(isObject(named) ? named.name : named).trim();
  if (!RULE_SCORERS.some((known) => known === name.toLowerCase())) {
    const fix = `Use ${RULE_SCORERS.join(", ")}; a judge or a module is chosen with --scorer.`;
    throw new BadRecord(place, `${quote(name)} is not a scorer that a file can name. ${fix}`);
  }
  if (name.toLowerCase() !== "assistantbench") return chooseScorer(name);
  const written = (isObject(named) ? named.passMark : undefined) ?? setting(NAMES.passMark) ?? 1;
  const passMark = chosenMark ?? Number(written);
  if (passMark > 0 && passMark <= 1) return { name: "assistantbench", passMark };
  throw new BadRecord(
    place,
    `the pass mark ${quote(String(written))} is not valid. Give a number such as 0.8, up to 1.`,
  );
}

function filesOf({ place, fields }: FileRecord, shared: JsonObject): Pick<Draft, "attachments"> & Pick<Task, "files"> {
  const holder = keysNamed(fields, NAMES.files).length > 0 ? fields : shared;
  if (keysNamed(holder, NAMES.files).length === 0) return { attachments: undefined, files: {} };
  const value = filledValue(holder, NAMES.files) ?? [];
  const asText = (item: Json): string => {
    if (typeof item !== "object") return String(item);
    throw new BadRecord(place, '"files" is not valid. Give a list of names, or an object from name to text.');
  };
  if (isObject(value)) {
    const entries = Object.entries(value).map(([name, content]) => [workspacePath(name, place), asText(content)]);
    return { attachments: [], files: Object.fromEntries(entries) };
  }
  const names = Array.isArray(value) ? value.map(asText) : String(value).split(/[;\n]/);
  return { attachments: names.map((name) => name.trim()).filter(Boolean), files: {} };
}

function metadataOf(
  fields: JsonObject,
  format: TaskFormat,
  asked: readonly string[],
): { metadata: JsonObject; unused: string[] } {
  if (format.name !== "own") {
    const kept = format.keeps.map((name) => [name, fieldNamed(fields, name)] as const);
    const texts = kept.filter(([, value]) => !isBlank(value)).map(([name, value]) => [name, String(value)]);
    return { metadata: { source: format.name, ...Object.fromEntries(texts) }, unused: [] };
  }
  const { gold, metadata: metadataNames, context: _context, choices: _choices, ...others } = NAMES;
  const given = filledValue(fields, metadataNames);
  const used = new Set([
    ...asked,
    ...keysNamed(fields, isObject(given) ? [...gold, ...metadataNames] : gold),
    ...Object.values(others).map((names) => filledKey(fields, names)),
  ]);
  const extras = Object.entries(fields).filter(([key, value]) => !used.has(key) && !isBlank(value));
  return {
    metadata: { ...Object.fromEntries(extras), ...(isObject(given) ? given : {}) },
    unused: extras.map(([key]) => key),
  };
}

export function draftTask(record: FileRecord, context: DraftContext): Draft {
  const { place, fields } = record;
  const format = formatOf(fields);
  const givenId = filledText(record, NAMES.id);
  const tidy = format.name === "own" ? asSeen : String;
  const asked = questionOf(record, format.name === "own" || format.name === "svamp");
  const question = tidy(asked.text);
  if (question === "") {
    const found = Object.keys(fields).slice(0, 8).map(quote).join(", ") || "none";
    const subject = givenId === undefined ? "the record" : nameOf(givenId);
    throw new BadRecord(
      place,
      `${subject} has no question (its fields: ${found}). Give it a "question", or remove it.`,
    );
  }
  if (context.delimiter && TOTAL_ROW.test(question)) {
    throw new BadRecord(place, `${quote(question)} is a spreadsheet's total, not a question. Remove the row.`);
  }
  if (givenId !== undefined && /\p{Cc}/u.test(givenId)) {
    throw new BadRecord(place, `the id ${quote(givenId)} has a line break or a control character. Remove that.`);
  }
  const { attachments, files } =
    format.name === "who-and-when"
      ? { attachments: loggedAttachments(fields, givenId), files: {} }
      : filesOf(record, context.shared);
  // From the content, so that adding or moving other tasks changes no id.
  const contentId = digest(question, attachments ?? [], files).slice(0, 12);
  const id = givenId ?? `${format.name === "own" ? "task" : format.name}-${contentId}`;

  const name = nameOf(givenId ?? question);
  const scorer = scorerOf(record, format, context);
  const written = tidy(readGold(record, name, scorer));
  // SVAMP writes its whole numbers as 51.0.
  const gold = format.name === "svamp" ? written.replace(/\.0$/, "") : written;
  const isChosen = context.scorer ?? filledValue(fields, NAMES.scorer) ?? filledValue(context.shared, NAMES.scorer);
  if (format.name === "own" && !isChosen) checkUnambiguous(place, name, gold, context.delimiter);
  if (!isChosen && isProgram(gold)) throw new BadRecord(place, `the answer of ${name} ${PROGRAM_GOLD}`);
  checkScorable(place, name, gold, scorer);

  const pages = withInlinePages(context.pages, filledValue(fields, NAMES.pages), place);
  const { metadata, unused } = metadataOf(fields, format, asked.keys);
  const told = format.name !== "own" && scorer.name === "assistantbench" ? question + JSON_ANSWERS : question;
  const task = { id, question: told, gold, scorer, files, pages, metadata };
  return { task, place, format: format.name, attachments, unused };
}
