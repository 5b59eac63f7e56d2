import { count, formatCost, lines } from "../../trajectory/words.js";
import type { Imported, ImportSummary } from "../../validate/import.js";
import { table } from "./format.js";

function notesOf({ notReplayable, findings, flags }: ImportSummary): string {
  const codes = findings.map(({ code }) => code).filter((code) => code !== "attachment-missing");
  return notReplayable === null ? [...new Set([...codes, ...flags])].join(", ") : `not replayable: ${notReplayable}`;
}

export function importText({ logs, cost }: Imported, width: number): string {
  const rebuilt = logs.filter(({ run }) => run !== null);
  const lacking = rebuilt.filter(({ flags }) => flags.length > 0).length;
  const rows = logs.map((log) => [log.file, log.run ?? "", notesOf(log)]);
  return lines(
    table(["log", "run", "notes"], rows, width),
    "",
    `Imported ${count(logs.length, "log")}: ${rebuilt.length} rebuilt as runs, ${logs.length - rebuilt.length} not replayable.`,
    lacking > 0 && `Runs that lack the web or an attachment: ${lacking}. See --web, --tasks and --attachments.`,
    rebuilt[0] && `"butfor show ${rebuilt[0].run}" prints a run, and lists what was substituted.`,
    cost.modelCalls > 0 && `Spent ${formatCost(cost)}.`,
  );
}
