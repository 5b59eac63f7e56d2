import { join } from "node:path";
import { expect, it } from "vitest";
import { exportRuns } from "../../src/dataset/export.js";
import { forkRun, withSharedSeed } from "../../src/replay/fork.js";
import { restore } from "../../src/replay/restore.js";
import { label, planLabels } from "../../src/runs/label.js";
import { record } from "../../src/runs/record.js";
import { pruneStore } from "../../src/store/prune.js";
import { START, samplePoint } from "../../src/study/curve.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { relayJob, relayScript, relayTasks, verifyRelay } from "../dataset/support.js";
import { relay } from "../support/relay.js";
import { scratchFolder } from "../support/scratch.js";

const settings = settingsSchema.parse({ model: { id: "test" } });
const request = { system: relay, options: { legs: 2 }, tasks: relayTasks(1), repeat: 16, settings };
const restart = { step: 0, intervention: { kind: "retake" }, sample: 0 } as const;

/** Failures of one task in a store of their own, and every request that the model has had. */
async function failures() {
  const [store, asked] = [scratchFolder(), [] as string[]];
  const script = async (prompt: string, seed: number) => {
    asked.push(`${seed} ${prompt}`);
    await new Promise((resolve) => setTimeout(resolve, seed % 3));
    return relayScript(0.15)(prompt, seed);
  };
  const inJob = (work) => relayJob(work, { store, script });
  const { runs } = await inJob((job) => record(job, request));
  const ids = runs.filter(({ outcome }) => outcome === "failure").map(({ id }) => id);
  const labelled = (...chosen: string[]) => inJob((job) => label(job, { runs: chosen, minEffect: 0.5 }));
  return { ids, asked, inJob, labelled };
}

it("pays once for a task's restarts, and gives each label as it would be alone", async () => {
  const [alone, together, apart] = [await failures(), await failures(), await failures()];
  const [one, other] = alone.ids;
  const second = await alone.labelled(other);
  const { labels, cost } = await together.labelled(one, other);
  expect(labels[1]).toEqual(second.labels[0]);
  expect(cost.modelCalls).toBeLessThan(labels[0].usage.modelCalls + labels[1].usage.modelCalls - 8);

  const commands = await Promise.all([apart.labelled(one), apart.labelled(other)]);
  expect(commands.flatMap((command) => command.labels)).toEqual(labels);
  for (const { asked } of [together, apart]) expect(new Set(asked).size).toBe(asked.length);
});

it("keeps a label whole when the run that paid for its restarts is pruned", async () => {
  const { ids, inJob, labelled } = await failures();
  await labelled(ids[0]);
  const { labels } = await labelled(ids[1]);
  const output = join(scratchFolder(), "out");
  await inJob(async (job) => {
    await pruneStore(job.store, { runs: [ids[0]], labels: true }, { signal: job.signal, approve: async () => true });
    await exportRuns(job, { runs: [ids[1]], output });
    const parent = await restore(job, job.store.runs.load(ids[1]));
    expect((await samplePoint(job, parent, settings, START, 3)).map(({ id }) => id)).toEqual(
      labels[0].curve[0].runs.slice(0, 3),
    );
    expect(job.models.cost().modelCalls).toBe(0);
  });
  expect((await verifyRelay(output)).problems).toEqual([]);
  expect(await labelled(ids[1])).toMatchObject({ labels, cost: { modelCalls: 0 } });
});

it.each([{ replays: true }, { labels: true }])(
  "keeps the restarts that a failure awaits, under prune %j",
  async (choice) => {
    const { ids, asked, inJob, labelled } = await failures();
    await labelled(ids[0]);
    const { calls } = await inJob(({ store, signal }) =>
      pruneStore(store, { runs: [ids[0]], ...choice }, { signal, approve: async () => true }),
    );
    expect(calls).toBeGreaterThan(0);
    await labelled(ids[1]);
    expect(new Set(asked).size).toBe(asked.length);
  },
);

it("counts a task's restarts once in an estimate, and not at all once they are stored", async () => {
  const { ids, inJob, labelled } = await failures();
  const expected = async (...runs: string[]) =>
    (await inJob((job) => planLabels(job, { runs, minEffect: 0.5 }))).estimate.modelCalls;
  const [one, other] = [await expected(ids[0]), await expected(ids[1])];
  expect(await expected(ids[0], ids[1])).toBeLessThan(one + 0.9 * other);
  await labelled(ids[0]);
  expect(await expected(ids[1])).toBeLessThan(other - 8);
});

it("shares no seed with a recording, or where anything differs", async () => {
  const { ids, inJob } = await failures();
  await inJob(async (job) => {
    const [parent, sibling] = await Promise.all(ids.slice(0, 2).map((id) => restore(job, job.store.runs.load(id))));
    const seedOf = (run = {}, fork = {}, task = {}, seed = 0) =>
      withSharedSeed(
        seed,
        { run: { ...parent.run, ...run }, task: { ...parent.task, ...task } },
        { ...restart, ...fork },
      ).seed;
    expect(withSharedSeed(0, sibling, restart).seed).toBe(seedOf());
    expect(seedOf({}, {}, { key: "with another gold answer", firstKey: parent.task.key })).toBe(seedOf());

    const seeds = [
      ...job.store.runs.list(null).map(({ seed }) => seed),
      ...[0, 1, 2].map((sample) => seedOf({}, { sample })),
      seedOf({ startHash: "another" }),
      seedOf({ system: { ...parent.run.system, options: { legs: 3 } } }),
      seedOf({ system: { ...parent.run.system, version: "2" } }),
      seedOf({}, { settings: { ...settings, agentModels: { Anchor: { id: "other" } } } }),
      seedOf({}, {}, { key: "another" }),
      seedOf({}, {}, {}, 1),
    ];
    expect(new Set(seeds).size).toBe(seeds.length);

    const { fork } = await forkRun(job, parent, withSharedSeed(0, parent, restart));
    const unshared = [
      seedOf({ fork }),
      seedOf({ substitutions: [] }),
      seedOf({}, { step: 2 }),
      seedOf({}, { intervention: { kind: "keep" } }),
      seedOf({}, { intervention: { kind: "retake", model: { id: "other" } } }),
    ];
    expect(new Set(unshared)).toEqual(new Set([undefined]));
  });
});
