import { dirname, join } from "node:path";
import { ButforError, refuse } from "../trajectory/errors.js";
import type { Page } from "../trajectory/task.js";
import { filesUnder, isFolder, namesIn } from "./listing.js";
import { readPages } from "./pages.js";

/** Where a path's tasks are, and what surrounds them. */
export interface TaskSource {
  readonly kind: "file" | "scenario" | "logs";
  readonly files: readonly string[];
  readonly attachments: string;
  readonly pages: Page[];
}

const SCENARIO_TASKS = /^tasks\.(?:ya?ml|jsonl?|ndjson|[ct]sv|parquet)$/i;
const LOG_FILE = /\.(?:jsonl?|parquet)$/i;
const LOG_FOLDERS = ["Algorithm-Generated", "Hand-Crafted", "logs"];

export function notATaskFolder(folder: string): ButforError {
  return new ButforError(
    "input",
    `${folder} has no tasks.yaml (or .jsonl, .csv, ...), no GAIA metadata and no Who&When logs. Name the task file itself.`,
  );
}

async function scenarioSource(folder: string, taskFiles: readonly string[]): Promise<TaskSource> {
  if (taskFiles.length > 1) refuse(`${folder} has ${taskFiles.join(" and ")}. Keep only one.`);
  const [pages, files] = [join(folder, "pages"), join(folder, "files")];
  const hasFiles = await isFolder(files);
  return {
    kind: hasFiles ? "scenario" : "file",
    files: taskFiles.map((name) => join(folder, name)),
    attachments: hasFiles ? files : folder,
    pages: (await isFolder(pages)) ? await readPages(pages) : [],
  };
}

async function logFiles(folder: string, names: readonly string[]): Promise<string[]> {
  const subsets = names.filter((name) => LOG_FOLDERS.includes(name));
  const paths = subsets.length === 0 ? [...names] : [];
  for (const subset of subsets) {
    for (const file of await filesUnder(join(folder, subset))) paths.push(join(subset, file));
  }
  return paths.filter((path) => LOG_FILE.test(path)).map((path) => join(folder, path));
}

export async function findSource(path: string): Promise<TaskSource> {
  if (!(await isFolder(path))) {
    const folder = dirname(path);
    // Without its pages and files, a scenario's task could only fail.
    const name = path.split(/[\\/]/).at(-1) ?? "";
    if (SCENARIO_TASKS.test(name)) return scenarioSource(folder, [name]);
    return { kind: "file", files: [path], attachments: folder, pages: [] };
  }
  const names = await namesIn(path);
  const taskFiles = names.filter((name) => SCENARIO_TASKS.test(name));
  if (taskFiles.length > 0) return scenarioSource(path, taskFiles);
  const metadata = ["metadata.jsonl", "metadata.parquet"].find((name) => names.includes(name));
  if (metadata !== undefined) return findSource(join(path, metadata));
  for (const split of [join(path, "2023", "validation"), join(path, "validation")]) {
    if (await isFolder(split)) return findSource(split);
  }
  return { kind: "logs", files: await logFiles(path, names), attachments: path, pages: [] };
}
