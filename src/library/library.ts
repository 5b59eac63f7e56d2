// Each function loads its code when it is first called, so that a module which only defines a system starts quickly.

import type { z } from "zod";
import { scoreSchema } from "../attribution/options.js";
import type { Workflow } from "../job/workflow.js";
import { lintSchema } from "../logs/options.js";
import type { Store } from "../store/store.js";
import { parseInput } from "../trajectory/errors.js";
import type { Task } from "../trajectory/task.js";
import * as Options from "./options.js";
import type * as Results from "./results.js";

async function call<Request, Result>(
  name: string,
  workflow: Workflow<Request, Result>,
  given: unknown,
): Promise<Result> {
  return (await import("./call.js")).call(name, workflow, given);
}

function checked<Schema extends z.ZodObject>(name: string, schema: Schema, given: unknown): z.output<Schema> {
  return parseInput(schema.strict(), given, `An option of ${name}`) as z.output<Schema>;
}

async function inStore<T>(folder: string, work: (store: Store) => Promise<T>): Promise<T> {
  const store = (await import("../store/store.js")).openStore(folder, { create: false });
  return work(store).finally(store.close);
}

/** Runs a system on tasks, and stores each run. */
export async function record(options: Options.RecordOptions): Promise<Results.RecordResult> {
  return call("record", (await import("../runs/record.js")).recordWorkflow, options);
}

/** Forks a stored run at a step, with its own action or another. */
export async function replay(options: Options.ReplayOptions): Promise<Results.ReplayResult> {
  return call("replay", (await import("../runs/replay.js")).replayWorkflow, options);
}

/** Finds the decisive errors of failed runs. */
export async function label(options: Options.LabelOptions): Promise<Results.LabelResult> {
  return call("label", (await import("../runs/label.js")).labelWorkflow, options);
}

/** Records and labels until a folder holds a dataset of so many logs. */
export async function generate(options: Options.GenerateOptions): Promise<Results.GenerateResult> {
  return call("generate", (await import("../dataset/generate/workflow.js")).generateWorkflow, options);
}

/** Writes labelled runs as a dataset. */
export async function exportRuns(options: Options.ExportOptions): Promise<Results.ExportResult> {
  return call("export", (await import("../validate/export.js")).exportWorkflow, options);
}

/** Checks a dataset's labels against its evidence. */
export async function verify(options: Options.VerifyOptions): Promise<Results.VerifyResult> {
  return call("verify", (await import("../dataset/verify/verify.js")).verifyWorkflow, options);
}

/** Tests annotations of logs or of stored runs by replay. */
export async function validate(options: Options.ValidateOptions): Promise<Results.ValidateResult> {
  return call("validate", (await import("../validate/workflows.js")).validateWorkflow, options);
}

/** Has a model name each log's responsible agent and step. */
export async function attribute(options: Options.AttributeOptions): Promise<Results.AttributeResult> {
  return call("attribute", (await import("../attribution/attribute.js")).attributeWorkflow, options);
}

/** Measures what interventions do to runs. */
export async function study(options: Options.StudyOptions): Promise<Results.StudyResult> {
  return call("study", (await import("../study/workflow.js")).studyWorkflow, options);
}

/** Checks Who&When logs and their labels, with no model. */
export async function lint(options: Options.LintOptions): Promise<Results.LintResult> {
  return (await import("../logs/lint.js")).lintFiles(checked("lint", lintSchema, options));
}

/** Scores prediction files against the logs' labels. */
export async function score(options: Options.ScoreOptions): Promise<Results.ScoreResult> {
  const { onEvent, ...request } = checked("score", scoreSchema.extend({ onEvent: Options.onEvent }), options);
  return (await import("../attribution/score-files.js")).scoreFiles(request, (event) => onEvent?.(event));
}

/** Reads tasks in any format that `--tasks` takes as a path. */
export async function loadTasks(options: Options.LoadTasksOptions): Promise<Task[]> {
  const { path: tasks, onEvent: emit, ...choice } = checked("loadTasks", Options.loadTasksSchema, options);
  return (await import("../runs/choose-tasks.js")).chooseTasks({ seed: 0, emit }, { ...choice, tasks }, undefined);
}

/** Removes runs, or the steps of replays that labels count. With `dryRun` it only says what it would remove. */
export async function prune(options: Options.PruneOptions): Promise<Results.PruneResult> {
  const { store, signal, ...request } = checked("prune", Options.pruneCallSchema, options);
  const control = { signal: signal ?? new AbortController().signal, approve: async () => !request.dryRun };
  return inStore(store, async (opened) => (await import("../store/prune.js")).pruneStore(opened, request, control));
}

/** A stored run with its steps and labels. */
export async function readRun(options: Options.ReadRunOptions): Promise<Results.StoredRun> {
  const { store, run } = checked("readRun", Options.readRunSchema, options);
  return inStore(store, async (opened) => (await import("../runs/inspect.js")).showRun(opened, run));
}
