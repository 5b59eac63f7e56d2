import type { z } from "zod";
import { quote } from "../files/records/record.js";
import { scoreAnswer } from "../scoring/score.js";
import { scorerForId } from "../tasks/formats.js";
import { isFolder } from "../tasks/listing.js";
import { groupBy } from "../trajectory/collections.js";
import { refuse } from "../trajectory/errors.js";
import { digest } from "../trajectory/hash.js";
import { speakerOf } from "../trajectory/log.js";
import { attachmentsOf, findAttachment } from "./attachments.js";
import { type BenchmarkLog, type Blame, isFromTool, isFromUser, sameAgent, statedAnswer } from "./log.js";
import type { lintSchema } from "./options.js";
import { type LogsRead, readLogs } from "./read.js";

export type LintCode =
  | "agent-not-speaker"
  | "step-out-of-range"
  | "label-on-opening"
  | "label-on-tool-output"
  | "task-missing"
  | "harness-crash"
  | "answer-correct"
  | "duplicate-log"
  | "attachment-missing"
  | "unreadable";

interface Flaw {
  code: LintCode;
  message: string;
}

export interface Finding extends Flaw {
  file: string;
}

export interface LintReport {
  /** How many logs were read. */
  logs: number;
  findings: Finding[];
}

const TERMINAL = /^computer_?terminal$/i;
const TEMPLATED_OPENING = /^# General Task$/m;
/** The harness's own failures, as opposed to a traceback that a page or the team's code printed. */
const CRASH =
  /^Error processing publish message\nTraceback|^SCENARIO\.PY EXITED WITH CODE: [1-9]|^Traceback .*\n {2}File ".*\/autogen/m;

const flawIf = (applies: boolean, code: LintCode, message: string): Flaw[] => (applies ? [{ code, message }] : []);

/** What is wrong with a label of this log, be it the log's own or another annotator's. */
function labelFlaws({ history }: BenchmarkLog, { agent, step }: Blame): Flaw[] {
  const entry = history[step];
  if (entry === undefined) {
    const message = `The label is step ${step}, but the entries run from 0 to ${history.length - 1}.`;
    return [{ code: "step-out-of-range", message }];
  }
  const speaker = speakerOf(entry);
  return [
    ...flawIf(
      !sameAgent(agent, speaker),
      "agent-not-speaker",
      `The label names ${quote(agent)}, but step ${step} is by ${quote(speaker)}.`,
    ),
    ...flawIf(
      step === 0 && (isFromUser(entry) || TEMPLATED_OPENING.test(entry.content)),
      "label-on-opening",
      `The label is on the opening, which ${quote(agent)} did not write.`,
    ),
    ...flawIf(
      TERMINAL.test(speaker) || isFromTool(entry),
      "label-on-tool-output",
      `Step ${step} is ${isFromTool(entry) ? "a tool's reply" : "the terminal's output"}, not a decision.`,
    ),
  ];
}

const wordsOf = (text: string): string[] =>
  text
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

/** Copies of a question differ in spacing and small edits, so half of its runs of four words are enough. */
function holdsQuestion({ question, history }: BenchmarkLog): boolean {
  const words = wordsOf(question);
  const phrases = words.slice(0, Math.max(1, words.length - 3)).map((_, at) => words.slice(at, at + 4).join(" "));
  return history.some(({ content }) => {
    if (content.includes(question)) return true;
    const text = wordsOf(content).join(" ");
    return phrases.filter((phrase) => text.includes(phrase)).length * 2 >= phrases.length;
  });
}

function runFlaws(log: BenchmarkLog): Flaw[] {
  const last = log.history.at(-1);
  const answer = statedAnswer(log);
  const scorer = scorerForId(log.questionId);
  const matches = answer !== undefined && log.gold !== null && scoreAnswer(scorer, answer, log.gold) === 1;
  return [
    ...flawIf(!holdsQuestion(log), "task-missing", "No entry holds the question, so the team never received it."),
    ...flawIf(CRASH.test(last?.content ?? ""), "harness-crash", "The log ends in a traceback of the harness."),
    ...flawIf(
      matches || log.markedCorrect,
      "answer-correct",
      matches
        ? `The answer ${quote(answer)} matches ${quote(log.gold ?? "")} under the ${scorer} scorer.`
        : "The record itself marks the run as correct.",
    ),
  ];
}

async function attachmentFlaws(log: BenchmarkLog, folder: string | undefined): Promise<Flaw[]> {
  // A generated log's label was proved with its files at hand.
  if (folder === undefined && log.decisiveErrors !== undefined) return [];
  const flaws: Flaw[] = [];
  for (const name of attachmentsOf(log)) {
    if (folder !== undefined && (await findAttachment(folder, name))) continue;
    const cause = folder === undefined ? "Name its folder with --attachments." : `It is not in ${folder}.`;
    flaws.push({ code: "attachment-missing", message: `The task needs ${quote(name)}. ${cause}` });
  }
  return flaws;
}

const hashOfMessages = ({ history }: BenchmarkLog): string =>
  digest(history.map((entry) => [speakerOf(entry), entry.content]));

/** `copies` are all the logs that hold its messages, itself included. */
function duplicateFlaws({ file }: BenchmarkLog, copies: readonly BenchmarkLog[]): Flaw[] {
  const other = copies.find((copy) => copy.file !== file)?.file;
  const more = copies.length > 2 ? ` and ${copies.length - 2} more` : "";
  return flawIf(other !== undefined, "duplicate-log", `It holds the same messages as ${other}${more}.`);
}

/** Checks logs and their labels, with no model. `attachments` is the folder that holds the tasks' files. */
export async function lintLogs({ logs, unreadable }: LogsRead, attachments?: string): Promise<LintReport> {
  if (attachments !== undefined && !(await isFolder(attachments))) {
    refuse(`--attachments ${attachments} is not a folder. Check the path.`);
  }
  const findings = unreadable.map(({ file, message }): Finding => ({ file, code: "unreadable", message }));
  const copies = groupBy(logs, hashOfMessages);
  for (const log of logs) {
    const flaws = [
      ...(log.annotation ? labelFlaws(log, log.annotation) : []),
      ...runFlaws(log),
      ...duplicateFlaws(log, copies.get(hashOfMessages(log)) ?? []),
      ...(await attachmentFlaws(log, attachments)),
    ];
    findings.push(...flaws.map((flaw) => ({ file: log.file, ...flaw })));
  }
  return { logs: logs.length, findings };
}

export async function lintFiles({ logs, attachments }: z.output<typeof lintSchema>): Promise<LintReport> {
  return lintLogs(await readLogs(logs), attachments);
}
