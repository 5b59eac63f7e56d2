import { sharedLength } from "../../trajectory/differences.js";
import { canonicalJson, type Json, type JsonObject } from "../../trajectory/json.js";
import type { Message } from "../../trajectory/message.js";
import { remembered } from "../../trajectory/remembered.js";
import type { Assignment } from "../../trajectory/task.js";
import type { Update } from "../turns/system.js";
import type { Channel, Graph } from "./graph.js";
import { decode, encode, isRandomId, mapMessages } from "./values.js";

/** A node to run: on the state, or on the `input` of a `Send`. */
export type Destination = { node: string; input?: Json };

/** A view, as its JSON text's difference from the one that the same node had before. */
export type Seen = { node: string; shared: number; rest: string };

/** Each field of the graph's state is a field here, so that a growing list is stored by appending to it. */
export interface GraphState {
  task: Assignment;
  /** Steps taken so far. */
  steps: number;
  /** All to one node. */
  next: Destination[];
  seen: Seen[];
  [field: `state.${string}`]: Json;
}

export type Channels = Record<string, Channel>;
export type Write = [channel: string, value: unknown];

export const storedField = (state: GraphState, field: string): Json | undefined => state[`state.${field}`];

/** The graph's channels, with copies of the stored values and then these writes. */
export function channelsOf(graph: Graph, state: GraphState, writes: readonly Write[] = []): Channels {
  const restored = Object.entries(graph.builder.channels).map(([field, blank]) => {
    const stored = storedField(state, field);
    const value = stored === undefined ? undefined : decode(stored);
    const channel = blank.fromCheckpoint(value);
    // These have no checkpoint, or none of `undefined`, which would bring back the default.
    const isLost =
      channel.lc_graph_name === "UntrackedValue" || (channel.lc_graph_name === "LastValue" && value === undefined);
    if (stored !== undefined && isLost) channel.update([value]);
    const own = writes.filter(([name]) => name === field).map(([, written]) => written);
    if (own.length > 0) channel.update(own);
    return [field, channel];
  });
  return Object.fromEntries(restored);
}

export function valuesOf(channels: Channels, fields = Object.keys(channels)): Record<string, unknown> {
  const filled = fields.filter((field) => channels[field]?.isAvailable());
  return Object.fromEntries(filled.map((field) => [field, channels[field]?.get()]));
}

/** Replaces random message ids with ones made from the step, the same one wherever it stands. */
export function idsFor(step: number): (value: Json) => Json {
  const ids = new Map<string, string>();
  const renamed = (message: JsonObject): JsonObject =>
    isRandomId(message.id) ? { ...message, id: remembered(ids, message.id, () => `m${step}-${ids.size}`) } : message;
  return (value) => mapMessages(value, renamed);
}

export function startsWith(list: readonly Json[], opening: readonly Json[]): boolean {
  return opening.length <= list.length && canonicalJson(list.slice(0, opening.length)) === canonicalJson(opening);
}

/** What takes the stored state to these channels. */
export function changesTo(channels: Channels, state: GraphState, withIds: (value: Json) => Json): Update<GraphState> {
  const set: JsonObject = {};
  const append: Record<string, Json[] | undefined> = {};
  for (const [field, value] of Object.entries(valuesOf(channels))) {
    const before = storedField(state, field);
    const after = withIds(encode(value, `The state's field "${field}"`));
    if (Array.isArray(before) && Array.isArray(after) && startsWith(after, before)) {
      if (after.length > before.length) append[`state.${field}`] = after.slice(before.length);
    } else if (before === undefined || canonicalJson(before) !== canonicalJson(after)) {
      set[`state.${field}`] = after;
    }
  }
  return { set, append } as Update<GraphState>;
}

function lastSeenText(seen: readonly Seen[], node: string): string {
  return seen.reduce((text, one) => (one.node === node ? text.slice(0, one.shared) + one.rest : text), "");
}

export function lastView({ seen }: GraphState, node: string): Message[] {
  return JSON.parse(lastSeenText(seen, node));
}

export function seenOf({ seen }: GraphState, node: string, view: readonly Message[]): Seen {
  const text = JSON.stringify(view);
  const shared = sharedLength(text, lastSeenText(seen, node));
  return { node, shared, rest: text.slice(shared) };
}
