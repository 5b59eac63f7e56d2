import { isSpoiled } from "../models/spoiled.js";
import type { Store } from "../store/store.js";
import { ButforError, messageOf, refuse, throwIfAborted } from "../trajectory/errors.js";
import { remembered } from "../trajectory/remembered.js";
import type { Run, Step } from "../trajectory/run.js";
import { requireConsentToCheck } from "./consent.js";
import { NotRestored } from "./driver.js";
import { judge } from "./outcome.js";
import { offlineSetup, type Restored } from "./restore.js";
import type { Services } from "./services.js";
import { atVersion, type System } from "./system.js";

// A job opens its store anew, so a run is checked once a job: a closure or a file may change between two.
const checked = new WeakMap<Store, Map<string, Promise<string | null>>>();

function once({ store }: Services, id: string, check: () => Promise<string | null>): Promise<string | null> {
  const known = remembered(checked, store, () => new Map());
  return remembered(known, id, check).catch((error: unknown) => {
    known.delete(id);
    throw error;
  });
}

/** Those of a run's own steps at which an older release, which took no fingerprints, let a cut or empty reply act. */
export function spoiledSteps({ store }: Services, run: Run): Step[] {
  if (run.system.fingerprint !== undefined) return [];
  const hasSpoiled = ({ calls }: Step): boolean => store.journal.findCalls(run.task.key, calls).some(isSpoiled);
  return run.steps.slice(run.fork?.step ?? 0).filter(hasSpoiled);
}

/** A run that this job made needs no check. */
export function noteCurrent(engine: Services, run: Run): void {
  void once(engine, run.id, async () => null);
}

/** Where the system, as it is now, first parts from a stored run's own steps. It calls no model. */
export function changeIn(engine: Services, system: System, run: Run): Promise<string | null> {
  return once(engine, run.id, async () => {
    // Built-in teams and programs have no fingerprint: their version stands for their code.
    if (run.pruned) return run.system.fingerprint === system.driver().fingerprint() ? null : "its steps were pruned";
    const task = engine.store.tasks.load(run.task.key);
    const opened = await atVersion(system, run.system.version)
      .driver()
      .open(engine, run, task)
      .catch((error: unknown) => {
        throwIfAborted(engine.signal);
        if (error instanceof ButforError && error.code !== "fatal") throw error;
        return error instanceof NotRestored ? `${error.place} differs` : `it breaks (${messageOf(error)})`;
      });
    return typeof opened === "string" ? opened : opened.change(offlineSetup(engine, { run, task }));
  });
}

/** Refuses a run that its system would no longer make, inherited steps included. */
export async function checkUnchanged(engine: Services, restored: Restored): Promise<void> {
  const { run, system } = restored;
  const change =
    (await inheritedChange(engine, system, run)) ??
    (await once(engine, run.id, () => restored.change(offlineSetup(engine, restored))));
  if (change === null) return;
  refuse(
    `${system.name} has changed since run ${run.id} was made: ${change}. ` +
      "Record the task again, or go back to the earlier code.",
  );
}

async function inheritedChange(engine: Services, system: System, run: Run): Promise<string | null> {
  const parent = run.fork && engine.store.runs.find(run.fork.parent);
  return parent ? ((await inheritedChange(engine, system, parent)) ?? changeIn(engine, system, parent)) : null;
}

/**
 * Proves that a run reproduces: its system takes the same steps, and played on from its end, unedited, it has the same
 * outcome. Otherwise there is nothing to label, and it throws an `input` error. It calls no model.
 */
export async function proveRecording(engine: Services, restored: Restored): Promise<void> {
  requireConsentToCheck(engine, restored);
  await checkUnchanged(engine, restored);
  const { run } = restored;
  // A cut reply has its flag, which is weighed with the others.
  const spoiled = spoiledSteps(engine, run).find(({ flags }) => !flags.includes("reply-cut"));
  if (spoiled) {
    refuse(
      `Step ${spoiled.step} of run ${run.id} is an empty or garbled reply, which is no agent's act. Record the task again.`,
    );
  }
  const difference = await restored.repeat?.(offlineSetup(engine, restored));
  if (difference) refuse(`Run ${run.id} cannot be labelled. ${difference}`);
  const ending = restored.ending();
  if (ending === null || run.score === null) return;
  const { outcome } = await judge(offlineSetup(engine, restored), ending);
  // An `error` is a judge whose reply is in another store.
  if (outcome === run.outcome || outcome === "error") return;
  refuse(
    `Run ${run.id} does not reproduce: it was a ${run.outcome}, and replayed from its end it is a ${outcome}. ` +
      "Make its scorer give one verdict for one answer, and record the task again.",
  );
}
