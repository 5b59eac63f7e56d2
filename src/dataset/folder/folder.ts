import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { gzipSync } from "fflate";
import { ButforError, messageOf, parseInput, refuse } from "../../trajectory/errors.js";
import { digest } from "../../trajectory/hash.js";
import { isPlainObject } from "../../trajectory/json.js";
import { DATASET_FORMAT, type Evidence, evidenceSchema, type Manifest, manifestSchema } from "./format.js";

export const MANIFEST = "dataset.json";
const DRAFT = ".butfor-draft-";
const LARGEST_EVIDENCE = 500_000_000;

export const evidenceFile = (number: number): string => `evidence/${number}.json.gz`;
export const prettyJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** A file that is written in parts, and appears whole or not at all. */
export interface Draft {
  add(content: string | Uint8Array): void;
  publish(): void;
}

export interface ReadEvidence {
  evidence: Evidence;
  /** As the file states it. */
  checksum: string;
  /** Whether the contents have that checksum. */
  intact: boolean;
}

/** The files of one dataset. Names are relative, with forward slashes. */
export class Folder {
  readonly path: string;
  /** The drafts that are being written. */
  readonly #open = new Set<number>();

  constructor(path: string) {
    this.path = path;
  }

  has(name: string): boolean {
    return existsSync(join(this.path, name));
  }

  hasFile(name: string): boolean {
    return this.has(name) && statSync(join(this.path, name)).isFile();
  }

  /** Without hidden files, such as those of git. */
  list(name = ""): string[] {
    if (!this.has(name)) return [];
    return this.#guard("input", () => readdirSync(join(this.path, name))).filter((file) => !file.startsWith("."));
  }

  readJson(name: string): unknown {
    if (!this.hasFile(name)) throw new Error("there is no such file");
    const bytes = readFileSync(join(this.path, name));
    return JSON.parse(String(name.endsWith(".gz") ? gunzipSync(bytes, { maxOutputLength: LARGEST_EVIDENCE }) : bytes));
  }

  /** Undefined if the folder is not a dataset. */
  manifest(): Manifest | undefined {
    let value: unknown;
    try {
      value = this.readJson(MANIFEST);
    } catch {
      return undefined;
    }
    if (!isPlainObject(value) || typeof value.butforDataset !== "number") return undefined;
    if (value.butforDataset > DATASET_FORMAT) {
      refuse(
        `${this.path} has dataset format ${value.butforDataset}, and this butfor reads up to format ${DATASET_FORMAT}. Upgrade butfor.`,
      );
    }
    return parseInput(manifestSchema, value, join(this.path, MANIFEST));
  }

  evidence(number: number): ReadEvidence {
    const { checksum, ...contents }: Record<string, unknown> = Object(this.readJson(evidenceFile(number)));
    const evidence = parseInput(evidenceSchema, contents, "Its content");
    return { evidence, checksum: String(checksum), intact: checksum === digest(contents) };
  }

  writeEvidence(number: number, evidence: Evidence): void {
    // Parsing fixes the order of fields. Unlike zlib's, fflate's bytes are the same on every machine.
    const contents = evidenceSchema.parse(evidence);
    const text = JSON.stringify({ checksum: digest(contents), ...contents });
    this.write(evidenceFile(number), gzipSync(Buffer.from(text), { mtime: 0 }));
  }

  write(name: string, content: string | Uint8Array): void {
    const draft = this.draft(name);
    draft.add(content);
    draft.publish();
  }

  draft(name: string): Draft {
    const target = join(this.path, name);
    const temporary = join(this.path, `${DRAFT}${process.pid}-${digest(name)}`);
    const file = this.#guard("input", () => {
      mkdirSync(dirname(target), { recursive: true });
      return openSync(temporary, "w");
    });
    this.#open.add(file);
    return {
      add: (content) => this.#guard("fatal", () => writeFileSync(file, content)),
      publish: () =>
        this.#guard("fatal", () => {
          this.#close(file);
          renameSync(temporary, target);
        }),
    };
  }

  /** Removes what a killed or stopped job was writing. */
  removeDrafts(): void {
    this.#guard("input", () => {
      for (const file of this.#open) this.#close(file);
      for (const name of readdirSync(this.path)) if (name.startsWith(DRAFT)) rmSync(join(this.path, name));
    });
  }

  #close(file: number): void {
    this.#open.delete(file);
    closeSync(file);
  }

  #guard<T>(code: "input" | "fatal", work: () => T): T {
    try {
      return work();
    } catch (cause) {
      const advice = "Check that it is a folder that can be written, with room on its disk.";
      throw new ButforError(code, `Cannot use ${this.path} for a dataset: ${messageOf(cause)}. ${advice}`, { cause });
    }
  }
}
