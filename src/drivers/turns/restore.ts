import { type Ending, NotRestored } from "../../replay/driver.js";
import { advance, type Position, startPosition } from "../../replay/position.js";
import type { StoredTask } from "../../store/tasks.js";
import { ButforError, messageOf, parseInput, refuse } from "../../trajectory/errors.js";
import type { JsonObject } from "../../trajectory/json.js";
import type { Run } from "../../trajectory/run.js";
import type { System } from "./system.js";

/** The position just before a step. `run.length` gives the end. */
export type Before = (step: number) => Position;

export function parseOptions(system: System, options: JsonObject): unknown {
  if (system.options) return parseInput(system.options, options, `An option of ${system.name}`);
  const given = Object.keys(options);
  if (given.length > 0) refuse(`${system.name} takes no options, but got ${given.join(", ")}.`);
  return options;
}

/** The system is handed a fresh object with no way back to the task, and so to the gold answer. */
export function begin(system: System, task: StoredTask, options: JsonObject, environment: string): Position {
  const assignment = { question: task.question, files: Object.keys(task.files).sort(), environment };
  const parsed = parseOptions(system, options);
  try {
    return startPosition(system.start(assignment, parsed), task.files);
  } catch (cause) {
    throw new ButforError("input", `${system.name} cannot start task ${task.id}: ${messageOf(cause)}`, { cause });
  }
}

const mismatch = (run: Run, place: string): Error =>
  new NotRestored(run, place, `Either ${run.system.name} changed without a new version, or the store was altered.`);

/** Folds the stored updates over the start. It calls no model and no tool, and proves each step by its hash. */
export function positionsOf(system: System, run: Run, task: StoredTask): Before {
  let position = begin(system, task, run.system.options, run.environment);
  if (position.hash !== run.startHash) throw mismatch(run, "its start");
  const positions = [position];
  for (const step of run.steps) {
    if (system.next(position.state) !== step.turn) throw mismatch(run, `the turn at step ${step.step}`);
    position = advance(position, step);
    if (position.hash !== step.hash) throw mismatch(run, `step ${step.step}`);
    positions.push(position);
  }
  return (step) => {
    const found = positions[step];
    if (!found) throw new RangeError(`Run ${run.id} has no step ${step}.`);
    return found;
  };
}

export function endingAt(system: System, { state }: Position): Ending | null {
  const next = system.next(state);
  return typeof next === "string" ? null : { stop: next.stop, answer: system.answer(state) };
}
