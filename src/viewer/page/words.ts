import { count } from "../../trajectory/words.js";
import type { Branch, ListedJob, Rate, Standing } from "../data/shapes.js";

export const number = (amount: number): string => amount.toLocaleString("en-US");

export const percent = (share: number): string => `${Math.round(100 * share)}%`;

export const signed = (value: number): string => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;

export const spaced = (code: string): string => code.replaceAll("-", " ");

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;

export function intervalText({ interval }: Rate): string {
  if (!interval) return "not independent evidence, so no interval";
  const [low, high] = interval;
  return low === high ? "exact" : `95% interval ${percent(low)} to ${percent(high)}`;
}

export const uncountedText = (unknown: number): string => (unknown > 0 ? `, ${number(unknown)} more not counted` : "");

export function rateText(rate: Rate): string {
  if (rate.trials === 0) return "No replay could be counted";
  return `${rate.successes} of ${rate.trials} succeeded${uncountedText(rate.unknown)} (${intervalText(rate)})`;
}

export function progressText({ request, state, rate, finished, label, problem }: ListedJob): string {
  if (state === "waiting") return "Waiting for the job before it…";
  if (state === "stopping") return "Stopping…";
  if (rate) return `${rateText(rate)}.`;
  const replays =
    "samples" in request ? `${number(finished)} of ${count(request.samples, "replay")}` : count(finished, "replay");
  return label && !problem ? `Done, from ${replays}.` : `${replays} finished${state === "running" ? "…" : "."}`;
}

export function standingOf({ oldRule, certified }: Pick<Standing, "oldRule" | "certified">): string {
  if (oldRule) return "old-rule";
  return certified ? "certified" : "uncertified";
}

/** Rising steps, as in "0–4, 7". A range goes on across those that are `passedOver`. */
export function ranges(steps: readonly number[], passedOver: (step: number) => boolean): string {
  const spans: [from: number, to: number][] = [];
  for (const step of steps) {
    const last = spans.at(-1);
    let next = (last?.[1] ?? 0) + 1;
    while (passedOver(next)) next++;
    if (last && next === step) last[1] = step;
    else spans.push([step, step]);
  }
  return spans.map(([from, to]) => (from === to ? from : `${from}–${to}`)).join(", ");
}

const KINDS = { keep: "Original action", replace: "Another action", retake: "Turn retaken" };
const AUTHORS = { user: "Edit by the user", critic: "Fix by the critic" };

export function branchName({ kind, author, changes }: Pick<Branch, "kind" | "author" | "changes">): string {
  return [author ? AUTHORS[author] : KINDS[kind], ...changes].join(", ");
}
