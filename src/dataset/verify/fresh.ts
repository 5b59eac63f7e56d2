import { type Interval, rateInterval } from "../../decisive/interval.js";
import { Sampler } from "../../decisive/sampler.js";
import { Tally } from "../../decisive/tally.js";
import { judge } from "../../decisive/verdict.js";
import { each, type Finished } from "../../job/each.js";
import { type Expense, totalOf } from "../../job/estimate.js";
import type { Job } from "../../job/job.js";
import { type ModelChoice, modelRef, prepareReplays, withChoice } from "../../job/model-choice.js";
import { usageAfter } from "../../job/usage-ahead.js";
import { noteNamed } from "../../replay/consent.js";
import { checkedAction } from "../../replay/edit.js";
import { type Restored, restore } from "../../replay/restore.js";
import { replaysOf } from "../../runs/subject.js";
import { whyNoSamples } from "../../runs/variation.js";
import { ButforError } from "../../trajectory/errors.js";
import type { Arm, FixTest } from "../../trajectory/label.js";
import type { Intervention } from "../../trajectory/run.js";
import type { Settings } from "../../trajectory/settings.js";
import { scaleUsage } from "../../trajectory/usage.js";
import { evidenceFile, type Folder } from "../folder/folder.js";
import type { Failure } from "../folder/format.js";
import { decisiveFix } from "../folder/log.js";
import { logPathOf } from "../folder/standing.js";
import { portableModel } from "../generate/portable.js";
import { install } from "./install.js";
import { type Trust, trustedScorer, trustedSettings, trustedSystem } from "./trust.js";

export interface FreshChoice extends ModelChoice {
  /** New replays an arm, for each label. */
  samples: number;
  /** Test only the first so many labels. */
  limit?: number | undefined;
}

type Counts = Omit<Arm, "runs">;

/** The earliest error's fix, tested again. */
export interface FreshTest {
  file: string;
  step: number;
  treated: Counts;
  control: Counts;
  interval: Interval | null;
  /** `contradicted`: the new interval of the effect, or of the fix's success rate, lies wholly below the recorded one. */
  result: "confirmed" | "inconclusive" | "contradicted" | "error";
}

interface Retest {
  failure: Failure;
  step: number;
  fix: FixTest;
  restored: Restored;
  settings: Settings;
}

async function planRetest(
  job: Job,
  folder: Folder,
  number: number,
  trust: Trust,
  choice: FreshChoice,
): Promise<Retest> {
  const { evidence: failure, checksum } = folder.evidence(number);
  const step = failure.kind === "failure" ? (failure.label.earliest?.step ?? -1) : -1;
  const fix = failure.kind === "failure" && decisiveFix(failure.label, step);
  if (!fix) throw new ButforError("input", `${evidenceFile(number)} changed while it was being verified.`);
  const [team, scorer] = [await trustedSystem(job, trust, failure), trustedScorer(trust, failure)];
  if ("lacks" in team) throw new ButforError("input", team.lacks);
  if ("lacks" in scorer) throw new ButforError("input", scorer.lacks);
  const settings = trustedSettings(trust, failure);
  noteNamed(job, settings, [{ path: team.path, options: {} }], [{ scorer }]);
  const installed = install(job.store, failure, scorer, checksum);
  const run = { ...installed, settings, system: { ...installed.system, path: team.path } };
  const restored = await restore({ ...job, findSystem: async () => team.system }, run);
  // Its calls cannot be found again: a dataset holds neither their journal nor the seeds from before a planted fault.
  const chosen = withChoice({ ...restored, change: async () => null }, choice);
  await prepareReplays(job, chosen.restored, chosen.settings);
  job.store.runs.save(run);
  return { failure, step, fix, ...chosen };
}

async function retest(
  job: Job,
  { failure, step, fix, restored, settings }: Retest,
  samples: number,
): Promise<Omit<FreshTest, "file">> {
  const { method, corrector, model } = failure.label;
  const other = corrector.model && corrector.model.id !== model.id ? portableModel(corrector.model) : undefined;
  const isOwn = method.rule !== undefined && fix.atDrop;
  const retake: Intervention = {
    kind: "retake",
    ...(other && !isOwn && { model: modelRef(other.id, settings.model) }),
  };
  const fixed: Intervention =
    fix.corrector === "resample" ? retake : { kind: "replace", action: checkedAction(restored, step, fix.action) };
  const sampler = new Sampler(replaysOf(job, restored, settings));
  const draw = async (intervention: Intervention): Promise<Counts> => {
    const tally = new Tally(sampler, step, intervention, samples);
    await tally.grow(samples);
    const { runs: _, ...counts } = tally.arm;
    return counts;
  };
  const [treated, control] = await Promise.all([draw(fixed), draw({ kind: "keep" })]);
  sampler.finish();
  if (sampler.stopped) throw new ButforError("budget", "The budget is spent.");
  for (const arm of sampler.said) {
    const unsampled = await whyNoSamples(job, restored.run, settings, arm);
    if (unsampled) throw new ButforError("input", unsampled);
  }
  // Only one step and one fix are on trial, so alpha is not shared.
  const { verdict, interval } = judge({ treated, control }, method, 1 / method.alpha);
  if (verdict !== "decisive" && (treated.unknown || control.unknown))
    return { step, treated, control, interval, result: "error" };
  const fallsShort =
    (interval && fix.interval && interval[1] < fix.interval[0]) ||
    rateInterval(treated)[1] < rateInterval(fix.treated)[0];
  const result = verdict === "decisive" ? "confirmed" : fallsShort ? "contradicted" : "inconclusive";
  return { step, treated, control, interval, result };
}

/** Tests the labels in these evidence files with new samples. They are kept in the job's store, and paid for once. */
export async function testAfresh(
  job: Job,
  folder: Folder,
  numbers: readonly number[],
  trust: Trust,
  choice: FreshChoice,
): Promise<Finished<FreshTest>> {
  const chosen = numbers.slice(0, choice.limit);
  const expenses: Expense[] = [];
  for (const number of chosen) {
    const { restored, settings, step } = await planRetest(job, folder, number, trust, choice);
    expenses.push([settings.model, scaleUsage(usageAfter(restored.run, step), 2 * choice.samples)]);
  }
  await job.approve(totalOf(job.models, expenses));
  return each(job, "Testing labels", chosen, async (number) => {
    const plan = await planRetest(job, folder, number, trust, choice);
    return { file: logPathOf(plan.failure) ?? evidenceFile(number), ...(await retest(job, plan, choice.samples)) };
  });
}
