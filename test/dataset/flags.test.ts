import { expect, it } from "vitest";
import { exportRuns, labelledAmong } from "../../src/dataset/export.js";
import { givenUp } from "../../src/dataset/generate/streaks.js";
import { label } from "../../src/runs/label.js";
import { record } from "../../src/runs/record.js";
import { relay } from "../support/relay.js";
import { scratchFolder } from "../support/scratch.js";
import { generateRelay, readJson, relayJob, relayRequest, relayScript, relayTasks } from "./support.js";

/** A flagged step is never settled, so its arms run to the limit. */
const labelling = { maxSamples: 40 };

it("exports no label that a flag could explain, by either rule, and says what to change", async () => {
  const { systems, settings } = relayRequest("");
  const work = async (job) => {
    const { runs, labels } = job.store;
    const recorded = await record(job, { ...systems[0], settings, tasks: relayTasks(1), repeat: 1 });
    const run = runs.load(recorded.runs[0].id);
    const [found] = (await label(job, { runs: [run.id], test: "single" })).labels;
    expect(labelledAmong(job.store, [run.id])).toEqual([run.id]);

    for (const [id, changes] of Object.entries({
      aa: { hindered: true, warnings: ["Pass --max-output-tokens."] },
      bb: { method: { ...found.method, rule: undefined } },
    })) {
      runs.save({ ...run, id, flags: ["reply-cut"] });
      labels.save(id, { ...found, ...changes, id, run: id }, { scope: run.task.key, run: id });
      expect(labelledAmong(job.store, [id])).toEqual([]);
      await expect(exportRuns(job, { runs: [id], output: scratchFolder() })).rejects.toThrow(/--max-output-tokens/);
    }
  };
  await relayJob(work, { script: relayScript(1) });
});

it.each([
  ["before the slip, and keeps", 0, { written: 1, discarded: [] }],
  ["at the slip, and discards", 1, { written: 0, discarded: [{ reason: "flagged", count: 1 }] }],
])("labels a run that could not read a document %s it", async (_, leg, expected) => {
  async function apply(state, action, context) {
    // Only the recording's action holds this mark, so no replay is flagged.
    if (state.said.length === leg && action.text.includes("recorded")) {
      context.world.writeFile("scan.bin", new Uint8Array(64));
      await context.world.readDocument("scan.bin");
    }
    return relay.turns.pass.apply(state, action, context);
  }
  const system = { ...relay, turns: { ...relay.turns, pass: { ...relay.turns.pass, apply } } };
  const [recorded, sound] = [["figure=40 recorded", "figure=41 recorded"], relayScript(0)];
  const script = (prompt: string, seed: number) => recorded.shift() ?? sound(prompt, seed);
  const fields = { systems: [{ system, options: { legs: 2 } }], tasks: relayTasks(1), repeat: 1, count: 1, labelling };
  expect(await generateRelay(scratchFolder(), fields, { system, script })).toMatchObject(expected);
});

it("blames no agent for a wrong guess at what an unreadable document held", async () => {
  async function apply(state, action, context) {
    context.world.writeFile("scan.bin", new Uint8Array(64));
    if (state.filed === 0) await context.world.readDocument("scan.bin");
    return relay.turns.file.apply(state, action, context);
  }
  const system = { ...relay, turns: { ...relay.turns, file: { ...relay.turns.file, apply } } };
  const [recorded, sound] = [["figure=42 unread", "figure=41 guessed"], relayScript(0)];
  const script = (prompt: string, seed: number) =>
    recorded.shift() ?? (prompt.endsWith("figure=42 unread") && seed % 2 ? "figure=41 guessed" : sound(prompt, seed));
  const fields = { systems: [{ system, options: { legs: 2 } }], tasks: relayTasks(1), repeat: 1, count: 1, labelling };
  const output = scratchFolder();
  expect(await generateRelay(output, fields, { system, script })).toMatchObject({
    written: 0,
    discarded: [{ reason: "flagged", count: 1 }],
  });
  // Its label was paid for, so 25 such runs end the job, and not 500.
  expect(givenUp(readJson(output, "dataset.json").contents.effort)).toBe(1);
});
