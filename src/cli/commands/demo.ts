import { join } from "node:path";
import { scenarioTasks } from "../../../scenarios/index.js";
import type { Job } from "../../job/job.js";
import { chooseSettings } from "../../job/model-choice.js";
import type { System } from "../../replay/system.js";
import { showRun } from "../../runs/inspect.js";
import { label } from "../../runs/label.js";
import { record } from "../../runs/record.js";
import { ButforError } from "../../trajectory/errors.js";
import type { Label } from "../../trajectory/label.js";
import { formatCost } from "../../trajectory/words.js";
import { writeReport } from "../../viewer/report.js";
import type { Invocation, Report } from "../command.js";
import { exitOf, runJob } from "../job.js";
import { labelText } from "../print/label.js";
import { BUILT_IN_SYSTEMS } from "../systems.js";

const MOST_TASKS = 20;

/** Records until the team fails in a way that one fix can mend. Failing that, the last label stands. */
async function labelledFailure(job: Job, system: System, { flags }: Invocation): Promise<Label | undefined> {
  const settings = chooseSettings(flags);
  let last: Label | undefined;
  for (const task of scenarioTasks("mixed", { count: MOST_TASKS, seed: flags.seed })) {
    const { runs, complete } = await record(job, { system, options: {}, tasks: [task], repeat: 1, settings });
    const [recorded] = runs;
    if (!complete || !recorded)
      throw new ButforError("budget", "The budget ran out. The same command with a larger one goes on.");
    if (recorded.outcome === "error")
      throw new ButforError("fatal", `Run ${recorded.id} ended in an error: ${recorded.stop}`);
    if (recorded.outcome === "success") continue;
    [last] = (await label(job, { runs: [recorded.id], baseUrl: flags.baseUrl })).labels;
    if (last?.earliest || !last?.complete) break;
  }
  return last;
}

export function run(invocation: Invocation): Promise<Report> {
  const work = async (job: Job): Promise<Report> => {
    const labels: Label[] = [];
    const texts: string[] = [];
    for (const system of BUILT_IN_SYSTEMS) {
      const found = await labelledFailure(job, system, invocation);
      if (found) labels.push(found);
      texts.push(
        found
          ? labelText(found, showRun(job.store, found.run), invocation.terminal.columns)
          : `${system.name} solved all ${MOST_TASKS} tasks, so there is nothing to label.`,
      );
    }
    const { store } = invocation.flags;
    const { report } = await writeReport(job, { runs: labels.map(({ run }) => run), output: join(store, "demo.html") });
    const result = { labels, report, complete: labels.every(({ complete }) => complete), cost: job.models.cost() };
    const closing = [
      `Spent ${formatCost(result.cost)}. The runs are in ${store}: try "butfor list", or edit them with "butfor view".`,
      `Report: ${report}`,
    ].join("\n");
    return { json: result, text: [...texts, closing].join("\n\n"), exit: exitOf(result, 0) };
  };
  return runJob(invocation, work, { createStore: true });
}
