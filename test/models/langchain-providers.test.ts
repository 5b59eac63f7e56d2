import { beforeEach, describe, expect, it } from "vitest";
import type { Message } from "../../src/trajectory/message.js";
import { type MockReply, mockEndpoint } from "../support/mock-endpoint.js";
import { ask, HELLO, job, setEnv, times } from "./support.js";

async function provided(id: string, script: MockReply[], options = {}) {
  const server = await mockEndpoint(script);
  return { server, ...job({ id, baseUrl: new URL(server.url).origin }, options) };
}

describe("LangChain's anthropic provider", () => {
  beforeEach(() => setEnv({ ANTHROPIC_API_KEY: "test" }));
  const ID = "anthropic:claude-sonnet-5-5";
  const usage = {
    input_tokens: 100,
    cache_read_input_tokens: 8000,
    cache_creation_input_tokens: 1000,
    output_tokens: 10,
    output_tokens_details: { thinking_tokens: 6 },
  };
  const message = (content: object[], stop_reason = "end_turn"): MockReply => ({
    status: 200,
    body: { id: "m", type: "message", role: "assistant", model: "claude-sonnet-5-5", content, stop_reason, usage },
  });
  const HI = message([{ type: "text", text: "Hi" }]);

  it("is sent four marks for its cache, and billed for reads and writes", async () => {
    const { caller, server, models } = await provided(ID, [HI]);
    const prompt: Message[] = [
      { role: "system", content: "You work. ".repeat(500) },
      ...times(5, (turn) => ask(`Turn ${turn}.`)).flat(),
    ];
    await caller().text(prompt);
    const { body } = server.requests[0];
    expect(body).toMatchObject({
      cache_control: { type: "ephemeral" },
      system: [{ cache_control: { type: "ephemeral" } }],
    });
    expect(JSON.stringify(body).match(/cache_control/g)).toHaveLength(4);
    expect(models.cost()).toMatchObject({
      ...{ inputTokens: 9100, cachedInputTokens: 8000, cacheWriteTokens: 1000, thinkingTokens: 6 },
      usd: expect.closeTo((100 * 2 + 8000 * 0.1 + 1000 * 2.5 + 10 * 10) / 1e6, 8),
    });
  });

  it("is said to take no service tier", async () => {
    const { caller, warnings } = await provided(ID, [HI], { serviceTier: "flex" });
    await caller().text(HELLO);
    expect(warnings()).toEqual([expect.stringContaining("takes no service tier")]);
  });

  it("drops a temperature that LangChain refuses before sending, and claims neither that nor a seed", async () => {
    const { caller, server } = await provided(ID, [HI]);
    const line = caller(1, { temperature: 0.3 });
    expect([await line.text(HELLO), server.requests.length]).toEqual(["Hi", 1]);
    expect([line.calls[0].call.parameters, line.calls[0].call.flags]).toEqual([{}, ["temperature-dropped"]]);
  });

  it("gets its thinking back in a tool loop", async () => {
    const thought = { type: "thinking", thinking: "Add.", signature: "abc" };
    const use = { type: "tool_use", id: "c1", name: "add", input: { a: 1 } };
    const { caller, server } = await provided(ID, [message([thought, use], "tool_use"), HI]);
    const tools = [{ type: "function", function: { name: "add", parameters: { type: "object" } } }];
    const { toolCalls, sendBack } = await caller().converse({ messages: HELLO, tools });
    const said = { role: "assistant", content: "", toolCalls, sendBack } as const;
    await caller().converse({ messages: [...HELLO, said, { role: "tool", content: "1", toolCallId: "c1" }], tools });
    expect(server.requests[1].body.messages[1].content).toEqual([thought, use]);
  });

  it("asks again after an overload and after a reply that hit its limit", async () => {
    const overloaded = {
      status: 529,
      body: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
    };
    const { caller } = await provided(ID, [overloaded, message([{ type: "text", text: "H" }], "max_tokens"), HI]);
    expect(await caller().text(HELLO)).toBe("Hi");
  });
});

describe("LangChain's ollama provider", () => {
  const stream = (...lines: object[]): MockReply => ({
    status: 200,
    body: lines.map((line) => `${JSON.stringify(line)}\n`).join(""),
  });
  const part = (content: string) => ({ model: "m", message: { role: "assistant", content }, done: false });
  const end = { ...part(""), done: true, done_reason: "stop", prompt_eval_count: 5, eval_count: 1 };

  it.each([stream(part("H"), { error: "an error was encountered while running the model" }), stream(part("H"))])(
    "is retried after a stream that breaks off (%#), and is not said to have had a seed",
    async (broken) => {
      const line = (await provided("ollama:m", [broken, stream(part("Hi"), end)])).caller();
      expect(await line.text(HELLO)).toBe("Hi");
      expect(line.calls[0].call.parameters).toEqual({ temperature: 1 });
    },
  );
});
