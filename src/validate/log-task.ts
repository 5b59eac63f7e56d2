import { readBytes } from "../files/records/file.js";
import { attachmentsOf, findAttachment } from "../logs/attachments.js";
import type { BenchmarkLog } from "../logs/log.js";
import { hasOwnWorld } from "../runs/fidelity.js";
import { chooseScorer } from "../scoring/choose.js";
import { scorerForId } from "../tasks/formats.js";
import { isProgram, PROGRAM_GOLD } from "../tasks/gold.js";
import type { Settings } from "../trajectory/settings.js";
import type { Scorer, Task } from "../trajectory/task.js";

/** What a log does not keep, and the user may have. */
export interface Surroundings {
  /** Tasks whose pages, files and scorer go to the logs that ask their question. By default, a dataset's own. */
  tasks?: readonly Task[] | undefined;
  /** The folder that holds the logs' attachments. */
  attachments?: string | undefined;
  /** For every log, whatever its task or its benchmark would pick. */
  scorer?: Scorer | undefined;
  /** For the logs that AssistantBench's rule scores. */
  passMark?: number | undefined;
}

export interface LogTask {
  task: Task;
  /** The task came with its world. A benchmark's does not: its team was on the open web. */
  ownWorld: boolean;
  missingFiles: string[];
}

/** Tasks may share a question and differ in their worlds, so the id chooses, and without it nothing is guessed. */
export function givenTask({ question, questionId, gold }: BenchmarkLog, tasks: readonly Task[]): Task | undefined {
  const fitting = tasks.filter(
    (task) => task.question.trim().startsWith(question.trim()) && (gold === null || task.gold.trim() === gold.trim()),
  );
  const [only, ...others] = fitting.filter((task) => task.question.trim() === question.trim());
  return fitting.find(({ id }) => id === questionId) ?? (others.length === 0 ? only : undefined);
}

/** A path of another machine gives only the file's name. */
function workspaceName(name: string): string {
  const parts = name.split(/[\\/]/);
  const isForeign = parts.some((part) => part === "" || part.startsWith(".") || part.endsWith(":"));
  return isForeign ? (parts.at(-1) ?? name) : parts.join("/");
}

function scorerOf(log: BenchmarkLog, given: Task | undefined, { scorer, passMark }: Surroundings): Scorer {
  const chosen = scorer ?? given?.scorer ?? chooseScorer(scorerForId(log.questionId));
  return chosen.name === "assistantbench" ? { ...chosen, passMark: passMark ?? chosen.passMark } : chosen;
}

/** The task that a log's reconstruction works on, or why there is none. */
export async function taskOfLog(log: BenchmarkLog, around: Surroundings): Promise<LogTask | { notReplayable: string }> {
  if (log.question.trim() === "") return { notReplayable: "The log has no question." };
  const given = givenTask(log, around.tasks ?? []);
  const gold = given?.gold ?? log.gold;
  if (gold === null) return { notReplayable: "The log has no ground truth, so no replay of it can be scored." };
  if (!around.scorer && !given && isProgram(gold)) return { notReplayable: `The log's gold answer ${PROGRAM_GOLD}` };

  const files = new Map(Object.entries(given?.files ?? {}));
  const missingFiles: string[] = [];
  for (const named of attachmentsOf(log)) {
    const name = workspaceName(named);
    if (files.has(name)) continue;
    const path = around.attachments === undefined ? undefined : await findAttachment(around.attachments, named);
    if (path === undefined) missingFiles.push(name);
    else files.set(name, new Uint8Array(await readBytes(path)));
  }
  const task: Task = {
    id: given?.id ?? log.questionId,
    question: log.question,
    gold,
    scorer: scorerOf(log, given, around),
    files: Object.fromEntries(files),
    pages: given?.pages ?? [],
    metadata: given?.metadata ?? { source: "who-and-when" },
  };
  return { task, ownWorld: hasOwnWorld(task), missingFiles };
}

function webOf({ task, ownWorld }: LogTask, { web, search }: Settings["world"]): string {
  const live = `today's live web, ${search === undefined ? "with no search" : "with the chosen search provider"}`;
  if (task.pages.length > 0)
    return `the ${task.pages.length} pages of task ${task.id}${web === "live" ? `, and ${live}` : ""}`;
  if (web === "live") return live;
  return ownWorld
    ? `none, as task ${task.id} has no pages`
    : "none, since the log keeps no pages and the web is offline";
}

/** What stands in for the log's model and world. */
export function substitutionsOf(found: LogTask, { model, world }: Settings): string[] {
  const files = Object.keys(found.task.files);
  return [
    `model: ${model.id}, unless a replay names another`,
    `web: ${webOf(found, world)}`,
    `sandbox: ${world.sandbox}`,
    ...(files.length > 0 ? [`files: ${files.sort().join(", ")}, as supplied`] : []),
    ...(found.missingFiles.length > 0 ? [`files: missing ${found.missingFiles.join(", ")}`] : []),
  ];
}
