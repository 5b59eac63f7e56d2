import { type LogEntry, type Message, type Transition, type Turn, turn } from "butfor";
import { answerIn } from "../final-answer.js";
import { answerSchema, type Ledger, ledgerReplySchema, ledgerSchema, type TextAction, textSchema } from "./actions.js";
import { decideText, user, viewOf } from "./conversation.js";
import { markers, roles } from "./markers.js";
import * as prompts from "./prompts.js";
import { freshBrowser, isWorker, type State, type StopReason, turnOfWorker } from "./state.js";

export const ledgerAttempts = 10;

const agent = (): string => "Orchestrator";
const thought = (content: string): LogEntry => ({ role: roles.thought, content });
const ownFacts = (state: State): Message => ({ role: "assistant", content: state.facts });

export function noteFacts(state: State, { text }: TextAction): Transition<State> {
  return { update: { set: { facts: text, turn: state.turn === "facts" ? "plan" : "replan" } } };
}

/** Broadcasts the task ledger to a team that forgets all else. Files and the FileSurfer's position survive. */
export function adoptPlan(
  state: State,
  { text: plan }: TextAction,
  taskLedger: string = prompts.taskLedger(state.task, state.facts, plan),
): Transition<State> {
  return {
    update: {
      set: {
        plan,
        history: [{ speaker: "Orchestrator", to: null, text: taskLedger }],
        ...freshBrowser(),
        turn: "ledger",
      },
    },
    log: [thought((state.turn === "plan" ? markers.initialPlan : markers.newPlan) + taskLedger)],
  };
}

export function isStalled(ledger: Ledger): boolean {
  return ledger.is_in_loop.answer || !ledger.is_progress_being_made.answer;
}

/** The inner loop's control: satisfaction first, then stalling, then the next speaker. */
export function followLedger(state: State, ledger: Ledger): Transition<State> {
  // Parsing puts the keys in the logs' order, whatever order the action was stored in.
  const printed = thought(markers.ledger + JSON.stringify(ledgerSchema.parse(ledger), null, 2));
  const end = (ended: StopReason, ...remarks: string[]): Transition<State> => ({
    update: { set: { ended, turn: "finalAnswer" } },
    log: [printed, ...remarks.map(thought), { role: roles.termination, content: markers.noAgent }],
  });
  if (ledger.is_request_satisfied.answer) return end("request-satisfied", markers.satisfied);

  const stalls = state.stalls + (isStalled(ledger) ? 1 : 0);
  if (stalls > state.options.maxStalls) {
    if (state.replans >= state.options.maxReplans) return end("max-replans", markers.replansExceeded);
    return {
      update: { set: { stalls: 0, replans: state.replans + 1, turn: "reviseFacts" } },
      log: [printed, thought(markers.stalled)],
    };
  }

  const to = ledger.next_speaker.answer;
  if (!isWorker(to)) return end("unknown-speaker");
  const text = ledger.instruction_or_question.answer;
  return {
    update: { set: { stalls, turn: turnOfWorker[to] }, append: { history: [{ speaker: "Orchestrator", to, text }] } },
    log: [printed, { role: roles.instruction(to), content: text }, thought(markers.nextSpeaker + to)],
  };
}

function cautionOfSpeaker(_: State, { is_request_satisfied, next_speaker: { answer } }: Ledger): string | undefined {
  if (is_request_satisfied.answer || isWorker(answer)) return undefined;
  const workers = Object.keys(turnOfWorker).join(", ");
  return `"${answer}" is not on the team, and handing over to nobody ends the conversation. The agents are ${workers}.`;
}

export function giveAnswer(_: State, { answer }: { answer: string }): Transition<State> {
  return { update: { set: { answer } } };
}

const textTurn = { agent, action: textSchema, decide: decideText };

export const facts: Turn<State> = turn<State, TextAction>({
  ...textTurn,
  view: (state) => viewOf([], user(prompts.factsPrompt(state.task))),
  apply: noteFacts,
});

export const plan: Turn<State> = turn<State, TextAction>({
  ...textTurn,
  view: (state) => viewOf([], user(prompts.factsPrompt(state.task)), ownFacts(state), user(prompts.planPrompt)),
  apply: (state, action) => adoptPlan(state, action),
});

export const ledger: Turn<State> = turn<State, Ledger>({
  agent,
  action: ledgerSchema,
  caution: cautionOfSpeaker,
  // Its request is long and asked every round, so it goes first, where a provider can cache it.
  view: (state) =>
    viewOf(state.history, user(prompts.ledgerCue)).with(0, {
      role: "system",
      content: `${prompts.teamPrompt}\n\n${prompts.ledgerPrompt(state.task)}`,
    }),
  decide: (view, { model }) => model.object(view, ledgerReplySchema, { attempts: ledgerAttempts, schemaFirst: true }),
  apply: followLedger,
});

export const reviseFacts: Turn<State> = turn<State, TextAction>({
  ...textTurn,
  view: (state) => viewOf(state.history, user(prompts.reviseFactsPrompt(state.task, state.facts))),
  apply: noteFacts,
});

export const replan: Turn<State> = turn<State, TextAction>({
  ...textTurn,
  view: (state) => viewOf(state.history, user(prompts.revisedFacts(state.facts)), user(prompts.replanPrompt)),
  apply: (state, action) => adoptPlan(state, action),
});

export const finalAnswer: Turn<State> = turn<State, { answer: string }>({
  agent,
  action: answerSchema,
  view: (state) => viewOf(state.history, user(prompts.finalAnswerPrompt(state.task))),
  decide: async (view, { model }) => ({ answer: answerIn(await model.text(view)) }),
  apply: giveAnswer,
});
