import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { exportRuns } from "../../src/dataset/export.js";
import { label } from "../../src/runs/label.js";
import { record } from "../../src/runs/record.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { readLogFiles } from "../../src/viewer/data/logs.js";
import { takeSnapshot } from "../../src/viewer/data/snapshot.js";
import { Views } from "../../src/viewer/data/views.js";
import { unpack } from "../../src/viewer/pack.js";
import { filesIn, relayJob, relayTasks, verifyRelay } from "../dataset/support.js";
import { relay } from "../support/relay.js";
import { scratchFolder } from "../support/scratch.js";

const noFiles = await readLogFiles(undefined);
const settings = settingsSchema.parse({ model: { id: "test" } });
const script = (prompt: string, seed: number) =>
  prompt.includes("Reply with one JSON object")
    ? { text: "7" }
    : `${["😀", "😁", "é", "è", "語"][seed % 5]} "${seed}"\n`;

async function recorded(job, { system = relay, legs = 40, repeat = 1, task = {} }) {
  const { runs } = await record(job, { system, options: { legs }, tasks: relayTasks(1, task), repeat, settings });
  return runs.map(({ id }) => job.store.runs.load(id));
}

const user = (content: string) => ({ role: "user", content });

// Each cue parts from the next step's prompt inside a character.
it.each([
  ["messages", 1, ({ said }) => [...said, "😂 Go on."].map(user)],
  ["one text", 1, ({ said }) => [user(`${said.join("")}ê Go on.`)]],
  ["each agent's own", 1, ({ said }) => [`${"😀😁😂".slice(2 * (said.length % 3))}`, ...said, "😂"].map(user)],
  ["messages, among other runs'", 4, ({ said }) => [...said, "😂 Go on."].map(user)],
])("reports prompts of %s exactly, and reads few of them whole", (_, repeat, view) => {
  const system = { ...relay, turns: { ...relay.turns, pass: { ...relay.turns.pass, view } } };
  const work = async (job) => {
    const run = (await recorded(job, { system, repeat })).at(-1);
    const readWhole = vi.spyOn(job.store.journal, "findPrompt");
    const report = JSON.parse(String(Buffer.from(JSON.stringify(await takeSnapshot(job, [run.id], noFiles)))));
    expect(readWhole.mock.calls.length).toBeLessThan(12);
    const views = new Views(job, noFiles);
    for (const { step } of run.steps)
      expect(unpack(report, `runs/${run.id}/steps/${step}`)).toEqual(await views.step(run, step));
  };
  return relayJob(work, { system, script });
});

it("stops an export inside a row, leaves no draft, and goes on to the same bytes", () =>
  relayJob(
    async (job) => {
      // A date calls for the copies in Parquet.
      const [{ id, length }] = await recorded(job, { legs: 6, task: { id: "2024-03-01" } });
      await label(job, { runs: [id], step: length - 1, action: { text: "40" } });
      const [whole, cut] = [scratchFolder(), scratchFolder()];
      await exportRuns(job, { runs: [id], output: whole, inputs: true });

      const isWriting = () => readdirSync(cut).some((name) => name.includes("draft"));
      const signal = Object.defineProperty({}, "aborted", { get: isWriting });
      const stopped = exportRuns({ ...job, signal }, { runs: [id], output: cut, inputs: true });
      await expect(stopped).rejects.toMatchObject({ code: "interrupted" });
      expect(isWriting()).toBe(false);
      await expect(verifyRelay(cut)).rejects.toThrow("unfinished");

      await exportRuns(job, { runs: [id], output: cut, inputs: true });
      expect(filesIn(cut)).toEqual(filesIn(whole));
      expect(readdirSync(join(cut, "parquet"))).not.toEqual([]);
      expect((await verifyRelay(cut)).problems).toEqual([]);
    },
    { script },
  ));
