import { scenarioTasks, simulatedModel } from "butfor/scenarios";
import { magenticOne } from "butfor/systems";
import { describe, expect, it } from "vitest";
import { findSimulatedModel } from "../../scenarios/sim/ids.js";
import { askJudge } from "../../src/scoring/judge.js";
import { factsPrompt } from "../../systems/magentic-one/prompts.js";
import { testEngine } from "../support/engine.js";

const [task] = scenarioTasks("word");
const prompt = [{ role: "user", content: factsPrompt(task.question) }];
const SEEDS = Array.from({ length: 40 }, (_, seed) => seed);
const repliesOf = (model) => Promise.all(SEEDS.map(async (seed) => (await model.invoke(prompt, { seed })).text));
const inputError = (message: RegExp) =>
  expect.objectContaining({ code: "input", message: expect.stringMatching(message) });

describe("the simulated model", () => {
  it("is a function of its messages and seed, and of its messages alone at temperature 0", async () => {
    const replies = await repliesOf(simulatedModel());
    expect(await repliesOf(simulatedModel())).toEqual(replies);
    expect(new Set(replies).size).toBeGreaterThan(4);
    expect(new Set(await repliesOf(simulatedModel({ temperature: 0 }))).size).toBe(1);
  });

  it("answers alike whether a schema comes first or last, and when it is asked again", async () => {
    const schema = 'Reply with one JSON object, and nothing else, that satisfies this JSON schema:\n{"type":"object"}';
    const first = [{ role: "system", content: `Work.\n\n${schema}` }, ...prompt];
    const last = [{ role: "system", content: "Work." }, ...prompt, { role: "user", content: schema }];
    const retry = [
      { role: "assistant", content: "?" },
      { role: "user", content: "That reply cannot be used: no JSON." },
    ];
    for (const seed of SEEDS.slice(0, 8)) {
      const replies = [first, last, [...first, ...retry]].map((one) => simulatedModel().invoke(one, { seed }));
      expect(new Set((await Promise.all(replies)).map(({ text }) => text)).size).toBe(1);
    }
  });

  it("gives the same reply, usage and name through LangChain's callbacks", async () => {
    const model = simulatedModel({ slipRate: 0.2 });
    let ends = 0;
    const watched = await model.invoke(prompt, { seed: 5, callbacks: [{ handleLLMEnd: () => ends++ }] });
    const plain = await model.invoke(prompt, { seed: 5 });
    expect(watched.text).toBe(plain.text);
    expect(watched.usage_metadata).toEqual(plain.usage_metadata);
    expect(plain.usage_metadata.input_tokens).toBe(Math.ceil(prompt[0].content.length / 4));
    expect(plain.response_metadata.model_name).toBe("sim:slip=0.2");
    await expect.poll(() => ends).toBe(1);
  });

  it("reports exactly the replies that slip, and words them like the others", async () => {
    const slips = new Set<number>();
    const replies = await repliesOf(simulatedModel({ slipRate: 0.6, onSlip: ({ seed }) => slips.add(seed) }));
    const sound = await repliesOf(simulatedModel({ slipRate: 0 }));
    const substance = (text: string) => `${text.match(/\d+/g)} ${text.split("\n").length}`;
    expect(SEEDS.filter((seed) => substance(replies[seed]) !== substance(sound[0]))).toEqual([...slips]);
    expect(slips.size).toBeGreaterThan(5);
    const wordsOf = (texts: string[]) => new Set(texts.join().match(/[a-z]+/gi));
    expect([...wordsOf(replies)].filter((word) => !wordsOf(sound).has(word))).toEqual([]);
  });

  it("refuses other tasks and other prompts, and says how to name a real model", async () => {
    const refusal = inputError(/--model openai:NAME.*--base-url/);
    const engine = testEngine({ system: magenticOne, model: simulatedModel() });
    await expect(engine.record({ id: "other", question: "What is 2 + 2?", gold: "4" })).rejects.toEqual(refusal);
    await expect(simulatedModel().invoke("Hello")).rejects.toEqual(refusal);
  });

  it.each([
    ["29", "29 sacks", true],
    ["1080", "It is $1,080.", true],
    ["29", "29 or 30", false],
    ["Belric Annex", "The answer is Belric Annex.", true],
    ["Belric Annex", "belric annex", true],
    ["Belric Annex", "Balric Annex", false],
  ])("as a judge, holds %s against %s", async (gold, answer, verdict) => {
    const engine = testEngine({ system: magenticOne, model: simulatedModel() });
    const asker = { model: { id: "test" }, temperature: 1, scope: "judge", seed: 0, keepPrompts: false };
    expect(await askJudge(engine.models.caller(asker), task.question, gold, answer)).toBe(verdict);
  });
});

describe("model ids", () => {
  it("reads the settings, and leaves other models alone", async () => {
    const model = findSimulatedModel("sim:miss=0.5,slip=0.25", 1);
    expect((await model.invoke(prompt)).response_metadata.model_name).toBe("sim:slip=0.25,miss=0.5");
    expect(await repliesOf(findSimulatedModel("sim", 1))).toEqual(await repliesOf(simulatedModel()));
    expect(findSimulatedModel("openai:sim", 1)).toBeUndefined();
    expect(findSimulatedModel("simple", 1)).toBeUndefined();
  });

  it.each(["sim:", "sim:slip", "sim:slip=", "sim:slip=2", "sim:slip=-1", "sim:speed=1", "sim:slip=0,slip=1"])(
    "refuses %s",
    (id) => expect(() => findSimulatedModel(id, 1)).toThrow(inputError(/sim:slip=0.1,miss=0.5/)),
  );

  it("refuses a rate that is no probability", () => {
    expect(() => simulatedModel({ slipRate: Number.NaN })).toThrow(inputError(/slipRate/));
  });
});
