import { z } from "zod";
import { readValueFile } from "../files/value-file.js";
import { each } from "../job/each.js";
import type { Job, Reusing, Unit } from "../job/job.js";
import { chooseSettings, modelsOf, prepare } from "../job/model-choice.js";
import { carryOut, type Plan, type Workflow } from "../job/workflow.js";
import { noteNamed } from "../replay/consent.js";
import { currentId, type Recording, recordingIds, recordRun } from "../replay/record.js";
import type { System } from "../replay/system.js";
import type { JsonObject } from "../trajectory/json.js";
import { firstIdOf, type Run, systemRefSchema } from "../trajectory/run.js";
import { type ModelRef, type Settings, settingsSchema } from "../trajectory/settings.js";
import type { Task } from "../trajectory/task.js";
import { chooseTasks } from "./choose-tasks.js";
import { Forecast } from "./forecast.js";
import { type RecordOptions, recordSchema } from "./options.js";
import { type RunSummary, summarize } from "./summary.js";

export interface RecordRequest extends Pick<Recording, "system" | "path" | "options" | "settings"> {
  tasks: readonly Task[];
  /** Recordings of each task. */
  repeat: number;
}

export interface Recorded extends Reusing {
  runs: RunSummary[];
}

/** A model is known by its name, so a stored run may come from another server than the one that was named. */
function warnOfOtherAddress(job: Job, run: Run, { settings }: Recording): void {
  const { id, baseUrl } = run.settings.model;
  if (baseUrl === settings.model.baseUrl) return;
  const message = `Using stored runs of ${id} from ${baseUrl ?? "its provider"}. If this is another model, give it another name.`;
  job.emit({ type: "warning", message });
}

export const recordingSchema = z.object({
  system: systemRefSchema,
  /** The task's key. */
  task: z.string(),
  settings: settingsSchema,
  repeat: z.int(),
});

/** The result is the id of the run. */
export const recordUnit: Unit<z.infer<typeof recordingSchema>, string> = {
  name: "record",
  input: recordingSchema,
  async run(job, { system: ref, task, ...rest }) {
    const team = { system: await job.findSystem(ref), path: ref.path, options: ref.options };
    return (await recordRun(job, { ...team, ...rest, task: job.store.tasks.load(task) })).id;
  },
};

async function recorded(job: Job, recording: Recording): Promise<Run> {
  const { system, path, options, task, settings, repeat } = recording;
  if (job.store.runs.hasEnded(await currentId(job, recording))) return recordRun(job, recording);
  const ref = { name: system.name, version: system.version, options, path };
  return job.store.runs.load(
    await job.dispatch(recordUnit, task.key, { system: ref, task: task.key, settings, repeat }),
  );
}

/** A run that was made under another gold answer or scorer is only scored anew. */
async function isPaidFor(job: Job, recording: Recording): Promise<boolean> {
  const ids = recordingIds(job.seed, recording);
  for (const id of new Set([ids.id, firstIdOf(ids)])) {
    if (job.store.runs.hasEnded(await currentId(job, recording, id))) return true;
  }
  return false;
}

export async function planRecord(job: Job, request: RecordRequest): Promise<Plan<Recorded>> {
  const { tasks, repeat, ...shared } = request;
  request.system.driver().checkOptions(request.options);
  const models = modelsOf(request.settings, tasks);
  noteNamed(job, request.settings, [request], tasks);
  await prepare(job, request.settings, models, [request]);
  const recordings = tasks
    .map((task) => job.store.tasks.save(task))
    .flatMap((task) => Array.from({ length: repeat }, (_, index): Recording => ({ ...shared, task, repeat: index })));

  const missing = new Map<Recording["task"], number>();
  let reused = 0;
  for (const recording of recordings) {
    if (await isPaidFor(job, recording)) reused++;
    else missing.set(recording.task, 1 + (missing.get(recording.task) ?? 0));
  }
  const forecast = new Forecast(job);
  const expenses = [...missing].flatMap(([task, runs]) =>
    forecast.recordings(request.system.name, request.settings, task, runs),
  );
  const estimate = { ...forecast.total(expenses), models };
  return { estimate, run: async () => ({ ...(await recordAll(job, recordings, request.settings)), reused }) };
}

async function recordAll(
  job: Job,
  recordings: readonly Recording[],
  settings: Settings,
): Promise<Omit<Recorded, "reused">> {
  const agents = new Set<string>();
  const { results, complete } = await each(job, "Recording", recordings, async (recording) => {
    const run = await recorded(job, recording);
    warnOfOtherAddress(job, run, recording);
    for (const { agent } of run.steps) agents.add(agent);
    return summarize(run);
  });
  for (const agent of Object.keys(settings.agentModels).filter((name) => results.length > 0 && !agents.has(name))) {
    const message = `No agent named ${agent} took a step, so its model was not used. The agents were ${[...agents].sort().join(", ")}.`;
    job.emit({ type: "warning", message });
  }
  return { runs: results, complete, cost: job.models.cost() };
}

export const record = (job: Job, request: RecordRequest): Promise<Recorded> => carryOut(job, planRecord(job, request));

export function systemOptions(system: System, { options, team }: Pick<RecordOptions, "options" | "team">): JsonObject {
  return { ...options, ...(team !== undefined && { team: readValueFile(team) }), ...system.program?.options };
}

/** Reads the files that the options name. `judge` scores by default, if a model does. */
export async function recordRequest(job: Job, given: RecordOptions, judge?: ModelRef): Promise<RecordRequest> {
  const settings = chooseSettings(given, [given.system]);
  const tasks = await chooseTasks(job, given, judge ?? settings.model, [given.system]);
  return { ...given.system, options: systemOptions(given.system.system, given), tasks, repeat: given.repeat, settings };
}

export const recordWorkflow: Workflow<RecordOptions, Recorded> = {
  schema: recordSchema,
  createsStore: () => true,
  plan: async (job, given) => planRecord(job, await recordRequest(job, given)),
};
