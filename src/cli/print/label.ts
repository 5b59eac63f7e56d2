import { structuredPatch } from "diff";
import type { ShownRun } from "../../runs/inspect.js";
import type { Json } from "../../trajectory/json.js";
import type { Arm, Label, StepVerdict } from "../../trajectory/label.js";
import { modelName } from "../../trajectory/model-name.js";
import { actionText } from "../../viewer/data/action-text.js";
import { clip, indent, table } from "./format.js";

function rate({ successes, trials }: Arm): string {
  return trials === 0 ? "" : `${Math.round((100 * successes) / trials)}% (${successes}/${trials})`;
}

const signed = (value: number): string => `${value < 0 ? "-" : "+"}${Math.abs(value).toFixed(2)}`;

function effect({ effect, interval }: StepVerdict): string {
  if (effect === null) return "";
  return interval ? `${signed(effect)} [${interval.map(signed).join(", ")}]` : signed(effect);
}

function diff(original: Json, fix: Json): string {
  const [before, after] = [actionText(original), actionText(fix)];
  const { hunks } = structuredPatch("", "", before, after, "", "", { context: 2 });
  return hunks.map((hunk) => hunk.lines.map((line) => `${line[0]} ${line.slice(1)}`).join("\n")).join("\n  …\n");
}

const KINDS = {
  slip: "a slip: the team's own retake does better",
  "blind-spot": "a blind spot: only a fix does better",
};
const OLD_RULE =
  "Made by the rule of butfor 0.1.0, which can blame the wrong step on a hard task. Label the run again.";

function resolution({ method: { minEffect, minH } }: Label): string {
  return `a difference of ${minEffect}${minH ? ` with Cohen's h of ${minH}` : ""}`;
}

function conclusion(label: Label, run: ShownRun): string[] {
  const { earliest, kind, pointOfNoReturn: lost, method } = label;
  const standing = `${label.certified ? "" : "not "}certified${method.rule ? "" : " by the old rule"}`;
  const members = label.decisive.map(({ agent, step }) => `(${agent}, ${step})`).join(", ");
  const unsearched =
    !label.certified || label.steps.some(({ verdict }) => verdict === "untested" || verdict === "undecided");
  const caveats = [
    ...(label.open ?? []).map((why) => `Open: ${why}`),
    ...(label.confirmed ? [`Resolution: ${resolution(label)}`] : []),
    ...(method.rule ? [] : [OLD_RULE]),
  ];
  if (!earliest) {
    const found = label.certified
      ? "C(τ) is empty: no single fix was found to save the run"
      : "No decisive step was found, but C(τ) may not be empty";
    return [`${found} (${standing}).`, ...caveats];
  }
  const blamed = method.search === "fast" ? "A decisive step" : "Earliest error";
  return [
    `C(τ) ${unsearched ? "⊇" : "="} {${members}}`,
    `${blamed}: step ${earliest.step}, ${earliest.agent} (${standing})`,
    ...(kind ? [`Kind: ${KINDS[kind]}`] : []),
    ...(lost ? [`Point of no return: step ${lost.step}, ${lost.agent}`] : []),
    ...caveats,
    `Reason: ${earliest.reason}`,
    earliest.flags.length > 0 ? `Fix (flagged: ${earliest.flags.join(", ")}):` : "Fix:",
    indent(diff(run.steps[earliest.step]?.action ?? null, earliest.action)),
  ];
}

export function labelText(label: Label, run: ShownRun, width: number): string {
  const curve = new Map(label.curve?.map((point) => [point.step, rate(point)]));
  const rows = label.steps.map((step) => [
    `${step.step === label.earliest?.step ? ">" : ""}${step.step}`,
    step.agent,
    step.verdict === "decisive" ? "DECISIVE" : step.verdict,
    curve.get(step.step) ?? "",
    rate(step.treated),
    rate(step.control),
    effect(step),
  ]);
  const { name, model } = label.corrector;
  const corrector = model && model.id !== label.model.id ? `${name}, ${modelName(model.id)}` : name;
  return [
    `Run ${run.id}: ${run.system} on task ${run.task}, replayed with ${modelName(label.model.id)}; corrector: ${corrector}`,
    `Question: ${clip(run.question, 2 * width - 12)}`,
    `Answered ${clip(run.answer ?? "nothing", 60)}; the gold answer is ${clip(run.gold, 60)}`,
    "",
    table(["step", "agent", "verdict", "chance before", "if fixed", "if not", "effect"], rows, width),
    "",
    ...conclusion(label, run),
    ...label.steps.flatMap(({ step, note }) => (note && label.complete ? [`Step ${step}: ${note}`] : [])),
    ...label.warnings.map((warning) => `Warning: ${warning}`),
  ].join("\n");
}
