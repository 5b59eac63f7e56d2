import { rateInterval } from "../decisive/interval.js";
import { ruleOf } from "../decisive/rule.js";
import type { Job } from "../job/job.js";
import { MISSING_ATTACHMENT } from "../replay/rebuild.js";
import { restore } from "../replay/restore.js";
import { lacksWeb, MISSING_WEB } from "../replay/web-need.js";
import { type Arm, armsOf, type Finding, type Label, type StepVerdict } from "../trajectory/label.js";
import { modelOf, type Run, type Step } from "../trajectory/run.js";
import type { Task } from "../trajectory/task.js";
import { type Continuations, share, straddles } from "./continuation.js";
import type { LabelPlan } from "./label-plan.js";

/** Code that wants one of the log's tools, or a file that only the log's machine had. No flag tells of these. */
const OBSTACLE_TEXT = /ImportError: cannot import name '\w+'|No such file or directory: '[^'\n]*'/g;
/** An arm is not trusted once this share of its replays failed after meeting an obstacle. */
const HAMPERED = 0.25;
const FEWEST_AFTER_DRIFT = 40;
const UNSOLVED = "No replay succeeded from any step, so the task may be beyond this model or this world.";

/** A model that ignores all that it is told may still succeed up to about this often. */
const A_GUESS = { rate: 0.15, mostSamples: 120 };

/** A label, and what may be the doing of the model and world that stand in for its run's. */
export interface Evidence {
  label: Label;
  /** By step, why a verdict may be the stand-in world's and not the log's. */
  doubts: ReadonlyMap<number, string>;
  /** Why the slip that was found may be no more than a lost guess of the stand-in model's. */
  guess?: string | undefined;
}

/** Whether a task has the pages and files that a log of it was recorded on. A benchmark ships no web. */
export const hasOwnWorld = ({ metadata }: Pick<Task, "metadata">): boolean =>
  !["who-and-when", "gaia", "assistantbench"].includes(String(metadata.source));

const printed = (steps: readonly Step[]): string =>
  steps.flatMap(({ log }) => log.map(({ content }) => content.trim())).join("\n");

/** The arms whose failures a verdict rests on. */
function failingArms({ looks = [] }: Finding, { step, verdict, control, fixes }: StepVerdict): Arm[] {
  if (verdict === "decisive") return [control];
  return [...fixes, ...looks.filter(({ from }) => from === step)].map(({ treated }) => treated);
}

/** Tells a verdict about the run from one about the model and world that stand in for its own. */
export class Fidelity {
  readonly #job: Job;
  readonly #plan: LabelPlan;
  readonly #ownWorld: boolean;

  constructor(job: Job, plan: LabelPlan) {
    this.#job = job;
    this.#plan = plan;
    this.#ownWorld = hasOwnWorld(plan.restored.task);
  }

  /** All that the log's team had, and no replay can have. It calls no model. */
  async lack(): Promise<{ why: string; files: string[] } | null> {
    const { restored, settings } = this.#plan;
    const files = restored.run.flags.flatMap((flag) =>
      flag.startsWith(MISSING_ATTACHMENT) ? flag.slice(MISSING_ATTACHMENT.length) : [],
    );
    const [cause, fix] = settings.world.web === "live" ? ["has no search", ""] : ["is offline", "--web live with "];
    const why = [
      files.length > 0 && "The task's attachment is missing. Name its folder with --attachments.",
      (await this.#lacksWeb()) &&
        `The team used the web, which ${cause} here. Give ${fix}--search-provider, or its pages with --tasks.`,
    ].filter(Boolean);
    return why.length > 0 ? { why: why.join(" "), files } : null;
  }

  async #lacksWeb(): Promise<boolean> {
    const { run, task, redo } = this.#plan.restored;
    const { settings } = this.#plan;
    const setup = { engine: this.#job, task, settings, environment: run.environment, seed: run.seed };
    for (const step of run.steps.filter(({ flags }) => flags.includes(MISSING_WEB))) {
      // A task's own world may have had no web either, and then gives the same answer again.
      const again = this.#ownWorld && (await redo?.({ ...setup, keepPrompts: false, offline: false }, step.step));
      if (!again || printed([again]) !== printed([step])) return true;
    }
    return false;
  }

  /** A doubt at or before the label's step takes its certificate. */
  async weigh(label: Finding, continuations: Continuations): Promise<Omit<Evidence, "label"> & { finding: Finding }> {
    if (!label.complete) return { finding: label, doubts: new Map() };
    const { suspects, restored } = this.#plan;
    const named = [...suspects, ...(label.earliest ? [label.earliest] : [])].map(({ step }) => step);
    const doubts = restored.run.substitutions
      ? await this.#doubts(label, named, continuations)
      : new Map<number, string>();
    const guess = await this.#guess(label, continuations);
    const complete = !continuations.stopped;
    const earlier = [...doubts].find(([step]) => step <= (label.earliest?.step ?? step));
    const doubt = complete ? (earlier?.[1] ?? guess) : "The budget ran out.";
    const doubted = doubt !== undefined && { certified: false, open: [...(label.open ?? []), doubt] };
    return { finding: { ...label, ...doubted, complete }, doubts, guess };
  }

  /** A model that only guesses "slips" wherever the run's answer was settled. That says nothing of another model's run. */
  async #guess({ earliest, kind, confirmed }: Finding, continuations: Continuations): Promise<string | undefined> {
    if (!earliest || kind !== "slip" || !confirmed) return undefined;
    const { restored, settings } = this.#plan;
    const recorded = this.#job.store.runs.load(restored.run.id);
    const isOwnModel =
      !recorded.substitutions && [recorded.settings.model.id, modelOf(recorded).id].includes(settings.model.id);
    if (isOwnModel) return undefined;
    const arm = await continuations.from(earliest.step, A_GUESS.mostSamples, (it) => straddles(it, A_GUESS.rate));
    if (rateInterval(arm)[0] > A_GUESS.rate) return undefined;
    return `Even before the slip, this model succeeds in only ${share(arm)} replays, as one that guesses might. Try a stronger --model.`;
  }

  /** Why the verdicts on the named steps, or the clearing of the others, may not hold for the log. */
  async #doubts(label: Finding, named: readonly number[], continuations: Continuations): Promise<Map<number, string>> {
    const doubts = new Map<number, string>();
    const unsolved = armsOf(label).some(({ successes }) => successes > 0) ? undefined : UNSOLVED;
    for (const step of label.steps) {
      if (!["decisive", "not-decisive", "survived"].includes(step.verdict)) continue;
      // A look compares replays that both start from what the log observed.
      const isLookedAt = step.verdict === "survived" && label.looks?.some(({ from }) => from === step.step);
      const mayDrift = named.includes(step.step) && !isLookedAt && label.confirmed;
      const doubt =
        (await this.#obstacle(step.step, failingArms(label, step))) ??
        unsolved ??
        (mayDrift ? await this.#drift(step, continuations) : undefined);
      if (doubt !== undefined) doubts.set(step.step, doubt);
    }
    return doubts;
  }

  /** An obstacle in the control arm could make any fix look decisive, and one in a treated arm could hide a good fix. */
  async #obstacle(step: number, arms: readonly Arm[]): Promise<string | undefined> {
    if (this.#ownWorld) return undefined;
    for (const { runs } of arms) {
      const met: string[] = [];
      for (const id of runs) {
        const replay = this.#job.store.runs.load(id);
        const obstacle = replay.outcome === "failure" ? await this.#obstacleIn(replay, step) : undefined;
        if (obstacle !== undefined) met.push(obstacle);
      }
      if (met.length > 0 && met.length >= HAMPERED * runs.length) {
        return `${met.length} of ${runs.length} replays from step ${step} failed after meeting something that is missing here (${met[0]}).`;
      }
    }
    return undefined;
  }

  async #obstacleIn(replay: Run, from: number): Promise<string | undefined> {
    const own = replay.steps.slice(from);
    const logged = printed(this.#plan.restored.run.steps);
    const sign = printed(own)
      .match(OBSTACLE_TEXT)
      ?.find((text) => !logged.includes(text));
    if (sign !== undefined) return sign;
    // Code that catches its own network error leaves no flag.
    const restored = await restore(this.#job, replay);
    const here = { settings: replay.settings.world, pages: restored.task.pages };
    for (const step of own) if (await lacksWeb(restored, step.step, here)) return MISSING_WEB;
    return undefined;
  }

  /** The control arm carries the logged action out again. If it sees something else, the verdict must hold without it. */
  async #drift(
    { step, verdict, treated, control }: StepVerdict,
    continuations: Continuations,
  ): Promise<string | undefined> {
    const { steps } = this.#plan.restored.run;
    const next = steps.find((later) => later.step > step && later.editable)?.step ?? steps.length;
    const logged = printed(steps.slice(step, next));
    if (control.runs.every((id) => printed(this.#job.store.runs.load(id).steps.slice(step, next)) === logged)) {
      return undefined;
    }
    const { method } = this.#plan;
    const against = (arm: Arm): string => ruleOf(method).verdict({ treated, control: arm }, 1 / method.alpha);
    const most = Math.max(FEWEST_AFTER_DRIFT, 2 * control.trials);
    const asLogged = await continuations.from(next, most, (arm) => against(arm) === "undecided");
    if (against(asLogged) === (verdict === "decisive" ? verdict : "not-decisive")) return undefined;
    return (
      `The action of step ${step} brings back something else here than in the log: the team succeeds in ` +
      `${share(control)} replays after it, and in ${share(asLogged)} after what the log shows.`
    );
  }
}
