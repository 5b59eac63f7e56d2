import { AIMessage, HumanMessage, RemoveMessage } from "@langchain/core/messages";
import {
  Annotation,
  Command,
  END,
  MemorySaver,
  MessagesAnnotation,
  Overwrite,
  Send,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { replay, study } from "butfor";
import { createAgent, createMiddleware, modelCallLimitMiddleware } from "langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { withJob } from "../../../src/job/job.js";
import { restore } from "../../../src/replay/restore.js";
import { stepView } from "../../../src/viewer/data/run.js";
import { BRIDGE, completion, promptOf } from "../../support/own-system.js";
import { calling, messageGraph, only, recorded, storedSteps, toolOf } from "./support.js";

/** Replays that all say the same make the job ask once whether the model samples. */
const VARIATION_CALLS = 1;

describe("a graph run step by step", () => {
  const State = Annotation.Root({
    ...MessagesAnnotation.spec,
    count: Annotation({ reducer: (sum, more) => sum + more, default: () => 10 }),
    trail: Annotation({ reducer: (list, more) => [...list, ...more], default: () => [] }),
    note: Annotation(),
  });
  const looping = () =>
    new StateGraph(State)
      .addNode("add", ({ messages, count }) => ({
        messages: [...messages, new AIMessage(`at ${count}`)],
        count: 1,
        note: "set",
      }))
      .addNode(
        "prune",
        ({ messages }) => [
          new Command({
            update: { messages: [new RemoveMessage({ id: messages[1].id })], trail: ["a"], note: undefined },
          }),
          new Command({ update: { trail: ["b"] }, goto: new Send("sent", { got: messages.at(-1) }) }),
        ],
        { ends: ["sent"] },
      )
      .addNode("sent", ({ got }) => ({ trail: [got.text], count: new Overwrite(0) }))
      .addConditionalEdges(START, () => "add")
      .addConditionalEdges("add", ({ count }) => (count < 13 ? "again" : "enough"), { again: "add", enough: "prune" })
      .compile({ checkpointer: new MemorySaver() });
  const answer = ({ messages, count, trail, note }) =>
    JSON.stringify([messages.map(({ text }) => text), count, trail, note]);

  it.each([5, 6])("ends as LangGraph's own does, with a recursion limit of %i", async (recursionLimit) => {
    const own = await looping()
      .invoke({ messages: [new HumanMessage(BRIDGE.question)] }, { recursionLimit, configurable: { thread_id: "1" } })
      .then(answer, () => null);
    const { run } = await recorded(looping, { answer, config: { recursionLimit } });
    expect(own === null).toBe(recursionLimit === 5);
    expect(run).toMatchObject({ answer: own, outcome: "failure", stop: own ? "end" : "recursion-limit" });
    expect(run.steps.some(({ editable }) => editable)).toBe(false);
  });

  it("stores the same plain steps every time, each with only what is new", async () => {
    const graph = (model) =>
      messageGraph()
        .addNode("talk", async ({ messages }) => ({ messages: [...messages, await model.invoke(messages)] }))
        .addEdge(START, "talk")
        .addConditionalEdges("talk", ({ messages }) => (messages.length < 9 ? "talk" : END))
        .compile();
    const replies = [completion("word ".repeat(100))];
    const [first, second] = (await Promise.all([1, 2].map(() => recorded(graph, { replies })))).map(storedSteps);
    expect(first).toEqual(second);
    expect(first[8].update.append["state.messages"]).toEqual([
      { $message: "ai", content: "word ".repeat(100), id: "m8-0" },
    ]);
    expect(JSON.stringify(first[8]).length).toBeLessThan(1.05 * JSON.stringify(first[3]).length);
  });

  it("shows the viewer what a node saw, also where its action was given", async () => {
    const graph = (model) => only(async ({ messages }) => ({ messages: [await model.invoke(messages)] }));
    const { run, common } = await recorded(graph);
    const { step } = run.steps.find(({ editable }) => editable);
    const { runs } = await replay({ ...common, run: run.id, step, samples: 1 });
    const { saw } = await withJob({ store: common.store, findSystem: async () => common.system }, (job) =>
      stepView(job.store, job.store.runs.load(runs[0].id), step, () => restore(job, job.store.runs.load(runs[0].id))),
    );
    expect(saw).toEqual([{ role: "user", content: BRIDGE.question }]);
  });

  it("makes one step of several tool calls, with the task's world and a journalled model", async () => {
    const graph = (model) => {
      const search = toolOf(
        "search",
        async ({ text }, config) => (await config.configurable.world.search(text)).results[0].title,
      );
      return createAgent({
        model,
        tools: [search, toolOf("ask", async ({ text }) => (await model.invoke(text)).text)],
      });
    };
    const team = calling(["search", { text: "bridge" }], ["ask", { text: "Inner" }]);
    const replies = (request) => (promptOf(request) === "Inner" ? completion("!") : team(request));
    const { run, cost, warnings, common } = await recorded(graph, { replies, tools: ["tools"] });
    expect(run).toMatchObject({ answer: "New Bridge!", length: 4 });
    expect(run.steps[2]).toMatchObject({ editable: false, action: null });
    expect(cost.modelCalls).toBe(3);
    expect(warnings).toEqual([expect.stringContaining('tool nodes ("tools") run for real')]);
    const { cost: again } = await replay({ ...common, run: run.id, step: 2, samples: 2 });
    expect(again.modelCalls).toBe(4 + VARIATION_CALLS);
  });

  it("gives an agent's structured response, through its middleware", async () => {
    const middleware = [
      modelCallLimitMiddleware({ runLimit: 5 }),
      createMiddleware({ name: "idle", beforeModel: () => undefined }),
    ];
    const graph = (model) => createAgent({ model, middleware, responseFormat: z.object({ year: z.string() }) });
    const options = { answer: (state) => state.structuredResponse?.year };
    const { run, requests } = await recorded(graph, { ...options, replies: ['```json\n{"year": "1932"}\n```'] });
    expect(run).toMatchObject({ outcome: "success" });
    expect(run.steps.filter(({ editable }) => editable).map(({ agent }) => agent)).toEqual(["model_request"]);
    expect(requests[0].body.response_format.json_schema.schema.required).toEqual(["year"]);
    expect((await recorded(graph, { ...options, replies: ["No."] })).run).toMatchObject({
      outcome: "failure",
      stop: "invalid-action",
    });
  });

  it("follows a handover from an inner agent, and warns of its tools", async () => {
    const handOver = toolOf("hand_over", () => new Command({ goto: "last", graph: Command.PARENT }));
    const graph = (model) =>
      messageGraph()
        .addNode("first", createAgent({ model, tools: [handOver], checkpointer: new MemorySaver() }).graph, {
          ends: ["last"],
        })
        .addNode("last", () => ({ messages: [new AIMessage("1932")] }))
        .addEdge(START, "first")
        .compile();
    const { run, warnings } = await recorded(graph, { replies: calling(["hand_over", { text: "" }]) });
    expect(run).toMatchObject({ outcome: "success", steps: [{}, { action: { goto: "last" } }, { editable: false }] });
    expect(warnings).toEqual([expect.stringContaining('"first" calls tools but is not listed')]);
  });

  it("keeps what an agent inside a node saw, and has it remember nothing of another replay", async () => {
    const graph = (model) => {
      const worker = createAgent({ model, tools: [toolOf("look", () => "1932")], checkpointer: new MemorySaver() });
      return only(async ({ messages }) => ({ messages: (await worker.invoke({ messages })).messages.slice(-1) }));
    };
    const replies = calling(["look", { text: "" }]);
    const { run, common } = await recorded(graph, { replies });
    expect(run).toMatchObject({ outcome: "success", length: 2 });
    expect(await replay({ ...common, run: run.id, step: 0, samples: 2 })).toMatchObject({
      successes: 2,
      cost: { modelCalls: 4 + VARIATION_CALLS },
    });
    expect(storedSteps({ common, run })[1].update.append.seen[0].rest).toContain("Result of look: 1932");
  });

  it("adds a study's instruction to the node's prompt", async () => {
    const graph = (model) => only(async ({ messages }) => ({ messages: [await model.invoke(messages)] }));
    const replies = (request) => (promptOf(request).includes("Take care.") ? "1932" : "1887");
    const { run, common } = await recorded(graph, { replies });
    const interventions = [{ kind: "instruction", agent: "only", text: "Take care." }];
    const { comparisons } = await study({ ...common, runs: [run.id], samples: 2, interventions });
    expect(comparisons).toMatchObject([{ treated: { successes: 2 }, control: { successes: 0 } }]);
  });
});
