import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import type { Generated } from "../../src/dataset/generate/generate.js";
import { queueAt } from "../../src/queue/queue.js";
import { label } from "../../src/runs/label.js";
import { record } from "../../src/runs/record.js";
import { hashOfModule } from "../../src/scoring/user-scorer.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { filesIn, generateRelay, relayJob, relayRequest, relayScript, relayTasks } from "../dataset/support.js";
import { httpError, mockEndpoint } from "../support/mock-endpoint.js";
import { lacksRedis, startRedis } from "../support/redis.js";
import { relay } from "../support/relay.js";
import { relayReply } from "../support/relay-module.js";
import { generate, validate } from "../support/requests.js";
import { scratchFolder, suiteFolder } from "../support/scratch.js";
import { breakableLink, relayWorker, suiteRedis, until } from "./support.js";

/** The relay's script, with a count of its calls and a hook before each. */
function counted(before: (call: number) => unknown = () => {}) {
  const seeds: number[] = [];
  const script = async (prompt: string, seed: number) => {
    await before(seeds.push(seed));
    return relayScript()(prompt, seed);
  };
  return { script, seeds };
}

describe.skipIf(lacksRedis())("jobs on workers", () => {
  const redis = suiteRedis();
  const folder = suiteFolder();
  const TWO = { count: 2 };
  /** This coordinator has no model, so it can make no call itself. */
  const queued = (options = {}) => ({ queue: queueAt(redis.url()), findModel: undefined, ...options });
  let dataset: Record<string, string>;
  let alone: Generated;
  beforeAll(async () => {
    const output = folder();
    alone = await generateRelay(output, TWO, { store: folder() });
    dataset = filesIn(output);
  });

  it("hold to one budget in calls, tokens or dollars, and pay for nothing twice", async () => {
    const [output, store, pricesFile] = [scratchFolder(), scratchFolder(), join(scratchFolder(), "prices.json")];
    writeFileSync(pricesFile, JSON.stringify({ test: { input: 1000, output: 1000 } }));
    const { script, seeds } = counted();
    for (const _ of [1, 2]) relayWorker(redis.url(), { script });
    const run = (budget) => generateRelay(output, TWO, queued({ store, ...budget }));

    const byCalls = await run({ maxCalls: 31 });
    expect([byCalls.stopped.cause, byCalls.cost.modelCalls, seeds.length]).toEqual(["budget", 31, 31]);
    const byTokens = await run({ maxTokens: 1 });
    const byCost = await run({ maxCost: 0.001, pricesFile });
    for (const { stopped, cost } of [byTokens, byCost]) {
      expect(stopped.cause).toBe("budget");
      expect(cost.modelCalls).toBeGreaterThan(0);
      expect(cost.modelCalls).toBeLessThanOrEqual(4);
    }
    expect(byCost.cost.usd).toBeCloseTo((byCost.cost.inputTokens + byCost.cost.outputTokens) / 1000);
    const costs = [byCalls, byTokens, byCost, await run({})].map(({ cost }) => cost);
    expect(filesIn(output)).toEqual(dataset);
    for (const field of ["modelCalls", "inputTokens", "outputTokens"]) {
      expect(costs.reduce((sum, cost) => sum + cost[field], 0)).toBe(alone.cost[field]);
    }
    expect([seeds.length, await redis.leftovers()]).toEqual([alone.cost.modelCalls, []]);
  });

  it("count the calls of a worker that goes silent, and take nothing from it once another has its job", async () => {
    const link = await breakableLink(redis.url());
    const [output, store] = [scratchFolder(), scratchFolder()];
    const warnings = [];
    const { script, seeds } = counted(async (call) => {
      if (call === 10) {
        link.cut();
        relayWorker(redis.url(), { script, leaseSeconds: 3 });
        await until(() => seeds.length > 10);
        link.mend();
      }
      if (call === 11) await until(() => silent.lines.some((line) => /given up/.test(line)));
    });
    const silent = relayWorker(link.url, { script, concurrency: 1, leaseSeconds: 2 });
    const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
    const { cost } = await generateRelay(output, { count: 1 }, queued({ store, maxCalls: 20, onEvent }));
    expect([seeds.length, cost.modelCalls]).toEqual([20, 20]);
    expect(seeds.length - new Set(seeds).size).toBe(1);
    expect(warnings).toContainEqual(expect.stringMatching(/went silent/));
  });

  it("keep what was paid for when an error, a stopped worker or Ctrl-C ends them", async () => {
    const [output, store] = [scratchFolder(), scratchFolder()];
    const interrupt = new AbortController();
    const { script, seeds } = counted(async (call) => {
      if (call === 20) throw Object.assign(new Error("Incorrect API key"), { status: 401 });
      if (call === 40) void first.stop().then(() => relayWorker(redis.url(), { script }));
      if (call === 60) interrupt.abort();
      if (call === 40 || call === 60) await delay(300);
    });
    const first = relayWorker(redis.url(), { script });
    const run = (options = {}) => generateRelay(output, TWO, queued({ store, ...options }));
    await expect(run()).rejects.toMatchObject({ code: "input", message: expect.stringMatching(/^Worker .*the key/) });
    await expect(run({ signal: interrupt.signal })).rejects.toMatchObject({ code: "interrupted" });
    expect(first.lines).toContainEqual(expect.stringMatching(/given up/));
    expect(seeds.length).toBeLessThan(alone.cost.modelCalls);
    await run();
    expect(filesIn(output)).toEqual(dataset);
    expect([seeds.length, await redis.leftovers()]).toEqual([alone.cost.modelCalls + 1, []]);
  });

  it("label and validate as one process does, and take turns at one task", async () => {
    const settings = settingsSchema.parse({ model: { id: "test" } });
    const request = { system: relay, options: { legs: 2 }, settings, tasks: relayTasks(1), repeat: 8 };
    const work = async (options) => {
      const store = scratchFolder();
      const { runs } = await relayJob((job) => record(job, request), { store, script: relayScript(0.3) });
      const failed = runs.flatMap(({ id, outcome }) => (outcome === "failure" ? [id] : [])).slice(0, 2);
      const events = [];
      const labelled = await relayJob((job) => label(job, { runs: failed }), {
        ...{ store, onEvent: (event) => events.push(event) },
        ...options,
      });
      const tested = await relayJob((job) => validate(job, { source: { runs: failed } }), { store, ...options });
      const parents = events.flatMap((event) => (event.type === "run" ? [event.parent] : []));
      return { results: [labelled, tested], parents, cost: events.findLast(({ type }) => type === "cost").cost };
    };
    for (const _ of [1, 2]) relayWorker(redis.url());
    const [here, there] = [await work({}), await work(queued())];
    expect(there.results).toEqual(here.results);
    expect(there.cost).toEqual(here.cost);
    expect(there.parents.toSorted()).toEqual(here.parents.toSorted());
    const turns = there.parents.filter((parent, index) => parent !== there.parents[index - 1]);
    expect(turns).toHaveLength(2);
  });

  it("all back off when one meets a rate limit", async () => {
    let limitedAt = 0;
    const endpoint = await mockEndpoint(async (request) => {
      if (request.index === 0) {
        await until(() => endpoint.requests.length === 2);
        limitedAt = performance.now();
        return httpError(429, "Rate limit reached.", {}, { "retry-after": "2" });
      }
      // The other worker's call lands once the pause is in Redis, so its next one is the one to watch.
      if (request.index === 1) await until(async () => (await redis.client().keys("*:pause")).length);
      return relayReply(request, 0);
    });
    for (const _ of [1, 2]) relayWorker(redis.url(), { concurrency: 1 });
    const settings = settingsSchema.parse({ model: { id: "openai:relay", baseUrl: endpoint.url } });
    await generateRelay(scratchFolder(), { settings, count: 4, patience: 4 }, queued());
    expect(endpoint.requests).toHaveLength(13);
    expect(endpoint.peak()).toBe(2);
    expect(endpoint.requests[2].at - limitedAt).toBeGreaterThanOrEqual(1990);
  });

  it("are refused by a worker that has another version of the system, or none", async () => {
    const { script, seeds } = counted();
    for (const [systems, has] of [
      [[{ ...relay, version: "2" }], "version 2"],
      [[], "no such system"],
    ]) {
      const worker = relayWorker(redis.url(), { systems, script });
      const refusal = new RegExp(`^Worker .+: The job needs relay version 1, and this worker has ${has}`);
      await expect(generateRelay(scratchFolder(), TWO, queued())).rejects.toThrow(refusal);
      await worker.stop();
    }
    expect([seeds, await redis.leftovers()]).toEqual([[], []]);
  });

  it.each([
    [{ release: "butfor 0.0.1 (store format 1)" }, /^Worker .+ runs butfor .+ comes from butfor 0.0.1/],
    [{ seed: "seven" }, /cannot read a job \(seed/],
    [{ input: { task: 7 } }, /input of a candidate job cannot be read/],
  ])("wait for a worker, which refuses %o", async (change, refusal) => {
    const warnings = [];
    const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
    const failed = generateRelay(scratchFolder(), { count: 1 }, queued({ onEvent })).catch((error) => error);
    await until(() => warnings.length > 0);
    expect(warnings).toEqual([expect.stringMatching(/^No worker is listening to Redis at 127.0.0.1:\d+,/)]);
    const key = `butfor:jobs:${await redis.client().lindex("butfor:jobs:wait", 0)}`;
    const order = JSON.parse(await redis.client().hget(key, "data"));
    await redis.client().hset(key, "data", JSON.stringify({ ...order, ...change }));
    relayWorker(redis.url());
    expect((await failed).message).toMatch(refusal);
    expect(await redis.leftovers()).toEqual([]);
  });

  it("load only the worker's own copies of scorer and fault modules", async () => {
    const [here, there] = [scratchFolder(), scratchFolder()];
    const sources = {
      "scorer.js": "export default ({ gold, answer }) => gold === answer;",
      "faults.js": 'export default [{ name: "nine", find: "figure=4", replace: "figure=9" }];',
    };
    for (const [name, source] of Object.entries(sources)) {
      writeFileSync(join(here, name), source);
      copyFileSync(join(here, name), join(there, name));
    }
    const [scorer, faults] = Object.keys(sources).map((name) => join(there, name));
    const path = join(here, "scorer.js");
    const fields = {
      count: 1,
      tasks: relayTasks(3, { scorer: { name: "module", path, hash: hashOfModule(path) } }),
      inject: { module: join(here, "faults.js"), only: ["nine"] },
    };
    const [expected, output, store] = [scratchFolder(), scratchFolder(), scratchFolder()];
    await generateRelay(expected, fields);
    const run = async (modules) => {
      const worker = relayWorker(redis.url(), { modules });
      return generateRelay(output, fields, queued({ store })).finally(worker.stop);
    };
    await expect(run([faults])).rejects.toThrow(/needs the module .*scorer.js.*--scorer FILE/);
    await expect(run([scorer])).rejects.toThrow(/needs the module .*faults.js.*--faults FILE/);
    expect(await run([scorer, faults])).toMatchObject({ written: 1 });
    expect(filesIn(output)).toEqual(filesIn(expected));
  });

  it("end with a clear error if Redis loses them, while the worker waits for it and goes on", async () => {
    let server = await startRedis();
    onTestFinished(() => server.stop());
    const [output, store] = [scratchFolder(), scratchFolder()];
    const { script } = counted(async (call) => {
      if (call !== 30) return;
      await server.stop();
      server = await startRedis({ port: server.port });
    });
    const worker = relayWorker(server.url, { script });
    const run = () =>
      relayJob((job) => generate(job, relayRequest(output, TWO)), queued({ store, queue: queueAt(server.url) }));
    await expect(run()).rejects.toMatchObject({ code: "fatal", message: expect.stringMatching(/has lost/) });
    await run();
    expect(filesIn(output)).toEqual(dataset);
    expect(worker.lines).toContainEqual(expect.stringMatching(/is back/));
  });
});
