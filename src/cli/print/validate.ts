import type { Agreement, AgreementReport, Case } from "../../logs/annotations/agreement.js";
import type { Opinion, Validation } from "../../store/imports.js";
import { modelName } from "../../trajectory/model-name.js";
import { count } from "../../trajectory/words.js";
import type { Validated } from "../../validate/validate.js";
import { coverageText } from "./coverage.js";
import { clip, spentText, table } from "./format.js";

const LONGEST_LINE = 800;

const figure = (value: number | null): string => value?.toFixed(2) ?? "n/a";
const agreed = ({ percent, kappa }: Agreement): string => `${percent.toFixed(1)}% (κ ${figure(kappa)})`;

const said = ({ annotator, agent, step, uncertain }: Opinion): string =>
  `${annotator}: ${agent} at ${step}${uncertain ? "?" : ""}`;

function agreementTable({ pairs, overall }: AgreementReport, width: number): string[] {
  const rows = pairs.map((pair) => [
    pair.annotators.join(" and "),
    String(pair.logs),
    ...[pair.agent, pair.step, pair.joint].map(agreed),
  ]);
  if (!overall) return [];
  const aspects = [overall.agent, overall.step, overall.joint];
  const logs = String(overall.logs);
  rows.push(
    ["all: Fleiss' κ", logs, ...aspects.map(({ fleissKappa }) => figure(fleissKappa))],
    ["all: Krippendorff's α", logs, ...aspects.map(({ krippendorffAlpha }) => figure(krippendorffAlpha))],
  );
  return [table(["annotators", "logs", "same agent", "same step", "both"], rows, width)];
}

function caseTable(title: string, cases: readonly Case[], width: number): string[] {
  const rows = cases.map(({ file, opinions }) => [file, opinions.map(said).join("; ")]);
  return rows.length === 0 ? [] : [table([title, "labels, with steps from 0"], rows, width)];
}

export function agreementText(report: AgreementReport, width: number): string {
  const { annotators, pairs, disputed, uncertain } = report;
  const names = annotators.map(({ name, labels }) => `${clip(name, 60)} (${count(labels, "label")})`);
  return [
    `Annotators: ${names.join(", ") || "none"}.`,
    ...agreementTable(report, width),
    ...caseTable("disputed", disputed, width),
    ...caseTable("uncertain", uncertain, width),
    pairs.length + uncertain.length === 0
      ? "No log has two annotators to compare. Add some with --annotations."
      : `${disputed.length} disputed, ${uncertain.length} uncertain.`,
  ].join("\n\n");
}

function verdictLines({ file, run, annotations }: Validation): string {
  const lines = annotations.flatMap((annotation) => [
    `  ${clip(said(annotation), 120)}: ${annotation.verdict}`,
    `    ${clip(annotation.why, LONGEST_LINE)}`,
    ...(annotation.reasonRefused ? ["    The leak check refused its reason as a critique."] : []),
  ]);
  return [clip(run === null || run === file ? file : `${file} (run ${run})`, LONGEST_LINE), ...lines].join("\n");
}

/** A case is settled once its error is certified, and none of its labels is left undecided. */
function settlement({ agreement, validations }: Validated): string[] {
  const open = new Set([...agreement.disputed, ...agreement.uncertain].map(({ file }) => file));
  const settled = validations.filter(
    ({ file, earliest, annotations }) =>
      open.has(file) && earliest?.certified && annotations.every(({ verdict }) => verdict !== "undecided"),
  ).length;
  return open.size === 0 ? [] : [`Replay settled ${settled} of ${count(open.size, "disputed or uncertain case")}.`];
}

export function validationText(result: Validated, output: string, width: number): string {
  const { validations, counts, corrections, agreement } = result;
  const models = [...new Set(validations.flatMap(({ model }) => model ?? []))].map(modelName);
  const rows = Object.entries(counts).map(([verdict, total]) => [verdict, String(total)]);
  const summary = [
    ...settlement(result),
    `Wrote ${count(corrections.length, "proposed correction")} to ${output}.`,
    `${models.length > 0 ? `Replayed with ${models.join(", ")}. ` : ""}${spentText(result, "validation")}`,
  ];
  return [
    ...validations.map(verdictLines),
    coverageText("Tested", result.coverage),
    ...agreementTable(agreement, width),
    table(["verdict", "annotations"], rows, width),
    summary.join("\n"),
  ].join("\n\n");
}
