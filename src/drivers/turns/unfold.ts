import type { Ending, Played } from "../../replay/driver.js";
import { errorOf, INVALID_ACTION } from "../../replay/outcome.js";
import type { Position } from "../../replay/position.js";
import type { Setup } from "../../replay/step.js";
import { pause } from "../../trajectory/pause.js";
import type { Step } from "../../trajectory/run.js";
import { MAX_STEPS, traverse } from "./graph.js";
import { type Override, takeStep } from "./step.js";
import type { System } from "./system.js";

export interface Origin {
  readonly position: Position;
  /** The number of the first step to take. */
  readonly step: number;
  readonly override?: Override | undefined;
}

/** Lets a run go on from a position to its end. Stores nothing but the journal and the world. */
export async function unfold(system: System, setup: Setup, origin: Origin): Promise<Played> {
  const steps: Step[] = [];
  const servedBy: string[] = [];
  const gaveNoAction = (): boolean => steps.at(-1)?.invalid !== undefined;
  let { position } = origin;
  let decisions = 0;
  let stop = "";

  function nextTurn(): string | null {
    const next = gaveNoAction() ? { stop: INVALID_ACTION } : system.next(position.state);
    if (typeof next === "string") return next;
    stop = next.stop;
    return null;
  }

  async function take(turn: string): Promise<void> {
    await pause(setup.engine.signal);
    const index = origin.step + steps.length;
    if (index >= MAX_STEPS) throw new Error(`The system has not stopped after ${MAX_STEPS} steps.`);
    const taken = await takeStep(
      system,
      setup,
      turn,
      index,
      position,
      steps.length === 0 ? origin.override : undefined,
    );
    steps.push(taken.step);
    servedBy.push(...taken.servedBy);
    position = taken.position;
    if (taken.decided) decisions++;
  }

  async function finish(): Promise<Ending> {
    await traverse(system, { nextTurn, take });
    const answer = gaveNoAction() ? null : system.answer(position.state);
    if (answer !== null && typeof answer !== "string") throw new Error("A system's `answer` must be a string or null.");
    return { answer, stop };
  }

  const end = await finish().catch((error: unknown) => errorOf(setup.engine, error));
  return { end, steps, decisions, servedBy };
}
