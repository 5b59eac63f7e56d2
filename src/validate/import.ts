import { each } from "../job/each.js";
import { totalOf } from "../job/estimate.js";
import type { Job, Spent } from "../job/job.js";
import { type Finding, lintLogs } from "../logs/lint.js";
import { type BenchmarkLog, statedAnswer } from "../logs/log.js";
import type { Course } from "../replay/driver.js";
import { judge } from "../replay/outcome.js";
import { MISSING_ATTACHMENT, type Rebuilding, readCourse, rebuildRun } from "../replay/rebuild.js";
import { runId } from "../replay/record.js";
import { atVersion, type System } from "../replay/system.js";
import type { ImportedLog } from "../store/imports.js";
import { groupBy } from "../trajectory/collections.js";
import type { Outcome, Run } from "../trajectory/run.js";
import type { Settings } from "../trajectory/settings.js";
import { scaleUsage, type Usage } from "../trajectory/usage.js";
import { present } from "../trajectory/words.js";
import { type Source, sourcesOf } from "./dataset-sources.js";
import { givenTask, type Surroundings, substitutionsOf, taskOfLog } from "./log-task.js";
import { recordedCourse } from "./recorded-course.js";
import { numeralsIn } from "./records.js";

export interface ImportRequest extends Surroundings {
  logs: readonly BenchmarkLog[];
  /** A dataset's log goes to the one that made it, and any other to the first whose `logs.subset` is its own. */
  systems: readonly System[];
  /** Where the user's systems were loaded from. */
  modules?: ReadonlyMap<System, string | undefined> | undefined;
  /** Of the replays to come. */
  settings: Settings;
}

export interface ImportSummary extends Pick<ImportedLog, "id" | "file" | "run" | "notReplayable" | "findings"> {
  /** These three are the reconstruction's. */
  outcome: Outcome | null;
  substitutions: string[];
  flags: string[];
}

export interface Imported extends Spent {
  logs: ImportSummary[];
}

type Reconstructed = Pick<ImportedLog, "notReplayable" | "stepsOfEntry" | "ownWorld"> & { run: Run | null };

const JUDGEMENT: Usage = { modelCalls: 1, inputTokens: 400, outputTokens: 50 };

function readerOf(log: BenchmarkLog, source: Source | undefined, systems: readonly System[]): System | string {
  if (!source && log.subset === "Chat")
    return "It is a chat log of a team that butfor does not have, so it cannot be replayed. It can be linted, viewed, attributed and scored.";
  if (!source)
    return systems.find((system) => system.driver().subset === log.subset) ?? `No system reads ${log.subset} logs.`;
  return (
    systems.find(({ name }) => name === source.system) ??
    `It was made by the system ${source.system}. If you trust its code, name it with --system.`
  );
}

/** A log that breaks off may still state an answer. If that is right the run did not fail, as `lint` says too. */
async function withRightAnswer(job: Job, { log, task }: Rebuilding, course: Course): Promise<Course> {
  const answer = course.ending ? undefined : statedAnswer(log);
  if (answer === undefined) return course;
  const ending = { stop: "log-ended", answer };
  const { outcome } = await judge({ engine: job, task, offline: false }, ending);
  return outcome === "failure" ? course : { ...course, ending, evidence: answer };
}

const refused = (notReplayable: string): Reconstructed => ({
  run: null,
  notReplayable,
  stepsOfEntry: [],
  ownWorld: false,
});

async function reconstruct(
  job: Job,
  log: BenchmarkLog,
  source: Source | undefined,
  request: ImportRequest,
  environment: string,
): Promise<Reconstructed> {
  const { settings } = request;
  const system = readerOf(log, source, request.systems);
  if (typeof system === "string") return refused(system);
  const found = await taskOfLog(log, request);
  if ("notReplayable" in found) return refused(found.notReplayable);
  const rebuilding: Rebuilding = {
    ...{ system: atVersion(system, source?.version), log, settings, environment },
    path: request.modules?.get(system),
    task: job.store.tasks.save(found.task),
    substitutions: substitutionsOf(found, settings),
    missingFiles: found.missingFiles,
  };
  const course = await (source && !system.driver().read
    ? recordedCourse(job, rebuilding, source.failure())
    : readCourse(rebuilding));
  if ("notReplayable" in course) return refused(course.notReplayable);
  const run = await rebuildRun(job, rebuilding, await withRightAnswer(job, rebuilding, course));
  return { run, stepsOfEntry: course.stepsOfEntry, notReplayable: null, ownWorld: found.ownWorld };
}

function warningsOf({ logs, tasks, systems }: ImportRequest, sources: ReadonlyMap<string, Source>): string[] {
  const strangers = tasks ? logs.filter((log) => !givenTask(log, tasks)) : [];
  const loose = logs.find(({ path }) => !sources.has(path ?? ""));
  const mute = systems.find((system) => !system.driver().read);
  return present([
    strangers.length > 0 &&
      `No task that was given has the question and answer of ${strangers.length} of the logs, such as ${strangers[0]?.file}.`,
    loose &&
      mute &&
      `${mute.name} defines no \`logs\`, so it rebuilds only those inside a dataset that it made, and ${loose.file} is in none.`,
  ]);
}

/** Stores each log as it was read, and as a run where it can be rebuilt. Only a judge, as the scorer, costs anything. */
export async function importLogs(job: Job, request: ImportRequest): Promise<Imported> {
  const { logs } = request;
  const { findings } = await lintLogs({ logs: [...logs], unreadable: [] }, request.attachments);
  const findingsOf = groupBy(findings, ({ file }) => file);
  const sources = sourcesOf(logs, request);
  const tasks = request.tasks ?? [...sources.values()].flatMap(({ task }) => task ?? []);
  for (const message of warningsOf(request, sources)) job.emit({ type: "warning", message });
  const environment = await job.worlds.prepare(request.settings.world);
  if (request.scorer?.name === "judge") {
    const { model } = request.scorer;
    const usage = scaleUsage(JUDGEMENT, logs.length);
    await job.models.prepare(model);
    await job.approve(totalOf(job.models, [[model, usage]]));
  }

  const { results, complete } = await each(job, "Importing", logs, async (log): Promise<ImportSummary> => {
    const { file, subset, questionId, raw } = log;
    const source = sources.get(log.path ?? "");
    const { run, ...rest } = await reconstruct(job, log, source, { ...request, tasks }, environment);
    const lacksFiles = run?.flags.some((flag) => flag.startsWith(MISSING_ATTACHMENT)) ?? true;
    const isWrongAsChosen = request.scorer !== undefined && run?.outcome === "failure" && !log.markedCorrect;
    const holds = ({ code }: Pick<Finding, "code">): boolean =>
      (lacksFiles || code !== "attachment-missing") && !(isWrongAsChosen && code === "answer-correct");
    const summary = {
      id: runId("import", raw, run?.id),
      file,
      run: run?.id ?? null,
      notReplayable: rest.notReplayable,
      // Lint knows nothing of the files that came with a task, or of a chosen scorer.
      findings: (findingsOf.get(file) ?? []).filter(holds).map(({ code, message }) => ({ code, message })),
    };
    const about = run ? { scope: run.task.key, run: run.id } : undefined;
    if (log.numerals) numeralsIn(job.store).save(summary.id, log.numerals, about);
    job.store.imports.logs.save(summary.id, { ...summary, ...rest, subset, questionId, raw }, about);
    return {
      ...summary,
      outcome: run?.outcome ?? null,
      substitutions: run?.substitutions ?? [],
      flags: run?.flags ?? [],
    };
  });
  return { logs: results, complete, cost: job.models.cost() };
}
