import { BUILT_IN_SYSTEMS } from "../../src/cli/systems.js";
import { each } from "../../src/job/each.js";
import type { Job } from "../../src/job/job.js";
import { forkRun } from "../../src/replay/fork.js";
import { restore } from "../../src/replay/restore.js";
import { label } from "../../src/runs/label.js";
import { armsOf, type Label } from "../../src/trajectory/label.js";
import type { Run } from "../../src/trajectory/run.js";
import { startSimEndpoint } from "../support/sim-endpoint.js";
import { atLeast, atMost, type BenchOptions, inJob, inScratch, sum } from "./measure.js";
import type { BenchReport } from "./report.js";
import { firstFailures } from "./teams/failures.js";

const IN_FLIGHT = 32;
const REPLAYED_STEPS = 100_000;

async function failuresOfBoth(job: Job, count: number, model?): Promise<string[]> {
  const ids = [];
  for (const system of BUILT_IN_SYSTEMS) ids.push(...(await firstFailures(job, system, Math.ceil(count / 2), model)));
  return ids;
}

/** The calls that labels count, each once: those of their arms' replays, and their correctors'. */
export function countedCalls({ store }: Job, labels: readonly Label[]): number {
  const replays = new Set(labels.flatMap(armsOf).flatMap(({ runs }) => runs));
  const callsOf = ({ steps, fork }: Run): string[] => steps.slice(fork?.step).flatMap(({ calls }) => calls);
  const ofReplays = new Set([...replays].flatMap((id) => callsOf(store.runs.load(id))));
  const ofCorrectors = labels.map(
    ({ run, usage }) => usage.modelCalls - sum(store.runs.list(run).map((replay) => replay.usage.modelCalls)),
  );
  return ofReplays.size + sum(ofCorrectors);
}

/** How well labelling keeps a slow endpoint busy. */
export function endpoint({ seed, runs = 20 }: BenchOptions): Promise<BenchReport> {
  return inScratch(async (store) => {
    const [quick, slow] = [await startSimEndpoint({}), await startSimEndpoint({ latencyMs: 200 })];
    try {
      const ids = await inJob({ store, seed }, (job) =>
        failuresOfBoth(job, runs, { id: "openai:sim", baseUrl: quick.url }),
      );
      return await inJob({ store, seed, concurrency: IN_FLIGHT }, async (job) => {
        const { labels, cost } = await label(job, { runs: ids, baseUrl: slow.url });
        const { busyMs, spanMs } = slow.stats();
        const wasted = cost.modelCalls - countedCalls(job, labels);
        return {
          measures: [
            atLeast("endpoint busy, %", (100 * busyMs) / (IN_FLIGHT * spanMs), 85),
            atMost("calls on samples that no test counted, %", (100 * wasted) / cost.modelCalls, 10),
            { name: "model calls", value: cost.modelCalls },
            { name: "seconds", value: spanMs / 1000 },
          ],
          tables: [],
        };
      });
    } finally {
      await Promise.all([quick.close(), slow.close()]);
    }
  });
}

/** Resident memory while one job replays both teams. */
export function memory({ seed }: BenchOptions): Promise<BenchReport> {
  return inScratch((store) =>
    inJob({ store, seed }, async (job) => {
      const parents = await Promise.all(
        (await failuresOfBoth(job, 8)).map((id) => restore(job, job.store.runs.load(id))),
      );
      const peaks = Array(5).fill(0);
      for (let sample = 0, steps = 0; steps < REPLAYED_STEPS; sample++) {
        const fifth = Math.floor((5 * steps) / REPLAYED_STEPS);
        const { results } = await each(job, "Replaying", parents, (parent) =>
          forkRun(job, parent, { step: 0, intervention: { kind: "keep" }, sample }),
        );
        steps += sum(results.map(({ length }) => length));
        peaks[fifth] = Math.max(peaks[fifth], process.memoryUsage.rss() / 1e6);
      }
      return {
        measures: [
          atMost("peak memory, MB", Math.max(...peaks), 500),
          atMost("last fifth's peak over the second's", peaks[4] / peaks[1], 1.1),
        ],
        tables: [
          {
            title: "Peak memory",
            rows: peaks.map((MB, fifth) => ({ "up to step": ((fifth + 1) * REPLAYED_STEPS) / 5, MB })),
          },
        ],
      };
    }),
  );
}
