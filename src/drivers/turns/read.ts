import type { Course, Reading } from "../../replay/driver.js";
import { advance, type Position, seal } from "../../replay/position.js";
import { MISSING_ATTACHMENT } from "../../replay/rebuild.js";
import { asksForMissingWeb, MISSING_WEB } from "../../replay/web-need.js";
import { describeIssues } from "../../trajectory/errors.js";
import type { LogEntry } from "../../trajectory/log.js";
import type { Step, StoredUpdate } from "../../trajectory/run.js";
import { sumUsage } from "../../trajectory/usage.js";
import { begin, endingAt } from "./restore.js";
import { apply, turnOf } from "./step.js";
import { isDecision, type Logs, type RebuiltStep, type System, schemaOf } from "./system.js";

/** Why the system could not have taken the step from there. */
function problemOf(system: System, { state }: Position, { turn: name, action }: RebuiltStep<object>): string | null {
  if (system.next(state) !== name) return `it is not ${system.name}'s next turn`;
  const turn = turnOf(system, name);
  const parsed = isDecision(turn) ? schemaOf(turn, state).safeParse(action) : undefined;
  return parsed?.error ? describeIssues(parsed.error) : null;
}

/** Has the system read a log, with the log's own observations. It runs no tool and no model. */
export async function readCourse(
  system: System,
  logs: Logs<object>,
  reading: Reading,
): Promise<Course | { notReplayable: string }> {
  const { log, task, settings, environment, missingFiles } = reading;
  const read = logs.read(log);
  if ("notReplayable" in read) return read;

  const start = begin(system, task, read.options, environment);
  const steps: Step[] = [];
  const stepsOfEntry = log.history.map((): number[] => []);
  let position = start;
  for (const [index, rebuilt] of read.steps(start.state).entries()) {
    const problem = problemOf(system, position, rebuilt);
    const place = rebuilt.entries.length > 0 ? `Entry ${rebuilt.entries[0]}` : `Step ${index}`;
    if (problem) return { notReplayable: `${place} gives no valid ${rebuilt.turn} step: ${problem}.` };
    const { state } = position;
    const turn = turnOf(system, rebuilt.turn);
    const change = { update: seal(rebuilt.update) as StoredUpdate, files: {} };
    const noWeb = await asksForMissingWeb({ settings: settings.world, pages: task.pages }, (world) =>
      apply(turn, state, rebuilt.action, world),
    );
    position = advance(position, change);
    for (const entry of rebuilt.entries) stepsOfEntry[entry]?.push(index);
    steps.push({
      step: index,
      turn: rebuilt.turn,
      agent: turn.agent(state),
      editable: isDecision(turn),
      action: seal(rebuilt.action),
      ...change,
      log: seal(rebuilt.log ?? []) as LogEntry[],
      calls: [],
      usage: sumUsage([]),
      flags: [
        ...(index === 0 ? missingFiles.map((name) => MISSING_ATTACHMENT + name) : []),
        ...(noWeb ? [MISSING_WEB] : []),
      ],
      hash: position.hash,
    });
  }
  if (steps.length === 0) return { notReplayable: "The log ends before the team's first step." };
  const { options, substitutions } = read;
  const ending = endingAt(system, position);
  return { options, substitutions, environment, startHash: start.hash, steps, stepsOfEntry, ending };
}
