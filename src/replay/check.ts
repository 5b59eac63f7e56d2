import { ButforError, refuse } from "../trajectory/errors.js";
import { canonicalJson } from "../trajectory/json.js";
import type { Run, Step } from "../trajectory/run.js";
import { requireConsentToCheck } from "./consent.js";
import type { Exchange } from "./driver.js";
import { stepOf } from "./edit.js";
import type { Engine } from "./engine.js";
import { checkForkable, playFrom } from "./fork.js";
import { type Concluded, conclude } from "./outcome.js";
import { forReading } from "./reading.js";
import { offlineSetup, type Restored, restore } from "./restore.js";

export interface Check {
  matches: boolean;
  /** Where the second run first parted from the stored one. */
  difference: string | null;
}

const COMPARED: readonly (keyof Step)[] = ["turn", "agent", "action", "log", "files", "hash"];

function firstDifference(stored: Run, again: Concluded): string | null {
  for (const step of stored.steps) {
    const other = again.steps[step.step];
    if (!other) return `Step ${step.step} could not be repeated: ${again.stop}`;
    const field = COMPARED.find((key) => canonicalJson(step[key]) !== canonicalJson(other[key]));
    if (field) return `Step ${step.step} differs in its ${field}.`;
  }
  if (again.outcome === "error") return `Its end could not be repeated: ${again.stop}`;
  const field = (["length", "answer", "outcome"] as const).find((key) => stored[key] !== again[key]);
  return field
    ? `Its ${field} was ${JSON.stringify(stored[field])}, and is now ${JSON.stringify(again[field])}.`
    : null;
}

/** Runs it again from the journal and the frozen world, with no model call. */
export async function checkRun(engine: Engine, run: Run): Promise<Check> {
  checkForkable(run);
  if (run.substitutions && !run.fork) {
    refuse(`Run ${run.id} was rebuilt from a log, so it has no journal. Check a replay of it.`);
  }
  let restored: Restored;
  try {
    restored = await restore(engine, run);
  } catch (error) {
    if (error instanceof ButforError && error.code === "fatal") return { matches: false, difference: error.message };
    throw error;
  }
  requireConsentToCheck(engine, restored);
  const setup = offlineSetup(engine, restored);
  if (restored.repeat) {
    const difference = await restored.repeat(setup);
    return { matches: difference === null, difference };
  }
  const { fork } = run;
  const again = fork
    ? await playFrom(await restore(engine, engine.store.runs.load(fork.parent)), setup, fork.step, fork.intervention)
    : await conclude(setup, await restored.system.driver().record(setup, run.system.options));
  const difference = firstDifference(run, again);
  return { matches: difference === null, difference };
}

/** What each model call of a step was sent. A recording's prompts are stored; a replay's are rebuilt and proved by key. */
export async function exchangesAt(engine: Engine, run: Run, index: number): Promise<readonly Exchange[]> {
  const { store } = engine;
  if (run.fork && index < run.fork.step) return exchangesAt(engine, store.runs.load(run.fork.parent), index);
  const step = stepOf(run, index);
  const stored = step.calls.flatMap((key) => {
    const call = store.journal.findCall(run.task.key, key);
    const sent = store.journal.findPrompt(run.task.key, key);
    return call && sent ? [{ call, sent }] : [];
  });
  if (stored.length === step.calls.length) return stored;

  const restored = await restore(forReading(engine), run);
  return (await restored.exchanges?.(offlineSetup(engine, restored), index)) ?? stored;
}
