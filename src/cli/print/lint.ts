import type { LintReport } from "../../logs/lint.js";
import { Counter } from "../../trajectory/collections.js";
import { count } from "../../trajectory/words.js";
import { clip, table } from "./format.js";

export function lintText({ logs, findings }: LintReport): string {
  if (findings.length === 0) return `No findings in ${count(logs, "log")}.`;
  const { counts } = new Counter(findings.map(({ code }) => code));
  const rows = [...counts].sort(([, a], [, b]) => b - a).map(([code, total]) => [code, String(total)]);
  return [
    findings.map(({ file, code, message }) => clip(`${file}: ${code}: ${message}`, 1000)).join("\n"),
    table(["code", "findings"], rows, 80),
    `${count(findings.length, "finding")} in ${count(logs, "log")}.`,
  ].join("\n\n");
}
