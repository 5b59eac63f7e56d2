import { LRUCache } from "lru-cache";
import type { Engine } from "../../replay/engine.js";
import { forReading } from "../../replay/reading.js";
import { type Restored, restore } from "../../replay/restore.js";
import { RunListing } from "../../store/listing.js";
import type { Run } from "../../trajectory/run.js";
import { logFailures, runFailures } from "./dataset.js";
import { idSought, listLogs, listRuns, PAGE_SIZE, pageOf, type Query, wordsIn } from "./listing.js";
import { type LogFiles, Logs } from "./logs.js";
import { runView, stepView } from "./run.js";
import type { DatasetView, ListedLog, ListedRun, Listing, RunView, StepView } from "./shapes.js";

/** Everything that the page can ask of a store. Nothing here calls a model. */
export class Views {
  readonly listing: RunListing;
  readonly logs: Logs;
  readonly scores: DatasetView["scores"];
  readonly #engine: Engine;
  readonly #restored = new LRUCache<string, Restored>({ max: 8 });

  constructor(engine: Engine, files: LogFiles) {
    this.#engine = forReading(engine);
    this.listing = new RunListing(engine.store.database);
    this.logs = new Logs(engine.store, this.listing, files);
    this.scores = files.scores;
  }

  runList(query: Query): Listing<ListedRun> {
    const page = pageOf(query);
    const { total, rows } = this.listing.find({ ...query, words: wordsIn(query) }, page * PAGE_SIZE, PAGE_SIZE);
    const id = idSought(query);
    const replays = listRuns(id ? this.listing.unlistedReplays(id) : [], query);
    return { total: total + replays.total, rows: [...replays.rows, ...rows], page, choices: this.listing.choices() };
  }

  logList(query: Query): Listing<ListedLog> {
    return listLogs(this.logs.all(), query);
  }

  run(id: string): RunView {
    const { store } = this.#engine;
    return runView(store, this.listing, store.runs.load(id));
  }

  step(run: Run, step: number): Promise<StepView> {
    return stepView(this.#engine.store, run, step, () => this.restore(run));
  }

  dataset(): DatasetView {
    return { failures: [...runFailures(this.listing.blames()), ...logFailures(this.logs.all())], scores: this.scores };
  }

  async restore(run: Run): Promise<Restored> {
    const restored = this.#restored.get(run.id) ?? (await restore(this.#engine, run));
    // A run that ended in an error may yet be replaced.
    if (run.outcome !== "error") this.#restored.set(run.id, restored);
    return restored;
  }
}
