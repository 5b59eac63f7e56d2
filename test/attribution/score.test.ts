import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { accuracy } from "../../src/attribution/metrics.js";
import { scorePredictions } from "../../src/attribution/score.js";
import { parsePredictions } from "../../src/logs/predictions.js";
import { jsonLines } from "../files/records/folder.js";
import { block, chatLog, logFolder, logsOf, orchestratedLog, rootCause } from "../logs/samples.js";
import { butfor } from "../support/cli.js";

async function score(logs, text) {
  const { comparison, ...rest } = scorePredictions(await logsOf(logs), [parsePredictions(text, "p.txt")], true);
  return { ...comparison[0], ...rest };
}

const corrects = (accuracies) => Object.values(accuracies).map(({ correct }) => correct);

describe("score", () => {
  it("counts 10 as wrong for a label of 1, where the benchmark's script counts it right", async () => {
    const result = await score({ "1.json": chatLog() }, block("1.json", "B_Expert", 10));
    expect(result).toMatchObject({ agent: { correct: 0 }, step: { correct: 0 }, impossible: 1 });
    expect(corrects(result.upstream)).toEqual([1, 1]);
  });

  it.each([
    ["p.csv", "file;agent;step\n1.json;B;1\n9.json;B;1", [], [1]],
    [
      "p.jsonl",
      jsonLines({ question_ID: "q1", mistake_agent: "B", mistake_step: 2 }, { file: "9.json", agent: "B", step: 1 }),
      ["--step-base", "1"],
      [1],
    ],
    ["p.txt", block("1.json", "B", 2) + block("9.json", "B", 2), ["--step-base", "1"], [1]],
    [
      "p.json",
      [
        { ...rootCause("q1", 2), failures: [{ failure_id: 2, step_number: 2, failed_agent: "B" }] },
        rootCause("9.json", 1),
      ],
      [],
      [1],
    ],
    ["p.csv", "file,annotator,agent,step\n1.json,log,B,3\n1.json,second,B,1\n9.json,second,B,1", [], [0, 1]],
  ])("reads annotations in %s as predictions (%#)", async (name, content, flags, right) => {
    const folder = logFolder({ "logs/1.json": chatLog(), [name]: content });
    const { stdout } = await butfor(["score", folder, "--predictions", join(folder, name), "--json", ...flags]);
    const { comparison, unmatched } = JSON.parse(stdout);
    expect([comparison.map(({ joint }) => joint.correct), unmatched]).toEqual([right, ["9.json"]]);
  });

  it("reads what that script cannot, and ignores case where it does not", async () => {
    const text = `${block("1.json", "b", 1)}Prediction for 2.json:\n**Agent Name:** B\nStep Number: 1`;
    const result = await score({ "1.json": chatLog(), "2.json": chatLog() }, text);
    expect([result.joint.correct, ...corrects(result.upstream)]).toEqual([2, 0, 1]);
  });

  it("counts a missing prediction as wrong, and leaves out a log with no label", async () => {
    const logs = {
      "1.json": chatLog(),
      "2.json": chatLog(),
      "3.json": chatLog(),
      "4.json": chatLog({ mistake_agent: null, mistake_step: null }),
    };
    const result = await score(
      logs,
      block("1.json", "B", 3) + block("2.json", "A", 1) + block("4.json", "A", 1) + block("9.json", "B", 1),
    );
    expect(result).toMatchObject({ total: 3, missing: 1, unmatched: ["9.json"], unlabelled: ["4.json"] });
    expect(corrects([result.agent, result.step, result.joint])).toEqual([1, 1, 0]);
    expect(corrects(result.tolerance)).toEqual([1, 2, 2, 2, 2]);
    expect(result.agents).toEqual([
      { agent: "B", predicted: 1, actual: 3, correct: 1 },
      { agent: "A", predicted: 1, actual: 0, correct: 0 },
    ]);
    expect(JSON.parse(JSON.stringify(result))).toEqual(result);
  });

  it("breaks the figures down by five levels of length", async () => {
    const logs = Object.fromEntries(
      [17, 18, 29, 91, 92].map((length) => [`${length}.json`, orchestratedLog({}, length)]),
    );
    const { byLength } = await score(logs, block("18.json", "WebSurfer", 2));
    expect(byLength.map(({ to, total, step }) => [to, total, step.percent])).toEqual([
      [17, 1, 0],
      [29, 2, 50],
      [49, 0, null],
      [91, 1, 0],
      [null, 1, 0],
    ]);
  });

  it("says how often a prediction lies in C(τ)", async () => {
    const proved = chatLog({ decisive_errors: [1, 3].map((step) => ({ step, agent: "B" })) });
    const logs = { "1.json": proved, "2.json": proved, "3.json": chatLog() };
    const result = await score(logs, block("1.json", "B", 3) + block("2.json", "A", 3) + block("3.json", "B", 1));
    expect(result.decisive).toMatchObject({ total: 2, correct: 1, percent: 50 });
  });

  it("gives the baselines", async () => {
    const late = orchestratedLog({ mistake_agent: "Orchestrator", mistake_step: "3" }, 10);
    const { baselines } = await score({ "1.json": orchestratedLog(), "2.json": orchestratedLog(), "3.json": late }, "");
    expect(baselines.random.step.correct).toBeCloseTo(1 / 5 + 1 / 5 + 1 / 10);
    expect(baselines.random.agent.percent).toBeCloseTo(50);
    expect(baselines.constantStep).toMatchObject({ value: 2, agent: { correct: 2 }, step: { correct: 2 } });
    expect(baselines.constantAgent).toMatchObject({ value: "WebSurfer", agent: { correct: 2 } });
  });

  it("gives Wilson's interval", () => {
    const rounded = (correct, total) => accuracy(correct, total).interval.map((bound) => Number(bound.toFixed(2)));
    expect([rounded(81, 263), rounded(0, 20)]).toEqual([
      [25.53, 36.62],
      [0, 16.11],
    ]);
  });

  it("matches a name to one log, or to none, and never guesses between subsets", async () => {
    const both = { "chat/1.json": chatLog(), "led/1.json": orchestratedLog() };
    await expect(score(both, block("1.json", "B", 1))).rejects.toThrow(/line 1: "1.json" fits both/);
    await expect(score(both, block("other/1.json", "B", 1))).rejects.toThrow(/No prediction in p.txt/);
    const text = block("chat/1.json", "B", 1) + block("Hand-Crafted/q1.json", "WebSurfer", 2);
    expect((await score(both, text)).bySubset.map(({ joint }) => joint.correct)).toEqual([1, 1]);
    const rows = { "rows.jsonl": jsonLines(chatLog(), chatLog({ question_ID: "q2" })) };
    expect((await score(rows, block("q2.json", "B", 1))).joint.correct).toBe(1);
  });

  it("compares several files in one table, and goes on past a bad log", async () => {
    const logs = logFolder({ "1.json": chatLog(), "2.json": "{" });
    const folder = logFolder({
      "good.txt": block("1.json", "B", 1),
      "bad.txt": block("1.json", "A", 4),
      "notes.txt": "Hello",
    });
    const run = (...names) => butfor(["score", logs, "--predictions", ...names.map((name) => join(folder, name))]);
    const { code, stdout, stderr } = await run("good.txt", "bad.txt");
    expect([code, stderr]).toEqual([0, expect.stringMatching(/left out: .*2\.json/)]);
    expect(stdout).toMatch(/good\.txt +100\.00.*\nbad\.txt +0\.00.*\nrandom guess .*\nalways step 1 .*\nalways B /);
    expect(await run("notes.txt")).toMatchObject({ code: 2, stderr: expect.stringContaining("holds no prediction") });
  });
});
