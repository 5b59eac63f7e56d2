import { extname } from "node:path";
import { refuse } from "../../trajectory/errors.js";
import { decodeText, withoutFence } from "../decode-text.js";
import type { Unheaded } from "./csv.js";
import { readBytes } from "./file.js";
import { type Contents, checkRecordCount, keysNamed, noContents } from "./record.js";

export interface ReadOptions {
  /**
   * Field names that mark a record, in any letter case; a file need not have them all.
   * They find a table's header under a title, and tell a record from an object that wraps a list of them.
   */
  headers: readonly string[];
  unheaded?: Unheaded;
}

type Reader = (text: string, path: string, options: ReadOptions) => Promise<Contents>;

const json: Reader = async (text, path, { headers }) => (await import("./json.js")).readJson(text, path, headers);
const yaml: Reader = async (text, path, { headers }) => (await import("./yaml.js")).readYaml(text, path, headers);
const table: Reader = async (text, path, { headers, unheaded }) =>
  (await import("./csv.js")).readCsv(text, path, headers, unheaded);

const READERS: Partial<Record<string, Reader>> = {
  ...{ ".json": json, ".jsonl": json, ".ndjson": json },
  ...{ ".yaml": yaml, ".yml": yaml, ".csv": table, ".tsv": table },
};

export const isParquet = (bytes: Buffer): boolean => bytes.toString("latin1", 0, 4) === "PAR1";

/** The name gives the format. Under any other name, it is the first in which the text has a record with a known field. */
async function readText(text: string, path: string, options: ReadOptions): Promise<Contents> {
  if (text.trim() === "") return noContents();
  const named = READERS[extname(path).toLowerCase()];
  if (named) return named(text, path, options);
  for (const read of [json, yaml, table]) {
    const contents = await read(text, path, options).catch(noContents);
    if (contents.delimiter || contents.records.some(({ fields }) => keysNamed(fields, options.headers).length > 0))
      return contents;
  }
  const fix = "End its name with .csv, .tsv, .json, .jsonl or .yaml to be told where it goes wrong.";
  refuse(`${path} has no record with a field such as "${options.headers[0]}", in any format. ${fix}`);
}

/** Every record that can be read, and a problem for each that cannot. A file that is unreadable as a whole throws. */
export async function scanRecords(path: string, options: ReadOptions): Promise<Contents> {
  const bytes = await readBytes(path);
  if (isParquet(bytes)) return (await import("./parquet.js")).readParquet(bytes, path);
  const contents = await readText(withoutFence(decodeText(bytes, path)), path, options);
  checkRecordCount(contents.records.length, path);
  return contents;
}
