import { agentKey, agentsOf, sameAgent, speakerAt } from "../logs/log.js";
import { Counter, groupBy } from "../trajectory/collections.js";
import { speakerOf } from "../trajectory/log.js";
import { type Guess, type LabelledLog, type Results, resultsOf } from "./metrics.js";

/** What guesses that read nothing score. The constants are the best ones for these very logs. */
export interface Baselines {
  /** Any of the log's agents, and any of its entries. */
  random: Results;
  /** Always step `value`, and its speaker. */
  constantStep: Results & { value: number };
  /** Always the agent `value`, at the first entry that it speaks. */
  constantAgent: Results & { value: string };
}

/** In its first spelling. Ties go to the name that sorts first. */
function commonestAgent(names: readonly string[]): string {
  const spellings = [...groupBy(names.toSorted(), agentKey).values()];
  return spellings.sort((a, b) => b.length - a.length)[0]?.[0] ?? "";
}

function everyGuess(log: LabelledLog): Guess[] {
  const agents = agentsOf(log);
  return log.history.flatMap((_, step) => (agents.length > 0 ? agents : [null]).map((agent) => ({ agent, step })));
}

export function baselinesOf(logs: readonly LabelledLog[]): Baselines {
  const labels = logs.map(({ annotation }) => annotation);
  const step = new Counter(labels.map((label) => label.step)).ranked()[0]?.[0] ?? 0;
  const agent = commonestAgent(labels.map((label) => label.agent));
  const guesses = new Map(logs.map((log) => [log, everyGuess(log)]));
  const atAgent = ({ history }: LabelledLog): Guess[] => {
    const first = history.findIndex((entry) => sameAgent(speakerOf(entry), agent));
    return [{ agent, step: first < 0 ? null : first }];
  };
  return {
    random: resultsOf(logs, (log) => guesses.get(log) ?? []),
    constantStep: { value: step, ...resultsOf(logs, (log) => [{ agent: speakerAt(log, step), step }]) },
    constantAgent: { value: agent, ...resultsOf(logs, atAgent) },
  };
}
