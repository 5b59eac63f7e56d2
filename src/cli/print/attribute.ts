import type { Attributed } from "../../attribution/attribute.js";
import { OWN_METHOD } from "../../attribution/names.js";
import type { Provenance } from "../../logs/predictions.js";
import { modelName } from "../../trajectory/model-name.js";
import { count, lines } from "../../trajectory/words.js";
import { errorLines, spentText, table } from "./format.js";

export function judgeText({ method, model, gold, reason }: Provenance): string {
  if (model === OWN_METHOD)
    return `the command ${JSON.stringify(method)}, ${gold ? "with" : "without"} the gold answer`;
  return `${method} by ${modelName(model)}, ${gold ? "with" : "without"} the gold answer, ${reason ? "with" : "without"} a reason`;
}

export function attributionText(result: Attributed, output: string | undefined, width: number): string {
  const { predictions, provenance, errors, logs } = result;
  const rows = predictions.map(({ file, agent, step, reason, note }) => [
    file,
    agent ?? "-",
    String(step ?? "-"),
    note ?? reason,
  ]);
  const cleared = predictions.filter(({ status }) => status === "none").length;
  const causes = predictions.flatMap(({ status, note }) => (status === "error" && note ? [note] : []));
  const written =
    result.output === null
      ? `${output} holds more predictions than these, and is left as it was. Another -o takes these at no cost.`
      : `Wrote ${output}.`;
  return lines(
    `${table(["file", "agent", "step", "reason"], rows, width)}\n`,
    `Judged ${predictions.length - errors} of ${count(logs, "log")}: ${judgeText(provenance)}.`,
    cleared > 0 && `The judge found no error in ${count(cleared, "log")}.`,
    provenance.unreadable > 0 && `Its reply could not be read for ${count(provenance.unreadable, "log")}.`,
    provenance.trimmed > 0 && `It saw only part of ${count(provenance.trimmed, "log")}, for want of context.`,
    errors > 0 && `${count(errors, "log")} ended in an error, and the same command tries again.`,
    errorLines(causes, "--json"),
    `${written} ${spentText(result, "prediction")}`,
  );
}
