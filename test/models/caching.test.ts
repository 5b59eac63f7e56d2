import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import type { Message } from "../../src/trajectory/message.js";
import { withCachedShare } from "../../src/trajectory/usage.js";
import { httpError, type MockHandler, mockEndpoint } from "../support/mock-endpoint.js";
import { promptCache, textsOf } from "../support/prompt-cache.js";
import { scratchFolder } from "../support/scratch.js";
import { ask, HELLO, job, outcomes, served, times } from "./support.js";

const HISTORY: Message[] = [
  { role: "system", content: "You work. ".repeat(500) },
  ...times(4, (turn) => ask(`Turn ${turn}.`)).flat(),
];
const cued = (cue: string) => [...HISTORY, ...ask(cue)];

function cachingServer(rules: "prefix" | "marks" = "prefix"): MockHandler {
  const cache = promptCache(rules);
  return async ({ body }) => {
    const { tokens, cached, write } = cache(body);
    await delay(20);
    write();
    return {
      content: "Hi",
      usage: { prompt_tokens: tokens, completion_tokens: 1, prompt_tokens_details: { cached_tokens: cached } },
    };
  };
}

describe("warming the cache", () => {
  it.each([
    ["prefix", "openai:gpt-5.4"],
    ["marks", "openai:gpt-6-luna"],
  ] as const)("lets one call pay for a shared prefix, by the rules of %s", async (rules, id) => {
    const { url } = await mockEndpoint(cachingServer(rules));
    const { caller } = job({ id, baseUrl: url }, { concurrency: 8 });
    const lines = times(6, (seed) => caller(seed));
    await Promise.all(lines.map((line, seed) => line.text(cued(`Cue ${seed % 3}.`))));
    expect(lines.map((line) => Number(line.calls[0].call.cachedInputTokens) > 1100)).toEqual([
      false,
      ...times(5, () => true),
    ]);
  });

  it("leaves the places of waiting siblings to other calls", async () => {
    const { caller, server } = await served(cachingServer(), { concurrency: 2 });
    await Promise.all([...times(3, (seed) => caller(seed).text(HISTORY)), caller().text(HELLO)]);
    expect(server.requests.slice(0, 2).map(({ body }) => body.messages)).toContainEqual(HELLO);
  });

  it("holds back no short prompt, no warm one, and none to a server that tells of no cache", async () => {
    for (const [caches, first, then] of [
      [true, HELLO, HELLO],
      [true, HISTORY, HISTORY],
      [false, HISTORY, ask("Other. ".repeat(900))],
    ] as const) {
      let release = () => {};
      const allIn = new Promise<void>((resolve) => {
        release = resolve;
      });
      const handler = caches ? cachingServer() : () => "Hi";
      const { caller, server } = await served(async (request) => {
        if (request.index === 3) release();
        if (request.index > 0) await allIn;
        return handler(request);
      });
      await caller(9).text(first);
      await Promise.all(times(3, (seed) => caller(seed).text(then)));
      expect(server.peak()).toBe(3);
    }
  });

  it("lets the siblings go when the first call fails", async () => {
    const { caller } = await served([httpError(400, "Filtered", { code: "content_filter" }), "Hi"]);
    expect(await outcomes(times(3, (seed) => caller(seed).text(HISTORY)))).toEqual(["Error", "Hi", "Hi"]);
  });
});

it("sends a schema that is asked for first in the one system message, and nothing after the conversation", async () => {
  const { caller, server } = await served(['{"done": true}']);
  for (const messages of [HISTORY.slice(0, 2), HISTORY.slice(1, 2)])
    await caller().object(messages, z.object({ done: z.boolean() }), { schemaFirst: true });
  expect(server.requests.map(({ body }) => textsOf(body))).toEqual([
    [expect.stringMatching(/^You work.*"done"/s), "Turn 0."],
    [expect.stringMatching(/^Reply with.*"done"/s), "Turn 0."],
  ]);
});

describe("hints for the cache", () => {
  it("give siblings one key, another task another, and a short prompt none", async () => {
    const { caller, server } = await served(["Hi"]);
    await caller(1).text(cued("a"));
    await caller(2).text(cued("b"));
    await caller(1, { scope: "other" }).text(cued("a"));
    await caller(1).text(HELLO);
    const [first, sibling, other, short] = server.requests.map(({ body }) => body.prompt_cache_key);
    expect([sibling, other === first, short]).toEqual([first, false, undefined]);
    expect(first).toMatch(/^\w{1,64}$/);
  });

  it("are at most four marks for Claude", async () => {
    const { url, requests } = await mockEndpoint(["Hi"]);
    await job({ id: "openai:anthropic/claude-sonnet-5-5", baseUrl: url }).caller().text(cued("Go."));
    const { messages, cache_control } = requests[0].body;
    expect(messages.map(({ content }) => Object(content[0]).cache_control?.type)).toEqual([
      "ephemeral",
      undefined,
      undefined,
      "ephemeral",
      "ephemeral",
      undefined,
    ]);
    expect(cache_control).toEqual({ type: "ephemeral" });
  });

  it.each([true, false])("are dropped for a server that rejects them (by name: %s)", async (named) => {
    const { url, requests } = await mockEndpoint(({ body }) => {
      const hint = /prompt_cache_\w+/.exec(JSON.stringify(body))?.[0];
      return hint ? httpError(400, named ? `Unknown name "${hint}"` : "Bad request") : "Hi";
    });
    const { caller } = job({ id: "openai:gpt-6-luna", baseUrl: url });
    expect([await caller(1).text(HISTORY), await caller(2).text(HISTORY), requests.length]).toEqual(["Hi", "Hi", 4]);
  });
});

describe("the bill", () => {
  const usage = {
    ...{ prompt_tokens: 100_000, completion_tokens: 1000, total_tokens: 111_000 },
    prompt_tokens_details: { cached_tokens: 80_000, cache_write_tokens: 10_000 },
  };

  it("has each kind of token at its price, and the budget follows it", async () => {
    const pricesFile = join(scratchFolder(), "prices.json");
    writeFileSync(pricesFile, '{"openai:test": {"input": 10, "cachedInput": 1, "cacheWrite": 20, "output": 100}}');
    const { caller, models } = await served([{ content: "Hi", usage }], { pricesFile, maxCost: 2, concurrency: 1 });
    expect(await outcomes(times(3, (seed) => caller(seed).text(HELLO)))).toEqual(["Hi", "Hi", "budget"]);
    expect(models.cost()).toEqual({
      ...{ modelCalls: 2, inputTokens: 200_000, cachedInputTokens: 160_000, cacheWriteTokens: 20_000 },
      ...{ outputTokens: 22_000, thinkingTokens: 20_000, usd: expect.closeTo(2 * (0.1 + 0.08 + 0.2 + 1.1)) },
    });
  });

  it("warns of a model that the prices file misses, as by a slip in its name", async () => {
    const pricesFile = join(scratchFolder(), "prices.json");
    const warned = async (id: string) => {
      writeFileSync(pricesFile, JSON.stringify({ [id]: { input: 1, output: 1 } }));
      const { model, models, warnings } = await served([], { pricesFile });
      models.price(model, { modelCalls: 1, inputTokens: 1, outputTokens: 1 });
      return warnings();
    };
    expect(await warned("test")).toEqual([expect.stringContaining('has no "openai:test"')]);
    expect(await warned("openai:test")).toEqual([]);
  });

  it("is at the flex tier's rates only where the server took that tier", async () => {
    const usd = async (serviceTier: "flex" | undefined, takes: boolean) => {
      const { url, requests } = await mockEndpoint(({ body }) =>
        body.service_tier && !takes ? httpError(400, "Invalid service_tier argument") : { content: "Hi", usage },
      );
      const { caller, models } = job({ id: "openai:gpt-6-sol", baseUrl: url }, { serviceTier });
      await caller().text(HELLO);
      expect(requests[0].body.service_tier).toBe(serviceTier);
      return Number(models.cost().usd);
    };
    const listed = await usd(undefined, true);
    expect(listed).toBeCloseTo(0.02 + 0.016 + 0.025 + 0.11);
    expect([await usd("flex", true), await usd("flex", false)]).toEqual([expect.closeTo(listed / 2), listed]);
  });

  it("is estimated with a cached share, and many short calls are not priced as one long one", () => {
    const { models } = job({ id: "sim" });
    const expected = { modelCalls: 999, inputTokens: 10e6, outputTokens: 0 };
    const prices = (id: string) => [expected, withCachedShare(expected, 0.9)].map((each) => models.price({ id }, each));
    expect(prices("openai:gpt-6-sol")).toEqual([expect.closeTo(20), expect.closeTo(1.8 + 2.5)]);
    expect(prices("openai:gpt-4o")).toEqual([expect.closeTo(25), expect.closeTo(11.25 + 2.5)]);
    expect(prices("anthropic:claude-haiku-4-5")).toEqual([expect.closeTo(10), expect.closeTo(0.9 + 1.25)]);
  });
});
