import type { Choice, Driver, Ending, Opened } from "../../replay/driver.js";
import { INVALID_ACTION } from "../../replay/outcome.js";
import type { StoredTask } from "../../store/tasks.js";
import type { Intervention, Run, Step } from "../../trajectory/run.js";
import { firstChange } from "./change.js";
import { readCourse } from "./read.js";
import { type Before, begin, endingAt, parseOptions, positionsOf } from "./restore.js";
import { apply, decide, type Override, overrideAt, takeStep, turnOf, viewOf } from "./step.js";
import { isDecision, type System, schemaOf } from "./system.js";
import { unfold } from "./unfold.js";
import { isWholeTurn } from "./whole-turn.js";

function overrideOf(recorded: Step | undefined, intervention: Intervention): Override {
  if (intervention.kind === "retake") return { model: intervention.model };
  if (intervention.kind === "keep") return { given: recorded };
  return { given: { ...recorded, action: intervention.action, invalid: undefined } };
}

function open(
  system: System,
  run: Run,
  task: StoredTask,
  fingerprint: string | undefined,
): Opened & { before: Before } {
  const before = positionsOf(system, run, task);
  const { steps } = run;
  const stepAt = (step: number): Step => steps[step] as Step;
  const ending = (): Ending | null =>
    steps.at(-1)?.invalid === undefined
      ? endingAt(system, before(steps.length))
      : { stop: INVALID_ACTION, answer: null };
  return {
    before,
    ending,
    choice(step): Choice {
      const turn = turnOf(system, stepAt(step).turn);
      if (isWholeTurn(turn)) return turn.choice(before(step + 1).state, stepAt(step).action);
      if (!isDecision(turn)) throw new Error(`The turn "${stepAt(step).turn}" of ${system.name} makes no decision.`);
      const { state } = before(step);
      const caution = (action: unknown): string | undefined => turn.caution?.(state, action);
      return { view: viewOf(run.settings, turn, state, step), schema: schemaOf(turn, state), caution };
    },
    fork: (setup, step, intervention) =>
      unfold(system, setup, { step, position: before(step), override: overrideOf(steps[step], intervention) }),
    async change(setup) {
      // A log's observations are its own, so its steps are none that the system would take.
      if (run.substitutions && !run.fork) return null;
      const change = await firstChange(system, setup, run, before, fingerprint);
      if (change !== null) return change;
      const end = ending();
      if (!end) return `it would go on after step ${steps.length - 1}`;
      return end.answer === run.answer ? null : "its answer is another";
    },
    log: () => system.logs?.write({ question: task.question, steps, state: before(steps.length).state }),
    async exchanges(setup, step) {
      const turn = turnOf(system, stepAt(step).turn);
      if (!isDecision(turn)) return [];
      return (await decide(setup, turn, before(step).state, step, overrideAt(run, step).model)).calls;
    },
    redo: async (setup, step) =>
      (await takeStep(system, setup, stepAt(step).turn, step, before(step), { given: stepAt(step) })).step,
    async probe(step, worldOn) {
      const { turn, action, invalid } = stepAt(step);
      const { state, workspace } = before(step);
      if (invalid === undefined) await apply(turnOf(system, turn), state, action, worldOn(workspace));
    },
  };
}

/** Drives a system of turns as a LangGraph graph, and restores it by folding its stored updates. */
export function turnsDriver(system: System, fingerprint: string | undefined): Driver {
  const { logs } = system;
  return {
    turns: Object.keys(system.turns),
    subset: logs?.subset,
    checkOptions: (options) => void parseOptions(system, options),
    fingerprint: () => fingerprint,
    async record(setup, options) {
      const position = begin(system, setup.task, options, setup.environment);
      return { startHash: position.hash, ...(await unfold(system, setup, { step: 0, position })) };
    },
    open: async (_engine, run, task) => open(system, run, task, fingerprint),
    read: logs && ((reading) => readCourse(system, logs, reading)),
  };
}
