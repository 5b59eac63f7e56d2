import { z } from "zod";
import type { Caller } from "../models/contracts.js";
import { choiceAt, stepOf } from "../replay/edit.js";
import type { Engine } from "../replay/engine.js";
import { priorityOf } from "../replay/fork.js";
import { seal } from "../replay/position.js";
import type { Restored } from "../replay/restore.js";
import { usageOf } from "../replay/step.js";
import { ButforError, InvalidAction, messageOf } from "../trajectory/errors.js";
import { deriveSeed } from "../trajectory/hash.js";
import { canonicalJson, type Json } from "../trajectory/json.js";
import { remembered } from "../trajectory/remembered.js";
import { firstIdOf } from "../trajectory/run.js";
import type { ModelRef } from "../trajectory/settings.js";
import type { Usage } from "../trajectory/usage.js";
import type { Proposal } from "./corrector.js";
import { knowledgeAt, viewText } from "./knowledge.js";
import { findLeak } from "./leaks/check.js";
import { revealsGold } from "./leaks/gold.js";
import { textOf } from "./leaks/tokens.js";
import { declaresAnswer } from "./leaks/verdict.js";
import * as prompts from "./prompts.js";

export interface CriticOptions {
  model: ModelRef;
  temperature: number;
  /** Whether the gold answer is shown for `suspects` and `reasonFor`. It never is for `propose`. */
  gold: boolean;
  /** Critiques from elsewhere, by step. Each is tried first, if it passes the leak check. */
  critiques?: ReadonlyMap<number, string> | undefined;
}

/** Flags a fix whose reason is not the critic's own. */
export const GIVEN_CRITIQUE = "given-critique";

const WRITER_ATTEMPTS = 2;

/**
 * `suspects` and `reasonFor` know how the run ended, and their words are for the label alone. `propose` knows only
 * the agent's view and action, so it has nothing to leak.
 */
export class Critic {
  readonly #engine: Engine;
  readonly #restored: Restored;
  readonly #options: CriticOptions;
  readonly #critiques = new Map<number, Promise<string | undefined>>();
  readonly #reasons = new Map<number, Promise<string | undefined>>();
  readonly #callers: Caller[] = [];
  readonly #refused = new Set<number>();
  #suspects: Promise<ReadonlyMap<number, string>> | undefined;
  /** Requests lost to an outage or a refusal by the provider. */
  errors = 0;

  constructor(engine: Engine, restored: Restored, options: CriticOptions) {
    this.#engine = engine;
    this.#restored = restored;
    this.#options = options;
  }

  /** Given critiques that the leak check refused. */
  get refusals(): number {
    return this.#refused.size;
  }

  get usage(): Usage {
    return usageOf(this.#callers.flatMap((caller) => caller.calls));
  }

  /** The flags of each call made so far. */
  get callFlags(): string[][] {
    return this.#callers.flatMap((caller) => caller.calls.map(({ call }) => call.flags));
  }

  /** The editable steps that look wrong in hindsight, in step order, each with its reason. */
  suspects(): Promise<ReadonlyMap<number, string>> {
    this.#suspects ??= this.#findSuspects();
    return this.#suspects;
  }

  /** Why a step that the replays blamed was wrong, if the critic can say. */
  reasonFor(step: number): Promise<string | undefined> {
    return remembered(this.#reasons, step, async () => {
      const suspicion = (await this.suspects()).get(step);
      if (suspicion) return suspicion;
      const prompt = prompts.reasonPrompt(this.#hindsight(), this.#decision(step));
      const reply = await this.#orNothing(this.#caller("reason", step).object(prompt, prompts.reasonSchema));
      return reply?.reason.trim() || undefined;
    });
  }

  async propose(step: number, tried: readonly Json[]): Promise<Proposal> {
    try {
      return await this.#propose(step, tried);
    } catch (error) {
      if (error instanceof ButforError) throw error;
      const why = `The corrector failed: ${messageOf(error)}`;
      if (error instanceof InvalidAction) return { kind: "no-fix", why };
      this.errors++;
      return { kind: "no-fix", why, erred: true };
    }
  }

  async #propose(step: number, tried: readonly Json[]): Promise<Proposal> {
    if (this.#isLastWord(step)) {
      // Made to differ from a final answer that failed, a writer could hit on the right one by elimination.
      const reason = await this.#orNothing(this.#critique(step));
      return reason === undefined ? { kind: "resample" } : { kind: "resample", reason };
    }
    const given = this.#options.critiques?.get(step);
    if (given !== undefined && tried.length === 0 && this.#admits(step, given)) {
      const proposal = await this.#write(step, given, tried).catch((error: unknown) => {
        if (error instanceof InvalidAction) return null;
        throw error;
      });
      if (proposal?.kind === "fix") return { ...proposal, flags: [...proposal.flags, GIVEN_CRITIQUE] };
    }
    const critique = await this.#critique(step);
    return critique === undefined ? { kind: "no-mistake" } : this.#write(step, critique, tried);
  }

  /** For a reply that the search can do without. */
  async #orNothing<T>(asking: Promise<T>): Promise<T | undefined> {
    try {
      return await asking;
    } catch (error) {
      if (error instanceof ButforError) throw error;
      if (!(error instanceof InvalidAction)) this.errors++;
      return undefined;
    }
  }

  /** Whether the run ended with no decision after this one. */
  #isLastWord(step: number): boolean {
    const { run, ending } = this.#restored;
    const stopped = run.steps.at(-1)?.invalid === undefined && ending() !== null;
    return stopped && run.steps.findLastIndex(({ editable }) => editable) === step;
  }

  #caller(...purpose: unknown[]): Caller {
    const { model, temperature } = this.#options;
    const { run } = this.#restored;
    const seed = deriveSeed(this.#engine.seed, firstIdOf(run), ...purpose);
    const options = { model, temperature, scope: run.task.key, seed, keepPrompts: true, priority: priorityOf(run) };
    const caller = this.#engine.models.caller(options);
    this.#callers.push(caller);
    return caller;
  }

  #hindsight(): prompts.Hindsight {
    const { run, task } = this.#restored;
    const gold = (this.#options.gold && task.gold) || null;
    return { question: task.question, gold, answer: run.answer, steps: run.steps };
  }

  #decision(step: number): prompts.Decision {
    return { ...stepOf(this.#restored.run, step), view: choiceAt(this.#restored, step).view };
  }

  async #findSuspects(): Promise<ReadonlyMap<number, string>> {
    const { steps } = this.#restored.run;
    const prompt = prompts.suspectsPrompt(this.#hindsight());
    const reply = await this.#orNothing(this.#caller("suspects").object(prompt, prompts.suspectsSchema));
    const named = (reply?.suspects ?? []).filter(({ step }) => steps[step]?.editable);
    return new Map(named.sort((a, b) => a.step - b.step).map(({ step, reason }) => [step, reason.trim()]));
  }

  #critique(step: number): Promise<string | undefined> {
    return remembered(this.#critiques, step, async () => {
      const prompt = prompts.criticPrompt(this.#decision(step));
      const { critique, mistake } = await this.#caller("critic", step).object(prompt, prompts.critiqueSchema);
      return mistake ? critique : undefined;
    });
  }

  #admits(step: number, critique: string): boolean {
    const { run, task } = this.#restored;
    const knowledge = knowledgeAt(run, stepOf(run, step), choiceAt(this.#restored, step).view, task.gold);
    if (findLeak(critique, knowledge) === null) return true;
    this.#refused.add(step);
    return false;
  }

  async #write(step: number, critique: string, tried: readonly Json[]): Promise<Proposal> {
    const { view, schema } = choiceAt(this.#restored, step);
    const original = stepOf(this.#restored.run, step).action;
    const known = new Set([original, ...tried].map(canonicalJson));
    const prompt = prompts.writerPrompt({ view, action: original, critique, tried });
    const caller = this.#caller("writer", step, tried.length);
    for (let attempt = 0; attempt < WRITER_ATTEMPTS; attempt++) {
      const action = seal((await caller.object(prompt, z.object({ action: schema }))).action);
      if (known.has(canonicalJson(action))) continue;
      const flags = flagsOf(this.#restored, step, action);
      return { kind: "fix", corrector: "critic", action, reason: critique, flags };
    }
    return { kind: "no-fix", why: "The writer gave no action that differs from those already tried." };
  }
}

/** Such a fix may be honest work, or a strong writer solving the task. The label's reader should know. */
export function flagsOf(restored: Restored, step: number, fix: Json): string[] {
  const view = viewText(choiceAt(restored, step).view);
  const { question, gold } = restored.task;
  const text = textOf(fix);
  // A question that lists the answer among its options has not shown which it is.
  const shown = declaresAnswer(text, gold) ? view.replaceAll(question, "") : view;
  return revealsGold(text, gold, shown) ? ["states-gold"] : [];
}
