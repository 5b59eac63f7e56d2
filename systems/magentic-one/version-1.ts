import { answerIn } from "../final-answer.js";
import type { Changes } from "../version-1.js";
import { terminalOf } from "./coding.js";
import { user, viewOf } from "./conversation.js";
import { ledgerAttempts } from "./orchestrator.js";
import { ledgerPrompt } from "./prompts.js";
import type { State } from "./state.js";

/** It asked for the ledger after the history, and read ledgers, fences and the final answer just as they were written. */
export const version1: Changes<State> = {
  ledger: {
    view: (state) => viewOf(state.history, user(ledgerPrompt(state.task))),
    decide: (view, { model, schema }) => model.object(view, schema, { attempts: ledgerAttempts, literalKeys: true }),
  },
  terminal: terminalOf(/(^[ \t]*)?```([^\s`]*)[ \t]*\r?\n(.*?)^[ \t]*```/gms),
  finalAnswer: { decide: async (view, { model }) => ({ answer: answerIn(await model.text(view), "") }) },
};
