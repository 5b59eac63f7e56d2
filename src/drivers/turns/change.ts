import { type Caller, NotInJournal } from "../../models/contracts.js";
import type { Position } from "../../replay/position.js";
import { recheckKey } from "../../replay/stale.js";
import type { Setup } from "../../replay/step.js";
import { ButforError, messageOf, throwIfAborted } from "../../trajectory/errors.js";
import { canonicalJson } from "../../trajectory/json.js";
import type { Message } from "../../trajectory/message.js";
import type { Run, Step } from "../../trajectory/run.js";
import { NotFrozen, type StepWorld } from "../../world/contracts.js";
import type { Before } from "./restore.js";
import { type Override, overrideAt, takeStep } from "./step.js";
import type { System } from "./system.js";
import { holdsVolatile, isSameButForVolatile } from "./volatile.js";

/** A step that differs is taken so often, to tell other code from code that never does the same twice. */
const TRIES = 4;

interface Trial {
  system: System;
  setup: Setup;
  recorded: Step;
  from: Position;
  override: Override;
  /** Whether the step is followed into the frozen world, and into tools that run for real. */
  follows: { world: boolean; tools: boolean };
}

interface Difference {
  what: string;
  now: string;
  /** There is no stored text to compare with, and the new one may only tell another time. */
  isDoubtful?: boolean;
}

const textOf = (messages: readonly Message[]): string =>
  messages.map(({ role, content }) => `${role}: ${content}`).join("\n");

/** Takes the step again from the journal. With neither `step` nor `error`, it was stopped where it is not followed. */
async function attempt({ system, setup, recorded, from, override, follows }: Trial) {
  const { models, worlds } = setup.engine;
  const callers: Caller[] = [];
  let wasStopped = false;
  const stop = (): never => {
    wasStopped = true;
    throw new Error("This step is only being looked at.");
  };
  const shut = (opened: StepWorld): StepWorld => ({
    workspace: () => opened.workspace(),
    flags: () => [],
    world: { ...opened.world, fetch: stop, search: stop, readDocument: stop, run: stop, rank: stop },
  });
  const engine: Setup["engine"] = {
    ...setup.engine,
    emit: () => {},
    worlds: { ...worlds, open: (place) => (follows.world ? worlds.open(place) : shut(worlds.open(place))) },
    models: {
      ...models,
      caller(options) {
        const caller = models.caller(options);
        callers.push(caller);
        return caller;
      },
    },
  };
  const watched = { ...setup, engine, ...(!follows.tools && { beforeTool: stop }) };
  let result: { step?: Step; error?: unknown };
  try {
    result = await takeStep(system, watched, recorded.turn, recorded.step, from, override);
  } catch (error) {
    throwIfAborted(engine.signal);
    if (error instanceof ButforError && error.code !== "input") throw error;
    result = { error };
  }
  const asked = callers.flatMap(({ calls }) => calls.map(({ call, sent }) => ({ key: call.key, sent })));
  if (result.error instanceof NotInJournal) asked.push(result.error);
  return { asked, ...(wasStopped ? {} : result) };
}

function otherPrompt({ setup, recorded }: Trial, key: string, sent: readonly Message[]): Difference | null {
  const text = textOf(sent);
  const stored = recorded.calls.flatMap((call) => {
    const prompt = setup.engine.store.journal.findPrompt(setup.task.key, call);
    return prompt ? textOf(prompt) : [];
  });
  // The same words under another key have other tools or another format, or tool calls with other ids.
  if (stored.includes(text)) return { what: "sends another request", now: key };
  if (stored.some((then) => isSameButForVolatile(then, text))) return null;
  const isDoubtful = stored.length < recorded.calls.length && holdsVolatile(text);
  return { what: "sends another prompt", now: key, isDoubtful };
}

async function differenceIn(trial: Trial): Promise<Difference | null> {
  const { recorded } = trial;
  const { asked, step, error } = await attempt(trial);
  const other = asked.find(({ key }) => !recorded.calls.includes(key));
  if (other) return otherPrompt(trial, other.key, other.sent);
  // The request is the recorded one, whose reply is in another store.
  if (error instanceof NotInJournal) return null;
  if (error instanceof NotFrozen) return { what: "asks the world for something else", now: error.message };
  if (error !== undefined) return { what: `breaks (${messageOf(error)})`, now: "" };
  if (!step) return null;
  if (step.calls.length < recorded.calls.length) return { what: "makes fewer model calls", now: "" };
  if (step.agent !== recorded.agent) return { what: `is taken by ${step.agent}`, now: "" };
  const [then = "", now = ""] = [recorded, step].map(({ action, update, files, log }) =>
    canonicalJson([action, update, files, log]),
  );
  return then === now || isSameButForVolatile(then, now) ? null : { what: "has another result", now };
}

/** What a step does by chance says nothing of its code, so there the fingerprint decides. */
async function isByChance(trial: Trial, first: Difference): Promise<boolean> {
  if (first.isDoubtful) return true;
  for (let tries = 1; tries < TRIES; tries++) {
    const again = await differenceIn(trial);
    if (again?.now !== first.now) return true;
  }
  return false;
}

/**
 * Takes each of a run's own steps again from its restored state, with the journal and the frozen world. That sees a
 * change wherever it was made: in a helper, a file of prompts or a closure. Tools that nothing freezes are run only
 * once after the source has changed.
 */
export async function firstChange(
  system: System,
  setup: Setup,
  run: Run,
  before: Before,
  fingerprint: string | undefined,
): Promise<string | null> {
  const { journal } = setup.engine.store;
  const known = run.system.fingerprint;
  const passed = recheckKey(run.id);
  const isEdited =
    known !== undefined && fingerprint !== undefined && known !== fingerprint && journal.recall(passed) !== fingerprint;
  for (const recorded of run.steps.slice(run.fork?.step)) {
    // The world may have been another release's, and what a flag marks may not have been frozen.
    const world = known !== undefined && recorded.flags.length === 0;
    const follows = { world, tools: isEdited };
    const override = overrideAt(run, recorded.step);
    const trial = { system, setup, recorded, from: before(recorded.step), override, follows };
    const difference = await differenceIn(trial);
    if (!difference || (!isEdited && (await isByChance(trial, difference)))) continue;
    return `step ${recorded.step} (${recorded.agent}) ${difference.what}`;
  }
  if (isEdited) journal.remember(passed, fingerprint);
  return null;
}
