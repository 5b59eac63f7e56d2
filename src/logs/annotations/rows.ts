import { readText } from "../../files/records/file.js";
import { isParquet, scanRecords } from "../../files/records/read.js";
import {
  BadRecord,
  type FileRecord,
  isBlank,
  keysNamed,
  noContents,
  plainName,
  quote,
  refuseProblems,
} from "../../files/records/record.js";
import { refuse } from "../../trajectory/errors.js";
import { LOG_SUBSETS, type LogSubset, speakerOf } from "../../trajectory/log.js";
import type { Annotation } from "../log.js";
import { type PredictionFile, parsePredictions } from "../predictions.js";
import { isRootCause, rootCauseOf } from "./root-causes.js";

/** One label in a file, not yet matched to a log. */
export interface Row {
  place: string;
  file?: string | undefined;
  questionId?: string | undefined;
  subset?: LogSubset | undefined;
  annotator?: string | undefined;
  /** Null if the row gives none. Its step counts from 0. */
  label: Annotation | null;
  uncertain: boolean;
  /** What the agent should have done: an action in JSON, or its text. */
  fix?: string | undefined;
  /** The columns that it fills and that were not read. */
  unused?: string[];
}

const COLUMNS = {
  agent: ["agent", "mistake_agent", "agent_name"],
  step: ["step", "mistake_step", "step_number"],
  file: ["file", "file_name", "log", "run"],
  questionId: ["question_ID", "trajectory_id", "task_id", "id"],
  subset: ["subset"],
  annotator: ["annotator", "rater"],
  reason: ["reason", "mistake_reason", "reason_for_mistake"],
  uncertain: ["uncertain", "is_uncertain", "unsure"],
  fix: ["fix", "mistake_fix", "corrected_action"],
} as const;

const YES = /^(?:true|yes|y|1(?:\.0+)?|x|\?|✓|uncertain|unsure)$/i;
const NO = /^(?:false|no|n|0(?:\.0+)?|-|certain|sure)$/i;
const NO_FIX = /^(?:#?n\/?a|nan|none|null|[-–—?]+)$/i;

/** Spreadsheets write 2 as 2.0, 2,00 or 2E+00. 2.000 may be two thousand. */
function stepNumber(cell: string, place: string): number {
  const text = cell.normalize("NFKC").replace(",", ".");
  if (/^\+?\d+(?:\.\d{1,2}|(?:\.\d+)?e\+?\d+)?$/i.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new BadRecord(place, `the step ${quote(cell)} is not a whole number. Give the number of one entry.`);
}

function fromZero(step: number, base: number, place: string): number {
  if (step >= base) return step - base;
  throw new BadRecord(place, "there is no step 0 when steps count from 1. Check --step-base.");
}

function rowOf({ place, fields }: FileRecord, stepBase: number): Row {
  const reject = (message: string): never => {
    throw new BadRecord(place, message);
  };
  const unread = new Set(Object.keys(fields).filter((key) => !isBlank(fields[key])));
  const cell = (column: keyof typeof COLUMNS): string | undefined => {
    const key = keysNamed(fields, COLUMNS[column]).find((name) => unread.has(name));
    if (key === undefined) return undefined;
    unread.delete(key);
    const value = fields[key];
    if (typeof value !== "object") return String(value).trim();
    return column === "fix" ? JSON.stringify(value) : reject(`${quote(key)} is a list or an object. Give one value.`);
  };
  for (const column of ["agent", "step"] as const) {
    if (keysNamed(fields, COLUMNS[column]).length === 0) reject(`there is no ${quote(column)}. Add that column.`);
  }
  const [file, questionId, agent, step] = [cell("file"), cell("questionId"), cell("agent"), cell("step")];
  if (file === undefined && questionId === undefined) reject('this names no log. Give a "file" or a "question_ID".');
  if ((agent === undefined) !== (step === undefined))
    reject("this is half a label. Give an agent and a step, or neither.");
  const doubt = cell("uncertain") ?? "no";
  if (!YES.test(doubt) && !NO.test(doubt)) reject(`"uncertain" is ${quote(doubt)}. Write yes or no.`);
  const named = cell("subset");
  const subset = LOG_SUBSETS.find((known) => plainName(known) === plainName(named ?? ""));
  if (named !== undefined && subset === undefined)
    reject(`the subset ${quote(named)} is not ${LOG_SUBSETS.join(" or ")}.`);

  const label =
    agent === undefined || step === undefined
      ? null
      : {
          agent: speakerOf({ role: agent.replace(/\.$/, ""), content: "" }),
          step: fromZero(stepNumber(step, place), stepBase, place),
          reason: cell("reason") ?? "",
        };
  const [annotator, fix] = [cell("annotator"), cell("fix")?.replace(NO_FIX, "")];
  const unused = label ? [...unread] : [];
  return { place, file, questionId, subset, annotator, label, uncertain: YES.test(doubt), fix, unused };
}

function rowsOfPredictions({ predictions }: PredictionFile): Row[] {
  return predictions.map(({ place, file, agent, step, reason }) => ({
    place,
    file,
    label: agent === null || step === null ? null : { agent, step, reason },
    uncertain: false,
  }));
}

const HEADERS = Object.values(COLUMNS).flat();

/** The file's blocks with their steps counted from 0, unless it is a table. */
export async function asPredictions(path: string, stepBase: 0 | 1): Promise<PredictionFile | undefined> {
  if (isParquet(path)) return undefined;
  const read = parsePredictions(await readText(path), path);
  // What `attribute` wrote counts from 0, whatever the files beside it do.
  if (read.provenance !== null) return read;
  if (read.predictions.length === 0) return undefined;
  // A table's cell may quote a prediction, so a file that has a table's columns is a table.
  const table = await scanRecords(path, { headers: HEADERS }).catch(noContents);
  const naming = [...COLUMNS.file, ...COLUMNS.questionId];
  if (table.records.some(({ fields }) => keysNamed(fields, naming).length > 0)) return undefined;
  for (const one of read.predictions) if (one.step !== null) one.step = fromZero(one.step, stepBase, one.place);
  return read;
}

/** The rows of a table, of AgentRx's labels or of a prediction file. */
export async function readRows(path: string, stepBase: 0 | 1): Promise<Row[]> {
  const predictions = await asPredictions(path, stepBase);
  if (predictions) return rowsOfPredictions(predictions);
  const contents = await scanRecords(path, { headers: HEADERS }).catch((error: unknown) => {
    if (!/\.txt$/i.test(path)) throw error;
    // Text that is no table was likelier meant as predictions.
    const form = 'Write each as three lines: "Prediction for 1.json:", "Agent Name: X", "Step Number: 4"';
    refuse(`${path} holds no prediction. ${form}, or give the file the extension of its format.`);
  });
  refuseProblems(contents);
  if (contents.records.length === 0) refuse(`${path} holds no annotation. Add a row for each.`);
  return contents.records.map((record) =>
    isRootCause(record) ? { place: record.place, ...rootCauseOf(record), uncertain: false } : rowOf(record, stepBase),
  );
}
