import type { StoredTask } from "../store/tasks.js";
import { refuse } from "../trajectory/errors.js";
import type { Run } from "../trajectory/run.js";
import { relocated } from "./consent.js";
import type { Opened } from "./driver.js";
import type { Engine } from "./engine.js";
import type { Services } from "./services.js";
import type { Setup } from "./step.js";
import { atVersion, type System } from "./system.js";

/** A stored run, opened by its system's driver. */
export interface Restored extends Opened {
  readonly run: Run;
  readonly system: System;
  readonly task: StoredTask;
}

export function checkIsWhole({ id, pruned, outcome }: Run): void {
  if (!pruned) return;
  refuse(`Replay ${id} was pruned: its outcome (${outcome}) is kept, but not its steps. Choose another.`);
}

/** It calls no model and no tool. */
export async function restore(engine: Engine, stored: Run): Promise<Restored> {
  checkIsWhole(stored);
  const run = relocated(engine, stored);
  const system = atVersion(await engine.findSystem(run.system), run.system.version);
  if (system.version !== run.system.version) {
    refuse(
      `Run ${run.id} was recorded with ${run.system.name} version ${run.system.version}, and this is version ` +
        `${system.version}. Use that version, or record the task again.`,
    );
  }
  const task = engine.store.tasks.load(run.task.key);
  return { ...(await system.driver().open(engine, run, task)), run, system, task };
}

/** For going over a run again with only its journal and its frozen world. */
export function offlineSetup(engine: Services, { run, task }: Pick<Restored, "run" | "task">): Setup {
  const { settings, environment, seed } = run;
  const recorded = run.steps.flatMap(({ calls }) => calls);
  return { engine, task, settings, environment, seed, recorded, keepPrompts: false, offline: true };
}
