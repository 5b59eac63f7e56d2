import { isDeepStrictEqual } from "node:util";
import { scanRecords } from "../files/records/read.js";
import { BadRecord, quote, refuseProblems } from "../files/records/record.js";
import { loadUserScorer } from "../scoring/user-scorer.js";
import { refuse } from "../trajectory/errors.js";
import type { Emit } from "../trajectory/events.js";
import type { Scorer, Task } from "../trajectory/task.js";
import { present } from "../trajectory/words.js";
import { Attachments } from "./attachments.js";
import { type Draft, draftTask, nameOf } from "./draft.js";
import { filledValue, has, NAMES, TASK_HEADERS } from "./fields.js";
import { MGSM } from "./formats.js";
import { isFolder } from "./listing.js";
import { withInlinePages } from "./pages.js";
import { findSource, notATaskFolder, type TaskSource } from "./sources.js";

export interface LoadTasksOptions {
  /** For every task, whatever its format or its file would pick. */
  scorer?: Scorer | undefined;
  /** For the tasks that AssistantBench's rule scores. */
  passMark?: number | undefined;
  /** The folder of attachments, if they are not beside the tasks. */
  attachments?: string | undefined;
  /** Only the first so many tasks. */
  limit?: number | undefined;
  /** Told of fields that no agent will see, and of attachments that Who&When does not ship. */
  emit?: Emit | undefined;
}

/** GAIA's example row, which is no task. */
const GAIA_PLACEHOLDER = "0-0-0-0-0";

async function checkOptions({ scorer, attachments }: LoadTasksOptions): Promise<void> {
  if (attachments !== undefined && !(await isFolder(attachments))) {
    refuse(`${attachments} is not a folder. Give --attachments the folder that has the files.`);
  }
  // A broken scorer should not be found only after the first run is paid for.
  if (scorer?.name === "module") await loadUserScorer(scorer);
}

/** Several logs may tell of one question. Some cut its text short, so the longest is kept. */
function addDraft(drafts: Map<string, Draft>, draft: Draft): void {
  const { id, gold, question } = draft.task;
  const earlier = drafts.get(id);
  if (earlier === undefined) drafts.set(id, draft);
  else if (
    draft.format !== "who-and-when" &&
    isDeepStrictEqual(draft.task, earlier.task) &&
    isDeepStrictEqual(draft.attachments, earlier.attachments)
  ) {
    drafts.set(id, { ...earlier, repeatedAt: draft.place });
  } else if (draft.format !== "who-and-when" || earlier.format !== "who-and-when") {
    const repeated = earlier.task.question === question ? `the question ${quote(question)}` : `the id ${quote(id)}`;
    throw new BadRecord(
      draft.place,
      `${repeated} is a duplicate of ${earlier.place}. Remove one, or give each its own id.`,
    );
  } else if (earlier.task.gold !== gold) {
    throw new BadRecord(draft.place, `${nameOf(id)} has another gold answer at ${earlier.place}. Correct one of them.`);
  } else {
    const fuller = question.length > earlier.task.question.length ? draft : earlier;
    const attachments = earlier.attachments?.length ? earlier.attachments : draft.attachments;
    drafts.set(id, { ...fuller, attachments });
  }
}

async function readDrafts(source: TaskSource, options: LoadTasksOptions): Promise<Draft[]> {
  const { scorer, passMark, limit = Infinity } = options;
  const drafts = new Map<string, Draft>();
  for (const path of source.files) {
    const file = await scanRecords(path, { headers: TASK_HEADERS, unheaded: MGSM });
    const records = file.records.filter(({ fields }) =>
      source.kind === "logs" ? has(fields, "history") : filledValue(fields, NAMES.id) !== GAIA_PLACEHOLDER,
    );
    refuseProblems(file);
    const pages = withInlinePages(source.pages, filledValue(file.shared, NAMES.pages), path);
    const context = { scorer, passMark, pages, shared: file.shared, delimiter: file.delimiter };
    for (const record of records) {
      // Logs are read to the end, since a later one may have the fuller text of an earlier question.
      if (drafts.size >= limit && !has(record.fields, "history")) break;
      addDraft(drafts, draftTask(record, context));
    }
  }
  return [...drafts.values()].slice(0, limit);
}

function warningsOf(drafts: readonly Draft[], unshipped: readonly string[], path: string, passMark?: number): string[] {
  const unused = [...new Set(drafts.flatMap((draft) => draft.unused))].slice(0, 8).map(quote);
  const repeats = drafts.flatMap(({ repeatedAt }) => repeatedAt ?? []);
  const ignoresMark = passMark !== undefined && !drafts.some(({ task }) => task.scorer.name === "assistantbench");
  return present([
    ignoresMark && `The pass mark has no effect: no task taken from ${path} is scored by assistantbench.`,
    unused.length > 0 && `${path}: no agent sees ${unused.join(", ")}, which butfor keeps as metadata.`,
    repeats.length > 0 &&
      `${repeats[0]} repeats an earlier task. Each task that is repeated (${repeats.length} in all) is taken once.`,
    unshipped.length > 0 &&
      `${path}: ${unshipped.length} of the tasks lack an attachment that Who&When does not ship, such as ${quote(unshipped[0] ?? "")}. Give GAIA's folder as --attachments.`,
  ]);
}

/** The tasks of a file, a scenario folder, GAIA's folder or a folder of Who&When logs. */
export async function loadTasks(path: string, options: LoadTasksOptions = {}): Promise<Task[]> {
  await checkOptions(options);
  const source = await findSource(path);
  const drafts = await readDrafts(source, options);
  const [taskFile] = source.files;
  if (drafts.length === 0 || taskFile === undefined) {
    if (source.kind === "logs") throw notATaskFolder(path);
    refuse(`${taskFile} has no tasks. Add a record with a "question" and an "answer".`);
  }

  const attachments = new Attachments(options.attachments ?? source.attachments, taskFile);
  const unshipped: string[] = [];
  const tasks: Task[] = [];
  for (const { task, place, format, attachments: named } of drafts) {
    const names = named ?? (source.kind === "scenario" ? ["."] : []);
    const [first] = names;
    if (format === "who-and-when" && options.attachments === undefined && first !== undefined) {
      unshipped.push(first);
      tasks.push({ ...task, metadata: { ...task.metadata, missingAttachment: first } });
    } else {
      tasks.push({ ...task, files: { ...task.files, ...(await attachments.read(names, place, nameOf(task.id))) } });
    }
  }
  for (const message of warningsOf(drafts, unshipped, path, options.passMark))
    options.emit?.({ type: "warning", message });
  return tasks;
}
