import { CsvError, parse } from "csv-parse/sync";
import type { JsonObject } from "../../trajectory/json.js";
import { lineAt } from "../decode-text.js";
import { addProblem, BadRecord, type Contents, checkLineCount, noContents, plainName, quote } from "./record.js";

const DELIMITERS = [",", ";", "\t", "|"];
const LAST_HEADER_LINE = 50;
const LONGEST_HEADER = 100_000;

/** A tab-separated table that has no header, known by its first row. */
export interface Unheaded {
  firstRow: RegExp;
  names: string[];
  shared: JsonObject;
}

interface Header {
  /** Counted from 1. */
  line: number;
  /** Where the next line starts. */
  end: number;
  delimiter: string;
  names: string[];
  /** How many of the expected headers it has. */
  matches: number;
}

const parseOptions = (delimiter: string) => ({ delimiter, record_delimiter: "\n", relax_column_count: true });

/** The cells of one well-formed row. Spaces may surround a quoted cell. */
function strictCells(row: string, delimiter: string): string[] | undefined {
  try {
    return parse(row, { ...parseOptions(delimiter), trim: delimiter !== "\t" })[0]?.map((cell) => cell.trim());
  } catch {
    return undefined;
  }
}

/** The first line with the most expected headers. */
function findHeader(text: string, headers: readonly string[]): Header | undefined {
  const expected = new Set(headers.map(plainName));
  const rank = ({ matches, names }: Header): number => matches && matches * 2 + Number(names.length > 1);
  let best: Header | undefined;
  let end = 0;
  for (const [index, row] of text.split("\n", LAST_HEADER_LINE).entries()) {
    end += row.length + 1;
    // A misnamed file of YAML or JSON has the same names in it.
    for (const delimiter of row.length > LONGEST_HEADER || /^\s*(?:- |\[?\{)/.test(row) ? [] : DELIMITERS) {
      const names = strictCells(row, delimiter) ?? [];
      const matches = new Set(names.map(plainName).filter((name) => expected.has(name))).size;
      const header = { line: index + 1, end, delimiter, names, matches };
      if (rank(header) > (best === undefined ? 0 : rank(best))) best = header;
    }
  }
  return best;
}

/** Spreadsheets write ="007" to keep text from becoming a number. */
const cellText = (cell: string): string => cell.trim().replace(/^="([^"]*)"$/, "$1");

const UNCLOSED = 'a quote is not closed. Close it, and write a quote inside a cell as "".';

function addRow(contents: Contents, place: string, cells: string[], { names, delimiter }: Header): void {
  const repeatsHeader = names.every((name, index) => name === cells[index]);
  if (repeatsHeader || cells.every((cell) => cell === "")) return;
  // Unnamed columns on the left are a margin or pandas' index.
  const firstNamed = names.findIndex(Boolean);
  const stray = cells.find((cell, index) => cell !== "" && index > firstNamed && !names[index]);
  if (stray !== undefined) {
    const message = `the cell ${quote(stray)} has no header. Put quotes around text that has ${quote(delimiter)} in it.`;
    addProblem(contents, { place, message });
    return;
  }
  const entries = names.map((name, index) => [name, cells[index] ?? ""] as const);
  contents.records.push({ place, fields: Object.fromEntries(entries.filter(([name]) => name !== "")) });
}

export function readCsv(text: string, path: string, headers: readonly string[], unheaded?: Unheaded): Contents {
  const header = findHeader(text, headers);
  if (unheaded && (header?.matches ?? 0) < 2 && unheaded.firstRow.test(text)) {
    const { names, shared } = unheaded;
    return { ...readRows(text, path, { line: 0, end: 0, delimiter: "\t", names, matches: 0 }), shared };
  }
  if (header) return readRows(text, path, header);
  const start = text.length - text.trimStart().length;
  const fix = `Give the table one, such as ${headers.slice(0, 2).map(quote).join(" and ")}, or give the file the extension of its format.`;
  throw new BadRecord(
    `${path}, line ${lineAt(text, start)}`,
    `${quote(text.slice(start).split("\n", 1).join())} is no row of known headers. ${fix}`,
  );
}

function readRows(text: string, path: string, header: Header): Contents {
  const { names, delimiter } = header;
  checkLineCount(text, path);
  const seen = new Set<string>();
  for (const name of names.filter(Boolean)) {
    if (seen.has(name)) {
      throw new BadRecord(`${path}, line ${header.line}`, `the header ${quote(name)} appears twice. Rename one.`);
    }
    seen.add(name);
  }
  const contents = { ...noContents(), delimiter };
  let line = header.line + 1;
  const onRow = ({ record, raw }: { record: string[]; raw: string }): null => {
    const place = `${path}, line ${line}`;
    const height = raw.replace(/\n$/, "").split("\n").length;
    line += height;
    // A stray quote, as in 5" nail, is text, unless it has swallowed the next row.
    const strict = raw.includes('"') ? strictCells(raw, delimiter) : record;
    if (strict === undefined && height > 1) addProblem(contents, { place, message: UNCLOSED });
    else addRow(contents, place, (strict ?? record).map(cellText), header);
    return null;
  };
  try {
    parse(text.slice(header.end), {
      ...parseOptions(delimiter),
      ltrim: delimiter !== "\t",
      raw: true,
      relax_quotes: true,
      on_record: (row: unknown) => onRow(row as Parameters<typeof onRow>[0]),
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    addProblem(contents, { place: `${path}, line ${line}`, message: UNCLOSED });
  }
  return contents;
}
