import type { Estimate } from "../../job/job.js";
import type { Cost } from "../../trajectory/usage.js";
import { lines } from "../../trajectory/words.js";
import { printable } from "../terminal.js";
import { coverageText } from "./coverage.js";
import { dollars, formatCost } from "./format.js";

/** The expected cost, and its range in calls and dollars. */
export function formatEstimate({ range: { low, high }, ...cost }: Estimate): string {
  if (cost.modelCalls === 0) return formatCost(cost);
  const calls = [low, high].map(({ modelCalls }) => modelCalls.toLocaleString("en-US")).join(" to ");
  const price = high.usd ? `, ${dollars(low.usd ?? 0)} to ${dollars(high.usd)}` : "";
  return `${formatCost(cost)} (likely ${calls} calls${price})`;
}

export function dryRunText(estimate: Estimate, spent: Cost): string {
  const { assumes, leavesOut, coverage } = estimate;
  const paid = spent.modelCalls === 0 ? "Nothing was spent" : `Spent ${formatCost(spent)}`;
  return lines(
    `The request is in order, and is estimated at ${formatEstimate(estimate)}. ${paid}.`,
    assumes.length > 0 && printable(`It assumes ${assumes.join("; ")}.`),
    leavesOut.length > 0 && `It leaves out ${leavesOut.join("; ")}.`,
    coverage && coverageText("The estimate covers", coverage),
  );
}
