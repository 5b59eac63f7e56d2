import { extname } from "node:path";
import { refuse } from "../../trajectory/errors.js";
import { withoutFence } from "../decode-text.js";
import type { Unheaded } from "./csv.js";
import { readBytes, readText } from "./file.js";
import { type Contents, checkRecordCount, noContents } from "./record.js";

export interface ReadOptions {
  /**
   * Field names that mark a record, in any letter case; a file need not have them all.
   * They find a table's header under a title, and tell a record from an object that wraps a list of them.
   */
  headers: readonly string[];
  unheaded?: Unheaded;
}

type Reader = (text: string, path: string, headers: readonly string[], unheaded?: Unheaded) => Contents;

async function readerFor(path: string): Promise<Reader> {
  const extension = extname(path).toLowerCase();
  if ([".json", ".jsonc", ".jsonl", ".ndjson"].includes(extension)) return (await import("./json.js")).readJson;
  if ([".yaml", ".yml"].includes(extension)) return (await import("./yaml.js")).readYaml;
  // Spreadsheets give a table with tabs the name .txt.
  if ([".csv", ".tsv", ".txt"].includes(extension)) return (await import("./csv.js")).readCsv;
  refuse(`The name ${path} does not give a format. End it with .csv, .tsv, .json, .jsonl, .yaml or .parquet.`);
}

export const isParquet = (path: string): boolean => /\.parquet$/i.test(path);

/** Every record that can be read, and a problem for each that cannot. A file that is unreadable as a whole throws. */
export async function scanRecords(path: string, { headers, unheaded }: ReadOptions): Promise<Contents> {
  if (isParquet(path)) return (await import("./parquet.js")).readParquet(await readBytes(path), path);
  const text = withoutFence(await readText(path));
  if (text.trim() === "") return noContents();
  const contents = (await readerFor(path))(text, path, headers, unheaded);
  checkRecordCount(contents.records.length, path);
  return contents;
}
