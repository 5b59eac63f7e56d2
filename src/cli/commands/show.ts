import type { z } from "zod";
import { showRun, showStep } from "../../runs/inspect.js";
import { count } from "../../trajectory/words.js";
import type { Invocation, Report } from "../command.js";
import { runJob } from "../job.js";
import type { showSchema } from "../options.js";
import { runText, stepText } from "../print/runs.js";

export function run(invocation: Invocation<z.output<typeof showSchema>>): Promise<Report> {
  const { request, terminal } = invocation;
  const id = request.run;
  return runJob(invocation, async (job) => {
    if (request.step !== undefined) {
      const step = await showStep(job, id, request.step);
      return { json: step, text: stepText(step) };
    }
    const shown = showRun(job.store, id);
    const labels = shown.labels.map(({ earliest, certified, corrector, steps, method }) => {
      const open = steps.filter(({ verdict }) => verdict === "untested" || verdict === "undecided").length;
      const none = open === 0 ? "no decisive step" : `unknown, with ${count(open, "step")} not settled`;
      const found = earliest ? `step ${earliest.step}, ${earliest.agent}` : none;
      const standing = `${certified ? "" : "not "}certified${method.rule ? "" : " by the old rule: label it again"}`;
      return `Label:   ${found} (${corrector.name}, ${standing})`;
    });
    return { json: shown, text: [runText(shown, terminal.columns), ...labels].join("\n") };
  });
}
