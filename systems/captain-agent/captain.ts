import { type Transition, turn } from "butfor";
import { decideObject } from "../decide.js";
import { answerIn } from "../final-answer.js";
import {
  answerSchema,
  type CaptainAction,
  captainSchema,
  conclusionSchema,
  type Delegation,
  type Report,
  reportSchema,
} from "./actions.js";
import { note, openChat } from "./chat.js";
import { retrieveAgents } from "./library/index.js";
import { numberedRoles, reportText } from "./prompts.js";
import { CAPTAIN, mayDelegate, membersOf, present, REFLECTOR, type State } from "./state.js";
import { answerView, captainView, reflectionView } from "./views.js";

/** Adds the captain's reply to what follows from it. */
export function withReply(reply: CaptainAction, { update, log = [] }: Transition<State>): Transition<State> {
  const { message, delegation } = reply;
  const parts = delegation
    ? [
        message,
        `Delegates to the team "${delegation.team}".`,
        delegation.roles.length > 0 && numberedRoles(delegation.roles),
        delegation.task,
      ]
    : [message];
  return {
    update: { ...update, append: { ...update.append, replies: [reply] } },
    log: [note(CAPTAIN, parts.filter(Boolean).join("\n\n")), ...log],
  };
}

/** A new team that was given no roles gets one expert for the whole task. */
function rolesOf({ roles, task }: Delegation): string[] {
  const given = roles.filter((role) => role.trim() !== "");
  return (given.length > 0 ? given : [task]).map((role) => role.replace(/\s+/g, " ").trim());
}

export const captain = turn<State, CaptainAction>({
  agent: () => CAPTAIN,
  action: (state) => (mayDelegate(state) ? captainSchema : conclusionSchema),
  view: captainView,
  decide: decideObject,
  async apply(state, reply, { world }) {
    const { delegation } = reply;
    if (!delegation) return withReply(reply, { update: { set: { phase: "answer" } } });
    if (membersOf(state, delegation.team).length > 0) return withReply(reply, openChat(state, delegation));
    const vacancies = rolesOf(delegation);
    const candidates = await retrieveAgents(world, state.library, vacancies);
    const phase = candidates.length > 0 ? "match" : "names";
    return withReply(reply, { update: { set: { phase, vacancies, candidates } } });
  },
});

export const reflection = turn<State, Report>({
  agent: () => REFLECTOR,
  action: reportSchema,
  view: reflectionView,
  decide: decideObject,
  apply: (state, report) => ({
    update: { set: { phase: "captain" }, append: { reports: [report] } },
    log: [note(REFLECTOR, reportText(present(state.chat, "chat").team, report))],
  }),
});

export const answer = turn<State, { answer: string }>({
  agent: () => CAPTAIN,
  action: answerSchema,
  view: answerView,
  decide: async (view, asking) => ({ answer: answerIn((await decideObject(view, asking)).answer) }),
  apply: (_state, action) => ({
    update: { set: { phase: "done", answer: action.answer } },
    log: [note(CAPTAIN, `FINAL ANSWER: ${action.answer}`)],
  }),
});
