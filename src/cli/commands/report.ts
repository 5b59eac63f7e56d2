import type { z } from "zod";
import { warnOfUnreadable } from "../../logs/gather.js";
import { refuse } from "../../trajectory/errors.js";
import { count } from "../../trajectory/words.js";
import { readLogFiles } from "../../viewer/data/logs.js";
import { writeReport } from "../../viewer/report.js";
import type { Invocation, Report } from "../command.js";
import { runJob } from "../job.js";
import type { reportSchema } from "../options.js";
import { warningsTo } from "../terminal.js";

export async function run(invocation: Invocation<z.output<typeof reportSchema>>): Promise<Report> {
  const { request, terminal } = invocation;
  const { runs } = request;
  if (runs.length === 0 && request.logs === undefined) {
    refuse('Name the runs to report ("butfor list" shows them), or logs with --logs.');
  }
  const files = await readLogFiles(request.logs, request.predictions);
  warnOfUnreadable(warningsTo(terminal), files.unreadable);
  const written = await runJob(invocation, (job) => writeReport(job, { runs, output: request.output, files }));
  const parts = [
    written.runs.length > 0 && count(written.runs.length, "run"),
    written.logs > 0 && count(written.logs, "log"),
  ];
  return { json: written, text: `Wrote ${parts.filter(Boolean).join(" and ")} to ${written.report}` };
}
