import type { Numerals } from "../files/records/numerals.js";
import type { JsonObject } from "../trajectory/json.js";
import { RULE } from "../trajectory/label.js";
import { type LogEntry, type LogSubset, speakerOf, type TeamLog } from "../trajectory/log.js";

/** Who erred, and in which entry of the history, counted from 0. */
export interface Blame {
  readonly agent: string;
  readonly step: number;
}

/** A label as it was given. Its step may lie outside the log, and its agent need not speak there. */
export interface Annotation extends Blame {
  /** Empty if none was given. */
  readonly reason: string;
}

export interface Entry extends LogEntry {
  /** `arguments` is JSON text. The calls stand in `content` too. */
  tool_calls?: { name: string; arguments: string }[];
}

export interface BenchmarkLog extends TeamLog {
  readonly history: readonly Entry[];
  /** A hash of the subset, `question_ID` and history: the same in every copy, and distinct for two logs of one task. */
  readonly id: string;
  /** Unique among the logs read together: the path below the folder, or for a row `SUBSET/QUESTION_ID.json`. */
  readonly file: string;
  /** The absolute path of the log's own file, or null for a row of a table. */
  readonly path: string | null;
  readonly subset: LogSubset;
  readonly questionId: string;
  readonly question: string;
  readonly gold: string | null;
  /** Whether the record itself says that the run succeeded. */
  readonly markedCorrect: boolean;
  readonly annotation: Annotation | null;
  /** C(τ), in the logs of a generated dataset. */
  readonly decisiveErrors?: readonly Blame[];
  /** The record as it was read, stray fields included. */
  readonly raw: JsonObject;
  /** Where `raw` holds as text what its file had as a number, such as 1.0. */
  readonly numerals?: Numerals;
}

/** Whether a generated log's label was made by the first release's rule, whose logs named none. */
export const isOfOldRule = ({ decisiveErrors, raw }: BenchmarkLog): boolean =>
  decisiveErrors !== undefined && "counts" in raw && raw.rule !== RULE;

/** Agents' names are compared in this form, since copies of the benchmark differ in case. */
export const agentKey = (name: string): string => name.trim().normalize("NFKC").toLowerCase();

export const sameAgent = (a: string, b: string): boolean => agentKey(a) === agentKey(b);

/** The agents who speak, in order of appearance. The user, the system prompt and tools are none. */
export function agentsOf({ history }: TeamLog): string[] {
  return [...new Set(history.filter((entry) => !isFromUser(entry) && !isFromTool(entry)).map(speakerOf))];
}

/** Null if the log has no such entry. */
export function speakerAt({ history }: TeamLog, step: number): string | null {
  const entry = history[step];
  return entry ? speakerOf(entry) : null;
}

export const isFromUser = ({ name, role }: LogEntry): boolean =>
  name === undefined && ["human", "user", "system"].includes(role);

export const isFromTool = (entry: LogEntry): boolean => entry.name === undefined && speakerOf(entry) === "tool";

const HARNESS_FOOTER = /\n(?:SCENARIO\.PY|RUN\.SH) .*/s;

/** The benchmark's harness appends the final answer to the last entry, even after a crash. */
export function statedAnswer({ history }: TeamLog): string | undefined {
  const [, ...answers] = (history.at(-1)?.content ?? "").replace(HARNESS_FOOTER, "").split("FINAL ANSWER:");
  return answers
    .at(-1)
    ?.replace(/\n\s*TERMINATE\s*$/, "")
    .trim();
}

/** The names that a log has without a file: the second also tells it from other logs of its task. */
export function standInNames(log: Pick<BenchmarkLog, "id" | "subset" | "questionId">): [string, string] {
  const stem = `${log.subset}/${log.questionId.replace(/[^\w-]+/g, "_").slice(0, 100)}`;
  return [`${stem}.json`, `${stem}-${log.id.slice(0, 8)}.json`];
}
