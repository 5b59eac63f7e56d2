import type { ShownRun, ShownStep, StepDetail } from "../../runs/inspect.js";
import type { RunSummary } from "../../runs/summary.js";
import { speakerOf } from "../../trajectory/log.js";
import { modelName } from "../../trajectory/model-name.js";
import { count, lines } from "../../trajectory/words.js";
import { clip, errorLines, indent, table } from "./format.js";

export function runTable(runs: readonly RunSummary[], width: number): string {
  const rows = runs.map((run) => [
    run.id,
    run.system,
    clip(run.task, 24),
    modelName(run.model),
    run.flags.length > 0 ? `${run.outcome}*` : run.outcome,
    String(run.length),
    run.answer ?? `(${run.stop})`,
  ]);
  const flags = [...new Set(runs.flatMap((run) => run.flags))];
  const errors = runs.filter((run) => run.outcome === "error").map((run) => run.stop);
  return lines(
    table(["run", "system", "task", "model", "outcome", "steps", "answer"], rows, width),
    flags.length > 0 && `* flagged: ${flags.join(", ")}`,
    errorLines(errors, "butfor show RUN"),
  );
}

export function outcomeCounts(runs: readonly RunSummary[]): string {
  const of = (outcome: string): number => runs.filter((run) => run.outcome === outcome).length;
  return `${of("success")} succeeded, ${of("failure")} failed, ${of("error")} ended in an error`;
}

function gist(step: ShownStep): string {
  if (step.invalid !== undefined) return `no valid action: ${step.invalid}`;
  const said =
    step.log.findLast((entry) => entry.role.includes("->")) ??
    step.log.findLast(({ role }) => role === step.agent) ??
    step.log.at(-1);
  return said?.content ?? JSON.stringify(step.action);
}

export function runText(run: ShownRun, width: number): string {
  const rows = run.steps.map((step) => [
    String(step.step),
    step.agent,
    step.turn,
    step.editable ? "yes" : "no",
    gist(step),
  ]);
  return lines(
    `Run ${run.id}: ${run.system} on task ${run.task}, with ${modelName(run.model)}`,
    run.fork && `A replay of ${run.fork.parent} from step ${run.fork.step}`,
    run.substitutions && ["Rebuilt from a log. Substituted:", ...run.substitutions.map((item) => `  - ${item}`)],
    `Question: ${run.question}`,
    "",
    table(["step", "agent", "turn", "editable", "what happened"], rows, width),
    "",
    `Outcome: ${run.outcome} (${run.stop})`,
    `Answer:  ${run.answer ?? "none"}`,
    `Gold:    ${run.gold}`,
    run.flags.length > 0 && `Flags:   ${run.flags.join(", ")}`,
  );
}

export function stepText(step: StepDetail): string {
  const calls = step.calls.flatMap((call, index) => [
    `Call ${index + 1} to ${modelName(call.model)}, ${count(call.inputTokens + call.outputTokens, "token")}`,
    ...call.sent.map((message) => indent(`[${message.role}]\n${indent(message.content)}`)),
    indent(`[reply]\n${indent(call.reply)}`),
    call.flags.length > 0 && indent(`Flags: ${call.flags.join(", ")}`),
    "",
  ]);
  const action = step.invalid === undefined ? JSON.stringify(step.action, null, 2) : `none: ${step.invalid}`;
  return lines(
    `Step ${step.step} of run ${step.run}: ${step.agent}, ${step.turn}${step.editable ? "" : " (not editable)"}`,
    "",
    calls,
    step.editable && ["Action", indent(action), ""],
    step.log.map((entry) => `Printed by ${speakerOf(entry)}\n${indent(entry.content)}\n`),
  ).trimEnd();
}
