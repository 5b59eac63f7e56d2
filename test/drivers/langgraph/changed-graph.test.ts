import { record, replay } from "butfor";
import { createAgent, tool } from "langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { BRIDGE } from "../../support/own-system.js";
import { calling, only, recorded, systemOf, toolOf } from "./support.js";

describe("a graph that changed under the same version", () => {
  const replies = calling(["look", { text: "" }]);

  it.each([
    ["its prompt", { systemPrompt: "New." }, "look"],
    ["a tool's description", {}, "Looks it up."],
  ])("is noticed by %s, and no tool runs for that", async (_, change, description) => {
    let looks = 0;
    const look = (description) => tool(() => `Look ${++looks}`, { name: "look", description, schema: z.object({}) });
    const agent = (fields, text) => (model) =>
      createAgent({ model, tools: [look(text)], systemPrompt: "Old.", ...fields });
    const { run, common } = await recorded(agent({}, "look"), { replies, tools: ["tools"] });
    expect((await record({ ...common, tasks: [BRIDGE] })).runs[0].id).toBe(run.id);
    const system = await systemOf(agent(change, description), { tools: ["tools"] });
    await expect(replay({ ...common, system, run: run.id, step: 3 })).rejects.toThrow(
      "step 1 (model_request) sends another prompt",
    );
    expect(looks).toBe(1);
    expect((await record({ ...common, system, tasks: [BRIDGE] })).runs[0].id).not.toBe(run.id);
  });

  it("is looked for without running the tools of an agent inside a node", async () => {
    let looks = 0;
    const graph = (model) => {
      const worker = createAgent({ model, tools: [toolOf("look", () => `Look ${++looks}`)] });
      return only(async ({ messages }) => ({ messages: (await worker.invoke({ messages })).messages.slice(-1) }));
    };
    const { run, common } = await recorded(graph, { replies });
    expect((await record({ ...common, tasks: [BRIDGE] })).runs[0].id).toBe(run.id);
    expect(looks).toBe(1);
  });
});
