import type { z } from "zod";
import { listRuns } from "../../runs/inspect.js";
import { openStore } from "../../store/store.js";
import { count } from "../../trajectory/words.js";
import type { Invocation, Report } from "../command.js";
import type { listSchema } from "../options.js";
import { outcomeCounts, runTable } from "../print/runs.js";

export async function run({ request, flags, terminal }: Invocation<z.output<typeof listSchema>>): Promise<Report> {
  const store = openStore(flags.store, { create: false });
  try {
    const runs = listRuns(store, request);
    const none = `No such runs in ${flags.store}. "butfor record" and "butfor demo" make some.`;
    // Counts by outcome would say of a filtered list that no run had another.
    const total = request.outcome ? count(runs.length, "run") : outcomeCounts(runs);
    return {
      json: { runs },
      text: runs.length === 0 ? none : `${runTable(runs, terminal.columns)}\n\n${total}.`,
    };
  } finally {
    store.close();
  }
}
