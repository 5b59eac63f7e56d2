import { resolve } from "node:path";
import type { z } from "zod";
import { runWorker } from "../../queue/worker.js";
import { refuse } from "../../trajectory/errors.js";
import { count, formatCost } from "../../trajectory/words.js";
import type { Invocation, Report } from "../command.js";
import { cliJobOptions } from "../job.js";
import type { workerSchema } from "../options.js";
import { withBuiltIn } from "../systems.js";
import { printable, warn } from "../terminal.js";

export async function run(invocation: Invocation<z.output<typeof workerSchema>>): Promise<Report> {
  const { request, flags, terminal } = invocation;
  const { queue } = flags;
  if (queue === undefined) {
    refuse("A worker needs a queue. Give --queue redis://HOST:6379, or set BUTFOR_QUEUE.");
  }
  const { maxCalls, maxTokens, maxCost, prices, model, baseUrl } = flags;
  if ([maxCalls, maxTokens, maxCost, prices, model, baseUrl].some((value) => value !== undefined)) {
    warn(terminal, "A worker ignores budgets, prices, --model and --base-url. Each job brings those of its command.");
  }
  const { concurrency, findModel, timeoutSeconds, trace } = cliJobOptions(invocation);
  const worked = await runWorker({
    ...{ queue, concurrency, findModel, timeoutSeconds, trace },
    systems: [...new Set(withBuiltIn(request.system).map(({ system }) => system))],
    modules: [...request.scorer, ...request.faults].map((path) => resolve(path)),
    leaseSeconds: request.lease,
    signal: terminal.signal,
    log: (line) => terminal.err(printable(`${line}\n`)),
  });
  return { json: worked, text: `Did ${count(worked.jobs, "job")}, and spent ${formatCost(worked.cost)}.` };
}
