import { z } from "zod";
import { NotRestored } from "../../replay/driver.js";
import type { StoredTask } from "../../store/tasks.js";
import { digest } from "../../trajectory/hash.js";
import type { JsonObject } from "../../trajectory/json.js";
import type { Run, Step } from "../../trajectory/run.js";
import type { Usage } from "../../trajectory/usage.js";
import { actionOf } from "./action.js";
import { logsOf, type Turn } from "./log.js";
import { deltaSchema, Tape } from "./tape.js";
import { type Request, replySchema } from "./wire/request.js";

export const TURN = "reply";

/** One model call, answered. Calls are numbered in the order of their answers. */
export interface Answered extends Turn {
  /** The request, as it is stored and matched. */
  json: string;
  /** How many calls had been answered when it arrived. */
  after: number;
  calls: string[];
  usage: Usage;
  flags: string[];
}

/** A stored run's calls. */
export interface Recorded {
  run: Run;
  answered: readonly Answered[];
  tape: Tape;
}

const keptSchema = z.object({ request: deltaSchema, reply: replySchema, after: z.int() });

export const startHashOf = ({ question, files }: StoredTask): string => digest("program", question, files);

const hashOf = (before: string, { agent, action, update, log, files }: Omit<Step, "hash">): string =>
  digest(before, agent, action, update, log, files);

/** The steps of the calls from `from` on, in a recording or in a branch of `parent`. */
export function stepsOf(
  task: StoredTask,
  answered: readonly Answered[],
  from: number,
  parent: Recorded | undefined,
  flagsIn: (result: string) => string[],
): Step[] {
  const tape = parent?.tape.upTo(from) ?? new Tape();
  const logs = logsOf(answered);
  let hash = parent?.run.steps[from - 1]?.hash ?? startHashOf(task);
  return answered.slice(from).map(({ agent, request, reply, json, after, calls, usage, flags }, index) => {
    const log = logs[from + index] ?? [];
    const met = log.slice(1).flatMap(({ content }) => flagsIn(content));
    const step = {
      step: from + index,
      turn: TURN,
      agent,
      editable: true,
      action: actionOf(request, reply),
      update: { set: { request: tape.write(json), reply, after } as JsonObject },
      log,
      files: {},
      calls,
      usage,
      flags: [...new Set([...flags, ...met])].sort(),
    };
    hash = hashOf(hash, step);
    return { ...step, hash };
  });
}

export function readSteps(run: Run, task: StoredTask): Recorded {
  const altered = (place: string): Error => new NotRestored(run, place, "The store was altered.");
  let hash = startHashOf(task);
  if (hash !== run.startHash) throw altered("its start");
  const tape = new Tape();
  const answered = run.steps.map((step): Answered => {
    hash = hashOf(hash, step);
    const kept = keptSchema.safeParse(step.update.set).data;
    if (hash !== step.hash || !kept) throw altered(`step ${step.step}`);
    tape.read(kept.request);
    return {
      ...step,
      reply: kept.reply,
      after: kept.after,
      // Spelt out only on demand: together they are quadratic in the run's length.
      get json() {
        return tape.textAt(step.step);
      },
      get request(): Request {
        return JSON.parse(this.json);
      },
    };
  });
  return { run, answered, tape };
}
