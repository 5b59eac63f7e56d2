import { type Call, usageOfCalls } from "../../models/contracts.js";
import type { Conversation, Utterance } from "../../models/conversation.js";
import { callerFor, type Setup } from "../../replay/step.js";
import { deriveSeed, digest } from "../../trajectory/hash.js";
import { withSystemText } from "../../trajectory/message.js";
import { instructionAt, type ModelRef, type Settings } from "../../trajectory/settings.js";
import { withIds } from "./action.js";
import type { Answered } from "./steps.js";
import type { Embed } from "./wire/embeddings.js";
import type { Request } from "./wire/request.js";

/** What a step's model is sent: the request, and any instruction that the settings add for its agent. */
export function conversationOf(settings: Settings, request: Request, agent: string, step: number): Conversation {
  const { caller: _caller, model: _model, temperature: _temperature, ...conversation } = request;
  return { ...conversation, messages: withSystemText(request.messages, instructionAt(settings, agent, step)) };
}

/** The OpenAI model of that name, at the team's address if that is OpenAI's protocol too. */
function named({ asNamed: _, ...team }: ModelRef, name: string): ModelRef {
  return team.id.startsWith("openai:") ? { ...team, id: `openai:${name}` } : { id: `openai:${name}` };
}

export interface Asking {
  request: Request;
  agent: string;
  /** Of the masked request, and how many such came before it. Seeds derive from these, never from the order of arrival. */
  key: string;
  occurrence: number;
  /** The run so far. */
  answered: readonly Answered[];
  /** In place of the agent's own. */
  model?: ModelRef | undefined;
}

/** A provider's reasoning goes back with the tool calls that it led to. The program never saw it. */
function withReasoning({ engine, task }: Setup, message: Utterance, answered: readonly Answered[]): Utterance {
  const id = message.toolCalls?.[0]?.id;
  const key = id && answered.find(({ reply }) => reply.toolCalls[0]?.id === id)?.calls.at(-1);
  const sendBack = key ? engine.store.journal.findCall(task.key, key)?.sendBack : undefined;
  return sendBack ? { ...message, sendBack } : message;
}

/** One live call, through the journal, the retries and the budget. */
export async function askModel(
  setup: Setup,
  { request, agent, key, occurrence, answered, model }: Asking,
): Promise<Pick<Answered, "reply" | "calls" | "usage" | "flags"> & { call: Call }> {
  const { model: team, temperature } = setup.settings;
  const settings = {
    ...setup.settings,
    model: team.asNamed ? named(team, request.model) : team,
    temperature: request.temperature ?? temperature,
  };
  const seed = deriveSeed(setup.seed, key, occurrence);
  const { messages, ...rest } = conversationOf(settings, request, agent, answered.length);
  // The steps keep the requests.
  const call = await callerFor({ ...setup, settings, keepPrompts: false }, agent, seed, model).converse({
    ...rest,
    messages: messages.map((message) => withReasoning(setup, message, answered)),
    identity: digest(key, instructionAt(settings, agent, answered.length) ?? false),
  });
  const id = digest(seed).slice(0, 16);
  const { inputTokens, outputTokens } = call;
  const reply = { id, text: call.reply, toolCalls: withIds(id, call.toolCalls ?? []), inputTokens, outputTokens };
  return { reply, call, calls: [call.key], usage: usageOfCalls([call]), flags: [...call.flags] };
}

export function embedderOf({ engine, task, settings }: Setup): Embed {
  return (name, inputs, dimensions) =>
    engine.models.embed(settings.world.embeddingModel ?? named(settings.model, name), task.key, inputs, dimensions);
}
