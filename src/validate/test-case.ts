import { z } from "zod";
import type { Job, Unit } from "../job/job.js";
import { Continuations, share, straddles } from "../runs/continuation.js";
import type { Evidence } from "../runs/fidelity.js";
import type { LabelChoice, LabelPlan } from "../runs/label-plan.js";
import { labelWithDoubts } from "../runs/label-run.js";
import { labelChoiceSchema } from "../runs/options.js";
import { replaysOf } from "../runs/subject.js";
import type { Opinion, TestedAnnotation, Validation } from "../store/imports.js";
import { RULE } from "../trajectory/label.js";
import { type Case, caseSchema, stepsOf } from "./cases.js";
import { OUT_OF_BUDGET } from "./coverage.js";
import { type FixResult, resultOf } from "./own-fix.js";
import { type Dismissal, dismissal, prepare, stopsEarly, type Trial, validationId } from "./trial.js";
import { earliestOf, type Ruling, rule } from "./verdict.js";

type Findings = Pick<Validation, "label" | "model" | "earliest" | "continuation" | "errors" | "complete">;
type Rulings = (opinion: Opinion) => Ruling & Pick<TestedAnnotation, "fixLabel">;

const NOTHING_FOUND: Findings = {
  ...{ label: null, model: null, earliest: null, continuation: null },
  ...{ errors: 0, complete: true },
};
const KEPT_ERRING = dismissal("undecided", "Replays kept ending in an error. Repeat the command.");
const NOT_LOST = "With this model the log's run is not lost. Try the --model that made it.";
const MOST_FROM_THE_END = 40;

/** The replays of one case. */
class Hearing {
  readonly #found = { ...NOTHING_FOUND };
  readonly #job: Job;
  readonly #subject: Case;
  readonly #trial: Trial;

  constructor(job: Job, subject: Case, trial: Trial) {
    this.#job = job;
    this.#subject = subject;
    this.#trial = trial;
  }

  get findings(): Findings {
    return { ...this.#found, model: this.#trial.plan.settings.model.id };
  }

  async run(): Promise<Dismissal | Rulings> {
    const spent = dismissal("undecided", OUT_OF_BUDGET);
    const { plan } = this.#trial;
    const { run } = plan.restored;
    if (stopsEarly(run)) {
      const replays = replaysOf(this.#job, plan.restored, plan.settings);
      const continuations = new Continuations(replays, plan.method);
      const arm = await continuations.from(run.length, MOST_FROM_THE_END, (it) => straddles(it, 0.5));
      Object.assign(this.#found, { continuation: arm, errors: replays.errors(), complete: !continuations.stopped });
      if (!this.findings.complete) return spent;
      if (2 * replays.errors() > arm.trials) return KEPT_ERRING;
      const why = `Going on from the log's end succeeds in ${share(arm)} replays.`;
      if (2 * arm.successes > arm.trials) return dismissal("not-reproduced", NOT_LOST, why);
    }
    const results = await this.#testOwnFixes();
    if (!this.findings.complete) return spent;
    const evidence = await this.#search({ ...plan, suspects: plan.suspects.map((it) => this.#withFix(it, results)) });
    const { label } = evidence;
    this.#found.label = label.id;
    if (!this.findings.complete) return spent;
    const end = label.curve?.find(({ step }) => step === run.length);
    if (label.confirmed && end?.exact && end.successes > 0) {
      return dismissal("not-reproduced", "An unedited replay from its end succeeds here.");
    }
    this.#found.earliest = earliestOf(this.#subject, evidence);
    return (opinion) => {
      const own = results.get(opinion);
      const { verdict, why } = rule(this.#subject, opinion, evidence, own?.helps);
      return { verdict, why: own ? `${why} ${own.why}` : why, ...(own?.label && { fixLabel: own.label }) };
    };
  }

  /** The search pays for no fix where the team kept its chance, and takes one a step, so each gets a test of its own. */
  async #testOwnFixes(): Promise<Map<Opinion, FixResult>> {
    const results = new Map<Opinion, FixResult>();
    for (const [opinion, fix] of this.#trial.fixes) {
      if (typeof fix === "string") results.set(opinion, { helps: false, why: fix });
      else {
        const { label, doubts } = await this.#search(fix.plan);
        results.set(opinion, resultOf(fix, label, doubts.get(fix.step)));
      }
    }
    return results;
  }

  /** A fix that helps goes to the search too, where it may show a blind spot. Its replays are paid for already. */
  #withFix(suspect: LabelPlan["suspects"][number], results: Map<Opinion, FixResult>): typeof suspect {
    for (const [opinion, fix] of this.#trial.fixes) {
      if (typeof fix !== "string" && fix.step === suspect.step && results.get(opinion)?.helps) {
        return { ...suspect, action: fix.action, reason: opinion.reason || undefined };
      }
    }
    return suspect;
  }

  async #search(plan: LabelPlan): Promise<Evidence> {
    const evidence = await labelWithDoubts(this.#job, plan);
    this.#found.errors += evidence.label.errors;
    this.#found.complete &&= evidence.label.complete;
    return evidence;
  }
}

/** Tests every annotation of one log or run with a single search, and stores the verdicts. */
export const validateUnit: Unit<{ subject: Case; choice: LabelChoice }, Validation> = {
  name: "validate",
  input: z.object({ subject: caseSchema, choice: labelChoiceSchema }),
  async run(job, { subject, choice }) {
    const prepared = await prepare(job, subject, choice);
    const hearing = "plan" in prepared ? new Hearing(job, subject, prepared) : undefined;
    const outcome = hearing ? await hearing.run() : (prepared as Dismissal);
    const { file, log, run, numbering } = subject;
    const validation: Validation = {
      ...{ id: validationId(job, subject, prepared), rule: RULE, file, log, run, numbering },
      ...(hearing?.findings ?? NOTHING_FOUND),
      ...("leftOut" in outcome && { leftOut: outcome.leftOut }),
      annotations: subject.opinions.map((opinion) => ({
        ...opinion,
        runSteps: stepsOf(subject, opinion),
        reasonRefused: "plan" in prepared && prepared.refused.has(opinion),
        ...("leftOut" in outcome ? { verdict: outcome.verdict, why: outcome.why } : outcome(opinion)),
      })),
    };
    const about = run === null ? undefined : { scope: job.store.runs.load(run).task.key, run };
    job.store.imports.validations.save(validation.id, validation, about);
    return validation;
  },
};
