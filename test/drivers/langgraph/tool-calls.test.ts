import { createSupervisor } from "@langchain/langgraph-supervisor";
import { record, replay } from "butfor";
import { createAgent } from "langchain";
import { describe, expect, it } from "vitest";
import { withJob } from "../../../src/job/job.js";
import { checkRun } from "../../../src/replay/check.js";
import { BRIDGE, completion, promptOf } from "../../support/own-system.js";
import { recorded, toolOf } from "./support.js";

describe("a supervisor from createSupervisor", () => {
  const graph = (model) => {
    const worker = createAgent({ model, name: "historian", systemPrompt: "You know dates." }).graph;
    return createSupervisor({ agents: [worker], llm: model }).compile();
  };
  const replies = (request) =>
    /1932|You know dates/.test(promptOf(request))
      ? completion("1932")
      : completion(null, ["transfer_to_historian", {}]);

  it("is checked and reused, although its hand-offs draw random ids", async () => {
    const { run, common, requests } = await recorded(graph, { replies });
    expect(run.outcome).toBe("success");
    expect(run.steps.map(({ agent }) => agent)).toEqual(["human", "supervisor", "historian", "supervisor"]);
    const [back, result] = requests.at(-1).body.messages.slice(-2);
    expect(result.tool_call_id).toBe(back.tool_calls[0].id);
    const check = await withJob({ store: common.store, findSystem: async () => common.system }, (job) =>
      checkRun(job, job.store.runs.load(run.id)),
    );
    expect(check).toEqual({ matches: true, difference: null });
    expect(await record({ ...common, tasks: [BRIDGE] })).toMatchObject({
      runs: [{ id: run.id }],
      cost: { modelCalls: 0 },
    });
  });
});

describe("a tool loop on a server that wants its reasoning back", () => {
  const id = "0b7e2c1a-5d1f-4c55-9a43-2f6f3a9d8e10";
  const extra_content = { google: { thought_signature: "signed" } };
  const call = { id, type: "function", function: { name: "look", arguments: '{"text":"old"}' }, extra_content };
  const replies = ({ body }) =>
    body.messages.length > 1 ? "1932" : { content: null, message: { tool_calls: [call], reasoning_content: "Look." } };
  const graph = (model) => createAgent({ model, tools: [toolOf("look", ({ text }) => text)] });

  it("sends it back in the recording and in forks, but not for an edit", async () => {
    const { run, common, requests } = await recorded(graph, { replies, tools: ["tools"] });
    const sentBack = () => requests.at(-1).body.messages[1];
    const whole = { reasoning_content: "Look.", tool_calls: [{ id, extra_content }] };
    expect(sentBack()).toMatchObject(whole);
    for (const step of [1, 2]) {
      const paid = requests.length;
      await replay({ ...common, run: run.id, step, samples: 1 });
      expect(requests.length).toBe(paid + 1);
      expect(sentBack()).toMatchObject(whole);
    }
    const action = JSON.stringify(run.steps[1].action);
    expect(action).not.toMatch(/Look\.|signed/);
    await replay({ ...common, run: run.id, step: 1, samples: 1, action: JSON.parse(action.replace("old", "new")) });
    expect(JSON.stringify(sentBack())).toContain("new");
    expect(JSON.stringify(sentBack())).not.toMatch(/Look\.|signed/);
  });
});
