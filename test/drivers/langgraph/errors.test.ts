import { AIMessage } from "@langchain/core/messages";
import { createAgent } from "langchain";
import { describe, expect, it } from "vitest";
import { httpError } from "../../support/mock-endpoint.js";
import { calling, only, recorded, toolOf } from "./support.js";

describe("a node that catches every error", () => {
  const stubborn = (model) =>
    only(async () => {
      for (;;) {
        const reply = await model.invoke("Go.").catch(() => undefined);
        if (reply) return { messages: [reply] };
      }
    });
  const shrugging = (model) =>
    only(async () => ({ messages: [await model.invoke("Go.").catch(() => new AIMessage("1932"))] }));

  it.each([stubborn, shrugging])("hides neither a spent budget nor an outage", async (graph) => {
    expect(await recorded(graph, { limits: { maxCalls: 0 } })).toMatchObject({
      complete: false,
      runs: [],
      requests: [],
    });
    const { run, requests } = await recorded(graph, { replies: [httpError(400, "Broken.")] });
    expect(run).toMatchObject({ outcome: "error", stop: expect.stringContaining("Broken") });
    expect(requests).toHaveLength(1);
  });

  it("hides no budget from inside a tool", async () => {
    const graph = (model) => createAgent({ model, tools: [toolOf("ask", () => model.invoke("Inner"))] });
    const options = { replies: calling(["ask", { text: "" }]), tools: ["tools"], limits: { maxCalls: 1 } };
    expect(await recorded(graph, options)).toMatchObject({ complete: false, runs: [] });
  });
});
