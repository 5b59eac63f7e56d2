import { isSpoiled } from "../models/spoiled.js";
import { refuse } from "../trajectory/errors.js";
import type { Label } from "../trajectory/label.js";
import { isRestart, type Run } from "../trajectory/run.js";
import type { Store } from "./store.js";

export interface PruneChoice {
  /** Whole ids. */
  runs: readonly string[];
  /** Remove only the bodies of the replays that labels count: of these runs, or with none of all. */
  replays?: boolean | undefined;
  /** Let a run go although it has a label. */
  labels?: boolean | undefined;
}

/** What goes from the tasks that share one journal. */
export interface PrunePlan {
  removed: Run[];
  emptied: Run[];
  /** How many labels, validations and imported logs go with the removed runs. */
  results: number;
  calls: string[];
  /** No run is left, so the tasks and their world go too. */
  whole: boolean;
}

const RUN_ID = /(?<=")[0-9a-f]{16}(?=")/g;

/** Every run that a label names, wherever in it. */
const namedBy = (labels: readonly Label[]): Set<string> => new Set(JSON.stringify(labels).match(RUN_ID));

/** Parents come before their replays. */
function runsOf(store: Store, recordings: readonly string[]): Run[] {
  const runs = recordings.map((id) => store.runs.load(id));
  for (const { id } of runs) for (const replay of store.runs.list(id)) runs.push(store.runs.load(replay.id));
  return runs;
}

function resultsOf({ labels, imports }: Store, { id }: Run): number {
  return labels.ofRun(id).length + imports.validations.ofRun(id).length + imports.logs.ofRun(id).length;
}

const callsOf = ({ steps, fork }: Run): string[] => steps.slice(fork?.step).flatMap(({ calls }) => calls);

/** An older release let such a reply act. The call is the only sign that the replay must not count again. */
function hasSpoiledCall({ journal }: Store, run: Run): boolean {
  return journal.findCalls(run.task.key, callsOf(run)).some(isSpoiled);
}

function removable(store: Store, runs: readonly Run[], choice: PruneChoice): Run[] {
  const going = new Set<string>();
  for (const run of runs) {
    const { id, fork } = run;
    const withParent = fork !== null && going.has(fork.parent);
    if (!withParent && !choice.runs.includes(id)) continue;
    if (fork && !withParent && namedBy(store.labels.ofRun(fork.parent)).has(id)) {
      refuse(`A label of run ${fork.parent} counts replay ${id}, so it stays. To shrink it: butfor prune --replays`);
    }
    if (!choice.labels && resultsOf(store, run) > 0) {
      refuse(`Run ${id} has a label or an imported log. Add --labels to remove that too, or --replays to shrink it.`);
    }
    going.add(id);
  }
  return runs.filter(({ id }) => going.has(id));
}

/** One replay of each outcome stays whole for every fix: the viewer shows it, and a study of chains goes on from it. */
function emptiable(store: Store, runs: readonly Run[], choice: PruneChoice): Run[] {
  const byId = new Map(runs.map((run) => [run.id, run]));
  const parents = new Set(runs.map(({ fork }) => fork?.parent));
  // Validating a rebuilt run compares its replays' steps with the log.
  const chosen = runs.filter(
    ({ id, substitutions }) => !substitutions && (choice.runs.includes(id) || choice.runs.length === 0),
  );
  const labels = chosen.flatMap(({ id }) => store.labels.ofRun(id));
  const fixes = labels.flatMap(({ steps }) => steps.flatMap((step) => step.fixes));
  const examples = new Set(
    fixes.flatMap(({ treated }) => [
      ...new Map(treated.runs.toReversed().map((id) => [byId.get(id)?.outcome, id])).values(),
    ]),
  );
  const held = namedBy(labels);
  return runs.filter(
    (run) =>
      held.has(run.id) &&
      run.fork !== null &&
      !(run.pruned || run.outcome === "error" || examples.has(run.id) || parents.has(run.id)) &&
      resultsOf(store, run) === 0 &&
      !hasSpoiledCall(store, run),
  );
}

/** Failures of a task share the calls of their restarts, so one that is still to be labelled would pay for them again. */
function awaitedRestarts({ labels }: Store, runs: readonly Run[], removed: readonly Run[]): Set<Run> {
  const waiting = runs
    .filter((run) => !run.fork && run.outcome === "failure" && !removed.includes(run))
    .filter(({ id }) => !labels.ofRun(id).some(({ complete }) => complete));
  const systems = new Set(waiting.map(({ system }) => system.name));
  return new Set(runs.filter(({ fork, steps, system }) => fork && systems.has(system.name) && isRestart(steps, fork)));
}

/** `recordings` are all those whose tasks have `scope` as their first key. */
export function planPrune(store: Store, scope: string, recordings: readonly string[], choice: PruneChoice): PrunePlan {
  const runs = runsOf(store, recordings);
  const removed = choice.replays ? [] : removable(store, runs, choice);
  const awaited = awaitedRestarts(store, runs, removed);
  const emptied = choice.replays ? emptiable(store, runs, choice).filter((run) => !awaited.has(run)) : [];
  const going = new Set([...removed, ...emptied]);
  const needed = new Set(runs.filter((run) => !going.has(run) || awaited.has(run)).flatMap(callsOf));
  const whole = removed.length === runs.length;
  const calls = whole
    ? store.database.texts("SELECT key FROM calls WHERE scope = ?", scope)
    : [...new Set([...going].flatMap(callsOf))].filter((key) => !needed.has(key));
  return { removed, emptied, results: removed.reduce((sum, run) => sum + resultsOf(store, run), 0), calls, whole };
}
