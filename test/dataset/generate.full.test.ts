import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { UNEXPLAINED } from "../../src/dataset/folder/log.js";
import type { Generated } from "../../src/dataset/generate/generate.js";
import { after, limitReached, limitsOf, NO_STREAKS } from "../../src/dataset/generate/streaks.js";
import { readLogs } from "../../src/logs/read.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { relay } from "../support/relay.js";
import { generate } from "../support/requests.js";
import { scratchFolder, suiteFolder } from "../support/scratch.js";
import {
  alter,
  filesIn,
  generateRelay,
  readJson,
  relayJob,
  relayRequest,
  relayScript,
  relayTasks,
  rowsIn,
  verifyRelay,
} from "./support.js";

describe("natural failures", () => {
  const folder = suiteFolder();
  let output: string;
  let store: string;
  let first: Generated;
  beforeAll(async () => {
    [output, store] = [folder(), folder()];
    first = await generateRelay(output, {}, { store });
  });

  it("blames the entry that first changes the figure", async () => {
    const { logs, unreadable } = await readLogs(output);
    expect([logs.map(({ file }) => file), unreadable]).toEqual([["1.json", "2.json", "3.json"], []]);
    for (const { history, gold, annotation, decisiveErrors, raw } of logs) {
      const step = history.findIndex(({ role, content }) => role !== "Clerk" && !content.includes(`figure=${gold}`));
      expect(annotation).toMatchObject({ step, agent: history[step].role });
      expect(decisiveErrors).toEqual([{ step, agent: history[step].role }]);
      expect(raw).toMatchObject({ origin: "natural", fix: { text: expect.stringContaining(`figure=${gold}`) } });
    }
  });

  it("gives every entry a name, which is not taken for a group chat's", async () => {
    const { logs } = await readLogs(output);
    for (const { raw, subset, history } of logs) {
      expect(raw.history.map(({ name }) => name)).toEqual(history.map(({ role }) => role));
      expect([subset, history[0].name]).toEqual(["Hand-Crafted", undefined]);
    }
  });

  it("gives the same folder at any concurrency, and spends nothing past the last log", async () => {
    const other = scratchFolder();
    const serial = await generateRelay(other, {}, { concurrency: 1 });
    expect(filesIn(other)).toEqual(filesIn(output));
    expect(first.cost).toEqual(serial.cost);
    expect(readJson(output, "dataset.json").contents.effort.usage.modelCalls).toBe(serial.cost.modelCalls);
  });

  it("gives the same folder when budgets keep stopping it, and pays for nothing twice", async () => {
    const [other, shared] = [scratchFolder(), scratchFolder()];
    const results = [];
    do results.push(await generateRelay(other, {}, { store: shared, maxCalls: 37 }));
    while (!results.at(-1).complete);
    expect(results.length).toBeGreaterThan(2);
    expect(results[0].stopped.cause).toBe("budget");
    expect(filesIn(other)).toEqual(filesIn(output));
    expect(results.reduce((calls, { cost }) => calls + cost.modelCalls, 0)).toBe(first.cost.modelCalls);
  });

  it("extends a dataset from its folder alone, and mends what a kill left behind", async () => {
    const other = scratchFolder();
    const part = await generateRelay(other, { count: 2 });
    rmSync(join(other, "logs/2.json"));
    writeFileSync(join(other, ".butfor-draft-1-half"), "{");
    const rest = await generateRelay(other);
    expect(filesIn(other)).toEqual(filesIn(output));
    expect(part.cost.modelCalls + rest.cost.modelCalls).toBe(first.cost.modelCalls);
    expect(await generateRelay(other, { count: 1 })).toMatchObject({ written: 3, cost: { modelCalls: 0 } });
  });

  it("makes the same dataset again from the store, with no model call", async () => {
    const other = scratchFolder();
    expect((await generateRelay(other, {}, { store })).cost.modelCalls).toBe(0);
    expect(filesIn(other)).toEqual(filesIn(output));
  });

  it("sends each candidate through dispatch as plain JSON, and keeps addresses out of the folder", async () => {
    const other = scratchFolder();
    const settings = settingsSchema.parse({ model: { id: "test", baseUrl: "http://127.0.0.1:9/v1" } });
    const copy = (value) => JSON.parse(JSON.stringify(value));
    let units = 0;
    await relayJob((job) => {
      const dispatch = async (unit, _, input) => {
        units++;
        return copy(await unit.run(job, copy(input)));
      };
      return generate({ ...job, dispatch }, relayRequest(other, { settings }));
    });
    expect(units).toBe(first.candidates);
    expect(filesIn(other)).toEqual(filesIn(output));
  });

  it("stops at a run that ends in an error, and later gives the same folder", async () => {
    const [other, shared] = [scratchFolder(), scratchFolder()];
    const { question } = readJson(output, "logs/2.json");
    const outage = (begins: string) => (prompt: string, seed: number) => {
      if (prompt.startsWith(begins) && prompt.includes(question))
        throw Object.assign(new Error("No."), { status: 400 });
      return relayScript()(prompt, seed);
    };
    for (const begins of [question, "You trace"]) {
      const stopped = await generateRelay(other, {}, { store: shared, script: outage(begins) });
      expect(stopped).toMatchObject({ written: 1, stopped: { cause: "error" } });
    }
    await generateRelay(other, {}, { store: shared });
    expect(filesIn(other)).toEqual(filesIn(output));

    const skipping = scratchFolder();
    const skipped = await generateRelay(skipping, { count: 2, skipErrors: true }, { script: outage(question) });
    expect(skipped.discarded).toContainEqual({ reason: "error", count: 1 });
    expect(readJson(skipping, "logs/2.json")).toEqual(readJson(output, "logs/3.json"));
    expect(filesIn(skipping)["README.md"]).toContain("kept ending in an error");
  });

  it("gives the same folder when some replays err for a while", async () => {
    const [other, asked] = [scratchFolder(), new Map<number, number>()];
    const script = (prompt: string, seed: number) => {
      asked.set(seed, (asked.get(seed) ?? 0) + 1);
      const isReplay = asked.size > 200 && !prompt.startsWith("You");
      if (isReplay && seed % 97 === 0 && asked.get(seed) <= 3) throw Object.assign(new Error("No."), { status: 400 });
      return relayScript()(prompt, seed);
    };
    for (
      let tries = 0;
      tries < 9 && (await generateRelay(other, {}, { store: `${other}-store`, script })).stopped;
      tries++
    );
    onTestFinished(() => rmSync(`${other}-store`, { recursive: true }));
    expect(Math.max(...asked.values())).toBeGreaterThan(3);
    expect(filesIn(other)).toEqual(filesIn(output));
  });

  it("never writes to a folder that holds something else", async () => {
    const before = filesIn(output);
    await expect(generateRelay(output, {}, { seed: 1 })).rejects.toThrow(/another dataset.*"seed"/);
    await expect(generateRelay(output, { tasks: relayTasks(29) })).rejects.toThrow(/"tasks"/);
    await expect(generateRelay(output, { inject: {} })).rejects.toThrow(/another dataset/);
    expect(filesIn(output)).toEqual(before);

    const other = scratchFolder();
    writeFileSync(join(other, "dataset.json"), "{}");
    await expect(generateRelay(other)).rejects.toThrow(/holds other files/);
    await expect(generateRelay(join(other, "dataset.json"))).rejects.toMatchObject({ code: "input" });
    expect(filesIn(other)).toEqual({ "dataset.json": "{}" });
  });

  it("does not take a user's file in logs/ for the next log", async () => {
    const other = scratchFolder();
    await generateRelay(other, { count: 1 }, { store });
    writeFileSync(join(other, "logs/2.json"), "mine");
    await expect(generateRelay(other, {}, { store })).rejects.toThrow(/logs\/2.json .* not part of/);
    rmSync(join(other, "logs/2.json"));
    await generateRelay(other, {}, { store });
    expect(filesIn(other)).toEqual(filesIn(output));
  });

  it("does not build on altered evidence", async () => {
    const other = scratchFolder();
    await generateRelay(other, { count: 1 }, { store });
    alter(other, "evidence/1.json.gz", ({ task }) => Object.assign(task, { gold: "7" }));
    await expect(generateRelay(other, {}, { store })).rejects.toThrow(/evidence\/1.json.gz .* altered/);
  });
});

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
