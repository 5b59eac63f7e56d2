import { ButforError, messageOf, refuse } from "../../trajectory/errors.js";
import { digest } from "../../trajectory/hash.js";
import { canonicalJson, type JsonObject } from "../../trajectory/json.js";
import { pause } from "../../trajectory/pause.js";
import type { Usage } from "../../trajectory/usage.js";
import { cardOf } from "./card.js";
import { addEffort, type Effort, NO_EFFORT } from "./effort.js";
import { type Draft, evidenceFile, Folder, MANIFEST, prettyJson } from "./folder.js";
import { DATASET_FORMAT, type Evidence, type Failure, type Imported, type Manifest } from "./format.js";
import { logTextOf } from "./log.js";
import { holdsDate, ParquetCopy, parquetFile } from "./parquet.js";
import { type Line, partsOf, rowsOf } from "./rows.js";
import { type Home, homeOf, loggedBlame, logPathOf } from "./standing.js";
import { type Holdings, Tally } from "./tally.js";

const linesOf = (evidence: Evidence, number: number): Line[] =>
  evidence.kind === "failure" ? rowsOf(evidence, evidenceFile(number)) : [];

/**
 * Adds to a dataset's folder. The evidence files are the dataset: every other file is made from them, so a job can be
 * killed anywhere, and another goes on after the last of them.
 */
export class DatasetWriter {
  /** How many evidence files there are. */
  size = 0;
  effort: Effort = NO_EFFORT;
  readonly #tally = new Tally();
  readonly #folder: Folder;
  readonly #recipe: JsonObject;
  readonly #lastNumbers = new Map<Home, number>();
  readonly #onFailure: (failure: Failure) => void;
  #begun = false;

  /**
   * Reads what is there, and refuses a folder that holds anything else. It writes nothing yet.
   * `onFailure` is told of each failure in the folder, and of each that is added.
   */
  constructor(path: string, recipe: JsonObject, onFailure: (failure: Failure) => void = () => {}) {
    this.#onFailure = onFailure;
    this.#folder = new Folder(path);
    this.#recipe = recipe;
    const manifest = this.#folder.manifest();
    const refusal = (why: string): ButforError =>
      new ButforError("input", `${path} ${why}, and is left as it is. Name a new or empty folder with -o.`);
    if (!manifest && this.#folder.list().length > 0) throw refusal("holds other files");
    if (!manifest) return;
    if (manifest.butforDataset < DATASET_FORMAT) throw refusal("holds a dataset that was labelled by the old rule");
    const differing = Object.keys({ ...recipe, ...manifest.recipe }).find(
      (key) => canonicalJson(recipe[key]) !== canonicalJson(manifest.recipe[key]),
    );
    if (differing) throw refusal(`holds another dataset (its ${MANIFEST} differs in "${differing}")`);
    const known = Math.max(this.#folder.list("evidence").length, manifest.contents?.evidence ?? 0);
    while (this.size < known) this.#count(this.#read(this.size + 1).evidence);
  }

  get holdings(): Holdings {
    return this.#tally.holdings;
  }

  addFailure(failure: Omit<Failure, "file">): void {
    const number = (this.#lastNumbers.get(homeOf(failure.label)) ?? 0) + 1;
    this.#add({ ...failure, file: loggedBlame(failure) ? `${number}.json` : null });
  }

  /** It keeps its name, so add these first: failures are numbered after them. */
  addImported(log: Omit<Imported, "kind">): void {
    this.#add({ kind: "imported", ...log });
  }

  /** Writes the tables and the card. `trailing` is the effort since the last failure. */
  async finish(
    signal: AbortSignal,
    trailing: Effort = NO_EFFORT,
    price: (usage: Usage) => number | null = () => null,
  ): Promise<void> {
    this.#begin();
    const { checksum, tables, hasDates } = await this.#writeTables(signal).catch((error: unknown) => {
      this.#folder.removeDrafts();
      throw error;
    });
    const effort = addEffort(this.effort, trailing);
    const facts = { recipe: this.#recipe, tally: this.#tally, effort, usd: price(effort.usage), tables, hasDates };
    this.#folder.write("README.md", cardOf(facts));
    this.#writeManifest({ evidence: this.size, logs: this.holdings.written, checksum, effort });
  }

  async #writeTables(signal: AbortSignal): Promise<{ checksum: string; tables: Set<string>; hasDates: boolean }> {
    const drafts = new Map<string, Draft>();
    let [checksum, hasDates] = ["", false];
    for (let number = 1; number <= this.size; number++) {
      const { evidence, checksum: own } = this.#read(number);
      checksum = digest(checksum, own);
      this.#writeLog(evidence);
      for (const { file, row } of linesOf(evidence, number)) {
        const draft = drafts.get(file) ?? this.#folder.draft(file);
        drafts.set(file, draft);
        for (const part of partsOf(row)) {
          draft.add(part);
          hasDates ||= holdsDate(part);
          await pause(signal);
        }
        draft.add("\n");
      }
    }
    for (const draft of drafts.values()) draft.publish();
    if (hasDates) await this.#writeParquet(signal);
    return { checksum, tables: new Set(drafts.keys()), hasDates };
  }

  async #writeParquet(signal: AbortSignal): Promise<void> {
    const copies = new Map<string, ParquetCopy>();
    for (let number = 1; number <= this.size; number++) {
      for (const { file, row } of linesOf(this.#read(number).evidence, number)) {
        const copy = copies.get(file) ?? new ParquetCopy(file, this.#folder.draft(parquetFile(file)));
        copies.set(file, copy);
        await copy.add(row, signal);
      }
    }
    for (const copy of copies.values()) copy.publish();
  }

  /** Claims the folder, and marks the dataset as unfinished. */
  #begin(): void {
    if (this.#begun) return;
    this.#writeManifest(null);
    this.#folder.removeDrafts();
    this.#begun = true;
  }

  #add(evidence: Evidence): void {
    this.#begin();
    if (this.#folder.has(evidenceFile(this.size + 1))) {
      refuse(`Another job is writing to ${this.#folder.path}. Let it finish first.`);
    }
    // A log is written after its evidence, so one that is already there is someone else's.
    const log = logPathOf(evidence);
    if (log !== null && this.#folder.has(log)) {
      const what = `${log} in ${this.#folder.path} is not part of this dataset`;
      refuse(`${what}, and the next log needs its name. Move it away, and repeat the command.`);
    }
    this.#folder.writeEvidence(this.size + 1, evidence);
    this.#writeLog(evidence);
    this.#count(evidence);
  }

  #count(evidence: Evidence): void {
    const home = evidence.kind === "failure" ? homeOf(evidence.label) : "";
    const number = Number(/^(\d{1,15})\.json$/i.exec(evidence.file ?? "")?.[1] ?? 0);
    this.#lastNumbers.set(home, Math.max(this.#lastNumbers.get(home) ?? 0, number));
    this.size++;
    this.#tally.add(evidence);
    if (evidence.kind === "imported") return;
    this.effort = addEffort(this.effort, evidence.effort);
    this.#onFailure(evidence);
  }

  #writeLog(evidence: Evidence): void {
    const path = logPathOf(evidence);
    const text = path === null || this.#folder.has(path) ? undefined : logTextOf(evidence);
    if (path !== null && text !== undefined) this.#folder.write(path, text);
  }

  #writeManifest(contents: Manifest["contents"]): void {
    const manifest: Manifest = { butforDataset: DATASET_FORMAT, recipe: this.#recipe, contents };
    this.#folder.write(MANIFEST, prettyJson(manifest));
  }

  #read(number: number): { evidence: Evidence; checksum: string } {
    try {
      const read = this.#folder.evidence(number);
      if (read.intact) return read;
      throw new Error("it was altered");
    } catch (cause) {
      const what = `${evidenceFile(number)} in ${this.#folder.path} cannot be used (${messageOf(cause)}).`;
      throw new ButforError("input", `${what} Restore it, or name a new folder with -o.`, { cause });
    }
  }
}
