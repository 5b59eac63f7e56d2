import type { Caller } from "../models/contracts.js";
import { judgeOutcome } from "../scoring/outcome.js";
import { ButforError, messageOf, throwIfAborted } from "../trajectory/errors.js";
import { isCutPrompt } from "../trajectory/flags.js";
import { deriveSeed } from "../trajectory/hash.js";
import type { Run, Step } from "../trajectory/run.js";
import { sumUsage } from "../trajectory/usage.js";
import type { Played } from "./driver.js";
import type { Services } from "./services.js";
import type { Setup } from "./step.js";

/** Why a run stops at a step that has no valid action. */
export const INVALID_ACTION = "invalid-action";

type Scoring = Pick<Setup, "engine" | "task" | "offline">;
export type Judged = Pick<Run, "outcome" | "answer" | "score" | "stop">;
export type Concluded = Judged & Pick<Run, "steps" | "length" | "decisions" | "usage" | "servedBy" | "flags">;

/** What ends one run as an `error`. Whatever should stop the whole job is thrown on. */
export function errorOf(engine: Services, error: unknown): { error: string } {
  if (error instanceof ButforError) throw error;
  throwIfAborted(engine.signal);
  return { error: messageOf(error) };
}

/** An LLM judge has one seed a task, so one answer gets one verdict in every branch. */
export async function scoreRun(
  { engine, task, offline }: Scoring,
  answer: string | null,
): Promise<{ score: number; success: boolean }> {
  const seed = deriveSeed(task.key, "judge");
  const asking = { temperature: 0, scope: task.key, seed, keepPrompts: true, journalOnly: offline };
  let caller: Caller | undefined;
  const verdict = await judgeOutcome(task, answer, (model) => {
    caller = engine.models.caller({ model, ...asking });
    return caller;
  });
  const isCut = caller?.calls.some(({ call }) => call.flags.some(isCutPrompt));
  if (isCut && !offline) throw new Error("The judge saw only part of its prompt. Name another with --judge-model.");
  return verdict;
}

export async function judge(scoring: Scoring, end: Played["end"]): Promise<Judged> {
  if ("error" in end) return { outcome: "error", answer: null, score: null, stop: end.error };
  try {
    const { score, success } = end.verdict ?? (await scoreRun(scoring, end.answer));
    return { outcome: success ? "success" : "failure", answer: end.answer, score, stop: end.stop };
  } catch (error) {
    return judge(scoring, errorOf(scoring.engine, error));
  }
}

/** Scores what a driver played, and adds it up. */
export async function conclude(scoring: Scoring, played: Played, inherited: readonly Step[] = []): Promise<Concluded> {
  const steps = [...inherited, ...played.steps];
  return {
    ...(await judge(scoring, played.end)),
    steps,
    length: steps.length,
    decisions: played.decisions,
    usage: sumUsage(played.steps.map((step) => step.usage)),
    servedBy: [...new Set(played.servedBy)].sort(),
    flags: [...new Set(steps.flatMap((step) => step.flags))].sort(),
  };
}
