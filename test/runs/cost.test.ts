import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { dryRunText } from "../../src/cli/print/estimate.js";
import { totalOf } from "../../src/job/estimate.js";
import { Forecast } from "../../src/runs/forecast.js";
import { label, planLabels } from "../../src/runs/label.js";
import { planLabel } from "../../src/runs/label-plan.js";
import { planRecord, record } from "../../src/runs/record.js";
import { planReplay, replay } from "../../src/runs/replay.js";
import { settingsSchema, UNNAMED_MODEL } from "../../src/trajectory/settings.js";
import { sumUsage, withCachedShare } from "../../src/trajectory/usage.js";
import { generateRelay, relayJob, relayRequest, relayScript, relayTasks } from "../dataset/support.js";
import { butfor } from "../support/cli.js";
import { relay } from "../support/relay.js";
import { generate, planGenerating } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";

const settings = settingsSchema.parse({ model: { id: "test" } });
const request = (tasks, repeat = 1) => ({ system: relay, options: { legs: 2 }, tasks, repeat, settings });

/** A store with the team's recordings, and a way to work on it. */
async function recorded(tasks, { repeat = 1, slipRate = 0.1 } = {}) {
  const store = scratchFolder();
  const inJob = (work, options = {}) => relayJob(work, { store, script: relayScript(slipRate), ...options });
  const { runs } = await inJob((job) => record(job, request(tasks, repeat)));
  const failed = runs.filter(({ outcome }) => outcome === "failure").map(({ id }) => id);
  const expected = async (choice, options = {}) => (await inJob((job) => planLabels(job, choice), options)).estimate;
  return { inJob, failed, expected };
}

it("takes a team's success rate from its runs' present scores alone", async () => {
  const tasks = relayTasks(4);
  const { inJob } = await recorded(
    tasks.map((task) => ({ ...task, gold: "a mistyped answer" })),
    { slipRate: 0 },
  );
  await inJob((job) => record(job, request(tasks)));
  const { standing } = await inJob(async (job) => new Forecast(job).trackOf(relay.name, settings.model));
  expect(standing).toEqual({ runs: 4, rate: expect.closeTo(4.6 / 6) });
});

describe("a budget", () => {
  it("buys finished labels, and leaves at most two half done", async () => {
    const { inJob, failed } = await recorded(relayTasks(40));
    const maxCalls =
      3.5 * (await inJob((job) => label(job, { runs: failed.slice(0, 1) }), { seed: 1 })).cost.modelCalls;
    const { labels } = await inJob((job) => label(job, { runs: failed }), {
      maxCalls: Math.round(maxCalls),
      concurrency: 32,
    });
    const finished = labels.filter(({ complete }) => complete).length;
    expect(finished).toBeGreaterThanOrEqual(2);
    expect(finished).toBeLessThan(failed.length - 2);
    expect(labels.filter(({ complete, usage }) => !complete && usage.modelCalls > 0).length).toBeLessThanOrEqual(2);
  });

  it("for one label ends that label alone, where it ended before, and cuts no finished one back", async () => {
    const { inJob, failed } = await recorded(relayTasks(20));
    const labelled = (choice, options = {}) =>
      inJob((job) => label(job, { runs: failed.slice(0, 2), ...choice }), options);
    const capped = await labelled({ maxLabelCalls: 15 });
    expect(capped.complete).toBe(false);
    for (const { usage, certified, warnings } of capped.labels) {
      expect(usage.modelCalls).toBeGreaterThanOrEqual(15);
      expect(usage.modelCalls).toBeLessThan(30);
      expect({ certified, warnings }).toEqual({ certified: false, warnings: [expect.stringContaining("calls 15")] });
    }
    expect(await labelled({ maxLabelCalls: 15 }, { concurrency: 1 })).toMatchObject({
      labels: capped.labels,
      cost: { modelCalls: 0 },
    });
    const whole = await labelled({});
    expect(whole.complete).toBe(true);
    expect((await labelled({ maxLabelCalls: 15 })).labels).toEqual(whole.labels);
  });
});

it("passes the cap for one label by one replay at most, however many its search asks for at once", async () => {
  const legs = 12;
  const work = async (job) => {
    const { runs } = await record(job, { ...request(relayTasks(4)), options: { legs } });
    const failed = runs.filter(({ outcome }) => outcome === "failure").map(({ id }) => id);
    const { labels } = await label(job, { runs: failed, maxLabelCalls: 70 });
    expect(labels.length).toBeGreaterThan(0);
    for (const { usage } of labels) expect(usage.modelCalls).toBeLessThanOrEqual(70 + legs + 1);
  };
  await relayJob(work, { concurrency: 32 });
});

describe("generate", () => {
  it("writes logs under a budget that would finish none if all were begun", async () => {
    const { written, stopped } = await generateRelay(
      scratchFolder(),
      { count: 12 },
      { maxCalls: 700, concurrency: 32 },
    );
    expect(written).toBeGreaterThanOrEqual(1);
    expect(stopped.cause).toBe("budget");
  });

  it("discards a label that reaches its limit, and loses patience with such labels", async () => {
    const fields = { labelling: { maxLabelCalls: 5 }, tasks: relayTasks(200) };
    const { written, discarded, stopped } = await generateRelay(scratchFolder(), fields, { script: relayScript(1) });
    expect({ written, discarded }).toEqual({ written: 0, discarded: [{ reason: "too-costly", count: 25 }] });
    expect(stopped.message).toContain("25 labelled failures in a row");
  });

  it("stops far past its estimate, and then estimates from the folder's yield", async () => {
    // Only one task's log shows its steps.
    const write = ({ question, steps }) => ({
      history: steps.map(({ agent }) => ({ role: agent, content: question })),
      entryOfStep: steps.map(({ step }) => (question.endsWith("=55") ? step : null)),
    });
    const system = { ...relay, logs: { subset: "Hand-Crafted", write, read: () => ({ notReplayable: "No." }) } };
    const request = relayRequest(scratchFolder(), {
      ...{ systems: [{ system, options: { legs: 1 } }], tasks: relayTasks(60) },
      ...{ count: 2, labelling: { minEffect: 0.8 } },
    });
    const script = (prompt, seed) => relayScript(Number(/^Pass on figure=\d+$/.test(prompt)))(prompt, seed);
    const work = async (job) => {
      const { stopped, ...held } = await generate(job, request);
      expect(held).toMatchObject({ written: 1, candidates: 32 });
      expect(stopped.message).toContain("32 labelled failures gave far fewer logs");
      expect((await planGenerating(job, request)).estimate.assumes.join()).toContain("(1 of 32)");
    };
    await relayJob(work, { system, script });
  });

  it("writes nothing in a dry run, and says that it knows nothing of the team", async () => {
    const folder = scratchFolder();
    const places = ["-o", join(folder, "out"), "--store", join(folder, "store")];
    const { code, stdout } = await butfor([
      "generate",
      "--system",
      "magentic-one",
      "--tasks",
      "mixed",
      "--count",
      5,
      "--dry-run",
      ...places,
    ]);
    expect({ code, made: readdirSync(folder) }).toEqual({ code: 0, made: [] });
    expect(stdout).toMatch(/likely .* calls.*Nothing was spent.\nIt assumes .*none is stored/);
  });
});

describe("an estimate", () => {
  it("is higher for a team whose stored runs mostly failed, and says what it rests on", async () => {
    const perLabel = async (slipRate: number) => {
      const { failed, expected } = await recorded(relayTasks(30), { slipRate });
      const estimate = await expected({ runs: failed });
      expect(estimate.range.low.modelCalls).toBeLessThan(estimate.modelCalls);
      expect(estimate.range.high.modelCalls).toBeGreaterThan(estimate.modelCalls);
      expect(dryRunText(estimate, { modelCalls: 0 })).toMatch(
        /likely .* to .* calls.*\n.*from 30 stored runs.*\nIt leaves out/,
      );
      return estimate.modelCalls / failed.length;
    };
    expect(await perLabel(0.5)).toBeGreaterThan(1.5 * (await perLabel(0.1)));
  });

  it("leaves out the replays that are stored under its seed", async () => {
    const { inJob, failed, expected } = await recorded(relayTasks(20));
    const runs = failed.slice(0, 1);
    const before = await expected({ runs });
    await inJob((job) => label(job, { runs }), { maxCalls: 30 });
    expect((await expected({ runs })).modelCalls).toBeLessThan(before.modelCalls - 15);
    expect((await expected({ runs }, { seed: 1 })).modelCalls).toBe(before.modelCalls);

    const again = { run: failed[1], step: 0, samples: 3 };
    await inJob((job) => replay(job, again));
    expect((await inJob((job) => planReplay(job, { ...again, samples: 5 }))).estimate.modelCalls).toBe(2 * 2);
  });

  it("says that it leaves out thinking only where no stored run tells of it", async () => {
    const { inJob } = await recorded(relayTasks(2));
    const leftOut = async (job) => (await planRecord(job, request(relayTasks(3)))).estimate.leavesOut.join();
    expect(await inJob(leftOut)).not.toContain("thinking");
    expect(await relayJob(leftOut)).toContain("thinking");
  });

  it("sizes the prompts of a run that has no usage by what its first agent saw", async () => {
    const { inJob, failed } = await recorded(relayTasks(3), { slipRate: 1 });
    await inJob(async (job) => {
      const plan = await planLabel(job, job.store.runs.load(failed[0]), {});
      const { run } = plan.restored;
      const steps = run.steps.map((step) => ({ ...step, usage: sumUsage([]) }));
      const choice = () => ({ view: [{ role: "system", content: "word ".repeat(4000) }] });
      const expenses = new Forecast(job).label({
        ...plan,
        restored: { ...plan.restored, run: { ...run, steps }, choice },
      });
      const { inputTokens, modelCalls } = sumUsage(expenses.map(([, usage]) => usage));
      expect(inputTokens / modelCalls).toBeGreaterThan(4500);
    });
  });

  it("prices a program's new runs by the model that served its stored ones", async () => {
    const { inJob } = await recorded(relayTasks(1));
    const unnamed = settingsSchema.parse({ model: { id: UNNAMED_MODEL } });
    await inJob(async (job) => {
      const [{ id }] = job.store.runs.list(null);
      job.store.runs.save({ ...job.store.runs.load(id), id: "f".repeat(16), settings: unnamed, servedBy: ["gpt-4o"] });
      const forecast = new Forecast(job);
      expect(forecast.total(forecast.recordings("relay", unnamed, relayTasks(1)[0], 10)).usd).toBeGreaterThan(0);
    });
  });

  it("sizes new recordings by the stored ones, with the judge, vision and embedding models at their own prices", async () => {
    const { inJob } = await recorded(relayTasks(5));
    const other = (id: string) => ({ id });
    const tasks = relayTasks(10, { scorer: { name: "judge", model: other("judge") }, files: { "chart.png": "" } });
    const world = { ...settings.world, visionModel: other("vision"), embeddingModel: other("embedding") };
    const priced = (dear: string) =>
      inJob(async (job) => {
        const price = ({ id }, { modelCalls }) => (id === dear ? modelCalls : 0);
        const models = { ...job.models, prepare: async () => {}, price };
        return (await planRecord({ ...job, models }, { ...request(tasks), settings: { ...settings, world } })).estimate
          .usd;
      });
    expect([await priced("test"), await priced("judge"), await priced("vision"), await priced("embedding")]).toEqual([
      30, 10, 10, 40,
    ]);
  });

  it("prices cached input as cached, and less of it at the high end", () =>
    relayJob(
      async ({ models }) => {
        const usage = { modelCalls: 100, inputTokens: 1e6, outputTokens: 0 };
        const sure = { bias: 0, luck: 0 };
        const { usd, range } = totalOf(models, [[settings.model, withCachedShare(usage, 0.5), sure]]);
        expect([range.low.usd, usd, range.high.usd].map((it) => it.toFixed(2))).toEqual(["2.35", "5.50", "6.40"]);
      },
      { prices: { test: { input: 10, cachedInput: 1, output: 0 } } },
    ));
});
