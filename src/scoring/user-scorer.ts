import { z } from "zod";
import { hashesOfImports } from "../files/fingerprint.js";
import { loadUserModule, readModuleSource } from "../files/load-module.js";
import { messageOf, refuse } from "../trajectory/errors.js";
import { hashContent } from "../trajectory/hash.js";
import type { Scorer } from "../trajectory/task.js";

type ModuleScorer = Extract<Scorer, { name: "module" }>;
type ScoreFunction = (attempt: { question: string; gold: string; answer: string }) => unknown;

const scoreSchema = z.number().min(0).max(1);
const resultSchema = z.union([
  z.boolean().transform((success) => ({ score: Number(success), success })),
  scoreSchema.transform((score) => ({ score, success: score === 1 })),
  z.object({ score: scoreSchema, success: z.boolean() }),
]);

const loaded = new Map<string, Promise<ScoreFunction>>();
/** Node keeps serving the first version of a file that a module imports. */
const importsLoaded = new Map<string, string>();

/** It covers the files that the module imports or reads by path. */
export const hashOfModule = (path: string): string =>
  hashContent([readModuleSource(path), ...hashesOfImports(path)].join("\n"));

/** Stores and datasets of format 1 hold a hash of the one file. */
export const hashesOfModule = (path: string): string[] => [hashOfModule(path), hashContent(readModuleSource(path))];

/** It runs nothing. */
export function checkScorerIsSame({ path, hash }: ModuleScorer): void {
  if (!hashesOfModule(path).includes(hash)) {
    refuse(`The scorer ${path} has changed since this task was recorded. Restore it, or record the task again.`);
  }
}

async function load(scorer: ModuleScorer): Promise<ScoreFunction> {
  const { path } = scorer;
  checkScorerIsSame(scorer);
  const imports = hashesOfImports(path).join();
  if ((importsLoaded.get(path) ?? imports) !== imports) {
    refuse(`A file that the scorer ${path} uses has changed since this process loaded it. Start the process again.`);
  }
  const exported = await loadUserModule(path);
  if (imports !== "") importsLoaded.set(path, imports);
  if (typeof exported === "function") return exported as ScoreFunction;
  refuse(`The default export of ${path} must be a function of { question, gold, answer }.`);
}

/** Loads each version of a scorer once, so that an edit during a job cannot mix two of them. */
export function loadUserScorer(scorer: ModuleScorer): Promise<ScoreFunction> {
  const key = `${scorer.hash} ${scorer.path}`;
  let loading = loaded.get(key);
  if (loading === undefined) {
    loading = load(scorer);
    loaded.set(key, loading);
    loading.catch(() => loaded.delete(key));
  }
  return loading;
}

export async function askUserScorer(
  scorer: ModuleScorer,
  attempt: Parameters<ScoreFunction>[0],
): Promise<z.output<typeof resultSchema>> {
  const score = await loadUserScorer(scorer);
  let returned: unknown;
  try {
    returned = await score(attempt);
  } catch (error) {
    throw new Error(`The scorer ${scorer.path} threw: ${messageOf(error)}`, { cause: error });
  }
  const result = resultSchema.safeParse(returned);
  if (result.success) return result.data;
  const what =
    typeof returned === "number" || returned == null ? String(returned) : `a value of type ${typeof returned}`;
  refuse(
    `The scorer ${scorer.path} returned ${what}. Return true or false, a number from 0 to 1, or { score, success }.`,
  );
}
