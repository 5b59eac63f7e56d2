import { BadRecord, quote } from "../files/records/record.js";
import { indexLogs, type LogIndex } from "../logs/find.js";
import { agentKey, type BenchmarkLog, sameAgent } from "../logs/log.js";
import type { PredictionFile, Provenance } from "../logs/predictions.js";
import { refuse } from "../trajectory/errors.js";
import { speakerOf } from "../trajectory/log.js";
import { type Baselines, baselinesOf } from "./baselines.js";
import { type Guess, type LabelledLog, type Results, resultsOf } from "./metrics.js";
import { scoreAsUpstream, type UpstreamScore } from "./upstream.js";

export interface AgentCount {
  agent: string;
  predicted: number;
  actual: number;
  correct: number;
}

/** One prediction file's score, as plain data. */
export interface Score extends Results {
  path: string;
  /** The method, the model and the tokens, if `attribute` wrote the file. */
  provenance: Provenance | null;
  /** Logs with no block in the file. They count as wrong. */
  missing: number;
  /** Logs whose block lacks a readable agent or step. What is lacking counts as wrong. */
  partial: number;
  /** Logs whose prediction names an agent or a step that they do not have. */
  impossible: number;
  /** Names in the file that are none of these logs. */
  unmatched: string[];
  /** The most blamed first. */
  agents: AgentCount[];
  upstream?: UpstreamScore;
}

export interface Scores {
  /** One for each prediction file. */
  comparison: Score[];
  baselines: Baselines;
  /** Logs that have no label, and so are in no figure. */
  unlabelled: string[];
}

function match(file: PredictionFile, index: LogIndex): { guesses: Map<BenchmarkLog, Guess>; unmatched: string[] } {
  const guesses = new Map<BenchmarkLog, Guess>();
  const unmatched = [...(file.unmatched ?? [])];
  for (const prediction of file.predictions) {
    const [log, rival] = index.byFile(prediction.file);
    if (log && rival) {
      const both = `${quote(prediction.file)} fits both ${quote(log.file)} and ${quote(rival.file)}`;
      throw new BadRecord(prediction.place, `${both}. Score against the one folder that the predictions are for.`);
    }
    if (log) guesses.set(log, prediction);
    else unmatched.push(prediction.file);
  }
  if (guesses.size > 0 || unmatched.length === 0) return { guesses, unmatched };
  const message = `No prediction in ${file.path} is for one of these logs: it names files such as ${quote(unmatched[0] ?? "")}.`;
  refuse(`${message} Give the logs that it was made from.`);
}

function countAgents(logs: readonly LabelledLog[], guesses: ReadonlyMap<BenchmarkLog, Guess>): AgentCount[] {
  const counts = new Map<string, AgentCount>();
  const countOf = (agent: string): AgentCount => {
    const count = counts.get(agentKey(agent)) ?? { agent, predicted: 0, actual: 0, correct: 0 };
    counts.set(agentKey(agent), count);
    return count;
  };
  for (const { annotation } of logs) countOf(annotation.agent).actual++;
  for (const log of logs) {
    const agent = guesses.get(log)?.agent;
    if (!agent) continue;
    countOf(agent).predicted++;
    if (sameAgent(agent, log.annotation.agent)) countOf(agent).correct++;
  }
  return [...counts.values()].sort(
    (a, b) => b.actual - a.actual || b.predicted - a.predicted || (a.agent < b.agent ? -1 : 1),
  );
}

function isImpossible(log: BenchmarkLog, { agent, step }: Guess): boolean {
  const speaks = agent === null || log.history.map(speakerOf).some((name) => sameAgent(name, agent));
  return !speaks || (step ?? 0) >= log.history.length;
}

function scoreFile(logs: readonly LabelledLog[], index: LogIndex, file: PredictionFile, upstream: boolean): Score {
  const { guesses, unmatched } = match(file, index);
  const guessesFor = (log: LabelledLog): Guess[] => [guesses.get(log)].filter((guess) => guess !== undefined);
  const answered = logs.flatMap((log) => guessesFor(log).map((guess) => ({ log, guess })));
  return {
    path: file.path,
    ...resultsOf(logs, guessesFor),
    provenance: file.provenance,
    missing: logs.length - answered.length,
    partial: answered.filter(({ guess }) => guess.agent === null || guess.step === null).length,
    impossible: answered.filter(({ log, guess }) => isImpossible(log, guess)).length,
    unmatched,
    agents: countAgents(logs, guesses),
    ...(upstream && { upstream: scoreAsUpstream(logs, index, file.text) }),
  };
}

/** Scores prediction files against the logs' labels, by exact match. `upstream` adds what the benchmark's script would. */
export function scorePredictions(
  logs: readonly BenchmarkLog[],
  files: readonly PredictionFile[],
  upstream = false,
): Scores {
  const labelled = logs.filter((log): log is BenchmarkLog & LabelledLog => log.annotation !== null);
  if (labelled.length === 0) {
    refuse('No log has a label to score against. Add "mistake_agent" and "mistake_step".');
  }
  const index = indexLogs(logs);
  return {
    comparison: files.map((file) => scoreFile(labelled, index, file, upstream)),
    baselines: baselinesOf(labelled),
    unlabelled: logs.filter(({ annotation }) => annotation === null).map(({ file }) => file),
  };
}
