import { compare } from "../../decisive/compare.js";
import { ruleOf } from "../../decisive/rule.js";
import { Sampler } from "../../decisive/sampler.js";
import { Tally } from "../../decisive/tally.js";
import { shuffled } from "../../intervention/faults/edits.js";
import type { Fault } from "../../intervention/faults/fault.js";
import { makeFault } from "../../intervention/faults/make.js";
import type { Job } from "../../job/job.js";
import { modelIfNamed } from "../../job/model-choice.js";
import { stepOf } from "../../replay/edit.js";
import { forkRun } from "../../replay/fork.js";
import { type Restored, restore } from "../../replay/restore.js";
import { type LabelChoice, type LabelPlan, planLabel } from "../../runs/label-plan.js";
import { replaysOf } from "../../runs/subject.js";
import { ButforError } from "../../trajectory/errors.js";
import { lacksMeans } from "../../trajectory/flags.js";
import { deriveSeed } from "../../trajectory/hash.js";
import { canonicalJson } from "../../trajectory/json.js";
import { firstIdOf, type Intervention, type Run, type Step } from "../../trajectory/run.js";
import type { Usage } from "../../trajectory/usage.js";
import type { Planting } from "../folder/effort.js";
import type { Injection } from "../folder/format.js";
import { hasRoom, laggingRules, type Spread } from "./spread.js";
import { teamLogOf } from "./team-log.js";

/** Faults tried in one successful run. */
const ATTEMPTS = 6;
const LAGGING_RULES = 2;

interface Planter {
  faults: readonly Fault[];
  labelling: LabelChoice;
  spread: Spread;
  keepFlagged: boolean;
}

export interface PlantingNotes {
  plantings: Planting[];
  usages: Usage[];
  isLabelBegun?: boolean;
}

export interface Planted {
  injection: Injection;
  /** For labelling the run that the fault made fail. */
  plan: LabelPlan;
}

/** By the square root of its steps: evenly, labels gather on a step that is an agent's only one; by steps, on the leader. */
function drawAgent(steps: readonly Step[], seed: number): string | undefined {
  const race = [...new Set(steps.map(({ agent }) => agent))].map((agent) => {
    const weight = Math.sqrt(steps.filter((step) => step.agent === agent).length);
    return { agent, time: -Math.log(deriveSeed(seed, agent) / 2 ** 48) / weight };
  });
  return race.sort((a, b) => a.time - b.time)[0]?.agent;
}

interface Attempt {
  step: number;
  faults: readonly Fault[];
}

/**
 * A lagging rule goes first, once, wherever it applies. Then one agent gets all the attempts, or labels would gather on
 * whoever is easiest to derail. Steps that a log cannot show are left alone, since a label there would give no log.
 */
async function attemptsIn(job: Job, restored: Restored, { faults, spread }: Planter, seed: number): Promise<Attempt[]> {
  const { entryOfStep } = teamLogOf(restored);
  const open = shuffled(restored.run.steps, seed).filter(
    ({ step, editable }) => editable && entryOfStep[step] !== null,
  );
  const lagging: Attempt[] = [];
  for (const rule of shuffled(laggingRules(spread, faults), seed).slice(0, LAGGING_RULES)) {
    // A late fault leaves the team the least room to recover.
    for (const { step } of open.toSorted((a, b) => b.step - a.step)) {
      if (!(await makeFault(job, restored, { step, seed, faults: [rule] }))) continue;
      lagging.push({ step, faults: [rule] });
      break;
    }
  }
  const agent = drawAgent(open, seed);
  const steps = open.filter((step) => step.agent === agent);
  const drawn = Array.from({ length: ATTEMPTS }, (_, attempt) => steps[attempt % steps.length] ?? []).flat();
  return [...lagging, ...drawn.map(({ step }) => ({ step, faults }))];
}

/**
 * The two-arm test of restoring the original action. Its arms are the label's own fix and control, which are then paid for.
 * It only chooses what to label, so it takes no share of the label's alpha.
 */
async function testRestoring(
  job: Job,
  { restored, settings, method }: LabelPlan,
  { step, original }: Injection,
): Promise<{ result: Planting["result"]; usage: Usage }> {
  const replays = replaysOf(job, restored, settings);
  const sampler = new Sampler(replays);
  const arm = (intervention: Intervention): Tally => new Tally(sampler, step, intervention, method.maxSamples);
  const pair = { treated: arm({ kind: "replace", action: original }), control: arm({ kind: "keep" }) };
  await compare(pair, ruleOf(method), 1 / method.alpha);
  sampler.finish();
  if (sampler.stopped) throw new ButforError("budget", "The budget is spent.");
  const result = ruleOf(method).verdict(pair, 1 / method.alpha);
  if (replays.errors() > 0 && result === "undecided")
    throw new Error(`Replays of run ${restored.run.id} kept ending in an error.`);
  return { result, usage: replays.usage() };
}

/** Plants faults in a successful run until one makes it fail and restoring the original action is decisive. */
export async function plant(job: Job, success: Run, planter: Planter, notes: PlantingNotes): Promise<Planted | null> {
  const { labelling, spread, keepFlagged } = planter;
  const restored = await restore(job, success);
  const seed = deriveSeed(job.seed, firstIdOf(success), "plant");
  const model = modelIfNamed(labelling.correctorModel, success.settings.model);
  const onUsage = (usage: Usage): void => void notes.usages.push(usage);
  const tried = new Set<string>();
  for (const [attempt, { step, faults }] of (await attemptsIn(job, restored, planter, seed)).entries()) {
    const made = await makeFault(job, restored, { step, seed: deriveSeed(seed, attempt), faults, model, onUsage });
    if (!made || tried.has(canonicalJson([step, made.action]))) continue;
    const { fault, action } = made;
    tried.add(canonicalJson([step, action]));
    const run = await forkRun(job, restored, { step, intervention: { kind: "replace", action }, sample: 0 });
    if (run.outcome === "error") throw new Error(`Run ${run.id} ended in an error: ${run.stop}`);
    onUsage(run.usage);
    if (run.outcome === "success" || (!keepFlagged && lacksMeans(run.flags))) {
      notes.plantings.push({ fault, result: run.outcome === "success" ? "recovered" : "flagged" });
      continue;
    }
    const injection = { step, fault, original: stepOf(success, step).action };
    const plan = await planLabel(job, run, labelling);
    const isNew = !spread.faults.some(([name]) => name === fault);
    if (!isNew && !hasRoom(spread, teamLogOf(plan.restored), step, deriveSeed(seed, step))) {
      notes.plantings.push({ fault, result: "crowded" });
      continue;
    }
    const { result, usage } = await testRestoring(job, plan, injection);
    notes.plantings.push({ fault, result });
    if (result === "decisive") {
      // With no reason given, the critic words one. It is not told of the fault, so that reads like any other.
      const suspect = { step, action: injection.original, reason: "" };
      return { injection, plan: { ...plan, suspects: [suspect] } };
    }
    onUsage(usage);
  }
  return null;
}
