import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { Random } from "../../scenarios/random.js";
import { findSystem } from "../../src/cli/systems.js";
import { withJob } from "../../src/job/job.js";
import { label } from "../../src/runs/label.js";
import { openStore } from "../../src/store/store.js";
import { withoutAddresses } from "../../src/trajectory/settings.js";
import { butfor, cliWithStore, spawnButfor } from "../support/cli.js";
import { relayFlags, relayReply } from "../support/relay-module.js";
import { scratchFolder, suiteFolder } from "../support/scratch.js";
import { type SimEndpoint, type SimEndpointOptions, startSimEndpoint } from "../support/sim-endpoint.js";

const CONCURRENCY = 4;
const KILLS = 20;

const script = (request) => relayReply(request, 0.15);

async function endpointFor(options: SimEndpointOptions) {
  const endpoint = await startSimEndpoint({ script, ...options });
  onTestFinished(endpoint.close);
  return endpoint;
}

const labelling = (id: string, url: string) => ["label", id, "--search", "earliest", "--base-url", url, "--yes"];

function finishedRuns(folder: string): string[] {
  const store = openStore(folder, { create: false });
  const ids = store.database.all("SELECT id FROM runs WHERE outcome != 'error'").map(({ id }) => String(id));
  store.close();
  return ids;
}

describe("a job over HTTP", () => {
  const folder = suiteFolder();
  let server: SimEndpoint;
  let team: string[];
  const recording = (url: string) => ["record", ...team, "--model", "openai:relay", "--base-url", url, "--yes"];
  let failed: string;
  let clean: { runs: unknown; labels: unknown; calls: number };

  beforeAll(async () => {
    server = await startSimEndpoint({ script });
    team = relayFlags(folder(), 30);
    const store = folder();
    const json = async (args) => JSON.parse((await butfor([...args, "--store", store, "--json"])).stdout);
    const { runs } = await json(recording(server.url));
    failed = runs.find(({ outcome }) => outcome === "failure").id;
    // Under a budget nothing is drawn ahead, so these are the calls that the label needs.
    const { labels } = await json([...labelling(failed, server.url), "--max-calls", 1e6]);
    clean = { runs, labels: withoutAddresses(labels), calls: server.stats().answered };
    expect(labels.some(({ earliest }) => earliest !== null)).toBe(true);
  });
  afterAll(() => server.close());

  it("gives the same labels when 30% of calls fail", async () => {
    const flaky = await endpointFor({ outageRate: 0.3 });
    const { store, json } = cliWithStore();
    await json(...recording(server.url));
    const options = { store, findSystem, concurrency: 32, retrySeconds: 0.001, timeoutSeconds: 1 };
    const { labels, errors } = await withJob(options, (job) =>
      label(job, { runs: [failed], search: "earliest", baseUrl: flaky.url }),
    );
    expect({ labels: withoutAddresses(labels), errors }).toEqual({ labels: clean.labels, errors: 0 });
    for (const count of Object.values(flaky.stats().outages)) expect(count).toBeGreaterThan(0);
  });

  it(`loses no run and repeats only calls in flight when it is killed ${KILLS} times`, async () => {
    const endpoint = await endpointFor({ latencyMs: 5 });
    const store = scratchFolder();
    const random = new Random(3);
    const outputs = [];
    let kills = 0;
    for (const args of [recording(endpoint.url), labelling(failed, endpoint.url)]) {
      for (let done = false; !done; ) {
        const before = { runs: finishedRuns(store), ...endpoint.stats() };
        const { child, ended } = spawnButfor([...args, "--store", store, "--json", "-j", CONCURRENCY]);
        const moment = before.requests + random.int(1, Math.floor(clean.calls / KILLS));
        while (kills < KILLS && child.exitCode === null && endpoint.stats().requests < moment) await sleep(1);
        if (kills < KILLS) child.kill("SIGKILL");
        const { code, stdout } = await ended;
        done = code !== null;
        if (done) outputs.push(JSON.parse(stdout));
        else kills++;
        expect(finishedRuns(store)).toEqual(expect.arrayContaining(before.runs));
      }
    }
    expect(kills).toBe(KILLS);
    expect([outputs[0].runs, withoutAddresses(outputs[1].labels)]).toEqual([clean.runs, clean.labels]);
    const { answered, repeats } = endpoint.stats();
    expect(answered - repeats).toBeGreaterThanOrEqual(clean.calls);
    expect(answered - repeats).toBeLessThan(1.1 * clean.calls);
    expect(repeats).toBeLessThanOrEqual(KILLS * CONCURRENCY);
  });

  it("stops cleanly on Ctrl-C, and the same command goes on without paying twice", async () => {
    const endpoint = await endpointFor({ latencyMs: 20 });
    const { store, json } = cliWithStore();
    const { child, ended } = spawnButfor([...recording(endpoint.url), "--store", store]);
    await vi.waitFor(() => expect(endpoint.stats().answered).toBeGreaterThan(0), { timeout: 400_000, interval: 2 });
    child.kill("SIGINT");
    expect(await ended).toMatchObject({ code: 130, stderr: expect.stringMatching(/command.*go(es)? on/) });
    expect((await json(...recording(endpoint.url))).runs).toEqual(clean.runs);
    expect(endpoint.stats().repeats).toBe(0);
  });

  it("shares one new store between two processes", async () => {
    const store = scratchFolder();
    const twice = async (args) => {
      const results = await Promise.all([0, 1].map(() => spawnButfor([...args, "--store", store, "--json"]).ended));
      expect(results.map(({ code }) => code)).toEqual([0, 0]);
      return results.map(({ stdout }) => JSON.parse(stdout));
    };
    for (const { runs } of await twice(recording(server.url))) expect(runs).toEqual(clean.runs);
    for (const { labels } of await twice(labelling(failed, server.url)))
      expect(withoutAddresses(labels)).toEqual(clean.labels);
  });
});

it.each(["magentic-one", "captain-agent"])(
  "%s is recorded, replayed and labelled over HTTP as in process",
  async (system) => {
    const endpoint = await endpointFor({ script: undefined });
    const { json, recordUntil } = cliWithStore("--model", "openai:sim", "--base-url", endpoint.url, "--yes");
    const { id } = await recordUntil("failure", "--system", system, "--tasks", "word");
    const [found] = (await json("label", id, "--search", "fast")).labels;
    const fixed = await json(
      "replay",
      id,
      "--step",
      found.earliest.step,
      "--action",
      JSON.stringify(found.earliest.action),
      "--samples",
      5,
    );
    expect(fixed.successes).toBeGreaterThan(0);
    expect(await json("replay", id, "--check")).toMatchObject({ matches: true });
    expect(endpoint.stats().repeats).toBe(0);
  },
);
