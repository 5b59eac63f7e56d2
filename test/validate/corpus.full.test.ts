import { describe, expect, it } from "vitest";
import { BUILT_IN_SYSTEMS, findSystem } from "../../src/cli/systems.js";
import { withJob } from "../../src/job/job.js";
import { readLogs } from "../../src/logs/read.js";
import { forkRun } from "../../src/replay/fork.js";
import { restore } from "../../src/replay/restore.js";
import { importLogs } from "../../src/validate/import.js";
import { corpusPath, lacksCorpus } from "../support/corpus.js";
import { scriptedModel } from "../support/engine.js";
import { scratchFolder } from "../support/scratch.js";
import { answer, conclude, report } from "../systems/captain-agent/support.js";
import { ledger } from "../systems/magentic-one/support.js";
import { settings } from "./support.js";

/** Ends either team's work as soon as it can. */
const model = scriptedModel((prompt) => {
  if (prompt.startsWith("You chair")) return { speaker: prompt.match(/^Members:\n- (.+?): /m)[1] };
  if (prompt.startsWith("You report")) return report;
  if (prompt.startsWith("You are the captain")) return conclude;
  if (prompt.startsWith("You give the user")) return answer;
  const format = /Reply with one JSON object, and nothing else.*\n.*/.exec(prompt)?.[0] ?? "";
  if (format.includes("is_request_satisfied")) return ledger("Assistant", { done: true });
  if (format.includes("open_local_file")) return { actions: [], reply: "Done." };
  return format.includes("web_search") ? { reasoning: "", tool: "reply", id: null, text: "Done." } : "TERMINATE";
});

describe.skipIf(lacksCorpus())("the Who&When logs", () => {
  it("are each rebuilt and continued from every editable step, or refused with a reason", {
    timeout: 300_000,
  }, async () => {
    const { logs } = await readLogs(corpusPath("who-and-when"));
    await withJob({ store: scratchFolder(), findSystem, findModel: () => model }, async (job) => {
      const imported = (await importLogs(job, { logs, systems: BUILT_IN_SYSTEMS, settings })).logs;
      const refused = imported.filter(({ run }) => run === null);
      expect([imported.length, refused.length]).toEqual([139, 6]);
      for (const { notReplayable, findings } of refused) {
        expect(notReplayable).toMatch(/never received/);
        expect(findings.map(({ code }) => code)).toContain("task-missing");
      }
      // Running the logs' own programs would take minutes, and shows nothing about the runs.
      const worlds = {
        ...job.worlds,
        open(options) {
          const step = job.worlds.open(options);
          return { ...step, world: { ...step.world, run: async () => ({ exitCode: 0, output: "" }) } };
        },
      };
      let continued = 0;
      for (const [index, { id, run }] of imported.entries()) {
        const { raw, stepsOfEntry } = job.store.imports.logs.find(id);
        expect(JSON.stringify(raw)).toBe(JSON.stringify(logs[index].raw));
        if (run === null) continue;
        expect(stepsOfEntry[logs[index].annotation.step]).not.toEqual([]);
        const restored = await restore(job, job.store.runs.load(run));
        for (const { step } of restored.run.steps.filter(({ editable }) => editable)) {
          const replay = await forkRun({ ...job, worlds }, restored, {
            step,
            intervention: { kind: "keep" },
            sample: 0,
          });
          if (replay.answer === null) expect.fail(`${logs[index].file}, step ${step}: ${replay.stop}`);
          continued++;
        }
      }
      expect(continued).toBeGreaterThan(2500);
    });
  });
});
