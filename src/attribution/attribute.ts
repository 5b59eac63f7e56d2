import { checkOutput, writeOutput } from "../files/output-file.js";
import { readText } from "../files/records/file.js";
import { each } from "../job/each.js";
import { totalOf } from "../job/estimate.js";
import type { Estimate, Job, Reusing } from "../job/job.js";
import { teamModel } from "../job/model-choice.js";
import type { Workflow } from "../job/workflow.js";
import { gatherLogs } from "../logs/gather.js";
import { type BenchmarkLog, standInNames } from "../logs/log.js";
import {
  formatPredictions,
  isWritableName,
  PREDICTION_FILE,
  type Prediction,
  type Provenance,
  parsePredictions,
} from "../logs/predictions.js";
import type { LogsRead } from "../logs/read.js";
import { type Call, NotInJournal, usageOfCalls } from "../models/contracts.js";
import { createRedactor } from "../models/secrets.js";
import { ButforError, messageOf, refuse } from "../trajectory/errors.js";
import { deriveSeed, digest } from "../trajectory/hash.js";
import type { ModelRef } from "../trajectory/settings.js";
import { sumUsage, type Usage } from "../trajectory/usage.js";
import { commandMethod } from "./command.js";
import { doubtOf, expectedUsage } from "./estimate.js";
import { type Ask, METHODS, type Verdict } from "./methods.js";
import { type AttributionMethod, isBuiltIn, OWN_METHOD } from "./names.js";
import { type AttributeOptions, attributeSchema } from "./options.js";
import type { Briefing } from "./prompts.js";

/** The options, with the logs read. */
type Request = Omit<AttributeOptions, "logs"> & LogsRead;

export interface Attribution extends Prediction {
  /** `error`: the provider or the command failed, and the same request tries again. */
  status: Verdict["status"] | "error";
  /** Why the agent or the step is missing. */
  note?: string | undefined;
  /** Whether the judge saw a log that was cut to fit its context window. */
  trimmed: boolean;
  /** Of the calls behind this prediction, whether paid for now or read from the journal. */
  usage: Usage;
}

export interface Attributed extends Reusing, Pick<LogsRead, "unreadable"> {
  /** How many logs there are to judge. */
  logs: number;
  /** In the order of the logs, without those that a budget cut short. */
  predictions: Attribution[];
  provenance: Provenance;
  errors: number;
  /** The file that was written. An unfinished job leaves alone an earlier one that has judged more logs. */
  output: string | null;
}

interface Judging extends Briefing {
  method: AttributionMethod;
  model: ModelRef;
  temperature: number;
}

const NOTES = { predicted: undefined, none: "The judge found no error.", unreadable: "The reply cannot be read." };

/** Logs that have no gold answer at all are judged without. If only some lack it, two settings would be mixed. */
function showsGold({ logs, gold = true }: Request): boolean {
  const lacking = logs.filter((log) => log.gold === null);
  if (!gold || lacking.length === logs.length) return false;
  if (lacking[0]) refuse(`${lacking[0].file} has no "ground_truth". Add it, or pass --no-gold.`);
  return true;
}

/** A seed follows from the question, so `hybrid` finds in the journal what the methods that it joins have asked. */
function askerFor(job: Job, plan: Judging, log: BenchmarkLog, calls: Call[], journalOnly = false): Ask {
  const { model, temperature } = plan;
  return async (messages) => {
    const seed = deriveSeed(job.seed, "attribute", log.id, digest(messages));
    // Prompts follow from the log, and those of step-by-step would grow with the square of its length.
    const caller = job.models.caller({ model, temperature, scope: log.id, seed, keepPrompts: false, journalOnly });
    const reply = await caller.text(messages);
    calls.push(...caller.calls.map(({ call }) => call));
    return reply;
  };
}

async function attributionOf(
  log: BenchmarkLog,
  verdict: Promise<Verdict>,
  calls: readonly Call[],
): Promise<Attribution> {
  const outcome = await verdict.then(
    ({ status, ...named }) => ({ ...named, status, note: NOTES[status] }),
    (error: unknown) => {
      if (error instanceof ButforError) throw error;
      return { agent: null, step: null, reason: "", status: "error" as const, note: messageOf(error) };
    },
  );
  const trimmed = calls.some(({ flags }) => flags.includes("context-trimmed") || flags.includes("prompt-cut"));
  const file = isWritableName(log.file) ? log.file : standInNames(log)[1];
  return { file, ...outcome, trimmed, usage: usageOfCalls(calls) };
}

/** What is left to pay for a log, found by following the journal as far as it goes. */
async function usageAhead(job: Job, plan: Judging, log: BenchmarkLog): Promise<Usage> {
  const calls: Call[] = [];
  try {
    await METHODS[plan.method](log, plan, askerFor(job, plan, log, calls, true));
    return usageOfCalls([]);
  } catch (error) {
    if (!(error instanceof NotInJournal)) throw error;
    const [expected, paid] = [expectedUsage(log, plan.method, plan), usageOfCalls(calls)];
    const left = (key: keyof Usage): number => Math.max((expected[key] ?? 0) - (paid[key] ?? 0), 1);
    return { modelCalls: left("modelCalls"), inputTokens: left("inputTokens"), outputTokens: left("outputTokens") };
  }
}

/** A method, ready for one request's logs. */
interface Judge {
  settings: Pick<Provenance, "method" | "model" | "gold" | "reason" | "temperature">;
  estimate: Estimate;
  reused: number;
  judge(log: BenchmarkLog): Promise<Attribution>;
}

async function modelJudge(job: Job, request: Request, method: AttributionMethod): Promise<Judge> {
  const model = teamModel(request.model ?? "sim", request);
  const { temperature = 1, reason = method !== "binary-search" } = request;
  const plan = { method, model, temperature, gold: showsGold(request), reason };
  await job.models.prepare(model);
  const parts: Usage[] = [];
  for (const log of request.logs) parts.push(await usageAhead(job, plan, log));
  const due = sumUsage(parts);
  return {
    settings: { ...plan, model: model.id },
    estimate: totalOf(job.models, [[model, due, doubtOf(method)]], due.modelCalls > 0 ? ["the judge's thinking"] : []),
    reused: parts.filter(({ modelCalls }) => modelCalls === 0).length,
    judge(log): Promise<Attribution> {
      const calls: Call[] = [];
      return attributionOf(log, METHODS[method](log, plan, askerFor(job, plan, log, calls)), calls);
    },
  };
}

/** What a command spends is its own affair: butfor neither sees nor limits it. */
function commandJudge(job: Job, request: Request): Judge {
  const gold = showsGold(request);
  const own = commandMethod(job, request.method, gold);
  const method = createRedactor().message(request.method);
  return {
    settings: { method, model: OWN_METHOD, gold, reason: false, temperature: 0 },
    estimate: totalOf(job.models, [], ["whatever the command itself spends"]),
    reused: request.logs.filter(own.isStored).length,
    judge: (log) => attributionOf(log, own.judge(log), []),
  };
}

/** How many logs an earlier file has judged. In an unfinished one, a block that names nobody may be an error's. */
async function judgedIn(path: string): Promise<number> {
  const { predictions, provenance } = parsePredictions(await readText(path).catch(() => ""), path);
  return predictions.filter(({ agent, step }) => provenance?.complete || agent !== null || step !== null).length;
}

async function judgeAll(job: Job, { judge, settings, reused }: Judge, request: Request): Promise<Attributed> {
  const { logs, unreadable, output } = request;
  const { results: predictions, complete } = await each(job, "Judging logs", logs, judge);
  const withStatus = (status: Attribution["status"]): number => predictions.filter((p) => p.status === status).length;
  const errors = withStatus("error");
  const provenance: Provenance = {
    ...settings,
    seed: job.seed,
    usage: sumUsage(predictions.map(({ usage }) => usage)),
    complete: complete && errors === 0,
    unreadable: withStatus("unreadable"),
    trimmed: predictions.filter(({ trimmed }) => trimmed).length,
  };
  const writes =
    output !== undefined && (provenance.complete || (await judgedIn(output)) <= predictions.length - errors);
  if (writes) await writeOutput(output, PREDICTION_FILE, formatPredictions(predictions, provenance));
  return {
    logs: logs.length,
    reused,
    predictions,
    provenance,
    errors,
    output: writes ? output : null,
    complete,
    cost: job.models.cost(),
    unreadable,
  };
}

/** Has a model or a command name each log's responsible agent and decisive step. No label is shown to it. */
export const attributeWorkflow: Workflow<AttributeOptions, Attributed> = {
  schema: attributeSchema,
  createsStore: () => true,
  async plan(job, given) {
    const { method, output } = given;
    const request = { ...given, ...(await gatherLogs([given.logs], job.emit)) };
    const judge = isBuiltIn(method) ? await modelJudge(job, request, method) : commandJudge(job, request);
    if (output !== undefined) await checkOutput(output, PREDICTION_FILE);
    return { estimate: judge.estimate, run: () => judgeAll(job, judge, request) };
  },
};
