import { adviceFor } from "../trajectory/flags.js";
import { present } from "../trajectory/words.js";
import { type Design, nameOf } from "./design.js";
import type { StudyResult } from "./result.js";

type Result = Omit<StudyResult, "warnings">;

const FEW_TASKS = 8;

function unknownWarning({ replays, curves }: Result): string | false {
  const distinct = [...new Map(replays.map((row) => [row.replay, row])).values()];
  const unknown = distinct.filter(({ outcome, doubts }) => outcome === "error" || doubts.length > 0);
  const onCurves = curves.some(({ start, steps }) =>
    [start, ...steps].some(({ errors, doubted }) => errors + doubted > 0),
  );
  const which =
    unknown.length > 0 ? `${unknown.length} of ${distinct.length} replays` : onCurves && "Some replays of a curve";
  const advice = adviceFor(unknown.flatMap(({ doubts }) => doubts));
  return (
    which &&
    `${which} ended in an error, or failed under a flag. A figure is then a range: from the worst that they could have given to the best. ${advice}`.trim()
  );
}

export function warningsOf(design: Design, result: Result): string[] {
  const overall = result.effects.filter(({ by }) => by === "all");
  const quoted = (names: readonly string[]): string => names.map((name) => `"${name}"`).join(", ");
  const absent = design.interventions.map(nameOf).filter((name) => overall.every((one) => one.intervention !== name));
  const few = overall.filter(({ tasks }) => tasks > 1 && tasks < FEW_TASKS).map(({ intervention }) => intervention);
  const statingGold = result.comparisons.filter(({ flags }) => flags.includes("states-gold")).length;
  return present([
    !result.complete && "The budget ran out. These are the comparisons that finished, and short runs finish first.",
    result.errors > 0 && `Errors: ${result.errors}. The same command tries them again.`,
    unknownWarning(result),
    absent.length > 0 &&
      result.complete &&
      `No step took ${quoted(absent)}. Check \`at\` and what was passed over. A fix needs a run that failed, and a fault one that succeeded.`,
    few.length > 0 &&
      `Fewer than ${FEW_TASKS} tasks took ${quoted(few)}. More tasks narrow an interval; more samples hardly do.`,
    result.comparisons.some(({ temperature }) => temperature === 0) &&
      "At temperature 0 repeats are not independent, so each arm is one replay, and a single step has no interval.",
    statingGold > 0 && `New actions that state the gold answer, which their agent had not seen: ${statingGold}.`,
  ]);
}
