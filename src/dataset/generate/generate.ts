import type { Job, Reusing } from "../../job/job.js";
import { distinctModels, modelIfNamed, modelsOf, prepare } from "../../job/model-choice.js";
import { type Pace, paceOf } from "../../job/pace.js";
import { countReused } from "../../job/reuse.js";
import type { Plan } from "../../job/workflow.js";
import { noteNamed } from "../../replay/consent.js";
import { ButforError, throwIfAborted } from "../../trajectory/errors.js";
import { digest } from "../../trajectory/hash.js";
import type { ModelRef } from "../../trajectory/settings.js";
import type { Task } from "../../trajectory/task.js";
import { count as counted } from "../../trajectory/words.js";
import { addEffort, type Effort, NO_EFFORT } from "../folder/effort.js";
import { BLIND_SPOTS } from "../folder/standing.js";
import type { Holdings } from "../folder/tally.js";
import { DatasetWriter } from "../folder/writer.js";
import { type Candidate, type CandidateResult, candidateUnit } from "./candidate.js";
import { Course, horizonOf } from "./course.js";
import { estimateLogs, labelsAhead, type Yield } from "./estimate.js";
import { gather } from "./gather.js";
import { inOrder } from "./in-order.js";
import { checkedMethod, type GenerateRequest, knownTasks, recipeOf } from "./request.js";
import { checkSameTeams } from "./same-team.js";
import { after, givenUp, limitReached, limitsOf, mostLabels } from "./streaks.js";

export interface Generated extends Holdings, Reusing {
  /** Runs looked at, by this job and by those before it. */
  candidates: number;
  discarded: Effort["discards"];
  /** Why there are fewer logs than were asked for. */
  stopped: { cause: "budget" | "error" | "tasks" | "patience" | "blind-spots"; message: string } | null;
}

const DEFAULT_REPEAT = 10;

/** The fixed order: each system on the first task, each on the second, and so on; then all again with new seeds. */
function candidateAt(job: Job, request: GenerateRequest, course: Course, recipe: string, index: number): Candidate {
  const { systems, tasks, settings, labelling, inject } = request;
  const team = systems[index % systems.length] as GenerateRequest["systems"][number];
  const place = Math.floor(index / systems.length);
  const round = "name" in tasks ? Number.POSITIVE_INFINITY : tasks.length;
  const { key } = job.store.tasks.save(tasks.at(place % round) as Task);
  const { name, version } = team.system;
  const spread = course.spreadFor(index, name);
  return {
    id: digest(recipe, key, index, spread),
    system: { name, version, options: team.options, ...(team.path !== undefined && { path: team.path }) },
    task: key,
    repeat: Math.floor(place / round),
    settings,
    labelling,
    inject: inject ?? null,
    spread,
    keepFlagged: request.keepFlagged ?? false,
  };
}

function modelsFor(request: GenerateRequest): ModelRef[] {
  const { settings, labelling } = request;
  const corrector = modelIfNamed(labelling.correctorModel, settings.model) ?? [];
  return distinctModels(modelsOf(settings, knownTasks(request)).concat(corrector));
}

async function addFailure(
  job: Job,
  request: GenerateRequest,
  writer: DatasetWriter,
  { failure, effort }: CandidateResult,
): Promise<void> {
  const label = failure && job.store.labels.find(failure.label);
  if (!label) throw new ButforError("fatal", `The store is damaged: the label of run ${failure?.run} is missing.`);
  const stored = job.store.runs.load(label.run);
  const path = request.systems.find(({ system }) => system.name === stored.system.name)?.path;
  const run = { ...stored, system: { ...stored.system, path } };
  const inputs = request.inputs ?? false;
  writer.addFailure(await gather(job, { run, label, injection: failure.injection, effort, inputs }));
}

const yieldOf = ({ size, effort, holdings }: DatasetWriter): Yield => ({
  labelled: size + givenUp(effort),
  written: holdings.written,
});

/** Records, labels and exports until the folder holds `count` logs. The same request goes on where it stopped. */
export async function planGenerate(job: Job, request: GenerateRequest): Promise<Plan<Generated>> {
  const { count, settings } = request;
  const method = checkedMethod(request);
  const recipe = await recipeOf(job.seed, request, method);
  const course = new Course();
  const writer = new DatasetWriter(request.output, recipe, (failure) => course.add(failure));
  const models = modelsFor(request);
  noteNamed(job, settings, request.systems, knownTasks(request));
  await prepare(job, settings, models, request.systems);
  await checkSameTeams(job, request, writer.size);
  const estimate = { ...estimateLogs(job, request, method, yieldOf(writer)), models };
  const labels = labelsAhead(count, yieldOf(writer));
  return { estimate, run: () => fill(job, request, writer, course, digest(recipe), paceOf(job, estimate, labels)) };
}

async function fill(
  job: Job,
  request: GenerateRequest,
  writer: DatasetWriter,
  course: Course,
  recipeHash: string,
  pace: Pace,
): Promise<Generated> {
  const { count, tasks, systems, settings, repeat = DEFAULT_REPEAT } = request;
  const limits = limitsOf(request);
  const models = modelsFor(request);
  const end = "name" in tasks ? Number.POSITIVE_INFINITY : tasks.length * systems.length * repeat;
  const earlier = writer.effort.candidates;
  const past = yieldOf(writer);
  const most = mostLabels(labelsAhead(count, past), request.patience, job);
  const reused = countReused(job, { replays: false });
  /** Of the candidates discarded since the last failure. */
  let trailing = NO_EFFORT;
  let error: string | undefined;
  const seen = (): number => writer.effort.candidates + trailing.candidates;
  const labelled = (): number => yieldOf(writer).labelled + givenUp(trailing) - past.labelled;
  const report = (): void => {
    const { written } = writer.holdings;
    const detail = `from ${counted(seen(), "run")} (yield ${Math.round((100 * written) / Math.max(1, seen()))}%)`;
    job.emit({ type: "progress", activity: "Generating", done: written, total: count, detail });
  };
  const blocks = (result: CandidateResult | undefined): boolean => result?.error !== undefined && !request.skipErrors;

  report();
  const complete = await inOrder<CandidateResult>(job, {
    first: seen(),
    // An unfinished candidate may or may not give a log, so nothing is begun that could lie past the last one.
    isNeeded(index, waiting) {
      const gains = waiting.map((result) =>
        result ? (result.failure?.gain ?? (givenUp(result.effort) ? "none" : "discard")) : "unfinished",
      );
      const atMost = gains.reduce(after, course.streaksAt(seen(), trailing));
      const knowsEnough = !request.inject || horizonOf(index) <= seen();
      const working = gains.filter((gain) => gain === "unfinished").length;
      const begun = labelled() + gains.filter((gain) => gain !== "discard").length;
      if (begun >= most || !pace(working, begun - working)) return false;
      return !limitReached(atMost, limits) && knowsEnough && index < end && !waiting.some(blocks);
    },
    async work(index) {
      throwIfAborted(job.signal);
      const candidate = candidateAt(job, request, course, recipeHash, index);
      return job.dispatch(candidateUnit, candidate.task, candidate);
    },
    async take(result) {
      if (blocks(result)) {
        error = result.error;
        return false;
      }
      if (result.error) job.emit({ type: "warning", message: `Skipped a run. ${result.error}` });
      const effort = addEffort(trailing, result.effort);
      if (result.failure) await addFailure(job, request, writer, { ...result, effort });
      trailing = result.failure ? NO_EFFORT : effort;
      report();
      return true;
    },
  });
  await writer.finish(job.signal, trailing, (usage) =>
    models.length === 1 ? job.models.price(settings.model, usage) : null,
  );

  function whyShort(): Generated["stopped"] {
    if (error !== undefined) {
      return { cause: "error", message: `${error}\nThe same command tries it again, and --skip-errors leaves it out.` };
    }
    if (!complete) return { cause: "budget", message: "The budget is spent." };
    if (seen() >= end) {
      return { cause: "tasks", message: `Every task has had its ${repeat} runs. Raise --repeat to go on.` };
    }
    const limit = limitReached(course.streaksAt(seen(), trailing), limits);
    if (limit === "blindSpots") {
      const found = `The last ${limits.blindSpots} logs are blind spots that could not be certified, and are in ${BLIND_SPOTS}logs.`;
      return { cause: "blind-spots", message: `${found} Raise --count to go on.` };
    }
    if (limit === undefined) {
      const found = `${labelled()} labelled failures gave far fewer logs than the estimate assumed.`;
      return { cause: "patience", message: `${found} Repeat the command for a new estimate, or set a budget.` };
    }
    const barren = `${limits[limit]} ${limit === "labelled" ? "labelled failures" : "runs"} in a row gave no log.`;
    return { cause: "patience", message: `${barren} Raise --patience above ${limits[limit]} to go on.` };
  }
  return {
    ...writer.holdings,
    candidates: seen(),
    discarded: addEffort(writer.effort, trailing).discards,
    stopped: writer.holdings.written < count ? whyShort() : null,
    reused: Math.min(earlier + reused(), seen()),
    complete,
    cost: job.models.cost(),
  };
}
