import { basename } from "node:path";
import { BadRecord, quote } from "../../files/records/record.js";
import type { Opinion } from "../../store/imports.js";
import { refuse } from "../../trajectory/errors.js";
import { indexLogs, type LogIndex } from "../find.js";
import { type Annotation, agentKey, agentsOf, type BenchmarkLog, sameAgent } from "../log.js";
import { type Row, readRows } from "./rows.js";

/** The annotator of the label that a log itself carries. */
const OWN_ANNOTATOR = "log";

export interface AnnotatedLog {
  readonly log: BenchmarkLog;
  /** The log's own label first, if it has one; then one for each other annotator. */
  readonly opinions: Opinion[];
}

export interface Annotations {
  /** Every log, in the order given. */
  logs: AnnotatedLog[];
  /** One line for a file's unused columns, for each row left out, and for each step or agent that its log lacks. */
  warnings: string[];
  /** The names in labelled rows that are no log here. */
  unmatched: string[];
}

const speaksIn = (log: BenchmarkLog, agent: string): boolean => agentsOf(log).some((name) => sameAgent(name, agent));

function candidatesFor({ file, questionId, subset }: Row, index: LogIndex): BenchmarkLog[] {
  const named = (name: string): BenchmarkLog[] => index.byFile(/\.json$/i.test(name) ? name : `${name}.json`);
  const byFile = file === undefined ? [] : named(file);
  const byQuestion = questionId === undefined ? byFile : index.byQuestionId(questionId);
  // File names change between copies, so beside a question_ID one only chooses among that task's logs.
  const byBoth = byQuestion.filter((log) => byFile.includes(log));
  return (byBoth.length > 0 ? byBoth : byQuestion).filter((log) => subset === undefined || log.subset === subset);
}

/** The subsets share tasks and file names but no agent, so the agent tells which is meant. */
function logFor(row: Row, agent: string, index: LogIndex): BenchmarkLog | undefined {
  const candidates = candidatesFor(row, index);
  if (candidates.length <= 1) return candidates[0];
  const subsets = new Set(candidates.filter((log) => speaksIn(log, agent)).map(({ subset }) => subset));
  const [only, ...others] = candidates.filter(({ subset }) => subsets.has(subset));
  if (only !== undefined && others.length === 0) return only;
  const names = candidates.slice(0, 2).map(({ file }) => quote(file));
  throw new BadRecord(row.place, `this fits both ${names.join(" and ")}. Give the log's "file", with its folder.`);
}

/** Such a label is kept as it is, but is likelier a slip of the pen than an opinion. */
function misfits(log: BenchmarkLog, { agent, step }: Annotation): string[] {
  const { file, history } = log;
  return [
    ...(step < history.length ? [] : [`the step lies past the ${history.length} entries of ${file}.`]),
    ...(speaksIn(log, agent) ? [] : [`${quote(agent)} does not speak in ${file}.`]),
  ];
}

function addOpinion({ log, opinions }: AnnotatedLog, opinion: Opinion, place: string): void {
  const at = opinions.findIndex(({ annotator }) => annotator === opinion.annotator);
  const earlier = opinions[at];
  if (earlier === undefined) opinions.push(opinion);
  else if (earlier.step !== opinion.step || !sameAgent(earlier.agent, opinion.agent)) {
    const twice = `${quote(opinion.annotator)} has already given ${quote(log.file)} another label`;
    throw new BadRecord(place, `${twice}. Keep one, or name each row's "annotator".`);
  } else if (earlier.fix && opinion.fix && earlier.fix !== opinion.fix) {
    throw new BadRecord(
      place,
      `${quote(opinion.annotator)} has already given ${quote(log.file)} another fix. Keep one.`,
    );
  } else opinions[at] = { ...opinion, ...earlier, uncertain: earlier.uncertain || opinion.uncertain };
}

function unusedColumns(path: string, rows: readonly Row[]): string[] {
  const names = [...new Set(rows.flatMap(({ unused = [] }) => unused))].map(quote);
  return names.length === 0 ? [] : [`${path}: these columns are not used: ${names.join(", ")}.`];
}

/**
 * Reads annotators' files and matches their rows to logs. A file without an `annotator` column is one annotator.
 * `stepBase` is the number that the files give to a log's first entry.
 */
export async function readAnnotations(
  paths: readonly string[],
  logs: readonly BenchmarkLog[],
  stepBase: 0 | 1 = 0,
): Promise<Annotations> {
  const index = indexLogs(logs);
  const own = (log: BenchmarkLog): Opinion[] =>
    log.annotation ? [{ annotator: OWN_ANNOTATOR, ...log.annotation, uncertain: false }] : [];
  const annotated = new Map(logs.map((log) => [log, { log, opinions: own(log) }]));
  const warnings: string[] = [];
  const unmatched: string[] = [];
  const spellings = new Map<string, string>();
  const firstSpelling = (name: string): string => {
    if (!spellings.has(agentKey(name))) spellings.set(agentKey(name), name);
    return spellings.get(agentKey(name)) ?? name;
  };
  for (const path of new Set(paths)) {
    const sharesName = paths.some((other) => other !== path && agentKey(basename(other)) === agentKey(basename(path)));
    const author = sharesName ? path : basename(path);
    const rows = await readRows(path, stepBase);
    // First, since a long list of warnings is cut short.
    warnings.unshift(...unusedColumns(path, rows));
    let matched = 0;
    for (const row of rows) {
      const { place, label, uncertain, fix, annotator = author } = row;
      const log = label && logFor(row, label.agent, index);
      const target = log && annotated.get(log);
      if (!label || !target) {
        if (label) unmatched.push(row.questionId ?? row.file ?? "");
        const name = quote(row.questionId ?? row.file ?? "");
        warnings.push(`${place}: ${label ? `no log is ${name}` : `${name} has no label`}, so it is left out.`);
        continue;
      }
      matched++;
      addOpinion(target, { annotator: firstSpelling(annotator), ...label, uncertain, ...(fix && { fix }) }, place);
      warnings.push(...misfits(target.log, label).map((misfit) => `${place}: ${misfit}`));
    }
    if (matched === 0) {
      refuse(`No label in ${path} is for one of these logs. Check its "file" or "question_ID".`);
    }
  }
  return { logs: [...annotated.values()], warnings, unmatched };
}
