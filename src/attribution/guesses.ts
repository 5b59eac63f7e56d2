import { readAnnotations } from "../logs/annotations/read.js";
import { asPredictions } from "../logs/annotations/rows.js";
import type { BenchmarkLog } from "../logs/log.js";
import type { PredictionFile } from "../logs/predictions.js";
import { groupBy } from "../trajectory/collections.js";

/** A table that names several annotators gives a file for each. */
async function fromTable(path: string, logs: readonly BenchmarkLog[], stepBase: 0 | 1): Promise<PredictionFile[]> {
  const unlabelled = logs.map((log) => ({ ...log, annotation: null }));
  const { logs: annotated, unmatched } = await readAnnotations([path], unlabelled, stepBase);
  const given = annotated.flatMap(({ log, opinions }) =>
    opinions.map((opinion) => ({ ...opinion, file: log.file, place: path })),
  );
  const byAnnotator = groupBy(given, ({ annotator }) => annotator);
  return [...byAnnotator].map(([annotator, predictions]) => {
    // What the benchmark's script would be given.
    const text = predictions
      .map(({ file, agent, step }) => `Prediction for ${file}:\nAgent Name: ${agent}\nStep Number: ${step}\n`)
      .join("\n");
    const name = byAnnotator.size > 1 ? `${path} (${annotator})` : path;
    return { path: name, text, provenance: null, predictions, unmatched };
  });
}

/** Predictions in any format of annotations. */
export async function readGuesses(
  paths: readonly string[],
  logs: readonly BenchmarkLog[],
  stepBase: 0 | 1 = 0,
): Promise<PredictionFile[]> {
  const files = [];
  for (const path of paths)
    files.push((await asPredictions(path, stepBase)) ?? (await fromTable(path, logs, stepBase)));
  return files.flat();
}
