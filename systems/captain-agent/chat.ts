import { InvalidAction, type LogEntry, type Transition, turn, type World } from "butfor";
import type { z } from "zod";
import { decideObject } from "../decide.js";
import { messageSchema, selectionSchema } from "./actions.js";
import { codeBlocks } from "./code-blocks.js";
import { toolModule } from "./library/index.js";
import { NO_CODE, opening } from "./prompts.js";
import {
  type ChatMessage,
  chatExperts,
  currentSpeaker,
  MANAGER,
  type Member,
  membersOf,
  possibleSpeakers,
  present,
  type State,
  TERMINAL,
} from "./state.js";
import { expertView, selectionView } from "./views.js";

/** The logs give the role `assistant` to the first expert, and `user` to everyone else. */
export function chatEntry({ speaker, content }: ChatMessage, firstExpert: string | undefined): LogEntry {
  return { role: speaker === firstExpert ? "assistant" : "user", name: speaker, content };
}

/** What an agent outside the group chat prints. */
export function note(name: string, content: string): LogEntry {
  return { role: "assistant", name, content };
}

/** Opens the chat of a delegation. `joining` are the experts who join the team in this very step. */
export function openChat(
  state: State,
  { team, task }: { team: string; task: string },
  joining: Member[] = [],
  content = opening(state.task, task, state.maxMessages),
): Required<Transition<State>> {
  const speaker = present(membersOf(state, team)[0] ?? joining[0], "expert to open the chat").name;
  return {
    update: {
      set: { phase: "chat", chat: { team, start: state.messages.length } },
      append: { messages: [{ speaker, content }] },
    },
    log: [chatEntry({ speaker, content }, speaker)],
  };
}

export function select(speaker: string): Transition<State> {
  return { update: { set: { speaker } }, log: [note(MANAGER, `Next speaker: ${speaker}`)] };
}

export function post(state: State, message: ChatMessage): Transition<State> {
  return {
    update: { set: { speaker: null }, append: { messages: [message] } },
    log: [chatEntry(message, chatExperts(state)[0]?.name)],
  };
}

/** A selection's schema lists the speakers from the next in the list on. */
const speakersIn = (schema: z.ZodType): string[] =>
  (schema as ReturnType<typeof selectionSchema>).shape.speaker.options;

/** As in the original, list order decides when the manager cannot. */
export function orNextInList<Choice>(
  choosing: Promise<Choice>,
  schema: z.ZodType,
): Promise<Choice | { speaker: string }> {
  return choosing.catch((error: unknown) => {
    if (!(error instanceof InvalidAction)) throw error;
    return { speaker: present(speakersIn(schema)[0], "speaker") };
  });
}

export const selection = turn<State, { speaker: string }>({
  agent: () => MANAGER,
  action: (state) => selectionSchema(possibleSpeakers(state)),
  view: selectionView,
  // Each order of the speakers would be another schema, with a cache of its own.
  decide: (view, { model, schema }) =>
    orNextInList(decideObject(view, { model, schema: selectionSchema(speakersIn(schema).toSorted()) }), schema),
  apply: (_state, { speaker }) => select(speaker),
});

const speakerOf = (state: State): string => present(currentSpeaker(state), "speaker");

export const expert = turn<State, { message: string }>({
  agent: speakerOf,
  action: messageSchema,
  view: expertView,
  decide: async (view, { model }) => ({ message: await model.text(view) }),
  apply: (state, { message }) => post(state, { speaker: speakerOf(state), content: message }),
});

/** Runs the last message's blocks in order, up to the first that fails. */
async function execute(state: State, world: World): Promise<string> {
  const blocks = codeBlocks(state.messages.at(-1)?.content ?? "");
  if (blocks.length === 0) return NO_CODE;
  const modules = { functions: toolModule(state.library) };
  let output = "";
  for (const { filename, ...block } of blocks) {
    if (filename) world.writeFile(filename, block.code);
    const result = await world.run({ ...block, modules });
    output += result.output;
    if (result.exitCode !== 0) return `exitcode: ${result.exitCode} (execution failed)\nCode output: ${output}`;
  }
  return `exitcode: 0 (execution succeeded)\nCode output: ${output}`;
}

export const terminal = turn<State>({
  agent: () => TERMINAL,
  apply: async (state, _action, { world }) => post(state, { speaker: TERMINAL, content: await execute(state, world) }),
});
