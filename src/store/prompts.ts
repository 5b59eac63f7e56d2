import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type Message, messageSchema } from "../trajectory/message.js";
import type { Database } from "./database.js";
import { compress, damaged, decompress, parseStored } from "./stored-json.js";

interface Recent {
  key: string;
  bytes: Buffer;
}

/** The JSON of a prompt's messages, as so many bytes of an earlier prompt's and the rest. */
export interface PromptDifference {
  base: string | null;
  shared: number;
  rest: Buffer;
}

const messagesSchema = z.array(messageSchema);
const SELECT_PROMPT = "SELECT base, shared, rest FROM prompts WHERE scope = ? AND key = ?";

const RECENT_PER_SCOPE = 24;
const RECENT_BYTES = 32 * 2 ** 20;

function sharedLength(a: Buffer, b: Buffer): number {
  let low = 0;
  let high = Math.min(a.length, b.length);
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (a.compare(b, low, middle, low, middle) === 0) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The newest prompts that fit the cache, which would drop all of a scope's if they did not. */
function newest(prompts: Recent[]): Recent[] {
  let size = 0;
  return prompts.slice(0, RECENT_PER_SCOPE).filter(({ bytes }) => {
    size += bytes.length;
    return size < RECENT_BYTES;
  });
}

/** What calls were sent. Transcripts repeat themselves, so each is kept as an earlier one's opening plus the rest. */
export class Prompts {
  readonly #database: Database;
  readonly #recent = new LRUCache<string, Recent[]>({
    maxSize: RECENT_BYTES,
    sizeCalculation: (prompts) => prompts.reduce((size, { bytes }) => size + bytes.length, 1),
  });
  /** Reading a run's prompts in order then takes one row each. */
  readonly #read = new LRUCache<string, Buffer>({ maxSize: RECENT_BYTES, sizeCalculation: ({ length }) => length + 1 });

  constructor(database: Database) {
    this.#database = database;
  }

  save(scope: string, key: string, messages: readonly Message[]): void {
    const bytes = Buffer.from(JSON.stringify(messages));
    const recent = this.#recent.get(scope) ?? [];
    let base: string | null = null;
    let shared = 0;
    for (const earlier of recent) {
      const length = sharedLength(bytes, earlier.bytes);
      if (length > shared) [base, shared] = [earlier.key, length];
    }
    const rest = compress(bytes.subarray(shared));
    const sql = "INSERT OR IGNORE INTO prompts VALUES (?, ?, ?, ?, ?)";
    const added = this.#database.run(sql, scope, key, base, shared, rest);
    if (added > 0) this.#recent.set(scope, newest([{ key, bytes }, ...recent]));
  }

  difference(scope: string, key: string): PromptDifference | undefined {
    const row = this.#database.get(SELECT_PROMPT, scope, key);
    if (!row) return undefined;
    const base = row.base === null ? null : String(row.base);
    return { base, shared: Number(row.shared), rest: decompress(row.rest, `prompt ${key}`) };
  }

  find(scope: string, key: string): Message[] | undefined {
    const what = `prompt ${key}`;
    const parts: Buffer[] = [];
    const passed = new Set<string>();
    for (let next = key, wanted = Infinity; wanted > 0; ) {
      const known = this.#read.get(`${scope} ${next}`);
      const row = known ? { base: null, shared: 0, rest: known } : this.difference(scope, next);
      if (!row && next === key) return undefined;
      if (!row || passed.has(next)) throw damaged(what, `prompt ${next} is missing`);
      const { base, shared, rest } = row;
      if (shared < wanted) parts.push(rest.subarray(0, wanted - shared));
      passed.add(next);
      wanted = Math.min(wanted, shared);
      next = String(base);
    }
    const bytes = Buffer.concat(parts.reverse());
    this.#read.set(`${scope} ${key}`, bytes);
    return parseStored(messagesSchema, bytes, what);
  }
}
