import { exchangesAt } from "../replay/check.js";
import type { Exchange } from "../replay/driver.js";
import { stepOf } from "../replay/edit.js";
import type { Engine } from "../replay/engine.js";
import { checkIsWhole } from "../replay/restore.js";
import { outdatedRuns } from "../replay/stale.js";
import type { Store } from "../store/store.js";
import type { Label } from "../trajectory/label.js";
import type { Outcome, Run, Step } from "../trajectory/run.js";
import { type RunSummary, summarize } from "./summary.js";

/** The recordings, or the replays of one run. A recording that has been scored or made anew is listed as that run alone. */
export function listRuns(
  store: Store,
  filter: { replaysOf?: string; outcome?: Outcome; system?: string; all?: boolean },
): RunSummary[] {
  const parent = filter.replaysOf === undefined ? null : store.runs.load(filter.replaysOf).id;
  const { outcome, system } = filter;
  const outdated = filter.all ? undefined : outdatedRuns(store);
  return store.runs
    .list(parent)
    .filter(({ id }) => !outdated?.has(id))
    .map(summarize)
    .filter((run) => (outcome ?? run.outcome) === run.outcome && (system ?? run.system) === run.system);
}

export type ShownStep = Pick<Step, "step" | "turn" | "agent" | "editable" | "action" | "invalid" | "log" | "flags">;

export interface ShownRun
  extends RunSummary,
    Pick<Run, "score" | "seed" | "settings" | "substitutions" | "usage" | "servedBy"> {
  question: string;
  gold: string;
  steps: ShownStep[];
  labels: Label[];
}

function shownStep({ step, turn, agent, editable, action, invalid, log, flags }: Step): ShownStep {
  return { step, turn, agent, editable, action, invalid, log, flags };
}

export function showRun(store: Store, id: string): ShownRun {
  const run = store.runs.load(id);
  checkIsWhole(run);
  const { question, gold } = store.tasks.load(run.task.key);
  const { score, seed, settings, substitutions, usage, servedBy } = run;
  const details = { question, gold, score, seed, settings, substitutions, usage, servedBy };
  return { ...summarize(run), ...details, steps: run.steps.map(shownStep), labels: store.labels.ofRun(run.id) };
}

export interface StepDetail extends ShownStep {
  run: string;
  calls: (Exchange["call"] & Pick<Exchange, "sent">)[];
}

/** One step with what each of its model calls was sent and answered. */
export async function showStep(engine: Engine, id: string, step: number): Promise<StepDetail> {
  const run = engine.store.runs.load(id);
  checkIsWhole(run);
  const shown = shownStep(stepOf(run, step));
  const exchanges = await exchangesAt(engine, run, step);
  return { run: run.id, ...shown, calls: exchanges.map(({ call, sent }) => ({ ...call, sent })) };
}
