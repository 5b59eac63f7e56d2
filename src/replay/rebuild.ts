import { deriveSeed } from "../trajectory/hash.js";
import { firstIdOf, type Run } from "../trajectory/run.js";
import { withoutAddresses } from "../trajectory/settings.js";
import { sumUsage } from "../trajectory/usage.js";
import { noteNamed } from "./consent.js";
import type { Course, Reading } from "./driver.js";
import type { Engine } from "./engine.js";
import { INVALID_ACTION, type Judged, judge } from "./outcome.js";
import { findOrRun, idsFrom, makerOf, runId } from "./record.js";
import { lineageOf, refOf, type System } from "./system.js";

/** Followed by a file's name, on the first step of a run that lacks one of its task's files. */
export const MISSING_ATTACHMENT = "missing-attachment:";

export interface Rebuilding extends Reading {
  system: System;
  /** Where a user's system was loaded from. */
  path?: string | undefined;
  /** What stands in for the log's model and world. The system adds what it made up itself. */
  substitutions: readonly string[];
}

/** The log records a failure, so one that stops before its team would is a failure with no answer. */
async function endingOf(engine: Engine, { task }: Rebuilding, { ending }: Course): Promise<Judged> {
  if (ending && ending.stop !== INVALID_ACTION) return judge({ engine, task, offline: false }, ending);
  return { outcome: "failure", answer: null, score: null, stop: ending?.stop ?? "log-ended" };
}

/** Has the system read a log, with the log's own observations. It runs no tool and no model. */
export async function readCourse(rebuilding: Rebuilding): Promise<Course | { notReplayable: string }> {
  const { system } = rebuilding;
  return (await system.driver().read?.(rebuilding)) ?? { notReplayable: `${system.name} reads no logs.` };
}

/** Stores a log's course as a run of its system. It calls no model but a scorer's. */
export function rebuildRun(engine: Engine, rebuilding: Rebuilding, course: Course): Promise<Run> {
  const { system, path, log, task, settings } = rebuilding;
  const { options, environment, steps, startHash, evidence } = course;
  noteNamed(engine, settings, [{ path, options: {} }], [task]);
  const content = [log.question, log.history, log.profiles, ...(evidence === undefined ? [] : [evidence])];
  const ids = idsFrom(task.key, task.firstKey, (key) =>
    runId("rebuilt", content, ...lineageOf(system), key, withoutAddresses(settings)),
  );
  const readsSo = async (known: Run): Promise<boolean> => known.steps.at(-1)?.hash === steps.at(-1)?.hash;
  return findOrRun(engine, ids, readsSo, async () => ({
    ...ids,
    task: { id: task.id, key: task.key },
    system: refOf(makerOf(engine, system, ids), options, path),
    settings,
    environment,
    seed: deriveSeed(firstIdOf(ids)),
    fork: null,
    substitutions: [...rebuilding.substitutions, ...course.substitutions],
    ...(await endingOf(engine, rebuilding, course)),
    steps,
    length: steps.length,
    decisions: 0,
    usage: sumUsage([]),
    servedBy: [],
    flags: [...new Set(steps.flatMap(({ flags }) => flags))].sort(),
    startHash,
  }));
}
