import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { label } from "../../src/runs/label.js";
import { record } from "../../src/runs/record.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { countedCalls } from "../bench/load.js";
import { relayJob, relayScript, relayTasks } from "../dataset/support.js";
import { scriptedModel } from "../support/engine.js";
import { relay } from "../support/relay.js";
import { scratchFolder } from "../support/scratch.js";

const settings = settingsSchema.parse({ model: { id: "test" } });

/** Labels two failures in a new store, with a model that the job takes for a server's. */
async function labelled(options, choice = {}) {
  const [store, asked] = [scratchFolder(), [] as string[]];
  const model = scriptedModel(async (prompt, seed) => {
    asked.push(`${seed} ${prompt}`);
    await sleep(seed % 3);
    return relayScript(0.25)(prompt, seed);
  });
  const served = { store, findModel: undefined, givenModels: new Map([["test", model]]) };
  const request = { system: relay, options: { legs: 2 }, tasks: relayTasks(8), repeat: 1, settings };
  const recorded = await relayJob((job) => record(job, request), served);
  const runs = recorded.runs.flatMap(({ id, outcome }) => (outcome === "failure" ? id : [])).slice(0, 2);
  const work = async (job) => {
    const { labels, cost } = await label(job, { runs, ...choice });
    const stored = runs.flatMap((run) => job.store.runs.list(run).map(({ id }) => id)).sort();
    return { labels, stored, paid: cost.modelCalls, counted: countedCalls(job, labels) };
  };
  const again = () => relayJob(work, { ...served, ...options });
  return { ...(await again()), asked, again };
}

it("draws replays ahead into idle places, for the same labels and runs and little more", async () => {
  const [narrow, wide] = [await labelled({ concurrency: 1 }), await labelled({ concurrency: 32 })];
  const needed = narrow.labels.reduce((sum, { usage }) => sum + usage.modelCalls, 0);
  expect(wide).toMatchObject({ labels: narrow.labels, stored: narrow.stored, counted: narrow.counted });
  expect(wide.paid).toBeGreaterThan(needed);
  expect(wide.paid - needed).toBeLessThan(0.09 * wide.paid);
  expect(wide.counted).toBeLessThanOrEqual(needed);
  expect(new Set(wide.asked).size).toBe(wide.asked.length);
  expect((await wide.again()).paid).toBe(0);
});

it.each([
  ["a budget", { maxTokens: 1e9 }, {}],
  ["a label's cap", {}, { maxLabelCalls: 1e6 }],
])("draws nothing ahead under %s", async (_, budget, choice) => {
  const { labels, paid } = await labelled({ concurrency: 32, ...budget }, choice);
  expect(paid).toBe(labels.reduce((sum, { usage }) => sum + usage.modelCalls, 0));
});
