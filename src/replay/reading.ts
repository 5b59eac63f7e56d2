import { z } from "zod";
import type { Store } from "../store/store.js";
import { ButforError, messageOf, refuse } from "../trajectory/errors.js";
import type { Message } from "../trajectory/message.js";
import type { Run } from "../trajectory/run.js";
import type { Driver, Opened } from "./driver.js";
import type { Engine } from "./engine.js";
import type { Restored } from "./restore.js";
import type { System } from "./system.js";

/** How the prompt for a structured action ended, in the runs that were labelled without a copy of their views. */
const FORMAT_INSTRUCTION = /^Reply with one JSON object, and nothing else/;

/** Keeps what only the system's own code can tell of a run, so that exporting it takes none. */
export function keepReadable({ store }: Pick<Engine, "store">, { run, system, log, choice }: Restored): void {
  if (run.system.path === undefined || store.copies.find(run.id)) return;
  try {
    store.copies.save(run, { subset: system.driver().subset, log: log?.() }, (step) => choice(step).view);
  } catch (error) {
    // A log or a view that the system cannot write is no reason to withhold the label.
    if (error instanceof ButforError && error.code === "fatal") throw error;
  }
}

function storedView(store: Store, run: Run, step: number): Message[] | undefined {
  const [call] = run.steps[step]?.calls ?? [];
  const kept = store.copies.view(run, step);
  if (kept) return kept;
  // A replay's first step saw what its parent's did.
  if (run.fork && step <= run.fork.step) return storedView(store, store.runs.load(run.fork.parent), step);
  const sent = call === undefined ? undefined : store.journal.findPrompt(run.task.key, call);
  return FORMAT_INSTRUCTION.test(sent?.at(-1)?.content ?? "") ? sent?.slice(0, -1) : sent;
}

function openStored({ store, emit }: Pick<Engine, "store" | "emit">, run: Run, why: string): Opened {
  const warn = (what: string): void => emit({ type: "warning", message: `${what} ${why}` });
  return {
    ending: () => (run.stop === "log-ended" ? null : { stop: run.stop, answer: run.answer }),
    choice: (step) => ({
      get view(): Message[] {
        return storedView(store, run, step) ?? refuse(`What this step saw is not stored. ${why}`);
      },
      schema: z.unknown(),
    }),
    fork: () => refuse(why),
    change: async () => null,
    log() {
      const copy = store.copies.find(run.id);
      if (!copy) warn(`Logs have an entry a step, whatever format ${run.system.name} has for them.`);
      return copy?.log;
    },
    async exchanges(_, step) {
      warn("What this step's calls were sent is not stored.");
      return store.journal.findCalls(run.task.key, run.steps[step]?.calls ?? []).map((call) => ({ call, sent: [] }));
    },
  };
}

/** Stands in for the system of one run, with what the store holds of it. */
function storedSystem(name: string, version: string, why: string): System {
  const driver: { -readonly [Key in keyof Driver]: Driver[Key] } = {
    checkOptions: () => {},
    fingerprint: () => undefined,
    record: () => refuse(why),
    async open(engine, run) {
      driver.subset = engine.store.copies.find(run.id)?.subset;
      return openStored(engine, run, why);
    },
  };
  return { name, version, driver: () => driver };
}

/** An engine that loads no code because the store names it. It shows what it can without. */
export function forReading<E extends Engine>(engine: E): E {
  const consent = engine.consent.forReading();
  const findSystem: Engine["findSystem"] = (ref) =>
    engine.findSystem(ref, consent).catch((error: unknown) => {
      if (!(error instanceof ButforError) || ref.version === undefined) throw error;
      return storedSystem(ref.name, ref.version, messageOf(error));
    });
  return { ...engine, consent, findSystem };
}
