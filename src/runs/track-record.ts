import type { Doubt } from "../job/estimate.js";
import { TYPICAL_RUN } from "../job/usage-ahead.js";
import type { Store } from "../store/store.js";
import { modelOf, type RunHeader } from "../trajectory/run.js";
import type { ModelRef, Settings } from "../trajectory/settings.js";
import { scaleUsage, sumUsage, type Usage } from "../trajectory/usage.js";

/** Most users' teams fail most of their tasks. That counts for as much as so many runs. */
const USUAL = { rate: 0.3, runs: 2 };
/** For one task, the team's rate counts for as much as so many runs of it. */
const TEAM_RUNS = 6;

export const UNKNOWN_TEAM: Doubt = {
  bias: 1,
  luck: 0,
  assumes: `runs of ${TYPICAL_RUN.modelCalls} calls, for a team of which none is stored (record a few to know better)`,
};

/** A success rate, and how many stored runs tell it. */
export interface Standing {
  readonly rate: number;
  readonly runs: number;
}

const successesIn = (runs: readonly RunHeader[]): number => runs.filter(({ outcome }) => outcome === "success").length;

export const standingOf = (successes: number, runs: number): Standing => ({
  rate: (successes + USUAL.rate * USUAL.runs) / (runs + USUAL.runs),
  runs,
});

/** What the stored recordings of one system with one model tell of its next. */
export class TrackRecord {
  readonly standing: Standing;
  /** Of an average run. */
  readonly usage: Usage;
  readonly #system: string;
  readonly #byTask = new Map<string, RunHeader[]>();

  constructor(system: string, runs: readonly RunHeader[]) {
    this.#system = system;
    for (const run of runs) if (!this.#byTask.get(run.task.key)?.push(run)) this.#byTask.set(run.task.key, [run]);
    this.standing = standingOf(successesIn(runs), runs.length);
    this.usage = runs.length > 0 ? scaleUsage(sumUsage(runs.map(({ usage }) => usage)), 1 / runs.length) : TYPICAL_RUN;
  }

  /** Of one recording that is yet to be made. */
  get doubt(): Doubt {
    const { runs } = this.standing;
    if (runs === 0) return UNKNOWN_TEAM;
    return { bias: Math.hypot(0.15, 0.5 / Math.sqrt(runs)), luck: 0.5, assumes: "runs as long as the stored ones" };
  }

  get inWords(): string {
    const { rate, runs } = this.standing;
    const source = runs === 0 ? "a guess" : `from ${runs} stored ${runs === 1 ? "run" : "runs"}`;
    return `a success rate of ${Math.round(100 * rate)}% for ${this.#system} (${source})`;
  }

  /** A program that names its own model is priced by the one that served its stored runs. */
  priced(settings: Settings): Settings {
    const [run] = this.#byTask.values().next().value ?? [];
    return run ? { ...settings, model: modelOf({ settings, servedBy: run.servedBy }) } : settings;
  }

  /** The recordings of a run's task. */
  alike({ task }: RunHeader): readonly RunHeader[] {
    return this.#byTask.get(task.key) ?? [];
  }

  /** On the task of a failed run, which was picked for failing and so tells nothing. */
  rateFor(run: RunHeader): number {
    const others = this.alike(run).filter(({ id }) => id !== run.id);
    return (successesIn(others) + TEAM_RUNS * this.standing.rate) / (others.length + TEAM_RUNS);
  }
}

/** A run that was scored anew counts once, by its new outcome. */
function recordingsIn({ runs }: Store): RunHeader[] {
  const rescored = runs.rescored();
  return runs
    .list(null)
    .filter((run) => run.outcome !== "error" && run.substitutions === null && !rescored.has(run.id));
}

/** Reads the store's recordings once, when first asked. A null `system` stands for all. */
export function trackRecords(store: Store): (system: string | null, model: ModelRef) => TrackRecord {
  let recordings: RunHeader[] | undefined;
  const known = new Map<string, TrackRecord>();
  return (system, { id }) => {
    recordings ??= recordingsIn(store);
    const isOwn = (run: RunHeader): boolean =>
      (system === null || run.system.name === system) && [run.settings.model.id, modelOf(run).id].includes(id);
    const record = known.get(`${system} ${id}`) ?? new TrackRecord(system ?? "", recordings.filter(isOwn));
    known.set(`${system} ${id}`, record);
    return record;
  };
}
