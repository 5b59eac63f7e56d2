import { basename, dirname, resolve } from "node:path";
import { z } from "zod";
import { readGuesses } from "../../attribution/guesses.js";
import { scorePredictions } from "../../attribution/score.js";
import { Folder } from "../../dataset/folder/folder.js";
import { type Finding, lintLogs } from "../../logs/lint.js";
import { agentsOf, type BenchmarkLog, isOfOldRule } from "../../logs/log.js";
import { normalise } from "../../logs/normalise.js";
import { readLogs, type Unreadable, withSomeLogs } from "../../logs/read.js";
import type { ImportedLog } from "../../store/imports.js";
import type { RunListing } from "../../store/listing.js";
import type { Store } from "../../store/store.js";
import { ButforError } from "../../trajectory/errors.js";
import { digest } from "../../trajectory/hash.js";
import { kindSchema } from "../../trajectory/label.js";
import { speakerOf } from "../../trajectory/log.js";
import { gistOf } from "./action-text.js";
import { shownValidation } from "./run.js";
import type { DatasetView, ListedLog, LogView, Standing } from "./shapes.js";

/** Logs that are shown from their files, whether or not they were imported. */
export interface LogFiles {
  logs: readonly BenchmarkLog[];
  unreadable: Unreadable[];
  findings: Finding[];
  /** Of a generated dataset's runs. */
  model: string | null;
  scores: DatasetView["scores"];
}

export async function readLogFiles(path: string | undefined, predictions: readonly string[] = []): Promise<LogFiles> {
  if (path === undefined) {
    if (predictions.length > 0)
      throw new ButforError("input", "--predictions needs the logs to score: add --logs PATH.");
    return { logs: [], unreadable: [], findings: [], model: null, scores: null };
  }
  const read = withSomeLogs(await readLogs(path), path);
  const files = await readGuesses(predictions, read.logs);
  const model = datasetModel(path);
  const scores = files.length > 0 ? { ...scorePredictions(read.logs, files), model } : null;
  for (const score of scores?.comparison ?? []) score.path = basename(score.path);
  return { ...read, findings: (await lintLogs(read)).findings, model, scores };
}

/** A log of the list. `key` is the same for copies with one history and one label. */
export interface KnownLog extends ListedLog {
  key: string;
  run: string | null;
  model: string | null;
  generated: boolean;
  /** Whether it is among the files named. */
  named: boolean;
}

type Rebuilt = Pick<ImportedLog, "id" | "findings" | "run" | "notReplayable" | "stepsOfEntry">;

const collator = new Intl.Collator("en", { numeric: true });
const keyOf = (log: BenchmarkLog): string => digest(log.id, log.annotation);

const standingSchema = z.object({ certified: z.boolean(), kind: kindSchema.nullable(), open: z.array(z.string()) });

function standingOf(log: BenchmarkLog): Standing | null {
  if (isOfOldRule(log)) return { oldRule: true, certified: false, kind: null, open: [] };
  const stated = log.decisiveErrors && standingSchema.safeParse(log.raw).data;
  return stated ? { ...stated, oldRule: false } : null;
}

/** The store's imported logs, and the named files that are not among them. */
export class Logs {
  readonly #store: Store;
  readonly #listing: RunListing;
  readonly #files: LogFiles;
  readonly #named: Map<string, BenchmarkLog>;
  readonly #keys: Set<string>;
  readonly #rows = new Map<string, KnownLog>();

  constructor(store: Store, listing: RunListing, files: LogFiles) {
    this.#store = store;
    this.#listing = listing;
    this.#files = files;
    this.#named = new Map(files.logs.map((log) => [digest(log.file, log.id).slice(0, 16), log]));
    this.#keys = new Set(files.logs.map(keyOf));
  }

  all(): KnownLog[] {
    const imported = [...this.#listing.importedLogs()].map(([id, verdicts]) => ({ ...this.#row(id), ...verdicts }));
    const keys = new Set(imported.map(({ key }) => key));
    const others = [...this.#named.keys()].map((id) => this.#row(id)).filter(({ key }) => !keys.has(key));
    return [...imported, ...others].sort(
      (a, b) => collator.compare(a.subset, b.subset) || collator.compare(a.file, b.file),
    );
  }

  view(id: string): LogView {
    const { log, rebuilt } = this.#load(id);
    const { findings, run, notReplayable, stepsOfEntry } = rebuilt;
    const { file, subset, question, gold, annotation, decisiveErrors: decisive = [] } = log;
    return {
      ...{ id, file, subset, question, gold, annotation, decisive, findings, run, notReplayable, stepsOfEntry },
      model: this.#row(id).model,
      standing: standingOf(log),
      entries: log.history.map((entry) => ({ ...entry, agent: speakerOf(entry), gist: gistOf(entry.content) })),
      validation: shownValidation(this.#store.imports.validationsOf(id).at(-1)),
    };
  }

  #load(id: string): { log: BenchmarkLog; rebuilt: Rebuilt } {
    const log = this.#named.get(id);
    if (log) {
      const findings = this.#files.findings.filter(({ file }) => file === log.file);
      return { log, rebuilt: { id, findings, run: null, notReplayable: null, stepsOfEntry: [] } };
    }
    const imported = this.#store.imports.logs.find(id);
    if (!imported) throw new ButforError("input", `There is no log "${id}". Import it, or name it with --logs.`);
    const { file, raw } = imported;
    return { log: { ...normalise({ place: file, fields: raw }), file, path: null }, rebuilt: imported };
  }

  #row(id: string): KnownLog {
    const known = this.#rows.get(id);
    if (known) return known;
    const { log, rebuilt } = this.#load(id);
    const { file, subset, question, annotation } = log;
    const named = this.#keys.has(keyOf(log));
    const row: KnownLog = {
      ...{ id, file, subset, question, named, key: keyOf(log), run: rebuilt.run, length: log.history.length },
      generated: log.decisiveErrors !== undefined,
      agents: agentsOf(log),
      oldRule: isOfOldRule(log),
      model: named ? this.#files.model : null,
      blamed: annotation && { agent: annotation.agent, step: annotation.step },
      findings: [...new Set(rebuilt.findings.map(({ code }) => code))],
      verdicts: [],
      testedWith: null,
    };
    this.#rows.set(id, row);
    return row;
  }
}

/** The model behind a generated dataset, whose logs do not name it. Null for any other logs. */
function datasetModel(path: string): string | null {
  for (let folder = resolve(path), up = 0; up <= 3; folder = dirname(folder), up++) {
    const dataset = new Folder(folder);
    if (!dataset.manifest()) continue;
    const [first] = dataset.list("evidence");
    const evidence = first ? dataset.evidence(Number.parseInt(basename(first), 10)).evidence : undefined;
    return evidence?.kind === "failure" ? evidence.run.settings.model.id : null;
  }
  return null;
}
