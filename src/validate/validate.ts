import { each } from "../job/each.js";
import type { Expense } from "../job/estimate.js";
import type { Coverage, Job, Reusing } from "../job/job.js";
import { type Pace, paceOf } from "../job/pace.js";
import type { Plan } from "../job/workflow.js";
import { type AgreementReport, agreementReport, isDisputed, isUncertain } from "../logs/annotations/agreement.js";
import { type AnnotatedLog, readAnnotations } from "../logs/annotations/read.js";
import { warnOfSome } from "../logs/gather.js";
import type { BenchmarkLog } from "../logs/log.js";
import { Forecast } from "../runs/forecast.js";
import type { LabelChoice } from "../runs/label-plan.js";
import { labelChoiceSchema } from "../runs/options.js";
import { ANNOTATION_VERDICTS, type AnnotationVerdict, type Validation } from "../store/imports.js";
import { Counter } from "../trajectory/collections.js";
import { refuse } from "../trajectory/errors.js";
import type { Emit } from "../trajectory/events.js";
import { sumBy } from "../trajectory/statistics.js";
import { type Case, caseOfImport, labelAsOpinion, type RunAsLog, runAsLog } from "./cases.js";
import { type Correction, checkCorrectionsFile, correctionsOf, writeCorrections } from "./corrections.js";
import { coverageOf, OUT_OF_BUDGET, type Standing } from "./coverage.js";
import { type ImportRequest, importLogs } from "./import.js";
import type { ValidateOptions } from "./options.js";
import { validateUnit } from "./test-case.js";
import { prepare, trialExpenses } from "./trial.js";

type AnnotationFiles = Pick<ValidateOptions, "annotations" | "stepBase">;

type StoredRuns = { runs: readonly string[] } & Pick<ValidateOptions, "entries">;

export interface ValidateRequest extends Partial<ValidateOptions> {
  /** Logs, which are imported first, or runs in the store. */
  source: ImportRequest | StoredRuns;
  /** Files among the logs that could not be read. */
  unreadable?: readonly { file: string }[];
}

export interface Validated extends Reusing {
  coverage: Coverage;
  validations: Validation[];
  /** Of annotations. */
  counts: Record<AnnotationVerdict, number>;
  corrections: Correction[];
  agreement: AgreementReport;
  /** Replays and corrections that kept ending in an error. The same request tries them again. */
  errors: number;
}

interface Docket {
  cases: Case[];
  /** The logs that are no case. */
  passedOver: Standing[];
  agreement: AgreementReport;
  /** False if a budget stopped the import. */
  complete: boolean;
}

export async function annotate(
  logs: readonly BenchmarkLog[],
  files: AnnotationFiles,
  emit: Emit,
): Promise<AnnotatedLog[]> {
  const { logs: annotated, warnings } = await readAnnotations(files.annotations ?? [], logs, files.stepBase);
  warnOfSome(emit, warnings, "warnings on the annotations are not shown.");
  return annotated;
}

function whyUnasked(log: AnnotatedLog, { onlyDisputed }: ValidateRequest): string | undefined {
  if (log.opinions.length === 0) return "It has no annotation. Give one with --annotations.";
  const isAsked = !onlyDisputed || isDisputed(log) || isUncertain(log);
  return isAsked ? undefined : "It is neither disputed nor uncertain. Drop --only-disputed.";
}

function docketOf(
  cases: Case[],
  annotated: readonly AnnotatedLog[],
  request: ValidateRequest,
  complete = true,
): Docket {
  const taken = new Set(cases.map(({ file }) => file));
  const passedOver = [
    ...(request.unreadable ?? []).map(({ file }) => ({ file, leftOut: 'It cannot be read. "butfor lint" says why.' })),
    ...annotated
      .filter(({ log }) => !taken.has(log.file))
      .map((entry) => ({ file: entry.log.file, leftOut: whyUnasked(entry, request) ?? OUT_OF_BUDGET })),
  ];
  return { cases, passedOver, agreement: agreementReport(annotated), complete };
}

function toTest<Log extends AnnotatedLog>(annotated: readonly Log[], request: ValidateRequest): Log[] {
  if (annotated.every(({ opinions }) => opinions.length === 0)) {
    refuse('There is no annotation to test. Give --annotations, or find labels with "butfor label".');
  }
  return annotated.filter((log) => whyUnasked(log, request) === undefined);
}

async function docketOfLogs(job: Job, source: ImportRequest, request: ValidateRequest): Promise<Docket> {
  const annotated = await annotate(source.logs, request, job.emit);
  const chosen = new Map(toTest(annotated, request).map((entry) => [entry.log.file, entry]));
  const { logs, complete } = await importLogs(job, { ...source, logs: [...chosen.values()].map(({ log }) => log) });
  const cases = logs.flatMap(({ id, file }) => {
    const [imported, entry] = [job.store.imports.logs.find(id), chosen.get(file)];
    return imported && entry ? [{ ...caseOfImport(imported, entry.log), file, opinions: entry.opinions }] : [];
  });
  return docketOf(cases, annotated, request, complete);
}

async function docketOfRuns(job: Job, source: StoredRuns, request: ValidateRequest): Promise<Docket> {
  const runs: RunAsLog[] = [];
  for (const id of new Set(source.runs.map((prefix) => job.store.runs.load(prefix).id))) {
    runs.push(await runAsLog(job, job.store.runs.load(id), source.entries ?? false));
  }
  const logs = runs.map(({ log }) => log);
  const given = await annotate(logs, request, job.emit);
  const annotated = runs.map(({ log, subject }, index) => {
    const opinions = given[index]?.opinions ?? [];
    const takesLabel = opinions.length === 0 && !request.annotations?.length;
    return {
      subject,
      log: { ...log, file: subject.file },
      opinions: takesLabel ? labelAsOpinion(job, subject) : opinions,
    };
  });
  const cases = toTest(annotated, request).map(({ subject, opinions }) => ({ ...subject, opinions }));
  return docketOf(cases, annotated, request);
}

/** Checks the whole request and imports its logs, but replays nothing. */
export async function planValidation(job: Job, request: ValidateRequest): Promise<Plan<Validated>> {
  const choice = labelChoiceSchema.parse({ ...request, search: request.search ?? "earliest" });
  const { source, output, annotations = [] } = request;
  if (output !== undefined) {
    const logFiles = "logs" in source ? source.logs.flatMap(({ path }) => path ?? []) : [];
    await checkCorrectionsFile(output, [...annotations, ...logFiles]);
  }
  const docket = await ("logs" in source ? docketOfLogs(job, source, request) : docketOfRuns(job, source, request));
  const forecast = new Forecast(job);
  const expenses: Expense[][] = [];
  const standings = [...docket.passedOver];
  for (const subject of docket.cases) {
    const prepared = await prepare(job, subject, choice);
    standings.push({ file: subject.file, leftOut: "plan" in prepared ? undefined : prepared.leftOut });
    if (!("plan" in prepared)) continue;
    expenses.push(trialExpenses(job, forecast, subject, prepared));
    for (const [{ annotator }, fix] of prepared.fixes) {
      if (typeof fix === "string") job.emit({ type: "warning", message: `${subject.file}, ${annotator}: ${fix}` });
    }
  }
  const estimate = { ...forecast.total(expenses.flat()), coverage: coverageOf(standings) };
  const unpaid = expenses.filter(({ length }) => length > 0).length;
  return { estimate, run: () => testCases(job, docket, choice, output, paceOf(job, estimate, unpaid)) };
}

/** Tests each annotation by replay. */
async function testCases(
  job: Job,
  docket: Docket,
  choice: LabelChoice,
  output: string | undefined,
  pace: Pace,
): Promise<Validated> {
  const { cases, passedOver, agreement, complete: imported } = docket;
  const stored = cases.flatMap(({ run }) => (run === null ? [] : job.store.imports.validations.ofRun(run)));
  const settled = new Set(stored.filter(({ complete, errors }) => complete && errors === 0).map(({ id }) => id));
  const { results: validations, complete } = await each(
    job,
    "Validating",
    cases,
    (subject) =>
      subject.run === null
        ? validateUnit.run(job, { subject, choice })
        : job.dispatch(validateUnit, job.store.runs.load(subject.run).task.key, { subject, choice }),
    pace,
  );
  const corrections = validations.flatMap(correctionsOf);
  if (output !== undefined) await writeCorrections(output, corrections);
  const verdicts = new Counter(validations.flatMap(({ annotations }) => annotations.map(({ verdict }) => verdict)));
  const counts = ANNOTATION_VERDICTS.map((name) => [name, verdicts.of(name)]);
  const heard = new Map(validations.map((validation) => [validation.file, validation]));
  const standings = cases.map(({ file }) => heard.get(file) ?? { file, leftOut: OUT_OF_BUDGET });
  return {
    coverage: coverageOf([...standings, ...passedOver]),
    validations,
    counts: Object.fromEntries(counts),
    corrections,
    agreement,
    errors: sumBy(validations, ({ errors }) => errors),
    reused: validations.filter(({ id }) => settled.has(id)).length,
    complete: imported && complete && validations.every((validation) => validation.complete),
    cost: job.models.cost(),
  };
}
