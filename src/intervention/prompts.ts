import { z } from "zod";
import type { Json } from "../trajectory/json.js";
import type { Message } from "../trajectory/message.js";
import type { Step } from "../trajectory/run.js";

export const suspectsSchema = z.object({ suspects: z.array(z.object({ step: z.int(), reason: z.string() })) });
export const reasonSchema = z.object({ reason: z.string() });
export const critiqueSchema = z.object({ critique: z.string(), mistake: z.boolean() });

const INFORMED_ROLE = `You trace where a team of AI agents went wrong in a run that failed.
A mistake is an action that was wrong given what its agent could know. Passing on another's mistake in good faith is none.
Give each reason in one sentence.`;

const SUSPECTS_CUE = `List as "suspects" the steps at which an agent made a mistake, each with its "step" and a "reason".
Leave out the steps marked "automatic". The list may be empty.`;

const CRITIC_ROLE = `You review one step of the work of a team of AI agents.
You are shown all that the agent could see, and what it then did. Most steps are sound.
If this one is not, say in a sentence or two what is wrong with the action. Do not solve the task.
Reply with "critique" (empty if there is no mistake) and "mistake" (true or false).`;

/** Comes last: after a long view, a small model has lost sight of the system message. */
const CRITIC_CUE = `Check that action's facts, sums and choices against the view.
If one is wrong, say which and why in "critique", and set "mistake" to true. If none is, set it to false.`;

const WRITER_OPENING = "Before your last action is carried out, a reviewer has objected to it.";
const NO_ACTION = "The agent gave no valid action.";

export const block = (tag: string, value: unknown): string => `<${tag}>\n${JSON.stringify(value)}\n</${tag}>`;

/** What only the informed critic may know. */
export interface Hindsight {
  question: string;
  gold: string | null;
  answer: string | null;
  steps: readonly Step[];
}

/** One step as its agent met it. The step's log is left out: what the action brought back came later. */
export interface Decision extends Pick<Step, "step" | "agent" | "action" | "invalid"> {
  view: readonly Message[];
}

/** The run comes first and is the same for every request, so that providers can cache it. */
function informedPrompt({ question, gold, answer, steps }: Hindsight, request: string): Message[] {
  const story = steps.map(({ step, agent, editable, action, log }) => ({
    step,
    agent,
    ...(!editable && { automatic: true }),
    did: log.length > 0 ? log.map((entry) => entry.content) : action,
  }));
  const run = [
    block("task", question),
    block("run", story),
    block("team_answer", answer),
    ...(gold === null ? [] : [block("correct_answer", gold)]),
  ];
  return [
    { role: "system", content: INFORMED_ROLE },
    { role: "user", content: run.join("\n") },
    { role: "user", content: request },
  ];
}

function shown({ view, action, invalid }: Decision, introduction: string, cue: string): string {
  return [
    block("view", view),
    `${introduction} That view is all that it could see, and this is what it then did.`,
    block("action", action),
    ...(invalid === undefined ? [] : [NO_ACTION]),
    cue,
  ].join("\n");
}

export const suspectsPrompt = (hindsight: Hindsight): Message[] => informedPrompt(hindsight, SUSPECTS_CUE);

export function reasonPrompt(hindsight: Hindsight, decision: Decision): Message[] {
  const blame = `Replays blame step ${decision.step}, by ${decision.agent}.`;
  const cue = 'Say as "reason" what is wrong with that action. Leave it empty if you see nothing.';
  return informedPrompt(hindsight, shown(decision, blame, cue));
}

/** The only source of a model's critique for the writer. It takes no `Hindsight`, and does not say that the run failed. */
export function criticPrompt(decision: Decision): Message[] {
  return [
    { role: "system", content: CRITIC_ROLE },
    { role: "user", content: shown(decision, `Review step ${decision.step}, by ${decision.agent}.`, CRITIC_CUE) },
  ];
}

export interface WriterInput {
  view: readonly Message[];
  action: Json;
  critique: string;
  /** Earlier fixes, which did not help. */
  tried: readonly Json[];
}

/** The writer is told nothing but the agent's own view, its action and the critique. It replies `{"action": …}`. */
export function writerPrompt({ view, action, critique, tried }: WriterInput): Message[] {
  const request = [
    WRITER_OPENING,
    block("action", action),
    block("critique", critique),
    ...(tried.length === 0 ? [] : ["These corrections were set aside, so write another.", block("tried", tried)]),
    'Give the corrected action as "action". Change as little as the critique requires, and do no later work.',
  ];
  return [...view, { role: "user", content: request.join("\n") }];
}
