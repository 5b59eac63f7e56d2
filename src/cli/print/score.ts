import { basename } from "node:path";
import { type Accuracy, type Metrics, type Results, TOLERANCES } from "../../attribution/metrics.js";
import type { Score, Scores } from "../../attribution/score.js";
import { quote } from "../../files/records/record.js";
import { count } from "../../trajectory/words.js";
import { judgeText } from "./attribute.js";
import { table } from "./format.js";

const MOST_AGENTS = 10;

type Row<Of = Results> = readonly [name: string, results: Of];

const grid = (header: readonly string[], rows: readonly string[][]): string =>
  table(header, rows, Number.POSITIVE_INFINITY);
const percent = ({ percent }: Accuracy): string => percent?.toFixed(2) ?? "-";
const withInterval = (accuracy: Accuracy): string =>
  `${percent(accuracy)} (${accuracy.interval?.map((bound) => bound.toFixed(0)).join("–")})`;

function mainTable(judges: readonly Row<Score>[], guesses: readonly Row[]): string {
  const columns = ({ agent, step, joint, decisive }: Metrics): Accuracy[] => [
    agent,
    step,
    joint,
    ...(decisive ? [decisive] : []),
  ];
  const tokens = ({ provenance }: Score): string =>
    provenance ? (provenance.usage.inputTokens + provenance.usage.outputTokens).toLocaleString("en-US") : "-";
  return grid(
    ["% right (95% interval)", "agent", "step", "both", ...(guesses[0]?.[1].decisive ? ["in C(τ)"] : []), "tokens"],
    [
      ...judges.map(([name, score]) => [name, ...columns(score).map(withInterval), tokens(score)]),
      ...guesses.map(([name, results]) => [name, ...columns(results).map(percent), "0"]),
    ],
  );
}

function toleranceTable(rows: readonly Row[]): string {
  return grid(
    ["step within", ...TOLERANCES.map((by) => `±${by}`)],
    rows.map(([name, { tolerance }]) => [name, ...TOLERANCES.map((by) => percent(tolerance[by]))]),
  );
}

/** Nothing if all logs fall in one group. */
function breakdown(title: string, rows: readonly Row[], groupsOf: (results: Results) => Row<Metrics>[]): string {
  const filled = (results: Results): Row<Metrics>[] => groupsOf(results).filter(([, { total }]) => total > 0);
  const groups = rows[0] ? filled(rows[0][1]) : [];
  if (groups.length < 2) return "";
  return grid(
    [`agent / step by ${title}`, ...groups.map(([name, { total }]) => `${name} (n=${total})`)],
    rows.map(([name, results]) => [
      name,
      ...filled(results).map(([, { agent, step }]) => `${percent(agent)} / ${percent(step)}`),
    ]),
  );
}

function agentTable(judges: readonly Row<Score>[]): string {
  const all = judges
    .flatMap(([, { agents }]) => agents)
    .sort((a, b) => Math.max(b.actual, b.predicted) - Math.max(a.actual, a.predicted));
  const actual = new Map(all.map((counts) => [counts.agent, counts.actual]));
  const predicted = (name: string): string[] =>
    judges.map(([, { agents }]) => String(agents.find(({ agent }) => agent === name)?.predicted ?? 0));
  const rows = [...actual].slice(0, MOST_AGENTS).map(([name, times]) => [name, String(times), ...predicted(name)]);
  const more = actual.size > MOST_AGENTS ? `\n… and ${count(actual.size - MOST_AGENTS, "more agent")} in --json` : "";
  return grid(["times blamed", "by the labels", ...judges.map(([name]) => name)], rows) + more;
}

function upstreamTable(judges: readonly Row<Score>[]): string {
  const rows = judges.flatMap(([name, { upstream }]) =>
    upstream ? [[name, percent(upstream.agent), percent(upstream.step)]] : [],
  );
  return rows.length === 0 ? "" : grid(["by the benchmark's script", "agent", "step"], rows);
}

function remarks([name, { provenance, missing, partial, impossible, unmatched }]: Row<Score>): string[] {
  return [
    provenance && judgeText(provenance),
    provenance?.complete === false && 'unfinished; repeat its "butfor attribute" to go on',
    provenance?.unreadable && `an unreadable reply for ${count(provenance.unreadable, "log")}`,
    provenance?.trimmed && `the judge saw only part of ${count(provenance.trimmed, "log")}`,
    missing && `no prediction for ${count(missing, "log")}, counted as wrong`,
    partial && `no agent or no step for ${count(partial, "log")}, counted as wrong`,
    impossible && `an agent or a step that the log does not have, for ${count(impossible, "log")}`,
    unmatched.length &&
      `${count(unmatched.length, "prediction")} for no log here, such as ${quote(unmatched[0] ?? "")}`,
  ].flatMap((remark) => (remark ? [`${name}: ${remark}.`] : []));
}

export function scoreText({ comparison, baselines, unlabelled }: Scores): string {
  const { random, constantStep, constantAgent } = baselines;
  const distinct = new Set(comparison.map(({ path }) => basename(path))).size === comparison.length;
  const judges = comparison.map((score): Row<Score> => [distinct ? basename(score.path) : score.path, score]);
  const guesses: Row[] = [
    ["random guess", random],
    [`always step ${constantStep.value}`, constantStep],
    [`always ${constantAgent.value}`, constantAgent],
  ];
  const rows = [...judges, ...guesses];
  return [
    `${count(random.total, "log")}${unlabelled.length > 0 ? `, and ${unlabelled.length} left out for want of a label` : ""}.`,
    mainTable(judges, guesses),
    upstreamTable(judges),
    toleranceTable(rows),
    breakdown("entries", rows, ({ byLength }) =>
      byLength.map((level) => [level.to === null ? `${level.from}+` : `${level.from}–${level.to}`, level]),
    ),
    breakdown("subset", rows, ({ bySubset }) => bySubset.map((part) => [part.subset, part])),
    agentTable(judges),
    judges.flatMap(remarks).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
