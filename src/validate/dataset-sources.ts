import { basename, dirname, resolve } from "node:path";
import { evidenceFile, Folder } from "../dataset/folder/folder.js";
import type { Failure } from "../dataset/folder/format.js";
import { BLIND_SPOTS, logPathOf } from "../dataset/folder/standing.js";
import type { BenchmarkLog } from "../logs/log.js";
import { messageOf, refuse } from "../trajectory/errors.js";
import type { Scorer, Task } from "../trajectory/task.js";
import type { Surroundings } from "./log-task.js";

function taskIn({ task, contents }: Failure, folder: Folder, scorer: Scorer | undefined): Task {
  // Data names neither code to run nor a model to pay.
  if (scorer === undefined && (task.scorer.name === "module" || task.scorer.name === "judge")) {
    refuse(`${folder.path} was scored by a ${task.scorer.name}. Name yours with --scorer.`);
  }
  const files = Object.entries(task.files).map(([path, hash]) => [path, Buffer.from(contents[hash] ?? "", "base64")]);
  return { ...task, scorer: scorer ?? task.scorer, files: Object.fromEntries(files) };
}

/** What a generated dataset says of one of its logs. */
export interface Source {
  /** The name of the system that made it. It only chooses among the systems that the user gave. */
  system: string;
  version: string;
  /** With its pages and files. Undefined if the user gave the tasks. */
  task: Task | undefined;
  /** Read again when needed, since evidence is large. */
  failure(): Failure;
}

function failureAt(folder: Folder, number: number, needed: boolean): Failure | undefined {
  try {
    const { evidence } = folder.evidence(number);
    return evidence.kind === "failure" ? evidence : undefined;
  } catch (error) {
    if (!needed) return undefined;
    const cause = `Cannot read ${evidenceFile(number)} of ${folder.path} (${messageOf(error)})`;
    refuse(`${cause}. Restore it, or give the tasks with --tasks.`);
  }
}

/** The sources of those logs that lie in a generated dataset, by the log's path. */
export function sourcesOf(logs: readonly BenchmarkLog[], { tasks, scorer }: Surroundings): Map<string, Source> {
  const paths = new Set(logs.flatMap(({ path }) => (path !== null && basename(dirname(path)) === "logs" ? path : [])));
  const sources = new Map<string, Source>();
  const homes = new Set([...paths].map((path) => resolve(path, "..", "..")));
  for (const root of new Set([...homes].map((home) => (`${basename(home)}/` === BLIND_SPOTS ? dirname(home) : home)))) {
    const folder = new Folder(root);
    const numbers = folder.manifest() ? folder.list("evidence").map((name) => Number.parseInt(name, 10)) : [];
    for (const number of numbers.filter(Number.isInteger)) {
      const failure = failureAt(folder, number, tasks === undefined);
      const path = resolve(root, (failure && logPathOf(failure)) ?? "");
      if (!failure || !paths.has(path)) continue;
      const task = tasks === undefined ? taskIn(failure, folder, scorer) : undefined;
      const { name: system, version } = failure.run.system;
      sources.set(path, { system, version, task, failure: () => reread(folder, number) });
    }
  }
  return sources;
}

const reread = (folder: Folder, number: number): Failure =>
  failureAt(folder, number, true) ??
  refuse(`${evidenceFile(number)} of ${folder.path} changed while it was being read.`);
