import type { Finding, StepVerdict } from "../trajectory/label.js";

import type { Inquiry } from "./inquiry.js";
import { isHindered, leftOpen, type Outcome } from "./open.js";
import { SOME_CHANCE } from "./rule.js";

const blame = ({ step, agent }: StepVerdict): { step: number; agent: string } => ({ step, agent });

/** A model that repeats itself gives outcomes, and no rates. */
function withoutIntervals<T extends Pick<StepVerdict, "interval">>(tested: T): T {
  return { ...tested, interval: null };
}

/** The last slip, unless the team kept succeeding after it: a later fall was then missed. */
function pointOfNoReturn({ decisions, pooledCurve }: Inquiry, { lostAtLast }: Outcome): Finding["pointOfNoReturn"] {
  const place = decisions.findLastIndex(({ step }) => step.kind === "slip");
  const [slip, after] = [decisions[place], pooledCurve[place + 1]];
  const returns = after && after.successes >= Math.max(2, SOME_CHANCE * after.trials);
  return lostAtLast && slip && !returns ? blame(slip.step) : null;
}

/** Sums up an inquiry. */
export function findingOf(inquiry: Inquiry, outcome: Outcome, complete: boolean): Finding {
  const { literal, sampler, decisions } = inquiry;
  const steps = sampler.collapsed
    ? inquiry.steps.map((step) => ({ ...withoutIntervals(step), fixes: step.fixes.map(withoutIntervals) }))
    : inquiry.steps;
  const decisive = steps.filter((step) => step.verdict === "decisive");
  const [first] = decisive;
  const last = decisive.at(-1);
  const fix = first?.fixes.find(({ verdict }) => verdict === "decisive");
  const searchedToTheEnd = last && complete && steps.slice(last.step).every(({ verdict }) => verdict !== "untested");
  const looks = outcome.falls.flatMap((fall) => fall.looks);
  const open = leftOpen(inquiry, outcome, complete);
  return {
    decisive: decisive.map(blame),
    earliest: first && fix ? { ...blame(first), reason: fix.reason, action: fix.action, flags: fix.flags } : null,
    kind: first?.kind ?? null,
    pointOfNoReturn: pointOfNoReturn(inquiry, outcome),
    lastDecisive: searchedToTheEnd ? blame(last) : null,
    certified: open.length === 0,
    open,
    confirmed: !literal && !sampler.collapsed,
    steps,
    curve: inquiry.points,
    looks,
    curveCheck: looks.find(({ from }) => from === decisions[0]?.step.step) ?? null,
    ...(isHindered(inquiry) && { hindered: true }),
    warnings: warningsOf(inquiry),
    complete,
  };
}

function warningsOf({ steps, method, subject, literal, sampler, rule, decisions }: Inquiry): string[] {
  const warnings: string[] = [];
  if (method.test === "single") {
    warnings.push("Each verdict rests on one replay, which can succeed by luck. Use --test sequential to confirm it.");
  }
  if (sampler.collapsed) {
    warnings.push(
      "The model gave the same replies for every seed, so each verdict rests on one replay. " +
        "Turn off any cache in front of it, let its server sample, and label again with another --seed.",
    );
  }
  if (subject.greedy) {
    warnings.push(
      "At temperature 0 repeats are not independent evidence, so each verdict rests on one replay and is unconfirmed.",
    );
    if (steps.some(({ fixes }) => fixes.some(({ control }) => control.successes > 0))) {
      warnings.push("The original action succeeded when replayed at temperature 0: replays do not repeat this run.");
    }
    const retaken = steps.filter(
      ({ verdict, fixes }) => verdict === "not-decisive" && fixes.every((fix) => fix.atDrop),
    );
    if (retaken.length > 0) {
      warnings.push(
        "At temperature 0 a model that retakes its own turn tends to repeat itself, so these steps were hardly " +
          `tested: ${retaken.map(({ step }) => step).join(", ")}. Name another model with --corrector-model.`,
      );
    }
  }
  const trials = method.maxSamples;
  const perfect = { treated: { successes: trials, trials }, control: { successes: 0, trials } };
  if (!literal && decisions.length > 0 && rule.verdict(perfect, decisions.length / method.alpha) !== "decisive") {
    warnings.push(`--max-samples ${trials} is too few for sampling to show a step decisive. Raise it.`);
  }
  return warnings;
}
