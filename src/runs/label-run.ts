import { type SearchOptions, search } from "../decisive/search.js";
import type { Subject } from "../decisive/subject.js";
import type { Corrector } from "../intervention/corrector.js";
import { Critic, flagsOf, GIVEN_CRITIQUE } from "../intervention/critic.js";
import type { Job } from "../job/job.js";
import type { Stored } from "../job/model-choice.js";
import { usageAfter } from "../job/usage-ahead.js";
import type { Play } from "../replay/fork.js";
import { proveRecording } from "../replay/prove.js";
import { keepReadable } from "../replay/reading.js";
import { runId } from "../replay/record.js";
import { ButforError } from "../trajectory/errors.js";
import { adviceFor, doubtsOf } from "../trajectory/flags.js";
import type { Finding, Label } from "../trajectory/label.js";
import { firstIdOf, type Run } from "../trajectory/run.js";
import { withoutAddresses } from "../trajectory/settings.js";
import { sumUsage, type Usage } from "../trajectory/usage.js";
import { Continuations } from "./continuation.js";
import { type Evidence, Fidelity } from "./fidelity.js";
import type { LabelPlan } from "./label-plan.js";
import { type Replays, replaysOf } from "./subject.js";
import { askIfVaries } from "./variation.js";

/** A suspect's own action is tried before any that a model writes. */
function correctorOf(plan: LabelPlan, critic: Critic): Corrector {
  const { correctorModel: model, settings } = plan;
  return async (step, tried) => {
    const suspect = plan.suspects.find((candidate) => candidate.step === step);
    const { action, reason = "A fix given by hand." } = suspect ?? {};
    if (action !== undefined && tried.length === 0) {
      return { kind: "fix", corrector: "manual", action, reason, flags: flagsOf(plan.restored, step, action) };
    }
    if (plan.corrector === "manual") return { kind: "no-fix", why: "No other fix was given." };
    if (plan.corrector === "resample")
      return { kind: "resample", ...(model && model.id !== settings.model.id && { model }) };
    const proposal = await critic.propose(step, tried);
    return proposal.kind === "no-mistake" && suspect?.mustTest ? { kind: "resample" } : proposal;
  };
}

function subjectOf(job: Job, plan: LabelPlan, replays: Replays, critic: Critic, probes: Usage[]): Subject {
  const { restored, corrector } = plan;
  return {
    ...replays,
    suspects: async () =>
      corrector === "critic" ? [...(await critic.suspects()).keys()] : restored.run.steps.map(({ step }) => step),
    propose: correctorOf(plan, critic),
    async explain(step, { corrector: writer, action, reason, flags }) {
      const isOwnReason =
        corrector !== "critic" || (writer === "manual" && reason !== "") || flags.includes(GIVEN_CRITIQUE);
      return {
        reason: isOwnReason ? undefined : await critic.reasonFor(step),
        flags: writer === "resample" ? flagsOf(restored, step, action) : flags,
      };
    },
    varies: () => askIfVaries(job, restored.run, plan.settings, (usage) => probes.push(usage)),
  };
}

/**
 * Stored calls count too, so that where a search ends does not depend on what was paid for before. A search asks for
 * many replays at once, so those that are likely to pass the cap wait until all those under way have ended.
 */
function capped(subject: Subject, run: Run, callsLeft: () => number): Subject {
  const underWay = new Set<Promise<unknown>>();
  let expected = 0;
  const check = (): void => {
    if (callsLeft() <= 0) throw new ButforError("budget", "The label has had all the calls that it may.");
  };
  return {
    ...subject,
    async sample(step, intervention, index) {
      while (underWay.size > 0 && expected >= callsLeft()) await Promise.allSettled(underWay);
      check();
      const calls = usageAfter(run, intervention.kind === "retake" ? step - 1 : step).modelCalls;
      const sample = subject.sample(step, intervention, index).finally(() => {
        expected -= calls;
        underWay.delete(sample);
      });
      expected += calls;
      underWay.add(sample);
      return sample;
    },
    async propose(...request) {
      check();
      return subject.propose(...request);
    },
  };
}

/** A label that trouble could explain says what to change. On any other, trouble is only noted. */
function troubleWarnings({ hindered }: Finding, run: Run, failures: string[][], corrections: string[][]): string[] {
  const note = (each: string[][], what: string): string[] => {
    const met = each.filter((flags) => flags.length > 0);
    return met.length === 0 ? [] : [`${met.length} of ${each.length} ${what} are flagged. ${adviceFor(met.flat())}`];
  };
  const own = hindered ? adviceFor(run.flags) : "";
  return [
    ...(own === "" ? [] : [`The run is flagged, so its failure may not be the team's. ${own}`]),
    ...note(failures, "failed replays"),
    ...note(corrections.map(doubtsOf), "calls of the corrector"),
  ];
}

export function labelId(seed: number, { restored, maxCalls, ...plan }: LabelPlan<Stored>): string {
  return runId(seed, restored.run.id, withoutAddresses(plan));
}

/** Who is told of a search while it goes on. `play` plays the replays that it asks for and the store lacks. */
export type Onlookers = Pick<SearchOptions, "onProgress" | "watch"> & { play?: Play | undefined };

/** Labels one run and stores the label. Every replay and call is stored too, so doing it again costs nothing. */
export async function labelRun(job: Job, plan: LabelPlan, onlookers?: Onlookers): Promise<Label> {
  return (await labelWithDoubts(job, plan, onlookers)).label;
}

export function labelWithDoubts(job: Job, plan: LabelPlan, onlookers: Onlookers = {}): Promise<Evidence> {
  keepReadable(job, plan.restored);
  const claim = `label ${firstIdOf(plan.restored.run)}`;
  return job.store.claims.hold(claim, job, () => searchAndStore(job, plan, onlookers));
}

async function searchAndStore(job: Job, plan: LabelPlan, { play, ...onlookers }: Onlookers): Promise<Evidence> {
  const { restored, settings, method, correctorModel, gold, suspects } = plan;
  const { run } = restored;
  const model = correctorModel ?? settings.model;
  const critiques = new Map(
    suspects.flatMap(({ step, action, reason }) => (action === undefined && reason ? [[step, reason] as const] : [])),
  );
  const critic = new Critic(job, restored, { model, temperature: settings.temperature, gold, critiques });
  await proveRecording(job, restored);
  const replays = replaysOf(job, restored, settings, play);
  const probes: Usage[] = [];
  const id = labelId(job.seed, plan);
  // A finished label is never cut back.
  const maxCalls = plan.maxCalls !== undefined && !job.store.labels.find(id)?.complete ? plan.maxCalls : Infinity;
  const callsLeft = (): number => maxCalls - replays.calls() - critic.usage.modelCalls;
  const uncapped = subjectOf(job, plan, replays, critic, probes);
  const subject = maxCalls === Infinity ? uncapped : capped(uncapped, run, callsLeft);
  const found = await search(subject, method, {
    [plan.onlySuspects ? "only" : "first"]: suspects.map(({ step }) => step),
    byArmsAlone: plan.corrector === "manual",
    ...onlookers,
  });
  const { finding, ...doubts } = await new Fidelity(job, plan).weigh(found, new Continuations(subject, method));

  const label: Label = {
    id,
    run: run.id,
    ...finding,
    warnings: [
      ...finding.warnings,
      ...(!finding.complete && callsLeft() <= 0
        ? [`The label reached --max-label-calls ${maxCalls}. Raise it to go on.`]
        : []),
      ...troubleWarnings(finding, run, replays.doubts(), critic.callFlags),
    ],
    system: { name: run.system.name, version: run.system.version },
    model: settings.model,
    temperature: settings.temperature,
    corrector: {
      name: plan.corrector,
      model: plan.corrector === "manual" ? null : model,
      sawGold: plan.corrector === "critic" && gold,
      refusedCritiques: critic.refusals,
    },
    method,
    seed: job.seed,
    errors: replays.errors() + critic.errors,
    usage: sumUsage([replays.usage(), critic.usage, ...probes]),
  };
  job.store.labels.save(label.id, label, { scope: run.task.key, run: run.id });
  return { label, ...doubts };
}
