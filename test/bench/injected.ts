import { join } from "node:path";
import { scenarioTasks } from "../../scenarios/index.js";
import { BUILT_IN_SYSTEMS } from "../../src/cli/systems.js";
import { Folder } from "../../src/dataset/folder/folder.js";
import type { Failure } from "../../src/dataset/folder/format.js";
import { Tally } from "../../src/dataset/folder/tally.js";
import { verify } from "../../src/dataset/verify/verify.js";
import { loadFaults } from "../../src/intervention/faults/catalogue.js";
import { lintLogs } from "../../src/logs/lint.js";
import { readLogs } from "../../src/logs/read.js";
import { Counter } from "../../src/trajectory/collections.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { generate } from "../support/requests.js";
import { atLeast, atMost, type BenchOptions, inJob, inScratch, sum } from "./measure.js";
import type { BenchReport } from "./report.js";

/** What can be told of a folder of injected failures without making it again. */
export async function reportOn(store: string, output: string): Promise<BenchReport> {
  const folder = new Folder(output);
  const { evidence, logs, effort } = folder.manifest().contents;
  const [tally, kept] = [new Tally(), new Counter()];
  for (let number = 1; number <= evidence; number++) {
    const failure = folder.evidence(number).evidence as Failure;
    tally.add(failure);
    kept.add(failure.injection.fault);
  }
  const scores = tally.blindRules.scores().map(({ family, chosen, right }) => ({
    ...{ rule: family, chosen: chosen.join("; ") },
    "right, %": (100 * right) / logs,
  }));
  const faults = (await loadFaults()).map(({ name }) => ({
    fault: name,
    tried: sum(effort.plantings.filter(({ fault }) => fault === name).map(({ count }) => count)),
    ...{ kept: kept.of(name), "is the label": tally.faults.of(name) },
  }));
  const { findings } = await lintLogs(await readLogs(output));
  const { problems } = await inJob({ store }, (job) => verify(job, { folder: output }));
  return {
    measures: [
      { name: "logs", value: logs },
      atMost("best blind rule for the step, %", Math.max(...scores.map((score) => score["right, %"])), 20),
      atLeast("times that the rarest fault was kept", Math.min(...faults.map((fault) => fault.kept)), 1),
      atMost("findings of lint", findings.length, 0),
      atMost("problems that verify finds", problems.length, 0),
      { name: "labels that are not the planted step", value: tally.elsewhere.earlier + tally.elsewhere.later },
      { name: "certified labels", value: tally.origins.total },
      { name: "failures", value: evidence },
      { name: "candidates", value: effort.candidates },
      { name: "model calls a log", value: effort.usage.modelCalls / logs },
    ],
    tables: [
      { title: "Blind rules, chosen on one half and scored on the other", rows: scores },
      { title: "Faults", rows: faults },
      { title: "Discards", rows: effort.discards },
      { title: "Systems", rows: tally.systems.ranked().map(([system, labels]) => ({ system, labels })) },
    ],
  };
}

/** Both built-in teams on the mixed pack. The resolution is coarse, since labelling is most of the cost. */
export function injected({ seed, runs: count = 200 }: BenchOptions): Promise<BenchReport> {
  return inScratch(async (scratch) => {
    const [store, output] = [join(scratch, "store"), join(scratch, "dataset")];
    const systems = BUILT_IN_SYSTEMS.map((system) => ({ system, options: {} }));
    const tasks = scenarioTasks("mixed", { count: 5 * count, seed });
    const settings = settingsSchema.parse({ model: { id: "sim" } });
    const request = { systems, tasks, settings, count, output, inject: {}, labelling: { minEffect: 0.5 } };
    await inJob({ store, seed }, (job) => generate(job, request));
    return reportOn(store, output);
  });
}
