import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { UNEXPLAINED } from "../../src/dataset/folder/log.js";
import { scratchFolder } from "../support/scratch.js";
import { filesIn, generateRelay, readJson, relayScript, relayTasks, rowsIn, verifyRelay } from "./support.js";

describe("injected failures", () => {
  const inject = { only: ["changed-figure"] };

  it("labels the planted step, and says so only outside the logs", async () => {
    const output = scratchFolder();
    await generateRelay(output, { inject, count: 6 }, { script: relayScript(0) });
    const rows = rowsIn(output, "data");
    expect(new Set(rows.map(({ agent }) => agent)).size).toBeGreaterThan(1);
    for (const { step, steps, log, fault } of rows) {
      expect([fault, steps.findIndex(({ planted }) => planted)]).toEqual(["changed-figure", step]);
      expect(readFileSync(join(output, log), "utf8")).not.toMatch(/planted|fault|changed-figure|manual|by hand/);
      expect(readJson(output, log)).toMatchObject({
        ...{ origin: "injected", rule: "curve-first", kind: "slip", certified: true, open: [], flags: [] },
        mistake_reason: "It changes the figure that it was given.",
      });
    }
    const splits = ["train", "validation", "test"].map((split) => rowsIn(output, `data/${split}`));
    const questions = splits.flatMap((split) => [...new Set(split.map(({ question }) => question))]);
    expect(new Set(questions).size).toBe(questions.length);
    for (const pair of rowsIn(output, "pairs")) {
      expect(JSON.parse(pair.input)[0].content).toBe(pair.question);
      expect(pair.fix).toContain(pair.question.split(" ").at(-1));
      expect(pair.wrong_action).not.toContain(pair.question.split(" ").at(-1));
    }
    expect((await verifyRelay(output)).verified).toBe(true);
  });

  it("does not blame an earlier slip that the run got over", async () => {
    // The first runner mostly mumbles. The second then often mishears, but a run in which it does not still succeeds.
    const script = (prompt: string, seed: number) => {
      if (prompt.startsWith("You")) return relayScript(0)(prompt, seed);
      const isFirst = !prompt.includes("\n");
      const isSecond = prompt.split("\n").length === 2;
      const reply = relayScript(isSecond && prompt.includes("mumble") ? 0.5 : 0)(prompt, seed);
      return isFirst && seed % 4 > 0 ? `${reply} mumble` : reply;
    };
    const output = scratchFolder();
    const late = { extra: [{ name: "late", find: "=", replace: "=9", turns: ["report"] }], only: ["late"] };
    await generateRelay(output, { inject: late, count: 4 }, { script });
    // The second runner heard right after all, so the run got over the mumble.
    const rows = rowsIn(output, "data");
    expect(rows.some(({ steps }) => steps[0].action.includes("mumble"))).toBe(true);
    for (const row of rows) expect([row.step, row.fault, row.steps[0].verdict]).toEqual([4, "late", "survived"]);
  });

  it("names no fault where the label is an earlier step, and the card counts it", async () => {
    // Each recording opens with a mumble. After one the anchor mostly gets it wrong, though not the first time.
    const asked = new Set<string>();
    const isFirst = (turn: string, prompt: string) => asked.size < asked.add(turn + /figure=\d+/.exec(prompt)).size;
    const script = (prompt: string, seed: number) => {
      if (prompt.startsWith("You")) return relayScript(0)(prompt, seed);
      const mishears =
        prompt.includes("Reply with one JSON") && !isFirst("report", prompt) && prompt.includes("mumble");
      const reply = relayScript(mishears ? 0.7 : 0)(prompt, seed);
      return !prompt.includes("\n") && isFirst("opening", prompt) ? `${reply} mumble` : reply;
    };
    const output = scratchFolder();
    const late = { extra: [{ name: "late", find: "=", replace: "=9", turns: ["report"] }], only: ["late"] };
    await generateRelay(output, { inject: late, count: 1 }, { script });
    const [{ step, fault, steps }] = rowsIn(output, "data");
    expect([step, fault, steps[4].planted]).toEqual([0, "", true]);
    expect(filesIn(output)["README.md"]).toContain("The label is an earlier step in 1,");
    expect((await verifyRelay(output)).problems).toEqual([]);
  });

  it("discards a fault that a run fails after only by chance", async () => {
    const harmless = { extra: [{ name: "chatter", find: "$", replace: " indeed" }], only: ["chatter"] };
    const output = scratchFolder();
    const fields = { inject: harmless, tasks: relayTasks(12), repeat: 1 };
    const result = await generateRelay(output, fields, { script: relayScript(0.3) });
    expect(result.written).toBe(0);
    const { plantings } = readJson(output, "dataset.json").contents.effort;
    expect(plantings.map((planting) => planting.result)).toEqual(["not-decisive", "recovered"]);
    expect(filesIn(output)["README.md"]).toMatch(/would have been wrong for (\d+) of \1 /);
  });

  it("gives one stock reason to planted and natural labels that the critic misses", async () => {
    const nothing = { mistake: false, critique: "", suspects: [], reason: "" };
    const blind = (rate: number) => (prompt: string, seed: number) =>
      /^You (review|trace)/.test(prompt) ? nothing : relayScript(rate)(prompt, seed);
    const [natural, injected] = [scratchFolder(), scratchFolder()];
    await generateRelay(natural, { count: 1 }, { script: blind(0.08) });
    await generateRelay(injected, { count: 1, inject }, { script: blind(0) });
    const [a, b] = [natural, injected].map((output) => readJson(output, "logs/1.json"));
    expect([a.mistake_reason, b.mistake_reason]).toEqual([UNEXPLAINED, UNEXPLAINED]);
    expect(Object.keys(a)).toEqual(Object.keys(b));
  });
});
