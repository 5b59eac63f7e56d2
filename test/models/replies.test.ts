import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { usageOfCalls } from "../../src/models/contracts.js";
import type { Conversation } from "../../src/models/conversation.js";
import { httpError, type MockCompletion, type MockHandler } from "../support/mock-endpoint.js";
import { ask, HELLO, job, newJournal, outcomes, served, times } from "./support.js";

const TOOLS = [{ type: "function", function: { name: "add", parameters: { type: "object" } } }];
const LOOP: Conversation = { messages: HELLO, tools: TOOLS };
const calling = (args: unknown, more: object = {}, message: object = {}): MockCompletion => ({
  content: null,
  finishReason: "tool_calls",
  message: {
    tool_calls: [{ id: "c1", type: "function", function: { name: "add", arguments: args }, ...more }],
    ...message,
  },
});

const SPOILED: MockCompletion[] = [
  ...["length", "MAX_TOKENS", "insufficient_system_resource", "error", "abort", "other", null].map((finishReason) => ({
    content: "FINAL AN",
    finishReason,
  })),
  ...["", " \n", null, "<think>So 42.</think>", "<think>So", "<|channel|>analysis<|message|>So 42."].map((content) => ({
    content,
  })),
  { content: "", message: { reasoning: "FINAL ANSWER: 42" } },
  { content: null, message: { reasoning_content: "FINAL ANSWER: 42" } },
  { content: "", finishReason: "length" },
  { content: null, finishReason: "tool_calls" },
  calling('{"a": 1, "b'),
  { ...calling('{"a": 1}'), finishReason: "length" },
];

describe("a spoiled reply", () => {
  it.each(SPOILED)("is asked for again, then gives an error, and is not kept: %j", async (spoiled) => {
    const { caller, models, server } = await served([...times(5, () => spoiled), "FINAL ANSWER: 42"]);
    expect(await outcomes([caller().text(HELLO), caller(1, { journalOnly: true }).text(HELLO)])).toEqual([
      "Error",
      "NotInJournal",
    ]);
    const line = caller();
    expect([await line.text(HELLO), await caller().text(HELLO)]).toEqual(times(2, () => "FINAL ANSWER: 42"));
    expect([server.requests.length, models.cost().modelCalls]).toEqual([6, 6]);
    expect(usageOfCalls(line.calls.map(({ call }) => call))).toMatchObject({ modelCalls: 2, inputTokens: 4 });
  });

  it("is no failure to give an object, even if what arrived is whole", async () => {
    const { caller } = await served([{ content: '{"n": 1}', finishReason: "length" }]);
    expect(await outcomes([caller().object(HELLO, z.object({ n: z.int() }))])).toEqual(["Error"]);
  });

  it("counts against the budget", async () => {
    const { caller, server } = await served([""], { maxCalls: 2 });
    expect([await outcomes([caller().text(HELLO)]), server.requests.length]).toEqual([["budget"], 2]);
  });

  it.each<[MockCompletion[], string[]]>([
    [[{ content: "The sum", finishReason: "length" }], []],
    [[{ content: "" }], []],
    [[{ content: "Let me think at len", finishReason: "length" }], ["cut-reply-replaced"]],
    [[{ content: "", finishReason: "length" }], ["cut-reply-replaced"]],
    [[calling('{"a')], ["cut-reply-replaced"]],
    [[{ content: "" }, { content: "" }], ["seed-changed"]],
  ])("%j leaves the flags %j on the reply that follows", async (spoiled, flags) => {
    const { caller, server } = await served([...spoiled, "The sum is 42."]);
    const line = caller();
    await line.text(HELLO);
    expect(line.calls[0].call).toMatchObject({ flags, seed: server.requests.at(-1)?.body.seed });
    expect(server.requests[1].body).toEqual(server.requests[0].body);
  });
});

describe("a reply cut at the user's own limit", () => {
  const usage = { prompt_tokens: 2, completion_tokens: 50 };
  const thinker: MockHandler = ({ body }) =>
    Number(body.max_tokens) < 99 ? { content: "", finishReason: "length", usage } : "42";

  it("names the flag to raise, and is not paid for again until that is raised", async () => {
    const { caller, model, journal, server } = await served(thinker, { maxOutputTokens: 50 });
    const advice = /at 50 tokens, before it had finished thinking; raise --max-output-tokens/;
    await expect(caller().text(HELLO)).rejects.toThrow(advice);
    await expect(job(model, { journal, maxCalls: 0 }).caller().text(HELLO)).rejects.toThrow(advice);
    expect(new Set(server.requests.map(({ body }) => body.seed)).size).toBe(4);
    expect(
      await job({ ...model, maxOutputTokens: 99 }, { journal })
        .caller()
        .text(HELLO),
    ).toBe("42");
  });

  it("is treated alike if the limit is a program's", async () => {
    const { caller, server } = await served(thinker);
    const request = () => caller().converse({ messages: HELLO, parameters: { max_completion_tokens: 50 } });
    for (const _ of [1, 2]) await expect(request()).rejects.toThrow("at 50 tokens");
    expect(server.requests).toHaveLength(4);
  });

  it("flags the shorter reply that stands in for it", async () => {
    const line = (
      await served([{ content: "Well", finishReason: "length", usage }, "42"], { maxOutputTokens: 50 })
    ).caller();
    await line.text(HELLO);
    expect(line.calls[0].call.flags).toEqual(["cut-reply-replaced", "seed-changed"]);
  });

  it("is not confused with one that the server cut far below it", async () => {
    const cut = { content: "Well", finishReason: "length", usage };
    const { caller } = await served([...times(4, () => cut), "42"], { maxOutputTokens: 500 });
    await expect(caller().text(HELLO)).rejects.toThrow("the server's own limit");
    expect(await caller().text(HELLO)).toBe("42");
  });
});

it.each([
  { reply: "FINAL AN", flags: ["reply-cut"] },
  { reply: "", flags: [] },
  { reply: "<|channel|>final<|message|>41", flags: [] },
])("serves %j of an old journal to its own run's check, and to no new run", async (old) => {
  const first = await served(["42"]);
  const line = first.caller();
  await line.text(HELLO);
  const { call } = line.calls[0];
  const journal = newJournal();
  journal.saveCall("task", { ...call, ...old });
  const { caller } = job(first.model, { journal });
  const checked = (recorded: string[]) => caller(1, { journalOnly: true, recorded }).text(HELLO);
  expect(await checked([call.key])).toBe(old.reply);
  const fresh = caller();
  expect([await fresh.text(HELLO), await caller().text(HELLO), first.server.requests.length]).toEqual(["42", "42", 2]);
  expect([await checked([call.key]), await checked([fresh.calls[0].call.key])]).toEqual([old.reply, "42"]);
});

describe("a sound reply", () => {
  it.each([
    "<|channel|>analysis<|message|>Six sevens.<|end|><|start|>assistant<|channel|>final<|message|>42",
    "<|start|>assistant<|channel|>final<|message|>42<|return|>",
  ])("is read out of %j", async (content) => {
    expect(await (await served([content])).caller().text(HELLO)).toBe("42");
  });

  it.each([
    [{ a: 1 }, '{"a":1}'],
    ["", "{}"],
    ['{"a": 12345678901234567890}', '{"a": 12345678901234567890}'],
    ["{a = 1}", "{a = 1}"],
  ])("may give a tool the arguments %j", async (given, kept) => {
    const { toolCalls, flags } = await (await served([calling(given)])).caller().converse(LOOP);
    expect([toolCalls, flags]).toEqual([[{ id: "c1", name: "add", arguments: kept }], []]);
  });
});

describe("a tool loop", () => {
  const signature = { extra_content: { google: { thought_signature: "abc" } } };
  const after = ({ toolCalls, sendBack }): Conversation => ({
    tools: TOOLS,
    messages: [
      ...HELLO,
      { role: "assistant", content: "", toolCalls, sendBack },
      { role: "tool", content: "3", toolCallId: "c1" },
    ],
  });

  it("sends a model's reasoning back to it, and to no other", async () => {
    const { caller, server, model } = await served([calling("{}", signature, { reasoning_content: "Add." }), "3"]);
    const next = after((await caller().converse(LOOP)) as never);
    await caller().converse(next);
    await caller(1, { model: { ...model, id: "openai:other" } }).converse(next);
    const [own, other] = server.requests.slice(1).map(({ body }) => body.messages[1]);
    expect(own).toMatchObject({ reasoning_content: "Add.", tool_calls: [{ id: "c1", ...signature }] });
    expect(JSON.stringify(other)).not.toMatch(/reasoning|signature/);
  });

  it.each(["reasoning_content", "thought_signature"])("goes on after an edit, whose call has no %s", async (field) => {
    const { caller } = await served(({ body }) =>
      JSON.stringify(body.messages).includes(field) ? "3" : httpError(400, `The function call is missing a ${field}.`),
    );
    const edited = after({ toolCalls: [{ id: "c1", name: "add", arguments: "{}" }], sendBack: undefined });
    expect((await caller().converse(edited)).reply).toBe("3");
  });

  it("goes on where the server rejects its own reasoning", async () => {
    const { caller } = await served(({ body, index }) => {
      if (index === 0) return calling("{}", {}, { reasoning_content: "Add." });
      return "reasoning_content" in body.messages[1] ? httpError(400, "reasoning_content is unsupported") : "3";
    });
    expect((await caller().converse(after((await caller().converse(LOOP)) as never))).reply).toBe("3");
  });
});

describe("a program's request", () => {
  it("keeps its own parameters, which tell calls apart", async () => {
    const { caller, server } = await served(["{}"]);
    const parameters = { top_p: 0.5, response_format: { type: "json_object" } };
    for (const each of [parameters, parameters, { top_p: 1 }])
      await caller().converse({ messages: HELLO, parameters: each });
    expect(server.requests.map(({ body }) => body)).toMatchObject([{ messages: HELLO, ...parameters }, { top_p: 1 }]);
  });

  it("is paid for once under its identity", async () => {
    const { caller, server } = await served(["Hi"]);
    for (const time of ["12:00", "12:01"]) await caller().converse({ messages: ask(time), identity: "the time" });
    expect(server.requests).toHaveLength(1);
  });
});

describe("a LangChain model", () => {
  class Fixed extends BaseChatModel {
    constructor(private readonly fields: object) {
      super({});
    }
    _llmType() {
      return "fixed";
    }
    async _generate() {
      return { generations: [{ text: "", message: new AIMessage({ content: "Hi", ...this.fields }) }] };
    }
  }
  const given = (fields: object) =>
    job({ id: "langchain:a" }, { givenModels: new Map([["langchain:a", new Fixed(fields)]]) });

  it("is not said to have had a seed unless it takes one", async () => {
    const line = given({}).caller();
    await line.text(HELLO);
    expect(line.calls[0].call.parameters).not.toHaveProperty("seed");
  });

  it("is billed for thinking that only its total shows", async () => {
    const { caller, models } = given({ usage_metadata: { input_tokens: 10, output_tokens: 5, total_tokens: 115 } });
    await caller().text(HELLO);
    expect(models.cost()).toMatchObject({ inputTokens: 10, outputTokens: 105, thinkingTokens: 100 });
  });

  it.each([
    { stop_reason: "pause_turn" },
    { done_reason: "load" },
    { finishReason: "OTHER" },
    { incomplete_details: { reason: "max_output_tokens" } },
  ])("gives no act after %j", async (response_metadata) => {
    expect(await outcomes([given({ response_metadata }).caller().text(HELLO)])).toEqual(["Error"]);
  });
});
