import type { Reusing } from "../../job/job.js";
import { count, formatCost } from "../../trajectory/words.js";

const MOST_CAUSES = 3;

import { printable } from "../terminal.js";

/** `noun` is what the command's results are. */
export function spentText({ cost, reused }: Reusing, noun: string): string {
  return `${reused > 0 ? `Reused ${count(reused, noun)} from the store. ` : ""}Spent ${formatCost(cost)}.`;
}

/** On one line of at most `width` characters. */
/** The first few distinct causes, whole, since a table's cell cuts them off. */
export function errorLines(causes: readonly string[], whereOthers: string): string[] {
  const distinct = [...new Set(causes)];
  const others = distinct.length - MOST_CAUSES;
  return [
    ...distinct.slice(0, MOST_CAUSES).map((cause) => `error: ${cause}`),
    ...(others > 0 ? [`For ${count(others, "other error")}, see ${whereOthers}.`] : []),
  ];
}

export function clip(text: string, width: number): string {
  const characters = [...printable(text).replace(/\s+/g, " ").trim()];
  return characters.length <= width ? characters.join("") : `${characters.slice(0, Math.max(width, 2) - 1).join("")}…`;
}

export function indent(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}

/** Aligned columns. The last one is cut to fit `width`. */
export function table(header: readonly string[], rows: readonly (readonly string[])[], width: number): string {
  const cells = [header, ...rows].map((row) => row.map((cell) => clip(cell, 200)));
  const widths = header
    .slice(0, -1)
    .map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const room = Math.max(24, width - widths.reduce((used, columnWidth) => used + columnWidth + 2, 0));
  const fit = (cell: string, column: number): string => {
    const columnWidth = widths[column];
    return columnWidth === undefined ? clip(cell, room) : cell.padEnd(columnWidth);
  };
  return cells.map((row) => row.map(fit).join("  ").trimEnd()).join("\n");
}
