import { each } from "../job/each.js";
import type { Job } from "../job/job.js";
import { type Fork, forkRun } from "../replay/fork.js";
import type { Restored } from "../replay/restore.js";
import { whyNoSamples } from "../runs/variation.js";
import { ButforError, refuse } from "../trajectory/errors.js";
import { isExact } from "../trajectory/flags.js";
import type { Run } from "../trajectory/run.js";
import { saidIn } from "../trajectory/said.js";

const ATTEMPTS = 3;

/**
 * The first `samples` replays of one fork, or a single one where more would tell nothing new. A replay that ends in an
 * error is tried again. Short replays finish first, so a budget that cuts the arm short is thrown.
 */
export async function sampleArm(
  job: Job,
  parent: Restored,
  fork: Pick<Fork, "step" | "intervention" | "settings">,
  samples: number,
  seeded = (own: Fork): Fork => own,
): Promise<Run[]> {
  async function draw(sample: number): Promise<Run> {
    for (let attempt = 1; ; attempt++) {
      const run = await forkRun(job, parent, seeded({ ...fork, sample }));
      if (run.outcome !== "error" || attempt === ATTEMPTS) return run;
    }
  }
  const settings = fork.settings ?? parent.run.settings;
  const greedy = settings.temperature === 0;
  const indices = Array.from({ length: greedy ? Math.min(1, samples) : samples }, (_, index) => index);
  const quiet: Job = { ...job, emit: (): void => {} };
  const { results, complete } = await each(quiet, "Replaying", indices, draw);
  if (!complete) throw new ButforError("budget", "The budget is spent. Repeat the command with a larger one to go on.");
  const said = results.map((run) => saidIn(run).said);
  const unsampled = await whyNoSamples(job, parent.run, settings, said);
  if (unsampled) refuse(unsampled);
  return results[0] && isExact(results[0]) ? results.slice(0, 1) : results;
}
