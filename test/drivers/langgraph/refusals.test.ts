import { InMemoryStore, interrupt, MemorySaver, Send, START } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { describe, expect, it } from "vitest";
import { mockEndpoint } from "../../support/mock-endpoint.js";
import { idle, messageGraph, only, recorded, systemOf, toolOf } from "./support.js";

describe("what cannot be forked", () => {
  const two = () => messageGraph().addNode("a", idle).addNode("b", idle);
  const pausing = toolOf("pause", () => interrupt("Go on?"));

  it.each([
    ['"__start__" starts parallel branches ("a", "b")', () => two().addEdge(START, "a").addEdge(START, "b").compile()],
    [
      'starts parallel branches ("a", "b")',
      () =>
        two()
          .addConditionalEdges(START, () => ["a", "b"])
          .compile(),
    ],
    [
      '("Send to a", "Send to a")',
      () =>
        two()
          .addConditionalEdges(START, () => [new Send("a", {}), new Send("a", {})])
          .compile(),
    ],
    ['interrupts at "only"', () => only(idle, { interruptBefore: ["only"] })],
    ['"only" interrupts the graph', () => only(() => interrupt("Go on?"))],
    ['"only" interrupts the graph', () => only(() => pausing.invoke({ text: "" }).catch(idle))],
    ['"only" runs a subgraph compiled with `checkpointer: true`', () => only(only(idle, { checkpointer: true }))],
    [
      '"only" runs a subgraph compiled with `checkpointer: true`',
      () => only((state) => only(idle, { checkpointer: true }).invoke(state).catch(idle)),
    ],
    ["has a store", () => only(idle, { store: new InMemoryStore() })],
    ['from "only" holds a Date', () => only(() => ({ messages: [new Date()] }))],
    ["compile()", messageGraph],
  ])("is refused: %s", async (message, graph) => {
    await expect(recorded(graph)).rejects.toMatchObject({ code: "input", message: expect.stringContaining(message) });
  });

  it("includes a model of the graph's own, before it is paid", async () => {
    const other = await mockEndpoint(["1932"]);
    const own = new ChatOpenAI({ model: "own", apiKey: "none", maxRetries: 0, configuration: { baseURL: other.url } });
    const graph = () => only(async ({ messages }) => ({ messages: [await own.invoke(messages)] }));
    await expect(recorded(graph)).rejects.toThrow('"only" calls its own ChatOpenAI');
    expect(other.requests).toEqual([]);
  });

  it("includes a misspelt tool node", async () => {
    await expect(systemOf(() => only(idle), { tools: ["tols"] })).rejects.toThrow(
      'names "tols", but the graph\'s nodes are "only"',
    );
  });

  it("is warned of where an inner graph has a thread", async () => {
    const inner = only(idle, { checkpointer: new MemorySaver() });
    const { run, warnings } = await recorded(() =>
      only((state) => inner.invoke(state, { configurable: { thread_id: "mine" } })),
    );
    expect(run.stop).toBe("end");
    expect(warnings).toEqual([expect.stringContaining('"only" runs a graph on a thread of its own')]);
  });
});
