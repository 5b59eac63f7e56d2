import { type Transition, turn } from "butfor";
import { decideObject } from "../decide.js";
import { type Delegation, descriptionSchema, matchSchema, namesSchema, profileSchema } from "./actions.js";
import { note, openChat } from "./chat.js";
import { agentsOf, retrieveTools } from "./library/index.js";
import type { Agent } from "./library/schema.js";
import * as prompts from "./prompts.js";
import { BUILDER, type Expert, membersOf, present, type Recruit, type State, TERMINAL } from "./state.js";
import { request } from "./views.js";

const delegationOf = (state: State): Delegation => present(state.replies.at(-1)?.delegation, "delegation");
const recruitOf = (state: State): Recruit => present(state.recruits[0], "recruit");

const libraryAgent = (state: State, name: string): Agent =>
  present(
    agentsOf(state.library).find((agent) => agent.name === name),
    `library agent ${name}`,
  );

/** Adds experts to the team, and opens its chat once nobody is missing. */
function hire(state: State, experts: Expert[], left: Pick<State, "vacancies" | "recruits">): Transition<State> {
  const delegation = delegationOf(state);
  const members = experts.map((expert) => ({ ...expert, team: delegation.team }));
  const phase = left.vacancies.length > 0 ? "names" : "recruit";
  const { update, log = [] }: Transition<State> =
    left.vacancies.length + left.recruits.length === 0
      ? openChat(state, delegation, members)
      : { update: { set: { phase } } };
  const lines = [
    ...experts.map(
      ({ name, description, tools }) => `${name} joins. ${description} Tools: ${tools.join(", ") || "none"}.`,
    ),
    ...left.vacancies.map((role) => `Nobody in the library fits: ${role}`),
  ];
  return {
    update: { set: { ...update.set, ...left, candidates: [] }, append: { ...update.append, members } },
    log: [note(BUILDER, lines.join("\n")), ...log],
  };
}

export const match = turn<State, { picks: (string | null)[] }>({
  agent: () => BUILDER,
  action: ({ candidates, vacancies }) => matchSchema({ candidates, roles: vacancies.length }),
  view(state) {
    const candidates = state.candidates.map((name) => libraryAgent(state, name));
    return request(prompts.MATCH_PROMPT, prompts.matchRequest(state.vacancies, candidates));
  },
  decide: decideObject,
  async apply(state, { picks }, { world }) {
    const experts: Expert[] = [];
    const vacancies: string[] = [];
    for (const [index, role] of state.vacancies.entries()) {
      const pick = picks[index];
      if (!pick) vacancies.push(role);
      else if (picks.indexOf(pick) === index) {
        const agent = libraryAgent(state, pick);
        experts.push({ ...agent, tools: await retrieveTools(world, state.library, role, agent.tools) });
      }
    }
    return hire(state, experts, { vacancies, recruits: [] });
  },
});

/** One word that nobody else in the chat has, whatever the model wrote. */
function freeName(proposed: string, taken: readonly string[]): string {
  const base = (proposed.match(/[\p{L}\p{N}+#-]+/gu) ?? ["Expert"]).join("_");
  let name = base;
  for (let count = 2; taken.includes(name); count++) name = `${base}_${count}`;
  return name;
}

export const names = turn<State, { names: string[] }>({
  agent: () => BUILDER,
  action: namesSchema,
  view: (state) => request(prompts.NAMES_PROMPT, prompts.numberedRoles(state.vacancies)),
  decide: decideObject,
  apply(state, action) {
    const taken = [TERMINAL, ...membersOf(state, delegationOf(state).team).map(({ name }) => name)];
    const proposals = action.names.slice(0, state.vacancies.length);
    const recruits = proposals.map((proposed, index) => {
      const name = freeName(proposed, taken);
      taken.push(name);
      // With too few names, the last expert takes the roles that are left.
      const roles = state.vacancies.slice(index, index === proposals.length - 1 ? undefined : index + 1);
      return { name, role: roles.join("; "), profile: null };
    });
    return {
      update: { set: { phase: "recruit", vacancies: [], recruits } },
      log: [note(BUILDER, recruits.map(({ name, role }) => `New expert ${name}: ${role}`).join("\n"))],
    };
  },
});

export const profile = turn<State, { profile: string }>({
  agent: () => BUILDER,
  action: profileSchema,
  view: (state) => request(prompts.PROFILE_PROMPT, prompts.profileRequest(recruitOf(state))),
  decide: async (view, { model }) => ({ profile: (await model.text(view)).trim() }),
  apply: (state, action) => ({
    update: { set: { recruits: state.recruits.with(0, { ...recruitOf(state), profile: action.profile }) } },
    log: [note(BUILDER, `Profile of ${recruitOf(state).name}:\n${action.profile}`)],
  }),
});

export const description = turn<State, { description: string }>({
  agent: () => BUILDER,
  action: descriptionSchema,
  view: (state) => request(prompts.DESCRIPTION_PROMPT, prompts.descriptionRequest(recruitOf(state))),
  decide: async (view, { model }) => ({ description: (await model.text(view)).trim() }),
  async apply(state, action, { world }) {
    const recruit = recruitOf(state);
    const expert = {
      name: recruit.name,
      description: action.description,
      profile: recruit.profile ?? "",
      tools: await retrieveTools(world, state.library, recruit.role),
    };
    return hire(state, [expert], { vacancies: [], recruits: state.recruits.slice(1) });
  },
});
