import type { z } from "zod";
import type { pruneSchema } from "../../runs/options.js";
import { type PruneResult, pruneStore } from "../../store/prune.js";
import { count, lines } from "../../trajectory/words.js";
import type { Invocation, Report } from "../command.js";
import { runJob } from "../job.js";
import { userAgrees } from "../terminal.js";

const size = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

function whatGoes({ runs, labels, bodies, calls }: PruneResult): string {
  const parts = [
    runs.length > 0 && `${count(runs.length, "run")}, replays included`,
    labels > 0 && count(labels, "label"),
    bodies > 0 && `the steps of ${count(bodies, "replay")}`,
    calls > 0 && count(calls, "model call"),
  ];
  return parts.filter(Boolean).join("; ") || "nothing";
}

const planText = (planned: PruneResult): string =>
  lines(`This would remove ${whatGoes(planned)}, from a store of ${size(planned.bytes.before)}.`, planned.warning);

export function run(invocation: Invocation<z.output<typeof pruneSchema>>): Promise<Report> {
  const { request, flags, terminal } = invocation;
  async function approve(planned: PruneResult): Promise<boolean> {
    if (request.dryRun || !(flags.yes || terminal.interactive)) return false;
    terminal.err(`${planText(planned)}\n`);
    if (flags.yes || planned.warning === null) return flags.yes === true;
    return userAgrees("Go on?");
  }
  return runJob(invocation, async ({ store, signal }) => {
    const result = await pruneStore(store, request, { signal, approve });
    const { before, after } = result.bytes;
    const shown = terminal.interactive && !request.dryRun ? "" : `${planText(result)}\n`;
    const text =
      after === null
        ? `${shown}Nothing was removed.${result.warning === null ? "" : " To remove it, pass --yes."}`
        : `Removed ${whatGoes(result)}. The store went from ${size(before)} to ${size(after)}.`;
    return { json: result, text };
  });
}
