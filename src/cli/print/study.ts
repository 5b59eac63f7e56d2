import type { Chain, Effect, Link, Recovery, StudyResult } from "../../study/result.js";
import {
  CHAIN_NOTE,
  CHAIN_RESULTS,
  figureOf,
  intervalNote,
  isOfOneTask,
  NOT_AN_ACTION,
  percent,
  points,
  SIMULATED,
  scopeOf,
  shownInterval,
  signed,
  span,
} from "../../study/wording.js";
import { isSimulated } from "../../trajectory/model-name.js";
import { count, lines, type Part, present } from "../../trajectory/words.js";
import { clip, indent, table } from "./format.js";

const BARS = "▁▂▃▄▅▆▇█";
const MOST_RUNS_SHOWN = 12;

function effectsText(result: StudyResult, width: number): string | undefined {
  const overall = result.effects.filter(({ by }) => by === "all");
  if (overall.length === 0) return undefined;
  const oneTask = isOfOneTask(result);
  const rowOf = (effect: Effect): string[] => [
    effect.by === "all" ? effect.intervention : `· ${effect.group}`,
    effect.changes,
    String(effect.tasks),
    percent(effect.control),
    percent(effect.treated),
    figureOf(effect.effect, effect.bounds, points),
    span(shownInterval(effect, oneTask), points),
    signed(effect.length.effect, 1),
    signed(effect.tokens.effect),
  ];
  const rows = overall.flatMap((effect) => {
    const models = result.effects.filter(
      ({ by, intervention }) => by === "model" && intervention === effect.intervention,
    );
    return [effect, ...(models.length > 1 ? models : [])].map(rowOf);
  });
  const header = ["intervention", "changes", "tasks", "control", "treated", "effect", "interval", "steps", "tokens"];
  return lines(
    table(header, rows, width),
    "",
    "Effects are changes in the success rate, in percentage points.",
    intervalNote(oneTask),
    overall.some(({ changes }) => changes !== "action") && NOT_AN_ACTION,
  );
}

function recoveryText({ intervention, rate, bounds, interval, agents, untraced }: Recovery): string {
  const who = agents.map(
    ({ agent, replays, medianSteps }) => `${agent} ${replays} (median ${count(medianSteps, "step")} later)`,
  );
  const traces = present([...who, untraced > 0 && `untraced ${untraced}`]).join(", ");
  return `${intervention}: ${figureOf(rate, bounds, percent)}${interval ? ` (${span(interval, percent)})` : ""}${traces ? `; ${traces}` : ""}`;
}

function curveText({ run, task, outcome, start, steps }: StudyResult["curves"][number]): string {
  const bars = [start, ...steps].map(({ bounds }) => {
    const [low, high] = bounds?.map((rate) => BARS[Math.round(rate * (BARS.length - 1))]) ?? ["·", "·"];
    return low === high ? low : "?";
  });
  return `${run.slice(0, 8)}  ${bars.join("")}  ${clip(task, 30)}, ${outcome}`;
}

function chainText({ run, task, result, links, certified }: Chain): string {
  const share = ({ successes, trials }: Link["treated"]): string => `${successes}/${trials}`;
  const fixes = links.map(
    ({ step, agent, kind, treated, control }) =>
      `step ${step} (${agent}, ${kind ? `a ${kind}, ` : ""}${share(treated)} against ${share(control)})`,
  );
  const found = CHAIN_RESULTS[result] + (fixes.length > 0 ? `: ${fixes.join(", then ")}` : "");
  return `${run.slice(0, 8)}  ${clip(task, 30)}: ${found}${certified ? "" : " (label not certified)"}`;
}

function section(heading: string, parts: readonly Part[], most = parts.length): Part {
  const items = present(parts);
  const more = items.length > most && `and ${items.length - most} more`;
  return items.length > 0 && lines(heading, indent(lines(items.slice(0, most), more)));
}

export function studyText(result: StudyResult, width: number): string {
  const { title, models, skipped } = result;
  const [teams, runs, replays] = scopeOf(result);
  return present([
    `${title}\n${teams}: ${runs}, ${replays}`,
    effectsText(result, width),
    section("Recovered from a fault, and by whom", result.recoveries.map(recoveryText)),
    section("Chance of success at the start and after each step", result.curves.map(curveText), MOST_RUNS_SHOWN),
    section("Repair chains", result.chains.map(chainText), MOST_RUNS_SHOWN),
    section(
      "Passed over",
      skipped.map(({ intervention, why, steps }) => `${intervention}: ${count(steps, "step")} where ${why}`),
    ),
    section("Notes", [
      ...result.warnings,
      result.chains.some((chain) => chain.result === "together") && CHAIN_NOTE,
      models.some(isSimulated) && SIMULATED,
    ]),
  ]).join("\n\n");
}
