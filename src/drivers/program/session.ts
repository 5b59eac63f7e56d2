import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Setup } from "../../replay/step.js";
import { sharedLength } from "../../trajectory/differences.js";
import type { Intervention } from "../../trajectory/run.js";
import { sumUsage } from "../../trajectory/usage.js";
import { type Action, replyOf } from "./action.js";
import { agentOf } from "./agents.js";
import { askModel } from "./ask.js";
import type { Program } from "./load.js";
import { describeDifference, keyOf, type Mask, masked, maskOf } from "./masks.js";
import type { Answered, Recorded } from "./steps.js";
import type { Reply, Request } from "./wire/request.js";

/** The part of a run that repeats a stored one: its steps up to `step`, where the intervention applies. */
export interface Script {
  recorded: Recorded;
  /** Of each of the stored requests, under the program's masks. */
  keys: readonly string[];
  step: number;
  intervention: Intervention;
  /** The run is only repeated, so no call may follow the script. */
  whole?: boolean;
}

/** Between the answers to calls that were open together, so that the program takes them in our order. */
const SPACING_MS = 30;

/**
 * Answers one run's model calls. A scripted request is known by its content and its occurrence, and is answered in the
 * recorded order. Every other waits until the script is over, and then goes to the model.
 */
export class Session {
  readonly answered: Answered[] = [];
  readonly servedBy: string[] = [];
  arrivals = 0;
  /** The calls that are with the model. */
  inFlight = 0;
  readonly #setup: Setup;
  readonly #program: Program;
  readonly #script: Script | undefined;
  readonly #signal: AbortSignal;
  readonly #mask: Mask;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #occurrences = new Map<string, number>();
  /** The recorded steps whose requests have not come yet. */
  readonly #awaited: Set<number>;
  #lastAnswer = Promise.resolve();

  constructor(setup: Setup, program: Program, script: Script | undefined, signal: AbortSignal) {
    this.#setup = setup;
    this.#program = program;
    this.#script = script;
    this.#signal = signal;
    this.#mask = maskOf(program.spec.masks);
    this.#awaited = new Set(script?.keys.keys());
  }

  get #isLive(): boolean {
    return this.answered.length > (this.#script?.step ?? -1);
  }

  /** Names the recorded call that the script is waiting for, if it is not over. */
  missing(): string | undefined {
    const [step] = this.#isLive ? [] : this.#awaited;
    return step === undefined ? undefined : `step ${step} (${this.#script?.recorded.answered[step]?.agent})`;
  }

  async ask(json: string): Promise<Reply> {
    const { limits } = this.#program.spec;
    if (++this.arrivals > limits.calls)
      throw new Error(`The program was stopped: it made more than ${limits.calls} model calls (limits.calls).`);
    const script = this.#script;
    const request: Request = JSON.parse(json);
    const key = keyOf(json, this.#mask);
    const occurrence = this.#occurrences.get(key) ?? 0;
    this.#occurrences.set(key, occurrence + 1);
    const agent = agentOf(request, this.#program, this.#setup.task.question, this.#mask);
    const arrived = { json, request, after: this.answered.length, agent };

    const step = [...this.#awaited].find((index) => script?.keys[index] === key);
    if (step === undefined && (!this.#isLive || script?.whole)) throw new Error(this.#mismatch(json));
    this.#awaited.delete(step ?? -1);
    this.#changes.emit("change");
    const recorded = script && step !== undefined && step <= script.step ? script.recorded.answered[step] : undefined;
    await this.#until(() => (recorded ? this.#isDue(step) : this.#isLive));

    const intervention = step === script?.step ? script?.intervention : { kind: "keep" as const };
    if (recorded && intervention?.kind !== "retake") {
      const edit = intervention?.kind === "replace" ? (intervention.action as Action) : undefined;
      const reply = edit ? replyOf(edit, recorded.reply) : recorded.reply;
      const calls = step === script?.step ? [] : recorded.calls;
      return this.#answer({ ...arrived, reply, calls, usage: sumUsage([]), flags: [] });
    }
    const model = intervention?.kind === "retake" ? intervention.model : undefined;
    this.inFlight++;
    const asking = askModel(this.#setup, { ...arrived, key, occurrence, answered: this.answered, model });
    const { call, ...made } = await asking.finally(() => this.inFlight--);
    this.servedBy.push(call.servedBy);
    return this.#answer({ ...arrived, ...made });
  }

  /** An answer waits for the requests that had come before it, which may read what it changes. */
  #isDue(step: number | undefined): boolean {
    const cameBefore = (index: number): boolean =>
      Number(this.#script?.recorded.answered[index]?.after) <= Number(step);
    return this.answered.length === step && ![...this.#awaited].some(cameBefore);
  }

  async #until(holds: () => boolean): Promise<void> {
    while (!holds()) await once(this.#changes, "change", { signal: this.#signal });
  }

  async #answer(call: Answered): Promise<Reply> {
    this.#lastAnswer = this.#lastAnswer.then(async () => {
      if (call.after < this.answered.length) await sleep(SPACING_MS);
      this.#signal.throwIfAborted();
      this.answered.push(call);
      this.#changes.emit("change");
    });
    await this.#lastAnswer;
    return call.reply;
  }

  #mismatch(json: string): string {
    const now = masked(json, this.#mask);
    const [nearest] = (this.#script?.recorded.answered ?? [])
      .flatMap((call, step) =>
        this.#awaited.has(step) && call.after <= this.answered.length
          ? [{ step, agent: call.agent, was: masked(call.json, this.#mask) }]
          : [],
      )
      .sort((a, b) => sharedLength(b.was, now) - sharedLength(a.was, now));
    if (!nearest)
      return `The program does not repeat its recording: it makes a call more after ${this.answered.length}.`;
    const difference = describeDifference(nearest.was, now, this.#program.settingsFile);
    return `The program does not repeat its recording: the request of step ${nearest.step} (${nearest.agent}) differs.\n${difference}`;
  }
}
