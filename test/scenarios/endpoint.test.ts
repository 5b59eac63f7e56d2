import { scenarioTasks, simulatedModel } from "butfor/scenarios";
import { magenticOne } from "butfor/systems";
import { describe, expect, it, onTestFinished } from "vitest";
import { factsPrompt } from "../../systems/magentic-one/prompts.js";
import { testEngine } from "../support/engine.js";
import { OUTAGES, type SimEndpointOptions, startSimEndpoint } from "../support/sim-endpoint.js";
import { slipsOf } from "../support/slips.js";

const [task] = scenarioTasks("word");
const messages = [{ role: "user", content: factsPrompt(task.question) }];

async function serve(options: SimEndpointOptions = {}) {
  const endpoint = await startSimEndpoint(options);
  onTestFinished(endpoint.close);
  const post = (body: object) =>
    fetch(`${endpoint.url}/chat/completions`, {
      method: "POST",
      body: JSON.stringify({ model: "sim", messages, ...body }),
    });
  return { ...endpoint, post };
}

describe("the simulated endpoint", () => {
  it("honours the seed, the temperature and the settings in the model's name, and counts repeats", async () => {
    const { post, stats } = await serve({ latencyMs: 5 });
    for (const [seed, temperature] of [
      [7, 1],
      [8, 1],
      [8, 0],
      [7, 1],
    ]) {
      const { choices, model } = await (await post({ model: "sim:slip=0.9", seed, temperature })).json();
      const direct = await simulatedModel({ slipRate: 0.9, temperature }).invoke(messages, { seed });
      expect([choices[0].message.content, model]).toEqual([direct.text, "sim:slip=0.9"]);
    }
    expect(stats()).toMatchObject({ requests: 4, answered: 4, repeats: 1, peakInFlight: 1 });
    expect(stats().busyMs).toBeGreaterThan(0);
  });

  it("answers bad settings and foreign prompts with HTTP 400", async () => {
    const { post } = await serve();
    expect((await post({ model: "sim:slip=9" })).status).toBe(400);
    const refused = await post({ messages: [{ role: "user", content: "Hello" }] });
    expect([refused.status, (await refused.json()).error.message]).toEqual([
      400,
      expect.stringContaining("openai:NAME"),
    ]);
  });

  it("inflicts every kind of outage, on the same requests in any order", async () => {
    const seeds = Array.from({ length: 60 }, (_, seed) => seed);
    const outcomes = [];
    for (const order of [seeds, seeds.toReversed()]) {
      const { post, stats } = await serve({ outageRate: 0.6, hangMs: 20 });
      const attempt = async (seed: number) => {
        const response = await post({ seed });
        await response.json();
        return response.status;
      };
      const results = await Promise.all(order.map(async (seed) => [seed, await attempt(seed).catch(() => "broken")]));
      outcomes.push(Object.fromEntries(results));
      expect(OUTAGES.filter((outage) => stats().outages[outage] === 0)).toEqual([]);
    }
    expect(outcomes[1]).toEqual(outcomes[0]);
    expect(new Set(Object.values(outcomes[0]))).toEqual(new Set([200, 429, 500, 503, "broken"]));
  });

  it("serves a recording whose slips can be read back", async () => {
    const reported: string[] = [];
    const { url } = await serve({ onSlip: ({ kind }) => reported.push(kind) });
    const engine = testEngine({ system: magenticOne, model: simulatedModel() });
    const settings = { model: { id: "openai:sim:slip=1", baseUrl: url } };
    const run = await engine.record(task, { settings });
    expect(reported.length).toBeGreaterThan(0);
    expect(slipsOf(engine.store, run).map(({ kind }) => kind)).toEqual(reported);
  });
});
