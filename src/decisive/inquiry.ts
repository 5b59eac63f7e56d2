import { canonicalJson, type Json } from "../trajectory/json.js";
import type { Finding, FixTest, Method, StepVerdict } from "../trajectory/label.js";
import type { Intervention } from "../trajectory/run.js";
import type { Pair } from "./compare.js";
import type { Counts } from "./evidence.js";
import { alphaShares, type Claim, oddsFor, type Rule, ruleOf, suspicions } from "./rule.js";
import type { Sampler } from "./sampler.js";
import type { Subject } from "./subject.js";
import { emptyArm, Tally } from "./tally.js";
import { judge, judgeOnce } from "./verdict.js";

export type Fix = Pick<FixTest, "corrector" | "action" | "reason" | "flags" | "atDrop">;

export const RETAKE_REASON = "The turn was taken again, with no critique.";
export const DROP_REASON = "The team's success rate drops at this step, so the turn was taken again.";
export const NOTES = {
  stopped: "The budget ran out.",
  errors: "Replays kept ending in an error.",
  doubted: "Replays failed in trouble that is not the team's doing.",
  samples: "The samples ran out before the test could decide.",
  varies: "The original action succeeded too when replayed at temperature 0.",
};

/** One editable step: what is known of it, and the team's own replays that retake it and that keep it. */
export interface Decision {
  readonly step: StepVerdict;
  readonly suspicion: number;
  /** Its share of alpha. */
  readonly share: number;
  readonly retake: Tally;
  readonly control: Tally;
}

/** What is known of each step of one run. */
export class Inquiry {
  readonly subject: Subject;
  readonly method: Method;
  readonly rule: Rule;
  readonly sampler: Sampler;
  readonly steps: StepVerdict[];
  readonly decisions: readonly Decision[];
  /** The team's chance just before each decision, and last after them all. */
  readonly curve: readonly Tally[];
  /** Verdicts rest on one replay of a fix, as in the paper. */
  readonly literal: boolean;
  /** The steps whose tests were left open by replays that failed in trouble. */
  readonly hindered = new Set<number>();

  constructor(subject: Subject, method: Method, sampler: Sampler, suspects: readonly number[]) {
    this.subject = subject;
    this.method = method;
    this.rule = ruleOf(method);
    this.sampler = sampler;
    this.literal = method.test === "single" || subject.greedy;
    this.steps = subject.steps.map(({ agent, editable }, step) => ({
      ...{ step, agent, verdict: editable ? "untested" : "not-editable" },
      ...(editable && suspects.includes(step) && { suspect: true }),
      ...{ treated: emptyArm(), control: emptyArm(), effect: null, interval: null, fixes: [] },
    }));
    const editable = this.steps.filter(({ verdict }) => verdict === "untested");
    const suspected = editable.map(({ suspect }) => ({ editable: true, suspect }));
    const [priors, shares] = [suspicions(suspected), alphaShares(suspected)];
    const retakes = editable.map(({ step }) => this.tally(step, { kind: "retake" }));
    this.decisions = editable.map((step, place) => ({
      step,
      suspicion: priors[place] ?? 0,
      share: shares[place] ?? 0,
      retake: retakes[place] as Tally,
      control: this.tally(step.step, { kind: "keep" }),
    }));
    this.curve = [...retakes, ...this.decisions.slice(-1).map(({ control }) => control)];
  }

  tally(step: number, intervention: Intervention): Tally {
    return new Tally(this.sampler, step, intervention, this.method.maxSamples);
  }

  /** The points of the curve that were sampled, as a label keeps them. */
  get points(): Finding["curve"] {
    return this.curve.flatMap(({ arm }, place) =>
      arm.trials > 0 ? [{ step: this.decisions[place]?.step.step ?? this.steps.length, ...arm }] : [],
    );
  }

  /** All that was sampled at each point of the curve: a step's control arm also goes on from just before the next. */
  get pooledCurve(): Counts[] {
    return this.curve.map((arm, place) => {
      const kept = this.decisions[place - 1]?.control;
      if (this.subject.rebuilt || !kept || kept === arm || kept.trials === 0 || arm.exact) return arm;
      const unknown = [...(arm.unknown ?? []), ...(kept.unknown ?? [])];
      return {
        successes: arm.successes + kept.successes,
        trials: arm.trials + kept.trials,
        unknown,
        exact: this.sampler.collapsed ? kept.exact : undefined,
      };
    });
  }

  odds(claim: Claim, { share }: Decision): number {
    return oddsFor(claim, this.method, share);
  }

  /** Two arms as they stand, as a test that a label can hold. */
  testOf(decision: Decision, pair: Pair, claim: Claim, fix: Fix): FixTest {
    const arms = { treated: pair.treated.arm, control: pair.control.arm };
    const judged = this.literal
      ? judgeOnce(arms, this.method.test !== "single")
      : judge(arms, this.method, this.odds(claim, decision));
    const action = fix.corrector === "resample" ? this.#retakeThatWorked(decision, pair.treated) : fix.action;
    return { ...fix, action, ...arms, ...judged };
  }

  /** Why a test of this step could not decide. */
  leaveOpen({ step }: Decision, { treated, control }: Pair): string {
    if (treated.stopped || control.stopped) return NOTES.stopped;
    if (treated.doubted || control.doubted) {
      this.hindered.add(step.step);
      return NOTES.doubted;
    }
    if (treated.unknown || control.unknown) return NOTES.errors;
    return this.literal ? NOTES.varies : NOTES.samples;
  }

  /** The one that won most often. A retake may repeat the recorded action and win by luck, so that comes last. */
  #retakeThatWorked({ step }: Decision, { winners }: Tally): Json {
    const recorded = canonicalJson(this.subject.steps[step.step]?.action ?? null);
    const wins = new Map<string, number>();
    const keys = winners.map(canonicalJson);
    for (const key of keys) wins.set(key, key === recorded ? 0 : (wins.get(key) ?? 0) + 1);
    const most = Math.max(...wins.values());
    return winners[keys.findIndex((key) => wins.get(key) === most)] ?? null;
  }
}

/** Gives a step its verdict, and the arms of the test that shows it best. */
export function settle(step: StepVerdict, verdict: StepVerdict["verdict"], note?: string): void {
  const having = (wanted: FixTest["verdict"]): FixTest | undefined => step.fixes.find((fix) => fix.verdict === wanted);
  const { treated, control, effect, interval } = having("decisive") ?? having("undecided") ?? step.fixes.at(-1) ?? step;
  Object.assign(step, { verdict, treated, control, effect, interval }, note !== undefined && { note });
  if (note === undefined) delete step.note;
}
