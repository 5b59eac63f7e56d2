import { remembered } from "../../trajectory/remembered.js";
import type { System } from "./system.js";

/** A run in progress, which the graph passes from node to node by reference. */
export interface Walk {
  /** φ: the next turn, or null once the run has ended. */
  nextTurn(): string | null;
  take(turn: string): Promise<void>;
}

type Traverse = (walk: Walk) => Promise<unknown>;

/** A guard against a system that never stops. Teams end long before, by limits of their own. */
export const MAX_STEPS = 10_000;

const compiled = new WeakMap<System, Promise<Traverse>>();

/** One node a turn, with φ as the conditional edge from START and from every node. There is no checkpointer. */
async function compile(system: System): Promise<Traverse> {
  // This entry point installs no AsyncLocalStorage, which would slow every promise in the process.
  const { Annotation, END, START, StateGraph } = await import("@langchain/langgraph/web");
  const { Runnable } = await import("@langchain/core/runnables");

  /** LangGraph would wrap a bare function in a tracing context, which costs a third of a step's time. */
  class Untraced<Output> extends Runnable<{ walk: Walk }, Output> {
    readonly lc_namespace = ["butfor"];
    readonly #work: (walk: Walk) => Output | Promise<Output>;

    constructor(work: (walk: Walk) => Output | Promise<Output>) {
      super();
      this.#work = work;
    }

    async invoke({ walk }: { walk: Walk }): Promise<Output> {
      return this.#work(walk);
    }
  }

  // Turn names are free text, and node names are not.
  const nodes = new Map(Object.keys(system.turns).map((turn, index) => [turn, `turn${index}`]));
  const route = new Untraced((walk): string => {
    const turn = walk.nextTurn();
    if (turn === null) return END;
    const node = nodes.get(turn);
    if (node === undefined) throw new Error(`${system.name} chose "${turn}", which is not one of its turns.`);
    return node;
  });
  const actions: Record<string, Untraced<object>> = {};
  for (const [turn, node] of nodes) actions[node] = new Untraced((walk) => walk.take(turn).then(() => ({})));
  const builder = new StateGraph(Annotation.Root({ walk: Annotation<Walk>() })).addNode(actions);
  for (const source of [START, ...nodes.values()]) builder.addConditionalEdges(source, route);
  const graph = builder.compile({ checkpointer: false });
  return (walk) => graph.invoke({ walk }, { recursionLimit: MAX_STEPS + 2 });
}

export async function traverse(system: System, walk: Walk): Promise<void> {
  const invoke = await remembered(compiled, system, () => compile(system));
  await invoke(walk);
}
