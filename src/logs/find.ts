import { groupBy } from "../trajectory/collections.js";
import { type BenchmarkLog, standInNames } from "./log.js";

/** Each gives every log that fits, so that the caller can refuse to guess between several. */
export interface LogIndex {
  byFile(name: string): BenchmarkLog[];
  byQuestionId(id: string): BenchmarkLog[];
}

const partsOf = (path: string): string[] =>
  path
    .normalize()
    .split(/[\\/]/)
    .filter((part) => !["", ".", ".."].includes(part));

/** pandas writes the id 12 as 12.0. */
const plainId = (id: string): string => id.replace(/^(\d+)\.0$/, "$1");

const endings = (path: string): string[] => partsOf(path).map((_, start, parts) => parts.slice(start).join("/"));

function indexBy(logs: readonly BenchmarkLog[], keys: (log: BenchmarkLog) => string[]): Map<string, BenchmarkLog[]> {
  const entries = logs.flatMap((log) => keys(log).map((key) => ({ key, log })));
  return new Map([...groupBy(entries, ({ key }) => key)].map(([key, own]) => [key, own.map(({ log }) => log)]));
}

/** A log is found by its own name, else by the end of its path, else by the name that it would have as a row. */
export function indexLogs(logs: readonly BenchmarkLog[]): LogIndex {
  const names = [
    indexBy(logs, ({ file }) => [partsOf(file).join("/")]),
    indexBy(logs, ({ file, path }) => endings(path ?? file)),
    indexBy(logs, standInNames),
  ];
  const questions = indexBy(logs, ({ questionId }) => [plainId(questionId)]);
  return {
    byFile(name): BenchmarkLog[] {
      const key = partsOf(name).join("/");
      return names.find((index) => index.has(key))?.get(key) ?? [];
    },
    byQuestionId: (id) => questions.get(plainId(id)) ?? [],
  };
}
