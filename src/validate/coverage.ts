import type { Coverage } from "../job/job.js";
import { groupBy } from "../trajectory/collections.js";

export const OUT_OF_BUDGET = "The budget ran out. Repeat the command with a larger one.";

/** A log that was asked for, and why it is not tested if it is not. */
export interface Standing {
  file: string;
  leftOut?: string | undefined;
}

/** The commonest cause comes first. */
export function coverageOf(standings: readonly Standing[]): Coverage {
  const leftOut = [...groupBy(standings, (standing) => standing.leftOut)].flatMap(([why, own]) =>
    why === undefined ? [] : [{ why, files: own.map(({ file }) => file) }],
  );
  return {
    logs: standings.length,
    tested: standings.filter(({ leftOut }) => leftOut === undefined).length,
    leftOut: leftOut.sort((a, b) => b.files.length - a.files.length),
  };
}
