import { realpath } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { csvCell } from "../files/csv-cell.js";
import { checkOutput, type OutputKind, writeOutput } from "../files/output-file.js";
import { jsonIn } from "../files/parse-json.js";
import type { AnnotationVerdict, Validation } from "../store/imports.js";
import { refuse } from "../trajectory/errors.js";
import { isRefuted } from "./verdict.js";

/** A label to take in place of an annotation. Steps count from 0, so the file reads as one more annotator's. */
export interface Correction {
  file: string;
  agent: string;
  step: number;
  reason: string;
  certified: boolean;
  verdict: AnnotationVerdict;
  annotatedBy: string;
  annotatedAgent: string;
  annotatedStep: number;
  run: string | null;
  runStep: number;
  why: string;
}

const COLUMNS = [
  ...["file", "agent", "step", "reason", "certified", "verdict"],
  ...["annotatedBy", "annotatedAgent", "annotatedStep", "run", "runStep", "why"],
] as (keyof Correction)[];
const HEADER = `\ufeff${COLUMNS.join()}\r\n`;

/** One for each annotation that was shown to be wrong or lies outside its log, if an entry is shown to be the error. */
export function correctionsOf({ file, run, earliest, annotations }: Validation): Correction[] {
  if (earliest === null || earliest.step === null) return [];
  const proposed = { file, agent: earliest.agent, step: earliest.step, reason: earliest.reason };
  return annotations
    .filter(({ verdict }) => isRefuted(verdict) || verdict === "not-replayable")
    .map(({ annotator, agent, step, verdict, why }) => ({
      ...proposed,
      certified: earliest.certified,
      verdict,
      annotatedBy: annotator,
      annotatedAgent: agent,
      annotatedStep: step,
      run,
      runStep: earliest.runStep,
      why,
    }));
}

const isCsv = (path: string): boolean => /\.csv$/i.test(path);

const CORRECTIONS_FILE: OutputKind = {
  name: "a file of corrections",
  isOurs(text, path) {
    if (isCsv(path)) return text.startsWith(HEADER);
    return Object.keys(Object(jsonIn(text.split("\n", 1).join()))).join() === COLUMNS.join();
  },
};

const located = async (path: string): Promise<string> =>
  realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await located(dirname(path)), basename(path)),
  );

/** Refuses to write to an input, among the logs, or over any file but earlier corrections. */
export async function checkCorrectionsFile(path: string, inputs: readonly string[]): Promise<void> {
  const refuseAs = (cause: string): never => refuse(`${path} ${cause}. Choose another -o.`);
  if (!/\.(?:csv|jsonl)$/i.test(path)) refuseAs("ends in neither .csv nor .jsonl");
  const target = await located(resolve(path));
  for (const input of inputs) {
    const real = await located(resolve(input));
    if (target === real) refuseAs("is an input, which is never changed");
    if (!isCsv(path) && target.startsWith(join(real, sep))) refuseAs("would be read as a log from then on");
  }
  await checkOutput(path, CORRECTIONS_FILE);
}

export function writeCorrections(path: string, corrections: readonly Correction[]): Promise<void> {
  const text = isCsv(path)
    ? HEADER + corrections.map((row) => `${COLUMNS.map((column) => csvCell(row[column])).join()}\r\n`).join("")
    : corrections.map((row) => `${JSON.stringify(row, COLUMNS)}\n`).join("");
  return writeOutput(path, CORRECTIONS_FILE, text);
}
