import type { ListedLog, ListedRun, Listing } from "./shapes.js";

// The page runs this too, on a report's rows, so it imports only types.

export const PAGE_SIZE = 50;

export type Query = Readonly<Record<string, string | undefined>>;

/** The key under which links hold the words that a list is filtered by. */
export const WORDS_KEY = "search";

export const wordsIn = (query: Query): string => query[WORDS_KEY] ?? "";

export const pageOf = (query: Query): number => Math.max(0, Math.trunc(Number(query.page)) || 0);

function list<Row>(
  all: readonly Row[],
  query: Query,
  wordsOf: (row: Row) => (string | null)[],
  filters: Record<string, (row: Row) => string[]>,
): Listing<Row> {
  const words = wordsIn(query).toLowerCase().split(/\s+/);
  const named = Object.entries(filters);
  const rows = all.filter((row) => {
    const text = wordsOf(row).join(" ").toLowerCase();
    const passes = named.every(([name, valuesOf]) => !query[name] || valuesOf(row).includes(query[name]));
    return passes && words.every((word) => text.includes(word));
  });
  const page = pageOf(query);
  return {
    total: rows.length,
    page,
    rows: rows.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE),
    choices: Object.fromEntries(named.map(([name, valuesOf]) => [name, [...new Set(all.flatMap(valuesOf))].sort()])),
  };
}

/** Shorter prefixes would turn words such as "2024" or "face" into replays. */
const ID_PREFIX = /^[0-9a-f]{6,}$/;

/** Words that could be the start of an id. Only those find the replays that are not listed. */
export function idSought(query: Query): string | undefined {
  return ID_PREFIX.exec(wordsIn(query).trim().toLowerCase())?.[0];
}

export function listRuns(runs: readonly ListedRun[], query: Query): Listing<ListedRun> {
  return list(runs, query, (run) => [run.id, run.task, run.question, run.answer, run.team, run.model, ...run.agents], {
    outcome: (run) => [run.outcome],
    team: (run) => [run.team],
    agent: (run) => (run.label?.agent ? [run.label.agent] : []),
    verdict: (run) => run.verdicts,
  });
}

export function listLogs(logs: readonly ListedLog[], query: Query): Listing<ListedLog> {
  return list(logs, query, (log) => [log.file, log.question, ...log.agents], {
    subset: (log) => [log.subset],
    agent: (log) => (log.blamed ? [log.blamed.agent] : []),
    finding: (log) => log.findings,
    verdict: (log) => log.verdicts,
  });
}
