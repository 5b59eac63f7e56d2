import type { Caller } from "../../models/contracts.js";
import { advance, changedFiles, type Position, seal } from "../../replay/position.js";
import { callerFor, type Setup, usageOf } from "../../replay/step.js";
import { withToolFault } from "../../replay/tool-fault.js";
import { describeIssues, InvalidAction } from "../../trajectory/errors.js";
import { deriveSeed } from "../../trajectory/hash.js";
import type { Json } from "../../trajectory/json.js";
import type { LogEntry } from "../../trajectory/log.js";
import { type Message, withSystemText } from "../../trajectory/message.js";
import { type Run, type Step, type StoredUpdate, updateSchema } from "../../trajectory/run.js";
import { instructionAt, type ModelRef, type Settings } from "../../trajectory/settings.js";
import type { World } from "../../world/world.js";
import { type DecisionTurn, isDecision, type System, schemaOf, type Transition, type Turn } from "./system.js";
import { type Given, isWholeTurn, type Performed, type Stage, type WholeTurn } from "./whole-turn.js";

type StepSetup = Setup & Pick<Stage, "beforeTool">;

/** How a fork's first step gets its action: it is given, or decided by a model other than the agent's own. */
export type Override = { given?: Given | undefined; model?: ModelRef | undefined };

export interface Taken {
  readonly step: Step;
  readonly position: Position;
  /** Whether the action was sampled. */
  readonly decided: boolean;
  readonly servedBy: readonly string[];
}

export function turnOf(system: System, name: string): Turn<object> {
  const turn = Object.hasOwn(system.turns, name) ? system.turns[name] : undefined;
  if (!turn) throw new Error(`${system.name} has no turn named "${name}".`);
  return turn;
}

/** What the agent sees: the turn's view, and any instruction that the settings add for it. */
export function viewOf(
  settings: Settings,
  turn: DecisionTurn<object, unknown>,
  state: object,
  step: number,
): Message[] {
  return withSystemText(turn.view(state), instructionAt(settings, turn.agent(state), step));
}

export async function decide(
  setup: Setup,
  turn: DecisionTurn<object, unknown>,
  state: object,
  step: number,
  model?: ModelRef,
): Promise<Pick<Done, "action" | "invalid" | "calls">> {
  const { settings } = setup;
  const seed = deriveSeed(setup.seed, step);
  const caller = callerFor(setup, turn.agent(state), seed, model);
  const schema = schemaOf(turn, state);
  try {
    const view = viewOf(settings, turn, state, step);
    const parsed = schema.safeParse(await turn.decide(view, { model: caller, schema, seed }));
    if (!parsed.success) throw new InvalidAction(describeIssues(parsed.error));
    return { action: seal(parsed.data), calls: caller.calls };
  } catch (error) {
    if (!(error instanceof InvalidAction)) throw error;
    return { action: null, invalid: error.message, calls: caller.calls };
  }
}

function checkedUpdate(transition: Transition<object>, turn: string): StoredUpdate {
  const update = seal(transition?.update ?? null);
  const checked = updateSchema.safeParse(update);
  if (checked.success) return update as StoredUpdate;
  throw new Error(`Turn "${turn}" must return { update: { set, append } }: ${describeIssues(checked.error)}.`);
}

interface Place extends Override {
  readonly state: object;
  readonly index: number;
  readonly world: World;
}

type Done = Performed & Pick<Caller, "calls">;

/** The decision, unless it is given, and then the action for real. */
async function decideAndApply(setup: Setup, turn: Turn<object>, place: Place): Promise<Done> {
  const { state, index, given, model, world } = place;
  const editable = isDecision(turn);
  const decided = editable && !given;
  const { action, invalid, calls } = decided
    ? await decide(setup, turn, state, index, model)
    : { action: seal(given?.action ?? null), invalid: given?.invalid, calls: [] };
  const transition = invalid === undefined ? await apply(turn, state, action, world) : { update: {} };
  return { action, invalid, calls, editable, decided, transition };
}

async function performWhole(setup: StepSetup, turn: WholeTurn<object>, place: Place): Promise<Done> {
  const { state, index, given, model, world } = place;
  const { engine, settings } = setup;
  const agent = turn.agent(state);
  // Its prompts could be rebuilt only by running its code again, so they are always kept.
  const caller = callerFor({ ...setup, keepPrompts: true }, agent, deriveSeed(setup.seed, index), model);
  const performed = await turn.perform(state, {
    ...{ caller, world, given, signal: engine.signal, beforeTool: setup.beforeTool },
    instruction: instructionAt(settings, agent, index),
    warn: (message) => engine.emit({ type: "warning", message }),
  });
  return { ...performed, action: seal(performed.action), calls: caller.calls };
}

/** How one of a stored run's own steps got its action, if not from its agent. */
export function overrideAt({ fork, steps }: Run, step: number): Override {
  if (fork?.step !== step) return {};
  return fork.intervention.kind === "retake" ? { model: fork.intervention.model } : { given: steps[step] };
}

export async function takeStep(
  system: System,
  setup: StepSetup,
  name: string,
  index: number,
  from: Position,
  override?: Override,
): Promise<Taken> {
  const turn = turnOf(system, name);
  const opened = setup.engine.worlds.open({
    scope: setup.task.key,
    settings: setup.settings.world,
    environment: setup.environment,
    pages: setup.task.pages,
    workspace: from.workspace,
    offline: setup.offline,
  });
  const stepWorld = withToolFault(opened, setup.settings.toolFault, index);
  const place = { state: from.state, index, world: stepWorld.world, ...override };
  const { action, invalid, calls, editable, decided, transition } = await (isWholeTurn(turn)
    ? performWhole(setup, turn, place)
    : decideAndApply(setup, turn, place));
  const change = {
    update: checkedUpdate(transition, name),
    files: changedFiles(from.workspace, stepWorld.workspace()),
  };
  const position = advance(from, change);
  const step: Step = {
    step: index,
    turn: name,
    agent: turn.agent(from.state),
    editable,
    action,
    ...(invalid === undefined ? {} : { invalid }),
    ...change,
    log: seal(transition.log ?? []) as LogEntry[],
    calls: calls.map(({ call }) => call.key),
    usage: usageOf(calls),
    flags: [...new Set([...calls.flatMap(({ call }) => call.flags), ...stepWorld.flags()])],
    hash: position.hash,
  };
  return { step, position, decided, servedBy: calls.map(({ call }) => call.servedBy) };
}

export async function apply(
  turn: Turn<object>,
  state: object,
  action: Json,
  world: World,
): Promise<Transition<object>> {
  return isDecision(turn) ? turn.apply(state, action, { world }) : turn.apply(state, null, { world });
}
