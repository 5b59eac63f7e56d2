import { groupBy } from "../trajectory/collections.js";
import { refuse } from "../trajectory/errors.js";
import { pause } from "../trajectory/pause.js";
import type { Database } from "./database.js";
import { type PruneChoice, type PrunePlan, planPrune } from "./prune-plan.js";
import { firstKeyOf } from "./scopes.js";
import type { Store } from "./store.js";

export interface PruneResult {
  /** False where this only says what would be removed. */
  done: boolean;
  /** The ids of the runs that go whole: the chosen ones and their replays. */
  runs: string[];
  /** The labels, validations and imported logs of those runs. */
  labels: number;
  /** Replays that keep their outcome and lose their steps. */
  bodies: number;
  /** Model replies, which are paid for again if they are ever needed. */
  calls: number;
  /** Says when that would be. */
  warning: string | null;
  /** The store's size. `after` is null until it is done. */
  bytes: { before: number; after: number | null };
}

const PAID_AGAIN = {
  runs: "Repeating a command that made these runs pays for them again.",
  bodies:
    "Labels and exports stay as they are. These replays can no longer be shown, checked or forked. Repeating a label " +
    "pays for them again after a change to the gold answer, the scorer or the system's code, and if butfor " +
    "0.1.0 made them with a system of your own. A later failure of the same task pays for its restarts again.",
};

const sizeOf = (database: Database): number =>
  Number(database.get("SELECT page_count * page_size AS size FROM pragma_page_count, pragma_page_size")?.size);

/** A prompt stays with its call, a view with its run, and either as long as another is stored as a difference from it. */
function removeCalls(database: Database, scope: string, keys: readonly string[]): void {
  for (const key of keys) database.run("DELETE FROM calls WHERE scope = ? AND key = ?", scope, key);
  database.run(
    `WITH RECURSIVE needed (key) AS (
       SELECT key FROM calls WHERE scope = ?1
       UNION SELECT key FROM prompts WHERE scope = ?1 AND substr(key, 1, instr(key, ' ') - 1) IN (SELECT id FROM runs)
       UNION SELECT base FROM needed JOIN prompts USING (key) WHERE scope = ?1 AND base IS NOT NULL)
     DELETE FROM prompts WHERE scope = ?1 AND key NOT IN needed`,
    scope,
  );
}

function carryOut({ database, runs }: Store, scope: string, plan: PrunePlan): void {
  for (const run of plan.emptied) runs.empty(run);
  for (const { id } of plan.removed) {
    database.run("DELETE FROM runs WHERE id = ?", id);
    database.run("DELETE FROM documents WHERE run = ?", id);
  }
  removeCalls(database, scope, plan.calls);
  if (!plan.whole) return;
  for (const table of ["frozen", "blob_uses"]) database.run(`DELETE FROM ${table} WHERE scope = ?`, scope);
  database.run("DELETE FROM tasks WHERE coalesce(body ->> '$.firstKey', scope) = ?", scope);
}

/** The recordings under each first key. */
function recordingsByScope({ database }: Store): [scope: string, ids: string[]][] {
  const rows = database.all("SELECT id, scope FROM runs WHERE parent IS NULL");
  const groups = groupBy(rows, ({ scope }) => firstKeyOf(database, String(scope)));
  return [...groups].map(([scope, own]) => [scope, own.map(({ id }) => String(id))]);
}

function checkIsIdle({ claims, database }: Store): void {
  const [other] = claims.others();
  if (other !== undefined) refuse(`Process ${other} is working on ${database.path}. Prune once it has ended.`);
}

/** Each task is pruned whole or not at all, so a job that is stopped leaves a sound store. */
async function sweep(store: Store, choice: PruneChoice, signal: AbortSignal, done: boolean): Promise<PruneResult> {
  const { database } = store;
  const bytes = { before: sizeOf(database), after: null };
  const result: PruneResult = { done, runs: [], labels: 0, bodies: 0, calls: 0, warning: null, bytes };
  const chosen = new Set(choice.runs.map((id) => firstKeyOf(database, store.runs.load(id).task.key)));
  for (const [scope, recordings] of recordingsByScope(store)) {
    if (chosen.size > 0 && !chosen.has(scope)) continue;
    await pause(signal);
    const plan = done
      ? database.transaction(() => {
          checkIsIdle(store);
          const planned = planPrune(store, scope, recordings, choice);
          carryOut(store, scope, planned);
          return planned;
        })
      : planPrune(store, scope, recordings, choice);
    result.runs = result.runs.concat(plan.removed.map(({ id }) => id));
    result.labels += plan.results;
    result.bodies += plan.emptied.length;
    result.calls += plan.calls.length;
  }
  if (result.runs.length > 0) result.warning = PAID_AGAIN.runs;
  if (result.bodies > 0) result.warning = PAID_AGAIN.bodies;
  return result;
}

/** Works out what would go, and removes it only if `approve` agrees. `runs` may be unique prefixes. */
export async function pruneStore(
  store: Store,
  request: PruneChoice,
  { signal, approve }: { signal: AbortSignal; approve: (planned: PruneResult) => Promise<boolean> },
): Promise<PruneResult> {
  if (request.runs.length === 0 && !request.replays) {
    refuse("Name the runs to remove, or pass --replays to shrink the replays that labels have counted.");
  }
  const choice = { ...request, runs: request.runs.map((id) => store.runs.load(id).id) };
  const planned = await sweep(store, choice, signal, false);
  if (!(await approve(planned))) return planned;
  const pruned = await sweep(store, choice, signal, true);
  store.database.run("DELETE FROM blobs WHERE hash NOT IN (SELECT hash FROM blob_uses)");
  store.database.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  return { ...pruned, bytes: { before: pruned.bytes.before, after: sizeOf(store.database) } };
}
