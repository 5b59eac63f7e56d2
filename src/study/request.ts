import type { Job } from "../job/job.js";
import { type ModelChoice, modelsOf, prepare } from "../job/model-choice.js";
import { noteNamed } from "../replay/consent.js";
import { currentId } from "../replay/record.js";
import { outdatedRuns } from "../replay/stale.js";
import type { RecordRequest } from "../runs/record.js";
import { Counter } from "../trajectory/collections.js";
import { refuse } from "../trajectory/errors.js";
import type { RunHeader } from "../trajectory/run.js";
import type { Settings } from "../trajectory/settings.js";
import type { Design } from "./design.js";
import { hasOutcome } from "./places.js";
import type { RunStudy } from "./study-run.js";

export interface StudyRequest {
  title: string;
  design: Design;
  /** Tasks to record: one entry for each model. */
  recordings?: readonly RecordRequest[] | undefined;
  /** Stored runs, by id or unique prefix, or every recording. */
  runs?: readonly string[] | "all" | undefined;
  /** Stored runs are replayed under each of these. By default, as they were recorded. */
  choices?: readonly ModelChoice[] | undefined;
}

/** One run under one model. It may not be recorded yet. */
export interface Member extends Pick<RunStudy, "run" | "choice"> {
  /** Of a run that the study records itself. */
  settings?: Settings;
}

function storedRuns(job: Job, runs: StudyRequest["runs"] = []): RunHeader[] {
  if (runs !== "all") return runs.map((id) => job.store.runs.load(id));
  const outdated = outdatedRuns(job.store);
  const all = job.store.runs.list(null).filter(({ id, outcome }) => outcome !== "error" && !outdated.has(id));
  if (all.length > 0) return all;
  refuse(`${job.store.database.path} holds no run to study. Record some, or check --store.`);
}

/** Checks that the runs exist or can be recorded. It spends nothing. */
export async function membersOf(job: Job, { recordings = [], runs, choices = [{}] }: StudyRequest): Promise<Member[]> {
  const ids = [...new Set(storedRuns(job, runs).map(({ id }) => id))];
  const members: Member[] = choices.flatMap((choice) => ids.map((run) => ({ run, choice })));
  for (const { tasks, repeat: repeats, ...shared } of recordings) {
    const { settings } = shared;
    shared.system.driver().checkOptions(shared.options);
    noteNamed(job, settings, [shared], tasks);
    await prepare(job, settings, modelsOf(settings, tasks), [shared]);
    // A stored recording keeps the address that it was made at, which may have moved since.
    const choice = { baseUrl: settings.model.baseUrl };
    for (const task of tasks.map((task) => job.store.tasks.save(task))) {
      for (let repeat = 0; repeat < repeats; repeat++) {
        members.push({ run: await currentId(job, { ...shared, task, repeat }), choice, settings });
      }
    }
  }
  return members;
}

/** The work on each member that has ended. Curves and chains go to the first runs that fit, under each model. */
export function studiesOf(
  job: Job,
  members: readonly Member[],
  { curves, repairChains, ...design }: Design,
): RunStudy[] {
  const given = new Counter();
  return members.flatMap(({ run: id, choice, settings }) => {
    const run = job.store.runs.find(id);
    if (!run || (settings && run.outcome === "error")) return [];
    const gets = (what: string, most = Number.POSITIVE_INFINITY): boolean =>
      given.add(`${what} ${choice.model ?? run.settings.model.id}`) <= most;
    const own: Design = {
      ...design,
      ...(curves && hasOutcome(run, curves.outcome) && gets("curve", curves.runs) && { curves }),
      ...(repairChains && run.outcome === "failure" && gets("chain", repairChains.runs) && { repairChains }),
    };
    return [{ run: id, choice, design: own }];
  });
}
