import { type FileMetaData, parquetMetadata, parquetReadObjects, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { ButforError, messageOf, refuse } from "../../trajectory/errors.js";
import type { Json } from "../../trajectory/json.js";
import { type Contents, checkRecordCount, MAX_DEPTH, MAX_FILE_MB, MB, noContents, quote, tooDeep } from "./record.js";

const MAX_VALUES = 50_000_000;

/** A few bytes of Parquet can stand for billions of values. */
function checkSize(metadata: FileMetaData, path: string): void {
  checkRecordCount(Number(metadata.num_rows), path);
  const columns = metadata.row_groups.flatMap((group) => group.columns).flatMap((chunk) => chunk.meta_data ?? []);
  if (columns.some((column) => column.path_in_schema.length > MAX_DEPTH)) throw tooDeep(path);
  const bytes = columns.reduce((sum, column) => sum + Number(column.total_uncompressed_size), 0);
  const values = columns.reduce((sum, column) => sum + Number(column.num_values), 0);
  if (bytes > MAX_FILE_MB * MB || values > MAX_VALUES) {
    refuse(`${path} unpacks to over ${MAX_FILE_MB} MB or ${MAX_VALUES} values. Split the file.`);
  }
}

function toJson(value: unknown): Json {
  if (value === undefined || value === null || Number.isNaN(value)) return null;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object") return value as Json;
  if (value instanceof Date) return value.toISOString().replace("T00:00:00.000Z", "");
  if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, toJson);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, toJson(field)]));
}

/** The shortest decimal that is this 32-bit float: 0.1, not 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return shorter;
  }
  return value;
}

function decimalText(stored: Uint8Array | number | bigint, scale: number): string {
  const units =
    stored instanceof Uint8Array
      ? BigInt.asIntN(stored.length * 8, BigInt(`0x0${Buffer.from(stored).toString("hex")}`))
      : BigInt(stored);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const point = digits.length - scale;
  return `${units < 0n ? "-" : ""}${digits.slice(0, point)}${scale > 0 ? "." : ""}${digits.slice(point)}`;
}

/** The schema is a tree in one list, parents first. These are the root's children. */
function topColumns(schema: readonly SchemaElement[]): SchemaElement[] {
  let descendants = 0;
  return schema.slice(1).filter((element) => {
    const isTop = descendants === 0;
    descendants += (element.num_children ?? 0) - (isTop ? 0 : 1);
    return isTop;
  });
}

/** Readers for the columns whose numbers hyparquet would change. Decimals are untyped, so that it leaves them raw. */
function takeOverNumbers(metadata: FileMetaData): Map<string, (stored: never) => Json> {
  const readers = new Map<string, (stored: never) => Json>();
  for (const column of topColumns(metadata.schema)) {
    if (column.repetition_type === "REPEATED") continue;
    if (column.type === "FLOAT") readers.set(column.name, (stored) => toJson(shortestFloat(stored)));
    if (column.converted_type !== "DECIMAL" || column.type === "BYTE_ARRAY") continue;
    Object.assign(column, { converted_type: undefined, logical_type: undefined });
    readers.set(column.name, (stored) => decimalText(stored, column.scale ?? 0));
  }
  return readers;
}

export async function readParquet(bytes: Uint8Array, path: string): Promise<Contents> {
  const file = new Uint8Array(bytes).buffer;
  try {
    const metadata = parquetMetadata(file);
    checkSize(metadata, path);
    const readers = takeOverNumbers(metadata);
    const rows = await parquetReadObjects({ file, metadata, compressors });
    const records = rows.map((row, index) => {
      const fields = Object.entries(row).map(([name, stored]): [string, Json] => [
        name,
        stored === null || stored === undefined ? null : (readers.get(name) ?? toJson)(stored as never),
      ]);
      return { place: `${path}, row ${index + 1}`, fields: Object.fromEntries(fields) };
    });
    return { ...noContents(), records };
  } catch (error) {
    if (error instanceof ButforError) throw error;
    const message = `${path} is not readable Parquet: ${quote(messageOf(error))}. Download or export it again.`;
    throw new ButforError("input", message, { cause: error });
  }
}
