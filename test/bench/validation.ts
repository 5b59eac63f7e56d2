import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scenarioTasks } from "../../scenarios/index.js";
import { BUILT_IN_SYSTEMS } from "../../src/cli/systems.js";
import { Folder } from "../../src/dataset/folder/folder.js";
import type { Failure } from "../../src/dataset/folder/format.js";
import { readLogs } from "../../src/logs/read.js";
import { ANNOTATION_VERDICTS, type TestedAnnotation } from "../../src/store/imports.js";
import { deriveSeed } from "../../src/trajectory/hash.js";
import { speakerOf } from "../../src/trajectory/log.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import type { ValidateRequest } from "../../src/validate/validate.js";
import { isRefuted } from "../../src/validate/verdict.js";
import { generate, validate } from "../support/requests.js";
import { atLeast, atMost, inJob, inScratch } from "./measure.js";
import type { BenchReport } from "./report.js";

const KINDS = ["true", "moved earlier", "moved later"] as const;

interface Claim {
  file: string;
  kind: (typeof KINDS)[number];
  agent: string;
  step: number;
  reason: string;
  /** Where the true label is. */
  truth: number;
}
type Result = Claim & Pick<TestedAnnotation, "verdict" | "why">;

const settings = settingsSchema.parse({ model: { id: "sim" } });

/** The first failures of a generated dataset whose labels are certified, whether or not they have a log. */
async function failuresOf(store: string, output: string, seed: number, runs: number): Promise<Failure[]> {
  const systems = BUILT_IN_SYSTEMS.map((system) => ({ system, options: {} }));
  const tasks = scenarioTasks("mixed", { count: 5 * runs, seed });
  for (let count = Math.ceil(runs / 2); ; count++) {
    const { stopped } = await inJob({ store, seed }, (job) =>
      generate(job, { systems, tasks, settings, count, output }),
    );
    const folder = new Folder(output);
    const failures = folder
      .list("evidence")
      .map((name) => Number.parseInt(name, 10))
      .sort((a, b) => a - b)
      .map((number) => folder.evidence(number).evidence as Failure)
      .filter(({ label }) => label.certified && label.earliest);
    if (failures.length >= runs) return failures.slice(0, runs);
    if (stopped) throw new Error(stopped.message);
    count += Math.floor((runs - failures.length) / 2);
  }
}

/** Every other label is moved, earlier and later by turns. A move that a run has no room for falls to the next. */
function claimsOf(failures: readonly Failure[], seed: number, byEntry: boolean): Claim[] {
  const made = { true: 0, "moved earlier": 0, "moved later": 0 };
  return failures.map(({ run, label, log, file }) => {
    const placeOf = (step: number) => (byEntry ? log.entryOfStep[step] : step);
    const truth = placeOf(label.earliest.step);
    const places = [...new Set(run.steps.filter(({ editable }) => editable).map(({ step }) => placeOf(step)))];
    const room = {
      true: [truth],
      "moved earlier": places.filter((place) => place !== null && place < truth),
      "moved later": places.filter((place) => place !== null && place > truth),
    };
    const load = (kind: Claim["kind"]) => (made[kind] + 0.5) * (kind === "true" ? 1 : 2);
    const [kind] = KINDS.filter((it) => room[it].length > 0).sort((a, b) => load(a) - load(b));
    made[kind]++;
    const step = room[kind][deriveSeed(seed, run.id) % room[kind].length];
    const agent = byEntry ? speakerOf(log.history[step]) : run.steps[step].agent;
    return { file: byEntry ? file : run.id, kind, agent, step, reason: label.earliest.reason, truth };
  });
}

async function resultsOf(
  claims: readonly Claim[],
  store: string,
  seed: number,
  request: ValidateRequest,
): Promise<Result[]> {
  const { validations } = await inJob({ store, seed }, (job) => validate(job, request));
  return claims.map((claim) => {
    const [{ verdict, why }] = validations.find(({ file }) => file === claim.file).annotations;
    return { ...claim, verdict, why };
  });
}

function onRuns(claims: readonly Claim[], folder: string, store: string, seed: number): Promise<Result[]> {
  const path = join(folder, "annotations.jsonl");
  writeFileSync(path, claims.map(({ kind, truth, ...row }) => `${JSON.stringify(row)}\n`).join(""));
  return resultsOf(claims, store, seed, { source: { runs: claims.map(({ file }) => file) }, annotations: [path] });
}

async function onLogs(claims: readonly Claim[], path: string, store: string, seed: number): Promise<Result[]> {
  const read = await readLogs(path);
  const logs = claims.map(({ file, agent, step, reason }) => ({
    ...read.logs.find((log) => log.file === file),
    annotation: { agent, step, reason },
  }));
  return resultsOf(claims, store, seed, { source: { logs, systems: BUILT_IN_SYSTEMS, settings } });
}

function confirmed(results: readonly Result[], moved: boolean): number {
  const own = results.filter(({ kind }) => (kind !== "true") === moved);
  return (100 * own.filter(({ verdict }) => verdict === "confirmed").length) / Math.max(1, own.length);
}

/** `store` names a folder that is kept, so that the benchmark can be resumed and its runs looked at. */
export async function validation(options: { seed: number; runs: number; store?: string }): Promise<BenchReport> {
  const { seed, runs } = options;
  const measure = async (folder: string): Promise<Record<string, Result[]>> => {
    const [recorded, dataset] = [join(folder, "recorded"), join(folder, "dataset")];
    const failures = await failuresOf(recorded, dataset, seed, runs);
    const logged = claimsOf(
      failures.filter(({ file }) => file !== null),
      seed,
      true,
    );
    // Another seed, so that no replay behind a label counts again.
    const fresh = seed + 1;
    const bare = mkdtempSync(join(folder, "bare-"));
    cpSync(join(dataset, "logs"), bare, { recursive: true });
    return {
      "stored runs": await onRuns(claimsOf(failures, seed, false), folder, recorded, fresh),
      "logs with their tasks": await onLogs(logged, dataset, join(folder, "with-tasks"), fresh),
      "logs alone": await onLogs(logged, bare, join(folder, "alone"), fresh),
    };
  };
  const sources = Object.entries(await (options.store ? measure(options.store) : inScratch(measure)));
  const isExpected = ({ kind, verdict }: Result) =>
    verdict === "not-replayable" || (kind === "true" ? verdict === "confirmed" : isRefuted(verdict));
  return {
    measures: sources.flatMap(([source, results], index) => {
      const [right, wrong] = [`${source}: true labels confirmed, %`, `${source}: moved labels confirmed, %`];
      const [kept, moved] = [confirmed(results, false), confirmed(results, true)];
      return index === 0
        ? [atLeast(right, kept, 95), atMost(wrong, moved, 2)]
        : [
            { name: right, value: kept },
            { name: wrong, value: moved },
          ];
    }),
    tables: [
      {
        title: "Verdicts (simulated model)",
        rows: sources.flatMap(([source, results]) =>
          KINDS.map((kind) => {
            const own = results.filter((result) => result.kind === kind);
            const counts = ANNOTATION_VERDICTS.map((name) => [
              name,
              own.filter(({ verdict }) => verdict === name).length,
            ]);
            return { source, label: kind, labels: own.length, ...Object.fromEntries(counts) };
          }),
        ),
      },
      {
        title: "Labels that were replayed and did not get the expected verdict",
        rows: sources.flatMap(([source, results]) =>
          results
            .filter((result) => !isExpected(result))
            .map(({ file, kind, step, truth, verdict, why }) => ({
              source,
              file,
              label: kind,
              step,
              truth,
              verdict,
              why,
            })),
        ),
      },
    ],
  };
}
