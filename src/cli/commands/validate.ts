import { existsSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { agreementReport } from "../../logs/annotations/agreement.js";
import { gatherLogs } from "../../logs/gather.js";
import { refuse } from "../../trajectory/errors.js";
import { sumCosts } from "../../trajectory/usage.js";
import { surroundingsSchema } from "../../validate/options.js";
import { annotate } from "../../validate/validate.js";
import { validateWorkflow } from "../../validate/workflows.js";
import type { Invocation, Report } from "../command.js";
import { exitOf, runWorkflow } from "../job.js";
import type { validateFlags } from "../options.js";
import { agreementText, validationText } from "../print/validate.js";
import { withBuiltIn } from "../systems.js";
import { warningsTo } from "../terminal.js";

type Request = z.output<typeof validateFlags>;

const isRunId = (operand: string): boolean => /^[0-9a-f]{1,16}$/.test(operand) && !existsSync(operand);

async function compare({ request, terminal }: Invocation<Request>): Promise<Report> {
  if (request.output !== undefined || request.dryRun)
    refuse("Logs are replayed only with a model. Name one with --model.");
  const { logs, unreadable } = await gatherLogs(request.logs, warningsTo(terminal));
  const agreement = agreementReport(await annotate(logs, request, warningsTo(terminal)));
  return {
    json: { agreement, unreadable, cost: sumCosts([]) },
    text: `${agreementText(agreement, terminal.columns)}\n\nNothing was replayed. To test the labels, name a model with --model.`,
  };
}

export function run(invocation: Invocation<Request>): Promise<Report> {
  const { request, flags, typed, terminal } = invocation;
  const { logs: operands, output = join(flags.store, "corrections.csv") } = request;
  const ofRuns = operands.every(isRunId);
  if (!ofRuns && operands.some(isRunId)) refuse("Name either logs or stored runs, not both.");
  if (request.stepBase !== undefined && !request.annotations) {
    refuse("--step-base is for --annotations. A log's own label always counts from 0.");
  }
  if (!ofRuns && request.model === undefined) return compare(invocation);
  const [misplaced] = ["system", ...surroundingsSchema.keyof().options].flatMap((name) => typed.get(name) ?? []);
  if (ofRuns && misplaced) refuse(`A stored run keeps its own system, world and scorer. Drop ${misplaced}.`);
  // A world from the environment's variables is not meant for this command in particular.
  const source = ofRuns
    ? { runs: operands, logs: undefined, world: undefined }
    : { system: withBuiltIn(request.system) };
  return runWorkflow({ ...invocation, request: { ...request, ...source, output } }, validateWorkflow, (result) => ({
    json: { ...result, output },
    text: validationText(result, output, terminal.columns),
    exit: exitOf(result, result.errors),
  }));
}
