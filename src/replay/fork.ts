import { ButforError } from "../trajectory/errors.js";
import { deriveSeed } from "../trajectory/hash.js";
import { firstIdOf, type Intervention, isRestart, type Run } from "../trajectory/run.js";
import { type Settings, withoutAddresses } from "../trajectory/settings.js";
import { requireConsent } from "./consent.js";
import { stepOf } from "./edit.js";
import type { Engine } from "./engine.js";
import { type Concluded, conclude } from "./outcome.js";
import { checkUnchanged } from "./prove.js";
import { findOrRun, idsFrom, isUnchanged, type RunIds, runId } from "./record.js";
import type { Restored } from "./restore.js";
import type { Setup } from "./step.js";
import { refOf } from "./system.js";

export interface Fork {
  step: number;
  /** A replacement must already have passed the turn's schema. */
  intervention: Intervention;
  sample: number;
  /** By default, the parent's. */
  settings?: Settings | undefined;
  /** Instead of a seed of the sample's own. With the parent's, a fork that keeps the action reproduces it. */
  seed?: number | undefined;
}

/** Plays a run on from a step, and scores it. */
export async function playFrom(
  parent: Restored,
  setup: Setup,
  step: number,
  intervention: Intervention,
): Promise<Concluded> {
  return conclude(setup, await parent.fork(setup, step, intervention), parent.run.steps.slice(0, step));
}

export function checkForkable(run: Run): void {
  if (run.outcome !== "error") return;
  throw new ButforError(
    "input",
    `Run ${run.id} ended in an error (${run.stop}), so it cannot be replayed or labelled. ` +
      "Repeat the command that made it: it goes on from where it broke.",
  );
}

/** What served the agents that the branch gave a model of their own. */
function servedOnPurpose({ store }: Engine, parent: Run, branch: Run): (string | undefined)[] {
  const [before, after] = [parent.settings.agentModels, branch.settings.agentModels];
  return branch.steps
    .slice(branch.fork?.step)
    .filter(({ agent }) => Object.hasOwn(after, agent) && after[agent]?.id !== before[agent]?.id)
    .flatMap(({ calls }) => calls.map((key) => store.journal.findCall(branch.task.key, key)?.servedBy));
}

function warnOfOtherModel(engine: Engine, parent: Run, branch: Run): void {
  const intervention = branch.fork?.intervention;
  if (parent.servedBy.length === 0 || (intervention?.kind === "retake" && intervention.model)) return;
  const expected = new Set([...parent.servedBy, ...servedOnPurpose(engine, parent, branch)]);
  for (const model of branch.servedBy.filter((name) => !expected.has(name))) {
    const message = `Replays are served by ${model}, but their run was recorded with ${parent.servedBy.join(", ")}.`;
    engine.emit({ type: "warning", message });
  }
}

/** Work on a long run has the longest chain of calls that wait for each other, so a job ends soonest if it goes first. */
export const priorityOf = (run: Run): number => run.length;

/** A replay may be one of the shared restarts itself, and a log may be the export of a run whose label rests on them. */
export const sharesRestarts = ({ fork, substitutions }: Run): boolean => !fork && !substitutions;

/**
 * A restart owes nothing to its recording, so all that begin alike give theirs the same seeds. Each run still has
 * replays of its own, and the journal has their calls paid for once. No recording has such a seed. It is not for
 * arms that are pooled over runs, which would count one sample several times.
 */
export function withSharedSeed(seed: number, { run, task }: Pick<Restored, "run" | "task">, fork: Fork): Fork {
  const { step, sample, settings = run.settings } = fork;
  if (!isRestart(run.steps, fork) || !sharesRestarts(run)) return fork;
  const { name, version, options } = run.system;
  const start = [task.firstKey ?? task.key, name, version, options, step, run.steps[step - 1]?.hash ?? run.startHash];
  return { ...fork, seed: deriveSeed(seed, "restart", start, withoutAddresses(settings), sample) };
}

export function forkIds(seed: number, run: Run, fork: Fork): RunIds {
  const { step, intervention, sample, settings = run.settings } = fork;
  const action = intervention.kind === "retake" ? withoutAddresses(intervention) : intervention;
  return idsFrom(run.id, run.firstId, (from) =>
    runId(seed, from, step, action, sample, withoutAddresses(settings), fork.seed),
  );
}

const seedOf = ({ seed }: Engine, run: Run, fork: Fork): number =>
  fork.seed ?? deriveSeed(firstIdOf(forkIds(seed, run, fork)));

export type Play = (engine: Engine, parent: Restored, fork: Fork) => Promise<Concluded>;

/** It stores no run. Another process that is playing from the same seed goes first, and leaves its calls. */
export const playFork: Play = (engine, parent, fork) => {
  const { run, task } = parent;
  const { step, intervention, settings = run.settings } = fork;
  const seed = seedOf(engine, run, fork);
  const setup = { engine, task, settings, environment: run.environment, seed, keepPrompts: false, offline: false };
  const play = (): Promise<Concluded> => playFrom(parent, { ...setup, priority: priorityOf(run) }, step, intervention);
  return fork.seed === undefined ? play() : engine.store.claims.hold(`seed ${seed}`, engine, play);
};

/** One sample of what follows an intervention. Its id and seed derive from its inputs, so it is paid for once. */
export async function forkRun(engine: Engine, parent: Restored, fork: Fork, play = playFork): Promise<Run> {
  const { run, system } = parent;
  const { step, intervention, sample, settings = run.settings } = fork;
  checkForkable(run);
  // A run rebuilt from a log may stop before its team would, and can then be taken up at its end.
  if (intervention.kind !== "retake" || step !== run.length) stepOf(run, step);
  requireConsent(engine, parent, settings);
  await checkUnchanged(engine, parent);
  const ids = forkIds(engine.seed, run, fork);
  const branch = await findOrRun(engine, ids, isUnchanged(engine, system), async () => ({
    ...run,
    ...ids,
    system: refOf(system, run.system.options, run.system.path),
    settings,
    seed: seedOf(engine, run, fork),
    fork: { parent: run.id, step, intervention, sample },
    ...(await play(engine, parent, fork)),
  }));
  warnOfOtherModel(engine, run, branch);
  return branch;
}
