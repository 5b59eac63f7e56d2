import type { Runnable, RunnableConfig } from "@langchain/core/runnables";
import { refuse } from "../../trajectory/errors.js";

export const START = "__start__";
export const END = "__end__";

export interface Channel {
  lc_graph_name: string;
  fromCheckpoint(value?: unknown): Channel;
  update(values: unknown[]): boolean;
  isAvailable(): boolean;
  get(): unknown;
}

export interface GraphNode {
  bound: Runnable & { checkpointer?: unknown };
  /** The fields that it reads. */
  channels: Record<string, string> | string[];
  /** The first checks and writes an update; the others follow the edges. */
  writers: Runnable[];
  ends?: string[];
  metadata?: Record<string, unknown>;
  retryPolicy?: unknown;
  isErrorHandler?: boolean;
}

/** All that is used of a compiled `StateGraph`, which may come from another copy of LangGraph than ours. */
export interface Graph {
  nodes: Record<string, GraphNode>;
  builder: {
    channels: Record<string, Channel>;
    edges: Set<[string, string]>;
    branches: Record<string, unknown>;
    waitingEdges: Set<[string[], string]>;
  };
  config?: RunnableConfig;
  store?: unknown;
  interruptBefore?: string[] | string;
  interruptAfter?: string[] | string;
  _validateInput?(input: unknown): Promise<unknown>;
}

/** Channels whose whole state is their value. */
const RESTORABLE = ["LastValue", "BinaryOperatorAggregate", "DeltaChannel", "UntrackedValue"];

export const REMEMBERS =
  "runs a subgraph compiled with `checkpointer: true`, whose memory of earlier visits no fork restores. " +
  "Keep what it remembers in the outer graph's state.";

export const quoted = (names: readonly string[]): string => names.map((name) => `"${name}"`).join(", ");

export const nodeNames = (graph: Graph): string[] => Object.keys(graph.nodes).filter((name) => name !== START);

export function hasEdges({ builder }: Graph, node: string): boolean {
  return node in builder.branches || [...builder.edges].some(([from]) => from === node);
}

export function refuseParallel(from: string, to: readonly string[]): never {
  const problem = `"${from}" starts parallel branches (${quoted(to)}), and a fork needs one decision at a time.`;
  refuse(`${problem} Put them in sequence, or inside one node.`);
}

function checkEdges(graph: Graph): void {
  for (const from of Object.keys(graph.nodes)) {
    const to = [...graph.builder.edges].flatMap(([source, target]) =>
      source === from && target !== END ? target : [],
    );
    if (new Set(to).size > 1) refuseParallel(from, to);
  }
  for (const [sources, target] of graph.builder.waitingEdges) {
    refuse(`"${target}" waits for parallel branches (${quoted(sources)}). Put them in sequence, or inside one node.`);
  }
  const interrupted = [graph.interruptBefore ?? [], graph.interruptAfter ?? []].flat();
  if (interrupted.length > 0) {
    refuse(`The graph interrupts at ${quoted(interrupted)}, and nobody is there in a replay. Compile it without.`);
  }
  const handlers = nodeNames(graph).filter((name) => graph.nodes[name]?.isErrorHandler);
  if (handlers.length > 0) {
    refuse(`The graph has error handlers (${quoted(handlers)}), which are not run. Catch the error inside its node.`);
  }
}

function checkState({ store, builder, nodes }: Graph): void {
  for (const [name, { bound }] of Object.entries(nodes)) {
    if (bound?.checkpointer === true) refuse(`The node "${name}" ${REMEMBERS}`);
  }
  if (store) {
    refuse("The graph has a store: state outside the graph, which every replay would share. Compile it without one.");
  }
  if ("__root__" in builder.channels) refuse("The graph's state has no fields. Give it some, such as messages.");
  for (const [field, { lc_graph_name: kind }] of Object.entries(builder.channels)) {
    if (RESTORABLE.includes(kind)) continue;
    refuse(`The state's field "${field}" is a ${kind} channel, which cannot be restored. Use a value or a reducer.`);
  }
}

/** The graph in what the user's factory returned, if it can be forked as far as can be told before it runs. */
export function checkedGraph(built: unknown, tools: readonly string[]): Graph {
  const { graph = built } = Object(built);
  const { nodes, builder }: Partial<Graph> = Object(graph);
  if (!nodes?.[START]?.writers || !builder?.channels || !builder.waitingEdges) {
    refuse("`graph` must return a compiled StateGraph, or an agent from createAgent. Did it call .compile()?");
  }
  const names = nodeNames(graph);
  const unknown = tools.filter((name) => !names.includes(name));
  if (unknown.length > 0) refuse(`\`tools\` names ${quoted(unknown)}, but the graph's nodes are ${quoted(names)}.`);
  checkEdges(graph);
  checkState(graph);
  return graph;
}
