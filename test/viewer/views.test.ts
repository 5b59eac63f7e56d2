import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { parse } from "yaml";
import { exportRuns } from "../../src/dataset/export.js";
import { driven } from "../../src/drivers/turns/define.js";
import { withJob } from "../../src/job/job.js";
import { label } from "../../src/runs/label.js";
import { replay } from "../../src/runs/replay.js";
import { openStore } from "../../src/store/store.js";
import { ButforError } from "../../src/trajectory/errors.js";
import { actionDiff, actionText, editGist } from "../../src/viewer/data/action-text.js";
import { listRuns } from "../../src/viewer/data/listing.js";
import { readLogFiles } from "../../src/viewer/data/logs.js";
import { takeSnapshot } from "../../src/viewer/data/snapshot.js";
import { Views } from "../../src/viewer/data/views.js";
import { Packer, unpack } from "../../src/viewer/pack.js";
import { relay } from "../support/relay.js";
import { scratchFolder } from "../support/scratch.js";
import { failedRelay, writeLog } from "./support.js";

const noFiles = await readLogFiles(undefined);
const action = { text: "figure=42" };

describe("the list of runs", () => {
  it("pages and filters in SQL as a report does in the page, and sees what another process adds", async () => {
    const { job, id, folder, record, label } = await failedRelay();
    const views = new Views(job, noFiles);
    expect(views.runList({}).rows).toMatchObject([{ id, verdicts: ["unlabelled"] }]);
    await label();
    await record({ id: "odd", question: "ÉCLAIR 100% a_b 'x' \0 after figure=7", gold: "7" });
    const other = openStore(folder);
    const run = other.runs.load(id);
    for (let copy = 0; copy < 60; copy++) other.runs.save({ ...run, id: `f${copy}f`, outcome: "error" });
    expect(views.runList({ outcome: "error" }).total).toBe(60);
    other.runs.save({ ...run, id: "f0f", outcome: "success" });
    other.close();

    const all = [...views.runList({}).rows, ...views.runList({ page: "1" }).rows];
    expect(new Set(all.map((row) => row.id)).size).toBe(62);
    const totals = [
      [{ page: "1" }, 62],
      [{ outcome: "success" }, 2],
      [{ search: "after éclair" }, 1],
      [{ search: "%" }, 1],
      [{ search: "anchor" }, 62],
      [{ search: "' OR 1 --" }, 0],
      [{ agent: "Runner1", verdict: "certified", team: "relay" }, 1],
      [{ verdict: "uncertified" }, 0],
    ] as const;
    for (const [query, total] of totals) {
      expect(views.runList(query).total, JSON.stringify(query)).toBe(total);
      expect(views.runList(query)).toEqual(listRuns(all, query));
    }
  });

  it("keeps a whole label in front of a later test of one step", async () => {
    const { job, id, label: labelAll } = await failedRelay();
    const whole = await labelAll();
    await label(job, { runs: [id], step: 4, action });
    const views = new Views(job, noFiles);
    expect(views.run(id).labels.map(({ earliest }) => earliest.step)).toEqual([2, 4]);
    expect(views.runList({}).rows[0].label.id).toBe(whole.id);
  });

  it("takes no test of an edit for the run's label, even at the first step", async () => {
    const { job, id, model, folder, label: labelAll } = await failedRelay();
    // The team now always fails, unless it is coached.
    model.hold = async (prompt) => (/Reply with|coached/.test(prompt) ? undefined : `figure=24 (${model.calls})`);
    const [tested] = (await label(job, { runs: [id], step: 0, action: { text: "coached: figure=42" } })).labels;
    expect(tested).toMatchObject({ earliest: { step: 0 }, certified: false });
    expect(await exportRuns(job, { runs: [id], output: join(folder, "dataset") })).toMatchObject({ written: 0 });
    const views = new Views(job, noFiles);
    expect(views.runList({}).rows).toMatchObject([{ label: null, verdicts: ["unlabelled"] }]);
    expect(views.dataset().failures).toEqual([]);

    await labelAll({ test: "single" });
    expect(views.run(id).labels).toMatchObject([
      { isTest: false, isFinal: false },
      { isTest: true, isSearch: false, isFinal: false },
    ]);
  });
});

describe("a run's view", () => {
  it("nests replays of replays, and pools neither edits nor other settings into the curve", async () => {
    const { job, id } = await failedRelay();
    const { runs } = await replay(job, { run: id, step: 2, action, samples: 3 });
    const [nested] = (await replay(job, { run: runs[2].id, step: 4, action: { text: "figure=1" }, samples: 1 })).runs;
    await replay(job, { run: id, step: 2, samples: 4, temperature: 0.5 });
    const views = new Views(job, noFiles);
    expect(views.run(id).curve).toMatchObject({ changes: ["temperature 0.5"], points: [{ step: 2, trials: 4 }] });
    await replay(job, { run: id, step: 2, samples: 2 });

    const { curve, branches } = views.run(id);
    expect(curve).toMatchObject({ changes: [], points: [{ step: 2, successes: 0, trials: 2 }] });
    expect(branches.map(({ kind, replays }) => `${kind} ${replays.length}`).sort()).toEqual([
      "keep 2",
      "keep 4",
      "replace 3",
    ]);
    expect(branches[0].replays[2].branches).toMatchObject([
      { step: 4, replays: [{ id: nested.id, outcome: "failure" }] },
    ]);
    const seen = await views.step(job.store.runs.load(nested.id), 6);
    expect(seen.saw.at(-1).content).toBe("figure=1");

    const held = Object.keys((await takeSnapshot(job, [id], noFiles)).views);
    expect([...runs, nested].map((run) => held.includes(`runs/${run.id}`))).toEqual([true, false, true, true]);
  });

  it("counts neither errors nor doubted failures as failures", async () => {
    const { job, id } = await failedRelay();
    const { runs } = await replay(job, { run: id, step: 2, samples: 4 });
    const spoil = (sample: number, changes: (run) => object) => {
      const run = job.store.runs.load(runs[sample].id);
      job.store.database.run("DELETE FROM runs WHERE id = ?", run.id);
      job.store.runs.save({ ...run, ...changes(run) });
    };
    const flags = ["missing-package:pandas"];
    spoil(0, () => ({ outcome: "error" }));
    spoil(1, ({ steps }) => ({ flags, steps: steps.with(4, { ...steps[4], flags }) }));
    const { curve, branches } = new Views(job, noFiles).run(id);
    expect(curve.points).toMatchObject([{ step: 2, successes: 0, trials: 2, unknown: 2 }]);
    expect(branches[0].replays.map(({ outcome }) => outcome)).toEqual(["error", "doubted", "failure", "failure"]);
  });

  it("leaves replays by earlier code out of the curve, until later code is found to make them too", async () => {
    const { job, id, options } = await failedRelay();
    const replayBy = (fingerprint: string, step: number) =>
      withJob({ ...options, findSystem: async () => driven(relay, fingerprint) }, (own) =>
        replay(own, { run: id, step, samples: 2 }),
      );
    const shown = () => {
      const { curve, branches } = new Views(job, noFiles).run(id);
      return { curve: curve.points.map(({ step }) => step), stale: branches.filter(({ stale }) => stale).length };
    };
    await replayBy("earlier", 2);
    await replayBy("later", 4);
    expect(shown()).toEqual({ curve: [4], stale: 1 });
    expect((await replayBy("later", 2)).reused).toBe(2);
    expect(shown()).toEqual({ curve: [2, 4], stale: 0 });
  });

  it("shows a recording whose system is gone, and says what it cannot show of a replay", async () => {
    const { job, id } = await failedRelay();
    const { runs } = await replay(job, { run: id, step: 2, action, samples: 1 });
    const findSystem = () => Promise.reject(new ButforError("input", "There is no system."));
    const views = new Views({ ...job, findSystem }, noFiles);
    expect((await views.step(job.store.runs.load(id), 2)).saw).toHaveLength(2);
    expect((await views.step(job.store.runs.load(runs[0].id), 4)).problem).toContain("There is no system.");
  });
});

it("counts who fails and when, without clamping a label that lies outside its log", async () => {
  const { job } = await failedRelay();
  const logs = scratchFolder();
  writeLog(logs, "1.json", ["a", "b"]);
  writeLog(logs, "2.json", ["a", "b", "c", "d"], { mistake_agent: "checker", mistake_step: "3" });
  writeLog(logs, "3.json", ["a", "b", "c"], { mistake_step: "8" });
  expect(new Views(job, await readLogFiles(logs)).dataset().failures).toMatchObject([
    {
      total: 2,
      source: expect.stringMatching(/less 1/),
      agents: [{ agent: "Checker", byTenth: [0, 0, 0, 0, 0, 1, 0, 1, 0, 0] }],
    },
  ]);
});

it("shows a chat log's tool calls and their results", async () => {
  const { job } = await failedRelay();
  const logs = scratchFolder();
  const call = { id: "c1", type: "function", function: { name: "weather", arguments: '{"city":"Oslo"}' } };
  const history = [
    { role: "user", content: "Is it cold?" },
    { role: "assistant", name: "Planner", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "c1", content: "-3" },
  ];
  writeLog(logs, "1.json", [], { history });
  const views = new Views(job, await readLogFiles(logs));
  const [{ id }] = views.logList({ search: "planner" }).rows;
  expect(views.logs.view(id).entries.slice(1)).toMatchObject([
    { agent: "Planner", gist: expect.stringMatching(/weather.*Oslo/) },
    { role: expect.stringContaining("weather"), content: "-3" },
  ]);
});

describe("actions as text", () => {
  const awkward = fc.string({
    unit: fc.constantFrom(..."ab1 \n\t\r#:-|'\"\\},é", "😀", "null", "\n\n"),
    maxLength: 30,
  });

  it("read back unchanged, so that a diff hides nothing", () => {
    const property = fc.property(awkward, awkward, (text, item) => {
      const original = { list: [item, 1, null], text };
      expect(parse(actionText(original))).toEqual(original);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it("are summed up from just before the changed words", () => {
    const said = (name: string) => ({ text: `${"It goes on. ".repeat(20)}The employer is ${name} Foundry.` });
    expect(editGist(actionDiff(said("Verley"), said("Varley")))).toBe("…on. The employer is Varley Foundry.");
    expect(editGist(actionDiff({ text: "a" }, { text: "b" }))).toBe("text: b");
  });

  it("differ field by field", () => {
    const ledger = (stuck: boolean) => ({
      loop: { why: `${stuck}.`, is: stuck },
      progress: { why: `${stuck}!`, is: !stuck },
    });
    const kinds = actionDiff(ledger(false), ledger(true)).map(({ kind }) => kind);
    expect(kinds.join(" ")).toBe("same removed removed added added same removed removed added added");
  });

  it("differ by the changed words, with distant lines left out", () => {
    const lines = Array.from({ length: 12 }, (_, line) => `line ${line}`).join("\n");
    const diff = actionDiff({ text: lines }, { text: lines.replace("line 6", "line six") });
    expect(diff.map(({ kind }) => kind).join(" ")).toBe("gap same same removed added same same gap");
    expect(diff.flatMap(({ parts }) => parts.filter(({ changed }) => changed).map(({ text }) => text))).toEqual([
      "6",
      "six",
    ]);
  });
});

function packed(views: Record<string, object>) {
  const packer = new Packer();
  for (const [path, view] of Object.entries(views)) packer.add(path, view);
  return JSON.stringify(packer.packed({ runs: [], logs: [], others: [] }));
}

it.each([
  ["messages", (said) => said.map((content) => ({ role: "user", content }))],
  ["one line", (said) => [{ role: "user", content: `${said.join(" ")} Go on.` }]],
  ["each agent's own prompt", (said) => [{ role: "system", content: `Agent ${said.length % 5}: ${said.join(" ")}` }]],
])("packs a transcript that every step repeats as %s in linear room", (_, prompt) => {
  const sizes = [60, 600].map((steps) => {
    const said = Array.from({ length: steps }, (_, index) => `${index} 😀`.padEnd(100, `${index}`));
    const views = Object.fromEntries(said.map((_, step) => [`steps/${step}`, { saw: prompt(said.slice(0, step)) }]));
    const text = packed(views);
    const read = JSON.parse(Buffer.from(text).toString());
    for (const step of [0, 1, 31, steps - 1]) expect(unpack(read, `steps/${step}`)).toEqual(views[`steps/${step}`]);
    expect(unpack(read, "constructor")).toBeUndefined();
    return text.length;
  });
  expect(sizes[1] / sizes[0]).toBeLessThan(12);
});

it("gives back any views, also where two part inside a character", () => {
  const text = fc.array(fc.constantFrom("😀", "😁", "\n", "},", "a".repeat(30))).map((parts) => parts.join(""));
  fc.assert(
    fc.property(fc.array(text), (texts) => {
      const views = Object.fromEntries(texts.map((saw, index) => [`v${index}`, { saw }]));
      const read = JSON.parse(Buffer.from(packed(views)).toString());
      for (const path in views) expect(unpack(read, path)).toEqual(views[path]);
    }),
    { seed: 1 },
  );
});

it("stops a report in the middle of a run", async () => {
  const { job, id } = await failedRelay();
  const stop = new AbortController();
  const findCall = vi.spyOn(job.store.journal, "findCall").mockImplementation(() => void stop.abort());
  await expect(takeSnapshot({ ...job, signal: stop.signal }, [id], noFiles)).rejects.toThrow("Stopped");
  expect(findCall).toHaveBeenCalledTimes(1);
});
