import { each } from "../job/each.js";
import type { Expense } from "../job/estimate.js";
import type { Estimate, Job } from "../job/job.js";
import { distinctModels, modelsOf } from "../job/model-choice.js";
import { countReused } from "../job/reuse.js";
import type { System } from "../replay/system.js";
import { Forecast } from "../runs/forecast.js";
import { planRecord } from "../runs/record.js";
import { groupBy } from "../trajectory/collections.js";
import { digest } from "../trajectory/hash.js";
import { type ModelRef, type Settings, withoutAddresses } from "../trajectory/settings.js";
import { checkDesign, checkRuns, namedModels } from "./check.js";
import { type Design, nameOf } from "./design.js";
import { effectsOf, recoveryOf } from "./effects.js";
import { runExpenses, typicalExpenses } from "./estimate.js";
import { type Member, membersOf, type StudyRequest, studiesOf } from "./request.js";
import type { RunFindings, StudyResult } from "./result.js";
import { studyUnit, subjectOf } from "./study-run.js";
import { warningsOf } from "./warnings.js";

/** A study, checked as far as it can be before its runs are recorded. */
export interface StudyPlan {
  id: string;
  request: StudyRequest;
  members: Member[];
  systems: string[];
  estimate: Estimate;
}

const MOST_ERRORS_SHOWN = 3;

function idOf(job: Job, members: readonly Member[], { at, interventions, curves, repairChains }: Design): string {
  const design = { at, interventions, curves: curves && { ...curves, samples: undefined }, repairChains };
  return digest(job.seed, withoutAddresses(members), design).slice(0, 16);
}

/** Checks the request and estimates its cost. It spends nothing. */
export async function planStudy(job: Job, request: StudyRequest): Promise<StudyPlan> {
  const { design, recordings = [] } = request;
  const members = await membersOf(job, request);
  const studies = studiesOf(job, members, design);
  const systems = new Set<System>(recordings.map(({ system }) => system));
  const teams = new Map<string, Settings>(recordings.map(({ settings }) => [digest(settings), settings]));
  for (const study of studies) {
    const { restored, settings } = await subjectOf(job, study);
    systems.add(restored.system);
    teams.set(digest(settings), settings);
  }
  await checkDesign(job, design, [...systems], [...teams.values()]);
  if (studies.length === members.length) await checkRuns(job, design, studies);

  const forecast = new Forecast(job);
  const expenses: Expense[] = [];
  for (const study of studies) expenses.push(...(await runExpenses(job, forecast, study)));
  for (const { system, settings } of recordings) {
    const missing = members.filter((member) => member.settings === settings && !job.store.runs.hasEnded(member.run));
    expenses.push(...typicalExpenses(forecast.trackOf(system.name, settings.model), design, settings, missing.length));
  }
  const models: ModelRef[] = [...teams.values()].flatMap((team) => [
    ...modelsOf(team, []),
    ...namedModels(design, team),
  ]);
  return {
    ...{ id: idOf(job, members, design), request, members },
    systems: [...new Set([...systems].map(({ name }) => name))],
    estimate: { ...forecast.total(expenses), models: distinctModels(models) },
  };
}

function gathered(
  design: Design,
  findings: readonly RunFindings[],
): Pick<StudyResult, "effects" | "recoveries" | "comparisons" | "replays" | "skipped"> {
  const names = design.interventions.map(nameOf);
  const byName = <Row extends { intervention: string }>(rows: readonly Row[]): Row[][] =>
    names.map((name) => rows.filter(({ intervention }) => intervention === name));
  const comparisons = byName(findings.flatMap((found) => found.comparisons));
  const replays = byName(findings.flatMap((found) => found.replays)).flat();
  const skipped = byName(findings.flatMap((found) => found.skipped)).flatMap((own) =>
    [...groupBy(own, ({ why }) => why).values()].map((same) => ({ ...same[0], steps: same.length })),
  );
  return {
    effects: comparisons.flatMap(effectsOf),
    recoveries: comparisons.flatMap((own) => recoveryOf(own, replays) ?? []),
    comparisons: comparisons.flat(),
    ...{ replays, skipped },
  };
}

/** Every recording, call and replay is stored as it ends, so the same plan goes on from wherever it stopped. */
export async function runStudy(job: Job, { id, request, members, systems, estimate }: StudyPlan): Promise<StudyResult> {
  const { design, title, recordings = [] } = request;
  const reused = countReused(job, { replays: true });
  let recorded = true;
  const lost: string[] = [];
  for (const recording of recordings) {
    const { runs, complete } = await (await planRecord(job, recording)).run();
    recorded &&= complete;
    lost.push(...runs.filter(({ outcome }) => outcome === "error").map(({ id }) => id));
  }
  const studies = studiesOf(job, members, design);
  // Agents are named by the runs themselves, so a misspelt one shows only now: before any replay.
  if (recordings.length > 0 && recorded && studies.length > 0) await checkRuns(job, design, studies);

  const { results: findings, complete } = await each(job, "Studying runs", studies, (study) =>
    job.dispatch(studyUnit, job.store.runs.load(study.run).task.key, study),
  );
  const result = {
    ...{ id, title, seed: job.seed, samples: design.samples, systems },
    models: [...new Set(estimate.models.map((model) => model.id))],
    runs: findings.flatMap((found) => found.runs),
    ...gathered(design, findings),
    curves: findings.flatMap((found) => found.curves),
    chains: findings.flatMap((found) => found.chains),
    errors: findings.reduce((sum, { errors }) => sum + errors, lost.length),
    reused: reused(),
    complete: recorded && complete && findings.every((found) => found.complete),
    cost: job.models.cost(),
  };
  const causes = new Set([
    ...lost.map((run) => `A recording ended in an error: ${job.store.runs.load(run).stop}`),
    ...findings.flatMap((found) => found.warnings),
  ]);
  return {
    ...result,
    warnings: [...warningsOf(design, result), ...[...causes].slice(0, MOST_ERRORS_SHOWN)],
  };
}
