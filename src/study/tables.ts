import type { Interval } from "../decisive/interval.js";
import { type Cell, csvCell } from "../files/csv-cell.js";
import { START } from "./curve.js";
import type { StudyResult } from "./result.js";

export type Row = Record<string, Cell>;

const prefixed = (prefix: string, fields: Readonly<Row>): Row =>
  Object.fromEntries(
    Object.entries(fields).map(([name, cell]) => [`${prefix}${name[0]?.toUpperCase()}${name.slice(1)}`, cell]),
  );

const ends = (interval: Interval | null): Row => ({ low: interval?.[0] ?? null, high: interval?.[1] ?? null });

const ranges = (bounds: Interval | null, interval: Interval | null): Row => ({
  ...prefixed("bound", ends(bounds)),
  ...ends(interval),
});

/** The result as tidy tables: one observation a row, and no nesting. Every row has all of its table's columns. */
export function tablesOf(result: StudyResult): Record<string, Row[]> {
  return {
    effects: result.effects.map(({ bounds, interval, replayInterval, length, tokens, ...effect }) => ({
      ...effect,
      ...ranges(bounds, interval),
      ...prefixed("replay", ends(replayInterval)),
      ...prefixed("length", { effect: length.effect, ...ends(length.interval) }),
      ...prefixed("tokens", { effect: tokens.effect, ...ends(tokens.interval) }),
    })),
    comparisons: result.comparisons.map(
      ({ treated, control, effect, bounds, interval, action, reason, flags, ...place }) => ({
        ...place,
        ...prefixed("treated", treated),
        ...prefixed("control", control),
        effect,
        ...ranges(bounds, interval),
        flags: flags.join(" "),
        reason,
        action: action === null ? null : JSON.stringify(action),
      }),
    ),
    replays: result.replays.map((replay) => ({ ...replay, doubts: replay.doubts.join(" ") })),
    recoveries: result.recoveries.map(({ bounds, interval, agents, ...recovery }) => ({
      ...recovery,
      ...ranges(bounds, interval),
    })),
    curves: result.curves.flatMap(({ start, steps, ...origin }) =>
      [{ step: START, agent: null, ...start }, ...steps].map(({ bounds, interval, ...point }) => ({
        ...origin,
        ...point,
        ...ranges(bounds, interval),
      })),
    ),
    chains: result.chains.flatMap(({ links, ...chain }) =>
      (links.length > 0 ? links : [undefined]).map((link, index) => ({
        ...chain,
        link: link ? index + 1 : null,
        labelledRun: link?.run ?? null,
        label: link?.label ?? null,
        step: link?.step ?? null,
        agent: link?.agent ?? null,
        kind: link?.kind ?? null,
        treatedSuccesses: link?.treated.successes ?? null,
        treatedTrials: link?.treated.trials ?? null,
        controlSuccesses: link?.control.successes ?? null,
        controlTrials: link?.control.trials ?? null,
        reason: link?.reason ?? null,
        action: link ? JSON.stringify(link.action) : null,
      })),
    ),
  };
}

export function toCsv(rows: readonly Row[]): string {
  const columns = Object.keys(rows[0] ?? {});
  const lines = rows.map((row) => columns.map((column) => csvCell(row[column] ?? null)).join(","));
  return `${[columns.join(","), ...lines].join("\n")}\n`;
}

export function toJsonLines(rows: readonly Row[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}
