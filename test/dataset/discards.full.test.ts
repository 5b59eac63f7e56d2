import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { after, limitReached, limitsOf, NO_STREAKS } from "../../src/dataset/generate/streaks.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { relay } from "../support/relay.js";
import { scratchFolder } from "../support/scratch.js";
import { filesIn, generateRelay, readJson, relayScript, relayTasks, rowsIn, verifyRelay } from "./support.js";

describe("what cannot be had", () => {
  it("stops when the tasks or its patience run out, and counts every discard", async () => {
    const [output, options] = [scratchFolder(), { script: relayScript(0) }];
    const fields = { tasks: relayTasks(2), repeat: 3 };
    expect(await generateRelay(output, fields, options)).toMatchObject({
      written: 0,
      discarded: [{ reason: "succeeded", count: 6 }],
      stopped: { cause: "tasks", message: expect.stringContaining("--repeat") },
      cost: { modelCalls: 18 },
    });
    const endless = { tasks: { name: "endless", at: (index) => relayTasks(index + 1)[index] }, patience: 11 };
    expect(await generateRelay(scratchFolder(), endless, options)).toMatchObject({
      candidates: 11,
      stopped: { cause: "patience" },
    });
  });

  it.each([
    [{ labelling: { search: "fast" } }, /--search fast/],
    [{ labelling: { test: "single" } }, /--test single/],
    [{ settings: settingsSchema.parse({ model: { id: "test" }, temperature: 0 }) }, /temperature 0/],
    [{ inject: { only: ["typo"] } }, /no fault "typo"/],
    [{ tasks: [] }, /no tasks/],
  ])("refuses %j before it makes a folder", async (fields, message) => {
    const output = join(scratchFolder(), "new");
    await expect(generateRelay(output, fields)).rejects.toThrow(message);
    expect(existsSync(output)).toBe(false);
  });

  it("keeps failures with no decisive error out of the labelled set", async () => {
    const output = scratchFolder();
    const fields = { tasks: relayTasks(1, { gold: "unreachable" }), repeat: 1 };
    expect(await generateRelay(output, fields, { script: relayScript(0) })).toMatchObject({
      written: 0,
      unlabelled: 1,
    });
    expect(rowsIn(output, "unlabelled")).toMatchObject([
      { why: "uncertified", open: expect.stringContaining("a blind spot there") },
    ]);
    expect(rowsIn(output, "data")).toEqual([]);
    expect((await verifyRelay(output)).verified).toBe(true);
  });

  it("gives up on a team whose failures it pays to label, and that give no log", async () => {
    const limits = limitsOf({ count: 1000 });
    const streaks = Array<"none">(25).fill("none").reduce(after, NO_STREAKS);
    expect([limitReached(streaks, limits), limitReached(after(streaks, "blind-spot"), limits)]).toEqual([
      "labelled",
      undefined,
    ]);
  });

  it("blames no entry that a system's log gives to another agent", async () => {
    const write = ({ steps }) => ({
      history: steps.map(({ action }) => ({ role: "Clerk", content: JSON.stringify(action) })),
      entryOfStep: steps.map(({ step }) => step),
    });
    const system = { ...relay, logs: { subset: "Hand-Crafted", write } };
    const fields = { systems: [{ system, options: { legs: 1 } }], tasks: relayTasks(6), repeat: 1 };
    const result = await generateRelay(scratchFolder(), fields, { system, script: relayScript(0.2) });
    expect([result.written, result.withoutEntry > 0]).toEqual([0, true]);
  });

  it("never moves a label from a step with no entry to its neighbour", async () => {
    const write = ({ steps }) => ({
      history: steps.slice(1).map(({ agent, action }) => ({ role: agent, content: JSON.stringify(action) })),
      entryOfStep: steps.map(({ step }) => (step === 0 ? null : step - 1)),
    });
    const system = { ...relay, logs: { subset: "Hand-Crafted", write } };
    const output = scratchFolder();
    const result = await generateRelay(
      output,
      { systems: [{ system, options: { legs: 2 } }] },
      { system, script: relayScript(0.2) },
    );
    const hidden = rowsIn(output, "data").filter(({ step }) => step === 0);
    expect(hidden.length).toBeGreaterThan(0);
    expect(result).toMatchObject({ written: 3, withoutEntry: hidden.length });
    for (const row of hidden) expect(row).toMatchObject({ log: "", mistake_step: "", agent: "Runner0" });
    expect(filesIn(output)["README.md"]).toContain(`has no entry in a log | ${hidden.length} |`);
  });
});

describe("runs that meet an obstacle", () => {
  /** A runner who passes on a wrong figure looks for a web that is not there. */
  const apply = async (state, action, context) => {
    if (!action.text.includes(`${state.question.split(" ").at(-1)} `)) await context.world.fetch("https://a.test/");
    return relay.turns.pass.apply(state, action, context);
  };
  const system = { ...relay, turns: { ...relay.turns, pass: { ...relay.turns.pass, apply } } };
  const fields = { systems: [{ system, options: { legs: 2 } }], tasks: relayTasks(1), repeat: 1, count: 1 };

  it("are discarded before any replay, unless they are asked for", async () => {
    const [output, kept, store] = [scratchFolder(), scratchFolder(), scratchFolder()];
    const options = { system, store, script: relayScript(1) };
    expect(await generateRelay(output, fields, options)).toMatchObject({
      written: 0,
      unlabelled: 0,
      discarded: [{ reason: "flagged", count: 1 }],
      cost: { modelCalls: 3 },
    });
    expect(filesIn(output)["README.md"]).toContain("something missing | 1 |");
    await expect(generateRelay(output, { ...fields, keepFlagged: true }, options)).rejects.toThrow(/"keepFlagged"/);
    const labelled = await generateRelay(kept, { ...fields, keepFlagged: true }, options);
    expect(labelled.cost.modelCalls).toBeGreaterThan(0);
    expect(labelled).toMatchObject({ written: 0, unlabelled: 0, discarded: [{ reason: "flagged", count: 1 }] });
  });

  it("do not count as failures of a planted fault", async () => {
    const output = scratchFolder();
    const inject = { extra: [{ name: "nine", find: "=", replace: "=9", turns: ["pass"] }], only: ["nine"] };
    const result = await generateRelay(output, { ...fields, inject, repeat: 4 }, { system, script: relayScript(0) });
    expect(result.written).toBe(0);
    expect(readJson(output, "dataset.json").contents.effort.plantings).toMatchObject([{ result: "flagged" }]);
  });
});
