import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { modelChoiceSchema } from "../../job/options.js";
import { warnOfUnreadable } from "../../logs/gather.js";
import { STORE_FILE } from "../../store/store.js";
import { refuse } from "../../trajectory/errors.js";
import { formatCost } from "../../trajectory/words.js";
import { readLogFiles } from "../../viewer/data/logs.js";
import { startViewer } from "../../viewer/server.js";
import type { Invocation, Report } from "../command.js";
import { cliJobOptions, runJob } from "../job.js";
import type { viewSchema } from "../options.js";
import { warningsTo } from "../terminal.js";

export async function run(invocation: Invocation<z.output<typeof viewSchema>>): Promise<Report> {
  const { request, flags, terminal } = invocation;
  if (request.logs === undefined && !existsSync(join(flags.store, STORE_FILE))) {
    const advice = 'Make one with "butfor demo", or name one with --store, or logs with --logs.';
    refuse(`There is no store in ${flags.store}. ${advice}`);
  }
  const files = await readLogFiles(request.logs, request.predictions);
  warnOfUnreadable(warningsTo(terminal), files.unreadable);
  // The page shows each estimate, and its button stands for the confirmation.
  const approved = { ...invocation, flags: { ...flags, yes: true } };
  return runJob(approved, async (job) => {
    const viewer = await startViewer(job, {
      port: request.port,
      files,
      choice: modelChoiceSchema.parse(flags),
      options: cliJobOptions(approved),
    });
    terminal.err(`The viewer is at ${viewer.url} (Ctrl-C stops it).\n`);
    if (!job.signal.aborted) await once(job.signal, "abort");
    await viewer.close();
    const cost = viewer.cost();
    return { json: { url: viewer.url, cost }, text: `Spent ${formatCost(cost)}.` };
  });
}
