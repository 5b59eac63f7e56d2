import { BLIND_SPOTS } from "../../dataset/folder/standing.js";
import type { Verified } from "../../dataset/verify/verify.js";
import { oldRuleNotice } from "../../trajectory/old-rule.js";
import { count, formatCost, lines } from "../../trajectory/words.js";

function freshLines({ fresh, cost }: Verified): string[] {
  if (fresh.length === 0) return [];
  const results = (["confirmed", "inconclusive", "contradicted", "error"] as const)
    .map((result) => ({ result, times: fresh.filter((test) => test.result === result).length }))
    .filter(({ times }) => times > 0);
  const summary = results.map(({ result, times }) => `${times} ${result}`).join(", ");
  const advice = results.some(({ result }) => result === "inconclusive") ? " More samples settle more of them." : "";
  return [`New samples of ${count(fresh.length, "label")}: ${summary}.${advice}`, `Spent ${formatCost(cost)}.`];
}

export function verifiedText(result: Verified): string {
  const { verified, failures, logs, replays, blindSpots, oldRule, imported, problems, unchecked } = result;
  const checked = `${count(failures, "failure")}, ${count(logs, "log")} and ${count(replays, "replay")}`;
  const shortfall = problems.length > 0 ? count(problems.length, "problem") : "some checks were not made";
  return lines(
    problems.map(({ file, message }) => `${file}: ${message}`),
    unchecked,
    imported > 0 && `Nothing proves the labels of ${count(imported, "imported log")}.`,
    blindSpots > 0 && `An earlier error is not ruled out for ${count(blindSpots, "blind spot")} in ${BLIND_SPOTS}.`,
    oldRule > 0 && `${oldRuleNotice(oldRule)} They are checked by that rule.`,
    freshLines(result),
    verified ? `Verified ${checked}.` : `Not verified: ${shortfall}, among ${checked}.`,
  );
}
