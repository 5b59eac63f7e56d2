import type { Opinion } from "../../store/imports.js";
import { Counter } from "../../trajectory/collections.js";
import { sumBy } from "../../trajectory/statistics.js";
import { agentKey, type Blame } from "../log.js";
import type { AnnotatedLog } from "./read.js";
import { fleissKappa, krippendorffAlpha } from "./reliability.js";

export interface Agreement {
  agreed: number;
  percent: number;
  /** Cohen's kappa. Null if both annotators always give one and the same answer, so that chance explains it all. */
  kappa: number | null;
}

export interface PairAgreement {
  annotators: [string, string];
  /** The logs that both labelled. */
  logs: number;
  agent: Agreement;
  step: Agreement;
  /** Agent and step at once. */
  joint: Agreement;
}

/** Null where chance explains it all, or no log counts. */
export interface Reliability {
  fleissKappa: number | null;
  krippendorffAlpha: number | null;
}

export interface GroupAgreement extends Record<"agent" | "step" | "joint", Reliability> {
  /** The logs with two labels or more. */
  logs: number;
}

export interface Case {
  file: string;
  opinions: Opinion[];
}

export interface AgreementReport {
  annotators: { name: string; labels: number }[];
  /** Every two annotators who share a log. */
  pairs: PairAgreement[];
  /** All annotators at once. Null if no log has two. */
  overall: GroupAgreement | null;
  /** Logs whose annotators differ on the agent or on the step. */
  disputed: Case[];
  /** Logs that an annotator flagged as uncertain. */
  uncertain: Case[];
}

const jointKey = ({ agent, step }: Blame): string => `${step} ${agentKey(agent)}`;

type Category = (blame: Blame) => string;

function byAspect<T>(measure: (category: Category) => T): Record<"agent" | "step" | "joint", T> {
  return {
    agent: measure(({ agent }) => agentKey(agent)),
    step: measure(({ step }) => String(step)),
    joint: measure(jointKey),
  };
}

export const isDisputed = ({ opinions }: AnnotatedLog): boolean => new Set(opinions.map(jointKey)).size > 1;
export const isUncertain = ({ opinions }: AnnotatedLog): boolean => opinions.some(({ uncertain }) => uncertain);

function agreementOn(pairs: readonly (readonly [Opinion, Opinion])[], category: Category): Agreement {
  const total = pairs.length;
  const agreed = pairs.filter(([a, b]) => category(a) === category(b)).length;
  const usedByFirst = new Counter(pairs.map(([a]) => category(a)));
  // Of all total² pairings of the two annotators' answers, those that agree.
  const byChance = sumBy(pairs, ([, b]) => usedByFirst.of(category(b)));
  const kappa = byChance === total ** 2 ? null : (agreed * total - byChance) / (total ** 2 - byChance);
  return { agreed, percent: (100 * agreed) / total, kappa };
}

function comparePair(logs: readonly AnnotatedLog[], annotators: [string, string]): PairAgreement[] {
  const pairs = logs.flatMap(({ opinions }) => {
    const [a, b] = annotators.map((name) => opinions.find(({ annotator }) => annotator === name));
    return a && b ? [[a, b] as const] : [];
  });
  if (pairs.length === 0) return [];
  return [{ annotators, logs: pairs.length, ...byAspect((category) => agreementOn(pairs, category)) }];
}

function compareAll(logs: readonly AnnotatedLog[]): GroupAgreement | null {
  const shared = logs.map(({ opinions }) => opinions).filter(({ length }) => length > 1);
  if (shared.length === 0) return null;
  const reliability = byAspect((category) => ({
    fleissKappa: fleissKappa(shared.map((opinions) => opinions.map(category))),
    krippendorffAlpha: krippendorffAlpha(shared.map((opinions) => opinions.map(category))),
  }));
  return { logs: shared.length, ...reliability };
}

/** How far annotators agree, and which logs are left to settle. It needs no model. */
export function agreementReport(logs: readonly AnnotatedLog[]): AgreementReport {
  const labels = new Counter(logs.flatMap(({ opinions }) => opinions.map(({ annotator }) => annotator))).counts;
  const names = [...labels.keys()];
  const asCase = ({ log, opinions }: AnnotatedLog): Case => ({ file: log.file, opinions });
  return {
    annotators: [...labels].map(([name, count]) => ({ name, labels: count })),
    pairs: names.flatMap((a, index) => names.slice(index + 1).flatMap((b) => comparePair(logs, [a, b]))),
    overall: compareAll(logs),
    disputed: logs.filter(isDisputed).map(asCase),
    uncertain: logs.filter(isUncertain).map(asCase),
  };
}
