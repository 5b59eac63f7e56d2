import { HumanMessage } from "@langchain/core/messages";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { fromLangGraph, readRun, record } from "butfor";
import { tool } from "langchain";
import { z } from "zod";
import { openStore } from "../../../src/store/store.js";
import { mockEndpoint } from "../../support/mock-endpoint.js";
import { BRIDGE, completion } from "../../support/own-system.js";
import { scratchFolder } from "../../support/scratch.js";

export const systemOf = (graph, options = {}) =>
  fromLangGraph({
    name: "graph",
    version: "1",
    graph,
    input: ({ question }) => ({ messages: [new HumanMessage(question)] }),
    answer: ({ messages }) => messages.at(-1)?.text,
    tools: [],
    ...options,
  });

export async function recorded(graph, { replies = [completion("1932")], limits = {}, ...options } = {}) {
  const endpoint = await mockEndpoint(replies);
  const warnings: string[] = [];
  const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
  const system = await systemOf(graph, options);
  const common = { system, store: scratchFolder(), model: "openai:mock", baseUrl: endpoint.url, onEvent };
  const result = await record({ ...common, tasks: [BRIDGE], ...limits });
  const run = result.runs[0] && (await readRun({ store: common.store, run: result.runs[0].id }));
  return { ...result, run, common, warnings, requests: endpoint.requests };
}

export function storedSteps({ common, run }) {
  const store = openStore(common.store);
  const { steps } = store.runs.load(run.id);
  store.close();
  return steps;
}

export const messageGraph = () => new StateGraph(MessagesAnnotation);
export const only = (node, options = {}) =>
  messageGraph().addNode("only", node).addEdge(START, "only").compile(options);
export const idle = () => ({});
export const toolOf = (name: string, run) =>
  tool(run, { name, description: name, schema: z.object({ text: z.string() }) });
/** Calls these tools, then answers with what they gave. */
export const calling =
  (...calls) =>
  ({ body }) => {
    const results = body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
    return results.length > 0 ? completion(results.join("")) : completion(null, ...calls);
  };
