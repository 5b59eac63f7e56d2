import type { StoredTask } from "../store/tasks.js";
import { ownFlags, PASSING_FAULT } from "../trajectory/flags.js";
import { deriveSeed, digest } from "../trajectory/hash.js";
import type { JsonObject } from "../trajectory/json.js";
import { firstIdOf, type Run } from "../trajectory/run.js";
import { type Settings, withoutAddresses } from "../trajectory/settings.js";
import { noteNamed, notePlace } from "./consent.js";
import type { Engine } from "./engine.js";
import { conclude } from "./outcome.js";
import { changeIn, noteCurrent, spoiledSteps } from "./prove.js";
import { atVersion, lineageOf, refOf, type System } from "./system.js";

export interface Recording {
  system: System;
  /** Where a user's system was loaded from. */
  path?: string | undefined;
  options: JsonObject;
  task: StoredTask;
  settings: Settings;
  /** Tells apart several recordings of one task. */
  repeat: number;
}

export function runId(...inputs: unknown[]): string {
  return digest(...inputs).slice(0, 16);
}

function recordingId(seed: number, { system, options, task, settings, repeat }: Recording): string {
  return runId(seed, ...lineageOf(system), options, task.key, withoutAddresses(settings), repeat);
}

export type RunIds = Pick<Run, "id" | "firstId">;

/** `own` is the id or key that a run derives from, and `first` the same under the first gold answer and scorer. */
export function idsFrom(own: string, first: string | undefined, idOf: (from: string) => string): RunIds {
  return { id: idOf(own), ...(first !== undefined && { firstId: idOf(first) }) };
}

export function recordingIds(seed: number, recording: Recording): RunIds {
  const { task } = recording;
  return idsFrom(task.key, task.firstKey, (key) => recordingId(seed, { ...recording, task: { ...task, key } }));
}

/** A run that is scored anew or made again keeps its version, whose calls are in the journal. */
export function makerOf({ store: { runs } }: Engine, system: System, ids: RunIds): System {
  return system.first ? atVersion(system, (runs.find(ids.id) ?? runs.find(firstIdOf(ids)))?.system.version) : system;
}

/** A run that no longer stands stays, since branches and labels may rest on it. It is made again under this id. */
export const successorOf = (id: string): string => runId(id, "again");

export function lastRemake(id: string, isStored: (id: string) => boolean): string {
  return isStored(successorOf(id)) ? lastRemake(successorOf(id), isStored) : id;
}

/** Where the journal keeps which of a recording's remakes was asked for last, since code can be changed back. */
export const currentKey = (lastRemake: string): string => `current ${lastRemake}`;

/**
 * The id under which a run is, or is to be made. A stored one is passed over if `isCurrent` says so, or if it met a
 * passing outage or a spoiled reply, to which an older release gave an outcome.
 */
async function standingId(engine: Engine, first: string, isCurrent: (run: Run) => Promise<boolean>): Promise<string> {
  for (let id = first; ; id = successorOf(id)) {
    const run = engine.store.runs.find(id);
    if (!run || run.outcome === "error") return id;
    // Of a sample's replays only the last may count. An earlier recording comes back with its code.
    const isSuperseded = run.fork !== null && engine.store.runs.find(successorOf(id)) !== undefined;
    const isTainted = ownFlags(run).includes(PASSING_FAULT) || spoiledSteps(engine, run).length > 0;
    if (!isSuperseded && !isTainted && (await isCurrent(run))) return id;
  }
}

export const isUnchanged =
  (engine: Engine, system: System) =>
  async (run: Run): Promise<boolean> =>
    (await changeIn(engine, system, run)) === null;

/** The id of the recording that the system makes as it is now. It calls no model. */
export function currentId(
  engine: Engine,
  recording: Recording,
  id = recordingId(engine.seed, recording),
): Promise<string> {
  return standingId(engine, id, isUnchanged(engine, recording.system));
}

/**
 * Returns the stored run with this id if it has ended and still stands; one that ended in `error` is tried again. If
 * another process is making it, this waits for that one's. A successor has the same seed, so it pays only for the calls
 * that differ.
 */
export async function findOrRun(
  engine: Engine,
  ids: RunIds,
  isCurrent: (run: Run) => Promise<boolean>,
  produce: () => Promise<Run>,
): Promise<Run> {
  const id = await standingId(engine, ids.id, isCurrent);
  const { runs, claims } = engine.store;
  const ended = (): Run | undefined => (runs.hasEnded(id) ? runs.find(id) : undefined);
  let reused = true;
  async function make(): Promise<Run> {
    reused = false;
    const run = runs.save({ ...(await produce()), id, ...(id !== ids.id && { firstId: firstIdOf(ids) }) });
    if (run.outcome !== "error") noteCurrent(engine, run);
    return run;
  }
  const run =
    ended() ?? (await engine.admit(() => claims.hold(`run ${firstIdOf(ids)}`, engine, async () => ended() ?? make())));
  engine.emit({ type: "run", id, parent: run.fork?.parent ?? null, outcome: run.outcome, reused });
  return run;
}

export async function recordRun(engine: Engine, recording: Recording): Promise<Run> {
  const { path, options, task, settings } = recording;
  const ids = recordingIds(engine.seed, recording);
  const system = makerOf(engine, recording.system, ids);
  noteNamed(engine, settings, [recording], [task]);
  notePlace(engine, system, path);
  const run = await findOrRun(engine, ids, isUnchanged(engine, system), async () => {
    const environment = await engine.worlds.prepare(settings.world);
    const seed = deriveSeed(firstIdOf(ids));
    const setup = { engine, task, settings, environment, seed, keepPrompts: true, offline: false };
    const played = await system.driver().record(setup, options);
    return {
      ...ids,
      task: { id: task.id, key: task.key },
      system: refOf(system, options, path),
      settings,
      environment,
      seed,
      fork: null,
      substitutions: null,
      startHash: played.startHash,
      ...(await conclude(setup, played)),
    };
  });
  const { runs, journal } = engine.store;
  const last = lastRemake(ids.id, (id) => runs.find(id) !== undefined);
  if (last !== ids.id) journal.remember(currentKey(last), run.id);
  return run;
}
