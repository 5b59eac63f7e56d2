import { agentKey } from "../../logs/log.js";
import type { BlameCount } from "../../store/listing.js";
import { groupBy } from "../../trajectory/collections.js";
import { oldRuleNotice } from "../../trajectory/old-rule.js";
import { sum, sumBy } from "../../trajectory/statistics.js";
import type { KnownLog } from "./logs.js";
import type { Failures } from "./shapes.js";

const TENTHS = 10;
/** A planted fault or a log from elsewhere says nothing of how the team fails by itself, so they are kept apart. */
const ORIGINS = { recorded: "", replayed: ", edited runs", imported: ", rebuilt from logs" };

function groupsOf<T>(items: readonly T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  return [...groupBy(items, (item) => JSON.stringify(keyOf(item))).values()];
}

function tally(
  blames: readonly Pick<BlameCount, "agent" | "step" | "length" | "runs">[],
): Pick<Failures, "total" | "agents"> {
  const agents = groupsOf(blames, ({ agent }) => agentKey(agent)).map((own) => ({
    agent: own[0].agent,
    byTenth: Array.from({ length: TENTHS }, (_, tenth) =>
      sum(own.filter(({ step, length }) => Math.floor((TENTHS * step) / length) === tenth).map(({ runs }) => runs)),
    ),
  }));
  agents.sort((a, b) => sum(b.byTenth) - sum(a.byTenth) || (a.agent < b.agent ? -1 : 1));
  return { total: sumBy(blames, ({ runs }) => runs), agents };
}

export function runFailures(blames: readonly BlameCount[]): Failures[] {
  return groupsOf(blames, ({ team, model, origin, oldRule }) => [team, model, origin, oldRule])
    .map((group) => ({
      title: group[0].team + ORIGINS[group[0].origin] + (group[0].oldRule ? ", by the old rule" : ""),
      source: group[0].oldRule
        ? oldRuleNotice(sumBy(group, ({ runs }) => runs))
        : `Decisive errors found by replay, ${sumBy(group, ({ certified }) => certified)} of them certified as the earliest.`,
      model: group[0].model,
      ...tally(group),
    }))
    .sort((a, b) => a.title.localeCompare(b.title, "en"));
}

export function logFailures(logs: readonly KnownLog[]): Failures[] {
  // A log that was imported with two settings is one failure.
  const distinct = groupsOf(logs, ({ key, file }) => [key, file]).map(([log]) => log);
  const labelled = distinct.flatMap(({ blamed, ...log }) => (blamed ? [{ ...log, ...blamed, runs: 1 }] : []));
  return groupsOf(labelled, ({ subset, model, generated, oldRule }) => [subset, model, generated, oldRule]).map(
    (group) => {
      const inside = group.filter(({ step, length }) => step >= 0 && step < length);
      const outside = group.length - inside.length;
      const old = group[0].oldRule ? ` ${oldRuleNotice(group.length)}` : "";
      return {
        title: `${group[0].generated ? "generated " : ""}${group[0].subset} logs`,
        source: `The labels that the logs came with${outside > 0 ? `, less ${outside} that lie outside their log` : ""}.${old}`,
        model: group[0].model,
        ...tally(inside),
      };
    },
  );
}
