import type { Job } from "../job/job.js";
import { isExact } from "../trajectory/flags.js";
import type { Run, Step } from "../trajectory/run.js";
import { sumUsage } from "../trajectory/usage.js";
import { sampleArm } from "./arm.js";
import { doubtsAbout, rateAt, rateOf, tallyOf } from "./bounds.js";
import { CHANGES, nameOf, type StudyIntervention } from "./design.js";
import { difference, replayInterval } from "./effects.js";
import { recoveryStep } from "./recovery.js";
import type { ArmTally, Origin, Replay, RunFindings } from "./result.js";
import { meanIfAny } from "./statistics.js";
import type { Subject, Treatment } from "./treatment.js";

export function originOf({ restored: { run }, settings }: Subject): Origin {
  return { run: run.id, task: run.task.id, taskKey: run.task.key, model: settings.model.id, outcome: run.outcome };
}

/** The step itself is left out, since one arm may pay for its action where the other is given it. */
function tokensAfter(run: Run, step: number): number {
  const { inputTokens, outputTokens } = sumUsage(run.steps.slice(step + 1).map(({ usage }) => usage));
  return inputTokens + outputTokens;
}

function tally(runs: readonly Run[], parent: Run, step: number): ArmTally {
  const ended = runs.filter(({ outcome }) => outcome !== "error");
  return {
    ...tallyOf(runs, parent),
    exact: runs.every(isExact),
    length: meanIfAny(ended.map(({ length }) => length)),
    tokens: meanIfAny(ended.map((run) => tokensAfter(run, step))),
  };
}

/** One intervention at one step. */
interface Trial {
  intervention: StudyIntervention;
  at: Step;
  treatment: Treatment;
  samples: number;
}

/** Samples both arms, and adds what they show to `found`. */
export async function compare(job: Job, subject: Subject, trial: Trial, found: RunFindings): Promise<void> {
  const { intervention, at, treatment, samples } = trial;
  const { restored, settings } = subject;
  const { step, agent, turn } = at;
  const treatedFork = { step, intervention: treatment.treated, settings: treatment.settings ?? settings };
  const arms = {
    treated: await sampleArm(job, restored, treatedFork, samples),
    control: await sampleArm(job, restored, { step, intervention: treatment.control, settings }, samples),
  };
  const origin = originOf(subject);
  const named = { intervention: nameOf(intervention), kind: intervention.kind, changes: CHANGES[intervention.kind] };
  const canRecover = treatment.fault !== undefined && origin.outcome === "success";
  const replays = (["treated", "control"] as const).flatMap((arm) =>
    arms[arm].map((replay, sample): Replay => {
      const { id, outcome, length } = replay;
      const recovered = canRecover && arm === "treated" && outcome === "success";
      const turning = recovered ? recoveryStep(restored.run, replay, step) : undefined;
      return {
        ...{ intervention: named.intervention, changes: named.changes },
        ...{ run: origin.run, task: origin.task, model: origin.model, step, arm, sample },
        ...{ replay: id, outcome, doubts: doubtsAbout(replay, restored.run), length },
        tokens: tokensAfter(replay, step),
        recoveredBy: turning?.agent ?? null,
        recoveredAfter: turning ? turning.step - step : null,
      };
    }),
  );
  const [treated, control] = [tally(arms.treated, restored.run, step), tally(arms.control, restored.run, step)];
  const counts = { temperature: settings.temperature, treated, control };
  found.replays.push(...replays);
  found.comparisons.push({
    ...{ ...named, ...origin, step },
    position: step / Math.max(1, restored.run.length - 1),
    ...{ agent, turn },
    fault: treatment.fault ?? null,
    action: treatment.treated.kind === "replace" ? treatment.treated.action : null,
    reason: treatment.reason ?? null,
    flags: treatment.flags ?? [],
    ...counts,
    effect: difference(rateOf(treated), rateOf(control)),
    bounds: [rateAt(treated, 0) - rateAt(control, 1), rateAt(treated, 1) - rateAt(control, 0)],
    interval: replayInterval([[counts]]),
  });
}
