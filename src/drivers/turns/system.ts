import type { z } from "zod";
import type { Model } from "../../models/model.js";
import type { WrittenLog } from "../../replay/driver.js";
import { refuse } from "../../trajectory/errors.js";
import type { Json, JsonObject } from "../../trajectory/json.js";
import type { LogEntry, LogSubset, TeamLog } from "../../trajectory/log.js";
import type { Message } from "../../trajectory/message.js";
import type { Step } from "../../trajectory/run.js";
import type { Assignment } from "../../trajectory/task.js";
import type { World } from "../../world/world.js";

/** `set` replaces fields; `append` then adds to lists. Append to a growing list, or the store grows quadratically. */
export interface Update<State> {
  set?: Partial<State>;
  append?: { [Field in keyof State]?: State[Field] extends readonly unknown[] ? State[Field] : never };
}

export interface Transition<State> {
  update: Update<State>;
  /** What the step prints. The critic reads it too, so include what came back from the world. */
  log?: LogEntry[];
}

/** A step that a model decides, and that can be edited. */
export interface DecisionTurn<State, Action> {
  agent(state: State): string;
  /** The valid actions. They are plain JSON. */
  action: z.ZodType<Action> | ((state: State) => z.ZodType<Action>);
  /** A warning for a user whose edit is valid, but likely to be a typo. */
  caution?(state: State, action: Action): string | undefined;
  /** Everything that the agent can see. */
  view(state: State): Message[];
  /** The policy. It touches nothing, and any chance in it comes from `model` or `seed`. */
  decide(view: Message[], context: { model: Model; schema: z.ZodType<Action>; seed: number }): Action | Promise<Action>;
  /** Carries the action out. It calls no model. */
  apply(state: State, action: Action, context: { world: World }): Transition<State> | Promise<Transition<State>>;
}

/** A step without a decision, such as a terminal running code. */
export interface ToolTurn<State> {
  agent(state: State): string;
  apply(state: State, action: null, context: { world: World }): Transition<State> | Promise<Transition<State>>;
}

export type Turn<State> = DecisionTurn<State, unknown> | ToolTurn<State>;

export interface Stop {
  readonly stop: string;
}

export interface RebuiltStep<State> extends Transition<State> {
  turn: string;
  /** Null for a turn without a decision. */
  action: Json;
  /** The log's entries that came from this step. */
  entries: number[];
}

/** A log as steps that `next` would have taken, one after the other, from `start`. */
interface Reconstruction<State> {
  options: JsonObject;
  /** `start` is the state that the system begins in with those options. */
  steps(start: State): RebuiltStep<State>[];
  /** What the log lacks and the system made up. */
  substitutions: string[];
}

export interface Logs<State> {
  subset: LogSubset;
  write(run: { question: string; steps: readonly Step[]; state: State }): WrittenLog;
  read(log: TeamLog & { question: string }): Reconstruction<State> | { notReplayable: string };
}

/** The paper's M = (N, S, A, P, φ). The state is a plain JSON object, and is frozen. */
export interface System<State extends object = object, Options = unknown> {
  name: string;
  /** Runs replay only on their own version. */
  version: string;
  options?: z.ZodType<Options>;
  start(task: Assignment, options: Options): State;
  /** φ: the name of the next turn, or `stop(reason)`. */
  next(state: State): string | Stop;
  answer(state: State): string | null;
  turns: Record<string, Turn<State>>;
  logs?: Logs<State>;
}

/** Ties a turn's `decide` and `apply` to the type of its `action` schema. */
export function turn<State, Action>(definition: DecisionTurn<State, Action>): Turn<State>;
export function turn<State>(definition: ToolTurn<State>): Turn<State>;
export function turn<State>(definition: Turn<State>): Turn<State> {
  return definition;
}

export function stop(reason: string): Stop {
  return { stop: reason };
}

export function isDecision<State>(definition: Turn<State>): definition is DecisionTurn<State, unknown> {
  return "decide" in definition;
}

export function schemaOf<State>(definition: DecisionTurn<State, unknown>, state: State): z.ZodType<unknown> {
  const schema = typeof definition.action === "function" ? definition.action(state) : definition.action;
  if ("_zod" in Object(schema)) return schema;
  const problem = `The action of ${definition.agent(state)} is not a zod 4 schema`;
  refuse(`${problem}. With zod 3.25 installed, import it from "zod/v4".`);
}
