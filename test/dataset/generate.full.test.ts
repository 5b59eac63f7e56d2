import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import type { Generated } from "../../src/dataset/generate/generate.js";
import { readLogs } from "../../src/logs/read.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { generate } from "../support/requests.js";
import { scratchFolder, suiteFolder } from "../support/scratch.js";
import { alter, filesIn, generateRelay, readJson, relayJob, relayRequest, relayScript, relayTasks } from "./support.js";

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
