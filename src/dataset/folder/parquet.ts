import { ByteWriter, ParquetWriter, type SchemaElement } from "hyparquet-writer";
import { z } from "zod";
import { pause } from "../../trajectory/pause.js";
import type { Draft } from "./folder.js";
import { lineOf, schemaOf } from "./rows.js";

/**
 * Whether a line of JSON holds a text such as "2024-03-01". Arrow reads that as a time, whatever type the card declares,
 * and Hugging Face `datasets` then gives "2024-03-01 00:00:00". So such a dataset gets its tables in Parquet too.
 */
export const holdsDate = (line: string): boolean => /":"\d{4}-\d\d-\d\d[\d TZ:.+-]*"/.test(line);

export const parquetFile = (table: string): string => `parquet/${table.replace(/\.jsonl$/, ".parquet")}`;

const GROUP_CHARACTERS = 8_000_000;

function elementsOf(name: string, schema: z.core.$ZodType): SchemaElement[] {
  const field = { name, repetition_type: "OPTIONAL" } as const;
  if (schema instanceof z.ZodNullable) return elementsOf(name, schema.unwrap());
  if (schema instanceof z.ZodObject) {
    const fields = Object.entries(schema.shape);
    return [{ ...field, num_children: fields.length }, ...fields.flatMap(([key, inner]) => elementsOf(key, inner))];
  }
  if (schema instanceof z.ZodArray) {
    return [
      { ...field, converted_type: "LIST", num_children: 1 },
      { name: "list", repetition_type: "REPEATED", num_children: 1 },
      ...elementsOf("element", schema.element),
    ];
  }
  if (schema instanceof z.ZodString) return [{ ...field, type: "BYTE_ARRAY", converted_type: "UTF8" }];
  return [{ ...field, type: schema instanceof z.ZodBoolean ? "BOOLEAN" : "INT32" }];
}

/** One table, written a group of rows at a time. */
export class ParquetCopy {
  readonly #draft: Draft;
  readonly #columns: string[];
  readonly #bytes = new ByteWriter();
  readonly #writer: ParquetWriter;
  #rows: Record<string, unknown>[] = [];
  #characters = 0;

  constructor(table: string, draft: Draft) {
    const [, ...fields] = elementsOf("root", schemaOf(table));
    this.#draft = draft;
    this.#columns = Object.keys(schemaOf(table).shape);
    const schema = [{ name: "root", num_children: this.#columns.length }, ...fields];
    this.#writer = new ParquetWriter({ writer: this.#bytes, schema, statistics: false });
  }

  /** Parquet cannot split a row, but with its inputs one may be longer than any string. */
  async add(row: object, signal: AbortSignal): Promise<void> {
    const { steps = [], ...head } = row as { steps?: object[] };
    const copies = [];
    for (const part of [head, ...steps]) {
      const line = lineOf(part);
      copies.push(JSON.parse(line));
      this.#characters += line.length;
      await pause(signal);
    }
    this.#rows.push({ ...copies.shift(), steps: copies });
    if (this.#characters >= GROUP_CHARACTERS) this.#writeGroup();
  }

  publish(): void {
    if (this.#rows.length > 0) this.#writeGroup();
    void this.#writer.finish();
    this.#draft.add(this.#bytes.getBytes());
    this.#draft.publish();
  }

  #writeGroup(): void {
    const columnData = this.#columns.map((name) => ({ name, data: this.#rows.map((row) => row[name]) }));
    void this.#writer.write({ columnData });
    this.#draft.add(this.#bytes.getBytes());
    this.#bytes.index = 0;
    [this.#rows, this.#characters] = [[], 0];
  }
}
