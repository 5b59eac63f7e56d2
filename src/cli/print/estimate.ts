import type { Estimate } from "../../job/job.js";
import type { Cost } from "../../trajectory/usage.js";
import { formatCost, formatEstimate, lines } from "../../trajectory/words.js";
import { printable } from "../terminal.js";
import { coverageText } from "./coverage.js";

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
