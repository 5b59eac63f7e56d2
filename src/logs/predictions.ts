import { z } from "zod";
import type { OutputKind } from "../files/output-file.js";
import { jsonIn } from "../files/parse-json.js";
import { usageSchema } from "../trajectory/usage.js";
import { lines } from "../trajectory/words.js";
import { agentIn, LABELS, labelled, plainText, reasonIn, stepIn, valuesAfter } from "./answer-lines.js";

export interface Prediction {
  file: string;
  /** Null where the judge named none, or none can be read. */
  agent: string | null;
  step: number | null;
  reason: string;
}

/** How `attribute` made a file. It stands on the first line, where the benchmark's script ignores it. */
const provenanceSchema = z.object({
  method: z.string(),
  model: z.string(),
  gold: z.boolean(),
  reason: z.boolean(),
  temperature: z.number(),
  seed: z.number(),
  /** Of every call behind the file's predictions, whenever it was paid for. */
  usage: usageSchema,
  /** False if a budget or an error left logs unjudged. */
  complete: z.boolean(),
  /** Logs whose judge gave a reply that could not be read. */
  unreadable: z.number(),
  /** Logs that were cut to fit the model's context window. */
  trimmed: z.number(),
});
export type Provenance = z.infer<typeof provenanceSchema>;

export interface PredictionFile {
  path: string;
  text: string;
  provenance: Provenance | null;
  /** The last block for each file. */
  predictions: (Prediction & { place: string })[];
  /** Names that are already known to be no log's. */
  unmatched?: string[];
}

const PROVENANCE_MARK = "# butfor attribute ";
const HEADER = /Prediction for[ \t*`"']+([^\n]{1,1000}?\.json)[*`"']*(?: ?\([^()\n]*\))?[* ]*:/gi;
const SEPARATOR = "=".repeat(50);

export const PREDICTION_FILE: OutputKind = {
  name: "a prediction file",
  isOurs: (text) => text.startsWith(PROVENANCE_MARK),
};

function provenanceIn(text: string): Provenance | null {
  if (!text.startsWith(PROVENANCE_MARK)) return null;
  return provenanceSchema.safeParse(jsonIn(text.slice(PROVENANCE_MARK.length).split("\n", 1).join(""))).data ?? null;
}

export function parsePredictions(original: string, path: string): PredictionFile {
  const text = plainText(original);
  const provenance = provenanceIn(text);
  // Our own files hold a name and nothing else, whatever marks are in it.
  const nameIn = provenance ? (value: string): string | null => value.trim() || null : agentIn;
  const headers = [...text.matchAll(HEADER)];
  const latest = new Map<string, PredictionFile["predictions"][number]>();
  let line = 1;
  for (const [index, header] of headers.entries()) {
    line += text.slice(headers[index - 1]?.index ?? 0, header.index).split("\n").length - 1;
    const file = header[1] ?? "";
    const block = text.slice(header.index + header[0].length, headers[index + 1]?.index);
    latest.delete(file);
    latest.set(file, {
      file,
      agent: nameIn(valuesAfter(block, LABELS.agent)[0] ?? ""),
      step: stepIn(valuesAfter(block, LABELS.step)[0] ?? ""),
      reason: reasonIn(block)
        .split(/\n\s*(?:={5}|-{3})/, 1)
        .join("")
        .trim(),
      place: `${path}, line ${line}`,
    });
  }
  return { path, text: original, provenance, predictions: [...latest.values()] };
}

const ANY_LABEL = labelled(Object.values(LABELS).join("|"));

/** One line that no reader, ours or the benchmark's, takes for the start of a block or for one of its fields. */
function inert(text: string): string {
  return (
    text
      .replace(/[\s\p{Cc}\p{Cf}]+/gu, " ")
      .replace(/(prediction) (for)/giu, "$1-$2")
      .replace(ANY_LABEL, (label) => `${label.slice(0, -1)} =`)
      // The benchmark's script finds its labels inside words too.
      .replace(/(name|number):/giu, "$1 =")
      .trim()
  );
}

/** Whether a block can be headed with this name and be read back under it. */
export const isWritableName = (file: string): boolean => inert(file) === file && !/:|^[*`"']/.test(file);

/** `note` says why a block has no agent or no step. */
export function formatPredictions(
  predictions: readonly (Prediction & { note?: string | undefined })[],
  provenance: Provenance,
): string {
  const blocks = predictions.map(({ file, agent, step, reason, note }) =>
    lines(
      `Prediction for ${file}:`,
      agent !== null && `Agent Name: ${inert(agent)}`,
      step !== null && `Step Number: ${step}`,
      note !== undefined && `Note: ${inert(note)}`,
      reason !== "" && `Reason for Mistake: ${inert(reason)}`,
      `\n${SEPARATOR}\n`,
    ),
  );
  return [`${PROVENANCE_MARK}${JSON.stringify(provenance)}\n`, ...blocks].join("\n");
}
