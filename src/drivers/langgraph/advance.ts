import type { RunnableConfig } from "@langchain/core/runnables";
import type { Json } from "../../trajectory/json.js";
import type { Update } from "../turns/system.js";
import { type Action, destinationOf, withCallIds } from "./action.js";
import { END, type Graph, type GraphNode, refuseParallel } from "./graph.js";
import { changesTo, channelsOf, type Destination, type GraphState, idsFor, valuesOf, type Write } from "./state.js";
import { decode } from "./values.js";

const BRANCH = "branch:to:";
const SENDS = "__pregel_tasks";

export interface Site {
  readonly graph: Graph;
  readonly state: GraphState;
  readonly node: string;
  readonly tools: readonly string[];
}

/** The config through which LangGraph's own code reads the state, with `writes` applied if it asks so, and adds to them. */
export function connected({ graph, state }: Site, config: RunnableConfig, writes: Write[]): RunnableConfig {
  const read = (select: string | string[], fresh = false): unknown => {
    const values = valuesOf(channelsOf(graph, state, fresh ? writes : []), [select].flat());
    return Array.isArray(select) ? values : values[select];
  };
  const send = (more: Write[]): void => void writes.push(...more);
  return { ...config, configurable: { ...config.configurable, __pregel_read: read, __pregel_send: send } };
}

/** Puts an action through the node's own writers: the state's schema, then the edges. */
async function writesOf(site: Site, { update }: Action, config: RunnableConfig): Promise<Write[]> {
  const [stateWriter, ...edges] = (site.graph.nodes[site.node] as GraphNode).writers;
  const writes: Write[] = [];
  const own = connected(site, config, writes);
  for (const fields of [update].flat()) await stateWriter?.invoke(decode(fields), own);
  for (const edge of edges) await edge.invoke({}, own);
  return writes;
}

function destinationsOf({ node, tools }: Site, actions: readonly Action[], writes: readonly Write[]): Destination[] {
  const all = [
    ...actions.flatMap(({ goto }) => (typeof goto === "string" ? [{ node: goto }] : (goto ?? []))),
    ...writes.flatMap(([channel, value]) => {
      if (channel === SENDS) return [destinationOf(value, node)];
      return channel.startsWith(BRANCH) ? [{ node: channel.slice(BRANCH.length) }] : [];
    }),
  ].filter((to: Destination) => to.node !== END);
  // A node runs once however many edges lead to it, and once more for each Send.
  const next = all.filter(
    (to, index) => "input" in to || all.findIndex((other) => other.node === to.node && !("input" in other)) === index,
  );
  // Tool calls hold no decision, so a whole batch of them can be one step.
  const isOneStep = next.length < 2 || next.every((to) => to.node === next[0]?.node && tools.includes(to.node));
  const names = next.map((to) => ("input" in to ? `Send to ${to.node}` : to.node));
  return isOneStep ? next : refuseParallel(node, names);
}

/** Carries out what a node returned, once for each time that it ran in this step, as one LangGraph superstep. */
export async function advanceBy(
  site: Site,
  actions: readonly Action[],
  config: RunnableConfig,
): Promise<Update<GraphState>> {
  const { graph, state } = site;
  const writes: Write[] = [];
  for (const action of actions) writes.push(...(await writesOf(site, withCallIds(action, state.steps), config)));
  const withIds = idsFor(state.steps);
  const { set, append } = changesTo(channelsOf(graph, state, writes), state, withIds);
  const next = withIds(destinationsOf(site, actions, writes) as Json) as Destination[];
  return { set: { ...set, steps: state.steps + 1, next }, append };
}
