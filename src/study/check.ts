import { loadFaults } from "../intervention/faults/catalogue.js";
import type { Job } from "../job/job.js";
import { modelIfNamed, prepareReplays } from "../job/model-choice.js";
import { checkedAction } from "../replay/edit.js";
import { checkForkable } from "../replay/fork.js";
import { checkUnchanged } from "../replay/prove.js";
import type { System } from "../replay/system.js";
import { ButforError, refuse } from "../trajectory/errors.js";
import type { Run } from "../trajectory/run.js";
import type { ModelRef, Settings } from "../trajectory/settings.js";
import { type Design, nameOf, type StudyIntervention } from "./design.js";
import { placesOf, stepsAt } from "./places.js";
import { type RunStudy, subjectOf } from "./study-run.js";
import { ownModelOf } from "./treatment.js";

async function about(intervention: StudyIntervention, check: () => unknown): Promise<void> {
  try {
    await check();
  } catch (cause) {
    if (!(cause instanceof ButforError) || cause.code !== "input") throw cause;
    throw new ButforError("input", `Intervention "${nameOf(intervention)}": ${cause.message}`, { cause });
  }
}

function checkNames(what: string, named: readonly string[], known: ReadonlySet<string>): void {
  const unknown = named.find((name) => !known.has(name));
  if (unknown === undefined) return;
  refuse(`There is no ${what} "${unknown}". Choose from ${[...known].sort().slice(0, 30).join(", ")}.`);
}

/** The models that a design names, beside a team with these settings. */
export function namedModels({ interventions, repairChains }: Design, team: Settings): ModelRef[] {
  const corrector = modelIfNamed(repairChains?.correctorModel, team.model);
  return [...interventions.map((one) => ownModelOf(one, team)), corrector].filter((model) => model !== undefined);
}

/** All that can be checked without a run. */
export async function checkDesign(
  job: Job,
  design: Design,
  systems: readonly System[],
  teams: readonly Settings[],
): Promise<void> {
  const lists = systems.map((system) => system.driver().turns);
  const turns = lists.every((list) => list !== undefined) && new Set(lists.flat());
  for (const intervention of design.interventions) {
    await about(intervention, async () => {
      if (turns) checkNames("turn", placesOf(design, intervention).turns ?? [], turns);
      if (intervention.kind === "fault") await loadFaults(intervention);
    });
  }
  for (const model of teams.flatMap((team) => namedModels(design, team))) await job.models.prepare(model);
}

/** Checks the design against all its runs. It spends nothing. */
export async function checkRuns(job: Job, design: Design, studies: readonly RunStudy[]): Promise<void> {
  const agents = new Set<string>();
  const placed = new Set<StudyIntervention>();
  const outcomes = new Set<Run["outcome"]>();
  for (const study of studies) {
    const { restored, settings } = await subjectOf(job, study);
    const { run } = restored;
    checkForkable(run);
    await checkUnchanged(job, restored);
    await prepareReplays(job, restored, settings);
    outcomes.add(run.outcome);
    for (const { agent } of run.steps) agents.add(agent);
    for (const intervention of design.interventions) {
      const [at] = stepsAt(run, placesOf(design, intervention), intervention);
      if (at) placed.add(intervention);
      const action = "action" in intervention ? intervention.action : undefined;
      if (at && action !== undefined) await about(intervention, () => checkedAction(restored, at.step, action));
    }
  }
  for (const intervention of design.interventions) {
    await about(intervention, () => {
      const { agents: named = [], outcome = "any" } = placesOf(design, intervention);
      checkNames("agent", [...named, ...("agent" in intervention ? [intervention.agent] : [])], agents);
      // That no run happened to fail, or none to succeed, is a finding and no flaw of the spec.
      if (placed.has(intervention) || (outcome !== "any" && !outcomes.has(outcome))) return;
      refuse('No step that it can change meets its conditions. Widen its "at".');
    });
  }
}
