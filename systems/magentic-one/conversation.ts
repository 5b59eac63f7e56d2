import type { LogEntry, Message, Model, Transition, Update } from "butfor";
import type { TextAction } from "./actions.js";
import { markers, roles } from "./markers.js";
import { teamPrompt } from "./prompts.js";
import type { Said, State, Worker } from "./state.js";

export const user = (content: string): Message => ({ role: "user", content });

/** The history comes before the request, so that a provider can cache one prefix for turns that have no schema. */
export function viewOf(history: readonly Said[], ...request: Message[]): Message[] {
  return [
    { role: "system", content: teamPrompt },
    ...history.map(({ speaker, to, text }) => user(`${speaker}${to ? ` (to ${to})` : ""}:\n${text}`)),
    ...request,
  ];
}

export async function decideText(view: Message[], { model }: { model: Model }): Promise<TextAction> {
  return { text: (await model.text(view)).trim() };
}

/** A worker's reply ends the round. `update` is what else its turn changed. */
export function reply(state: State, speaker: Worker, text: string, update: Update<State> = {}): Transition<State> {
  const rounds = state.rounds + 1;
  const isLast = rounds >= state.options.maxRounds;
  const log: LogEntry[] = [{ role: speaker, content: text }];
  if (isLast) log.push({ role: roles.termination, content: markers.maxRounds(rounds) });
  return {
    update: {
      set: { ...update.set, rounds, ...(isLast ? { turn: "finalAnswer", ended: "max-rounds" } : { turn: "ledger" }) },
      append: { ...update.append, history: [{ speaker, to: null, text }] },
    },
    log,
  };
}
