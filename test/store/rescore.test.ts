import { describe, expect, it } from "vitest";
import { label, record, replay } from "../../src/index.js";
import { packTask, unpackTask } from "../../src/store/bundle.js";
import { scriptedModel, testEngine } from "../support/engine.js";
import { fileIn } from "../support/own-system.js";
import { passOn, relay, relayModel, relayTask } from "../support/relay.js";
import { scratchFolder } from "../support/scratch.js";
import { slippingTeam } from "./slipping.js";

/** The first runner slips half of the time. */
function team() {
  const made = { calls: 0 };
  const chat = scriptedModel(async (prompt, seed) => {
    made.calls++;
    await new Promise((resolve) => setTimeout(resolve, 2));
    return prompt === relayTask.question && seed % 4 === 0 ? "figure=41" : passOn(prompt, seed);
  });
  return { made, common: { system: relay, model: { name: "relay", chat }, store: scratchFolder() } };
}

const METHOD = { corrector: "resample", minEffect: 0.8, maxSamples: 20 } as const;

describe("a new gold answer or scorer", () => {
  it.each([{ gold: "41" }, { gold: "41.0", scorer: { name: "numeric" } }])("rescores runs for %j", async (change) => {
    const { common, made } = team();
    const before = await record({ ...common, tasks: [relayTask], repeat: 12 });
    const paid = made.calls;
    const after = await record({ ...common, tasks: [{ ...relayTask, ...change }], repeat: 12 });
    expect(made.calls).toBe(paid);
    expect(after.runs.map(({ answer }) => answer)).toEqual(before.runs.map(({ answer }) => answer));
    expect(new Set(after.runs.map(({ answer, outcome }) => `${answer} ${outcome}`))).toEqual(
      new Set(["41 success", "42 failure"]),
    );
  });

  it("serves no old verdict once a file that the scorer imports has changed", async () => {
    const { common } = team();
    const folder = scratchFolder();
    const scorer = fileIn(folder, "scorer.mjs", 'import { verdict } from "./rule.mjs"; export default () => verdict;');
    const tasks = fileIn(folder, "tasks.jsonl", JSON.stringify(relayTask));
    const under = (verdict: boolean) => {
      fileIn(folder, "rule.mjs", `export const verdict = ${verdict};`);
      return record({ ...common, tasks, scorer });
    };
    expect(await under(true)).toMatchObject({ runs: [{ outcome: "success" }] });
    await expect(under(false)).rejects.toThrow("Start the process again");
  });

  it("rescores replays, whichever gold answer they were first made under", async () => {
    const { common, made } = team();
    const ids = [];
    for (const gold of ["42", "41", "40"])
      ids.push((await record({ ...common, tasks: [{ ...relayTask, gold }] })).runs[0].id);
    const edit = { step: 0, action: { text: "figure=40" }, samples: 3 };
    expect(await replay({ ...common, ...edit, run: ids[1] })).toMatchObject({ failures: 3 });
    const paid = made.calls;
    expect(await replay({ ...common, ...edit, run: ids[2] })).toMatchObject({ successes: 3 });
    expect(await replay({ ...common, ...edit, run: ids[0] })).toMatchObject({ failures: 3 });
    expect(made.calls).toBe(paid);
  });

  it("leaves the old label with the old run, which no longer counts as a failure", async () => {
    const { json, id, labelFlags, recordFlags, run, output } = await slippingTeam();
    const { labels } = await json(...labelFlags);
    const [stillWrong] = (await json(...recordFlags("40"))).runs;
    expect(await json("show", stillWrong.id)).toMatchObject({ gold: "40", outcome: "failure", labels: [] });
    expect((await run("export", "--labelled", "-o", output("none"))).stderr).toContain("nothing to export");

    const { runs } = await json(...recordFlags("41"));
    expect((await json("list")).runs).toEqual(runs);
    expect((await json("list", "--all")).runs).toHaveLength(3);
    expect((await json("label", "--failures")).labels).toEqual([]);
    expect(await json("show", id)).toMatchObject({ gold: "42", labels });
    expect(await json(...recordFlags("42"))).toMatchObject({ runs: [{ id }], cost: { modelCalls: 0 } });
    expect((await json("list")).runs).toMatchObject([{ id }]);
  });

  it("shares the frozen world, also with a worker, and no other task does", async () => {
    const [home, worker] = [0, 1].map(() => testEngine({ system: relay, model: relayModel() }));
    const first = await home.record(relayTask);
    home.store.contents.freeze(first.task.key, "page", "as it was");
    const { task, steps } = await home.record({ ...relayTask, gold: "41" });
    unpackTask(worker.store.database, task.key, packTask(home.store.database, task.key));
    expect(worker.store.contents.findFrozen(task.key, "page")).toBe("as it was");
    expect(worker.store.journal.findPrompt(task.key, steps[0].calls[0])).toHaveLength(1);
    const other = await home.record({ ...relayTask, files: { "a.txt": "" } });
    expect(home.store.contents.findFrozen(other.task.key, "page")).toBeUndefined();
  });
});

describe("two jobs at once", () => {
  it("pay what one pays to record, replay and label", async () => {
    const totals = [];
    for (const jobs of [1, 2]) {
      const { common, made } = team();
      const atOnce = async (work) => (await Promise.all(Array.from({ length: jobs }, work)))[0];
      const { runs } = await atOnce(() => record({ ...common, tasks: [relayTask], repeat: 12 }));
      const run = runs.find(({ outcome }) => outcome === "failure").id;
      await atOnce(() => replay({ ...common, run, step: 0, samples: 4 }));
      await atOnce(() => label({ ...common, ...METHOD, runs: [run], concurrency: 1 }));
      totals.push(made.calls);
    }
    expect(totals[1]).toBe(totals[0]);
  });
});
