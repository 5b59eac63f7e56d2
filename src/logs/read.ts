import { stat } from "node:fs/promises";
import { basename, dirname, join, parse, resolve } from "node:path";
import { cannotRead } from "../files/records/file.js";
import { scanRecords } from "../files/records/read.js";
import { BadRecord, type FileRecord, noContents, quote } from "../files/records/record.js";
import { filesUnder } from "../tasks/listing.js";
import { Counter } from "../trajectory/collections.js";
import { ButforError, refuse } from "../trajectory/errors.js";
import { isRootCause, rootCauseOf } from "./annotations/root-causes.js";
import { indexLogs } from "./find.js";
import { type BenchmarkLog, standInNames } from "./log.js";
import { isMessage } from "./messages.js";
import { LOG_FIELDS, normalise, type UnnamedLog } from "./normalise.js";

export interface Unreadable {
  readonly file: string;
  /** The place, the cause and the fix. */
  readonly message: string;
}

export interface LogsRead {
  logs: BenchmarkLog[];
  unreadable: Unreadable[];
}

interface Source {
  file: string;
  path: string;
}

const LOG_FILE = /\.(?:json|jsonl|ndjson|parquet)$/i;
const IN_LOGS_FOLDER = /^((?:.*\/)?)logs\//;
const BLIND_SPOTS = /(?<=^|\/)blind-spots\/$/;

/**
 * A folder with `logs/` in it is a generated dataset, whose other files are not logs. Its uncertified blind spots are a
 * set of their own, which is read only when it is named.
 */
async function sourcesIn(folder: string): Promise<Source[]> {
  const files = (await filesUnder(folder)).filter((file) => LOG_FILE.test(file));
  const homes = [...new Set(files.flatMap((file) => IN_LOGS_FOLDER.exec(file)?.[1] ?? []))];
  const apart = homes.filter(
    (home) => BLIND_SPOTS.test(home) && files.includes(home.replace(BLIND_SPOTS, "dataset.json")),
  );
  const datasets = [...homes, ...apart.map((home) => home.replace(BLIND_SPOTS, ""))];
  return files
    .filter((file) => !apart.some((home) => file.startsWith(home)))
    .filter((file) => IN_LOGS_FOLDER.test(file) || !datasets.some((dataset) => file.startsWith(dataset)))
    .map((file) => ({ file: file.replace(/^logs\//, ""), path: join(folder, file) }));
}

/** A list of messages is one log, which has only the file's name for an id. */
function asLogs(records: FileRecord[], path: string): FileRecord[] {
  if (!records.some(({ fields }) => isMessage(fields))) return records;
  const fields = { question_ID: parse(path).name, messages: records.map((record) => record.fields) };
  return [{ place: path, fields }];
}

interface SourceRead extends LogsRead {
  labels: (ReturnType<typeof rootCauseOf> & { file: string; place: string })[];
}

async function readSource({ file, path }: Source): Promise<SourceRead> {
  const read: SourceRead = { logs: [], unreadable: [], labels: [] };
  const errors: ButforError[] = [];
  const report = (error: unknown): undefined => {
    if (!(error instanceof ButforError)) throw error;
    errors.push(error);
  };
  const { records: rows, problems } = (await scanRecords(path, { headers: LOG_FIELDS }).catch(report)) ?? noContents();
  for (const { place, message } of problems) report(new BadRecord(place, message));
  // A message that is left out would shift the number of every later step.
  const records = problems.length > 0 && rows.some(({ fields }) => isMessage(fields)) ? [] : asLogs(rows, path);
  const isOwnFile = records.length === 1 && problems.length === 0 && /\.json$/i.test(file);
  const located = (log: UnnamedLog): BenchmarkLog =>
    isOwnFile ? { ...log, file, path: resolve(path) } : { ...log, file: standInNames(log)[0], path: null };
  for (const record of records) {
    try {
      if (isRootCause(record)) read.labels.push({ file, place: record.place, ...rootCauseOf(record) });
      else read.logs.push(located(normalise(record)));
    } catch (error) {
      report(error);
    }
  }
  const messages = errors.map(({ message }) => message);
  const [first = `${path}: there is no log in this file.`] = messages;
  const whole = messages.length > 1 ? `${first} Nothing else in the file can be read as a log.` : first;
  const found = read.logs.length + read.labels.length > 0 ? messages : [whole];
  return { ...read, unreadable: found.map((message) => ({ file, message })) };
}

/** A label file among the logs gives them their own labels, which go into the record so that the store keeps them. */
function withLabels(logs: readonly BenchmarkLog[], labels: SourceRead["labels"]): LogsRead {
  const index = indexLogs(logs);
  const labelled = new Map<BenchmarkLog, BenchmarkLog>();
  const unreadable: Unreadable[] = [];
  for (const { file, place, questionId, label } of labels) {
    const fitting = index.byQuestionId(questionId).filter(({ annotation }) => annotation === null);
    const beside = fitting.filter((log) => dirname(log.file) === dirname(file));
    const [log, rival] = beside.length > 0 ? beside : fitting;
    if (!log) continue;
    if (rival || labelled.has(log)) {
      const cause = rival
        ? `fits both ${quote(log.file)} and ${quote(rival.file)}`
        : `is a second one for ${quote(log.file)}`;
      unreadable.push({
        file,
        message: `${place}: this label ${cause}. Give each log and label its own "trajectory_id".`,
      });
      continue;
    }
    const raw = { ...log.raw, mistake_agent: label.agent, mistake_step: label.step, mistake_reason: label.reason };
    labelled.set(log, { ...log, annotation: label, raw });
  }
  return { logs: logs.map((log) => labelled.get(log) ?? log), unreadable };
}

/** Rows that share a name are told apart by their contents, so that the order of rows changes no name. */
function withDistinctNames(logs: readonly BenchmarkLog[]): BenchmarkLog[] {
  const holders = new Counter(logs.map(({ file }) => file));
  const copies = new Counter();
  return logs.map((log) => {
    if (log.path !== null || holders.of(log.file) === 1) return log;
    const [, name] = standInNames(log);
    const copy = copies.add(name);
    return { ...log, file: copy === 1 ? name : name.replace(/\.json$/, `-${copy}.json`) };
  });
}

/**
 * The logs in a folder, a file, JSON Lines or Parquet. What cannot be read is listed, and does not stop the rest.
 * Only a path that is missing, or a folder with no such file, is an error.
 */
export async function readLogs(path: string): Promise<LogsRead> {
  const info = await stat(path).catch(cannotRead(path));
  const sources = info.isDirectory() ? await sourcesIn(path) : [{ file: basename(path), path }];
  if (sources.length === 0) {
    refuse(`${path} holds no logs. Name a folder of .json, .jsonl or .parquet files.`);
  }
  const parts: SourceRead[] = [];
  for (const source of sources) parts.push(await readSource(source));
  const labels = parts.flatMap((part) => part.labels);
  const { logs, unreadable } = withLabels(withDistinctNames(parts.flatMap((part) => part.logs)), labels);
  const [label] = labels;
  if (label && logs.length === 0) {
    unreadable.push({
      file: label.file,
      message: `${label.place}: this is a label, not a log. Name the folder that has both.`,
    });
  }
  return { logs, unreadable: [...parts.flatMap((part) => part.unreadable), ...unreadable] };
}

/** For work that needs at least one log. */
export function withSomeLogs(read: LogsRead, path: string): LogsRead {
  if (read.logs.length > 0) return read;
  const more = read.unreadable.length > 1 ? `\nNo log in ${path} can be read; "butfor lint" lists why.` : "";
  refuse(`${read.unreadable[0]?.message}${more}`);
}
