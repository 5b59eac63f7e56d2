import type { Counter } from "../../trajectory/collections.js";
import type { JsonObject } from "../../trajectory/json.js";
import { isSimulated, modelName } from "../../trajectory/model-name.js";
import { OLD_RULE, oldRuleNotice } from "../../trajectory/old-rule.js";
import { sumBy } from "../../trajectory/statistics.js";
import { present } from "../../trajectory/words.js";
import type { Discard, Effort, Planting } from "./effort.js";
import { frontMatter } from "./front-matter.js";
import { SPLITS } from "./rows.js";
import { BLIND_SPOTS } from "./standing.js";
import { FIFTHS, type Tally } from "./tally.js";

export interface CardFacts {
  recipe: JsonObject;
  tally: Tally;
  effort: Effort;
  /** What the effort comes to in US dollars, if that is known. */
  usd: number | null;
  /** The JSON Lines files that hold any rows. */
  tables: ReadonlySet<string>;
  /** They have copies in Parquet, for the sake of a text that looks like a date. */
  hasDates: boolean;
}

const DISCARDS: Record<Discard, string> = {
  succeeded: "the run succeeded",
  "failed-unaided": "the run failed before any fault was planted",
  flagged: "the failure may come from a cut reply, a blocked page, a limit or something missing",
  "no-fault-applies": "no fault applied to the steps drawn",
  "no-fault-held": "no planted fault was shown to be decisive",
  crowded: "a rule that reads nothing would have found the fault too often",
  "too-costly": "its label reached the limit on calls for one label",
  error: "it kept ending in an error, and was skipped",
};
const PLANTINGS: Record<Planting["result"], string> = {
  recovered: "run recovered",
  flagged: "failed, flagged",
  crowded: "failed, place crowded",
  "not-decisive": "failed, not decisive",
  undecided: "failed, undecided",
  decisive: "decisive",
};
const MOST_ROWS = 20;

/** Names come from models and users, and must not become markup. */
const plain = (text: string): string =>
  text.replace(/\s+/g, " ").replace(/[<>[\]|*`\\]|&(?=#?\w+;)/g, (it) => `&#${it.charCodeAt(0)};`);
const figure = (amount: number): string => Math.round(amount).toLocaleString("en-US");
const percent = (part: number, whole: number): string =>
  whole === 0 ? "n/a" : `${((100 * part) / whole).toFixed(1)}%`;
const share = (part: number, whole: number): string => `${figure(part)} of ${figure(whole)} (${percent(part, whole)})`;

function table(header: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === "number" ? figure(cell) : plain(cell))));
  return [header, header.map(() => "---"), ...cells].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

function spread(title: string, counter: Counter, order?: readonly string[]): string {
  const ranked = order?.map((key): [string, number] => [key, counter.of(key)]) ?? counter.ranked();
  const rest = sumBy(ranked.slice(MOST_ROWS), ([, count]) => count);
  const rows = [...ranked.slice(0, MOST_ROWS), ...(rest > 0 ? [["all others", rest] as const] : [])];
  return table(
    [title, "failures", "share"],
    rows.map(([key, count]) => [key, count, percent(count, counter.total)]),
  );
}

function listed(counter: Counter): string {
  const parts = counter.ranked().map(([key, count]) => `${plain(key)} (${figure(count)})`);
  return parts.join(", ") || "none";
}

const keysOf = <Key extends string | number>(counter: Counter<Key>): Key[] => counter.ranked().map(([key]) => key);

function contents({ holdings, origins, standings, imported }: Tally): string {
  const { written, withoutEntry, blindSpots, unlabelled } = holdings;
  const onlyHere = `${withoutEntry} are here only, since that format has no entry for their label`;
  return table(
    ["files", "count", "what"],
    [
      ["logs/", written, 'logs in the Who&When format, each entry with its speaker in "name"'],
      ["data/", origins.total, `every step of each labelled failure; ${onlyHere}`],
      ["pairs/", "", "the input, the wrong action and the fix, for each decisive step"],
      [BLIND_SPOTS, blindSpots, "the same three folders for blind spots before which another error is not ruled out"],
      ["unlabelled.jsonl", unlabelled, "failures with no decisive error, or no certified one"],
      ["evidence/", standings.total + imported, "the runs, their tasks and the outcome of each replay"],
    ],
  );
}

function opening({ tally, hasDates }: CardFacts): string[] {
  const { imported, models, oldRule } = tally;
  return present([
    "# Multi-agent failures with replay-verified labels",
    `This dataset holds ${figure(tally.origins.total)} failures with a certified label: the earliest step at which ` +
      "another action does better, and which the run never got over. At a `slip` the team's own retake does better. " +
      "At a `blind-spot` only a corrector's fix does, so that label is relative to the model that wrote the fix. " +
      "The labels are replay-verified and the reasons are model-written. No person checked either.",
    oldRule > 0 && `**${oldRuleNotice(oldRule)} Their \`rule\` is \`${OLD_RULE}\`, and they have no \`kind\`.**`,
    keysOf(models).some(isSimulated) &&
      "**The model `sim` is simulated. Nothing that comes from it is a fact about LLMs.**",
    imported > 0 && `${figure(imported)} more logs were imported, and are unchanged. Their labels are not verified.`,
    contents(tally),
    hasDates && "`parquet/` holds the same tables, since Arrow would read some of their JSON texts as times.",
    "`butfor verify DIR` checks every label against its evidence, with no model.",
  ]);
}

function making({ recipe, tally }: CardFacts): string[] {
  return [
    "## How it was made",
    table(
      ["setting", "value"],
      [
        ["command", `butfor ${String(recipe.command)}`],
        ["models", keysOf(tally.models).map(modelName).join(", ")],
        ["seeds", keysOf(tally.seeds).join(", ")],
        ...keysOf(tally.methods).map((method) => ["method", method]),
      ],
    ),
    "`dataset.json` has every setting. With the search `earliest`, the steps after a label are not tested, so there may be more decisive errors than are listed.",
  ];
}

function yieldAndCost({ tally: { standings, logged, origins }, effort, usd }: CardFacts): string[] {
  const { candidates, discards, usage } = effort;
  const fates: [string, number][] = [
    ["labelled, with a log", logged.of("certified")],
    ["labelled at a step that has no entry in a log", standings.of("certified") - logged.of("certified")],
    ["labelled as a blind spot, not certified", standings.of("blind-spot")],
    ["unlabelled: no decisive error was found", standings.of("no-decisive-error")],
    ["unlabelled: the result could not be certified", standings.of("uncertified")],
    ...discards.map(({ reason, count }): [string, number] => [`discarded: ${DISCARDS[reason]}`, count]),
  ];
  const each = origins.total > 0 ? `, or ${figure(usage.modelCalls / origins.total)} calls a label` : "";
  return [
    "## Yield and cost",
    table(
      ["what became of a run", "runs", "share"],
      fates.map(([fate, count]) => [fate, count, percent(count, candidates)]),
    ),
    `With the discards, it took ${figure(usage.modelCalls)} model calls${each}: ${figure(usage.inputTokens)} input ` +
      `and ${figure(usage.outputTokens)} output tokens${usd ? `, about $${usd.toFixed(2)}` : ""}. ` +
      "Calls to score answers, embed text or describe images are not counted.",
  ];
}

function spreads({ tally }: CardFacts): string[] {
  return [
    "## The certified labels",
    spread("kind", tally.kinds),
    spread("system", tally.systems),
    spread("origin", tally.origins),
    spread("agent blamed", tally.agents),
    spread("fifth of the run", tally.positions, FIFTHS),
    spread("split", tally.splits, SPLITS),
    "The splits share no task.",
    `Flagged runs: ${listed(tally.runFlags)}. Flagged fixes: ${listed(tally.fixFlags)}. ` +
      `Labels with a stock sentence for a reason, since no critic gave one: ${figure(tally.unexplained)}.`,
  ];
}

function injections({ tally: { faults, elsewhere }, effort: { plantings } }: CardFacts): string[] {
  if (plantings.length + faults.total === 0) return [];
  const countOf = (result: Planting["result"], name?: string): number =>
    sumBy(plantings, (it) => (it.result === result && it.fault === (name ?? it.fault) ? it.count : 0));
  const names = [...new Set([...plantings.map(({ fault }) => fault), ...keysOf(faults)])];
  const results = Object.keys(PLANTINGS) as Planting["result"][];
  const [innocent, moved] = [countOf("not-decisive"), elsewhere.earlier + elsewhere.later];
  return [
    "## Planted faults",
    "A fault is kept only if the run then fails, and restoring the original action is decisive.",
    table(
      ["fault", ...Object.values(PLANTINGS), "the label"],
      names.map((name) => [name, ...results.map((result) => countOf(result, name)), faults.of(name)]),
    ),
    `Taking the planted step for the label would have been wrong for ${share(innocent + moved, innocent + moved + faults.total)} ` +
      `injected failures, leaving out the flagged, the crowded, the undecided and the uncertified. In ${figure(innocent)}, restoring the original action had less ` +
      `than the minimum effect, and they were discarded. The label is an earlier step in ${figure(elsewhere.earlier)}, ` +
      `and a later one in ${figure(elsewhere.later)}. Their \`fault\` is empty.`,
  ];
}

function baselines({ tally: { blindRules, teamRules, speakers, random } }: CardFacts): string[] {
  const { logs } = blindRules;
  const [[agent, agentHits] = ["", 0]] = speakers.ranked();
  if (logs === 0) return [];
  const scores = blindRules.scores();
  const byTeam = [...(teamRules.size > 1 ? teamRules : [])].flatMap(([team, rules]) => {
    const any = rules.scores().at(-1);
    return any ? [[`any of these, for ${team} alone`, any.chosen.join("; "), percent(any.right, rules.logs)]] : [];
  });
  return [
    "## Guesses that read nothing",
    scores.length > 0
      ? "Each rule for the step is chosen on one half of the logs and scored on the other, both ways round. The halves share no task."
      : "The logs are of too few tasks to choose a rule for the step on some and score it on others.",
    table(
      ["guess", "chosen", "right in logs/"],
      [
        ...scores.map(({ family, chosen, right }) => [family, chosen.join("; "), percent(right, logs)]),
        ...byTeam,
        ["a random step", "", percent(random.step, logs)],
        ["the best constant agent, of all logs", agent, percent(agentHits, logs)],
        ["a random agent", "", percent(random.agent, logs)],
      ],
    ),
  ];
}

/** The dataset's README.md. */
export function cardOf(facts: CardFacts): string {
  const sections =
    facts.tally.standings.total > 0 || facts.effort.candidates > 0
      ? [making, yieldAndCost, spreads, injections, baselines]
      : [];
  return `${[frontMatter(facts.tables, facts.hasDates), ...[opening, ...sections].flatMap((section) => section(facts))].join("\n\n")}\n`;
}
