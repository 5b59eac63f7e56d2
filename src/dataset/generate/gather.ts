import type { Job } from "../../job/job.js";
import type { Caller, Models } from "../../models/contracts.js";
import { scoreRun } from "../../replay/outcome.js";
import { type Restored, restore } from "../../replay/restore.js";
import { ButforError } from "../../trajectory/errors.js";
import { digest } from "../../trajectory/hash.js";
import type { Json, JsonObject } from "../../trajectory/json.js";
import { armsOf, type Label } from "../../trajectory/label.js";
import type { Run } from "../../trajectory/run.js";
import { NotFrozen, type WorldStore } from "../../world/contracts.js";
import { createWorlds } from "../../world/worlds.js";
import type { Failure, Replay } from "../folder/format.js";
import { portableLabel, portableRun, portableScorer, portableSettings } from "./portable.js";
import { decisiveInputsOf, inputsOf, teamLogOf } from "./team-log.js";

export const hashOfAction = (action: Json | undefined): string => digest(action).slice(0, 16);

function replayOf({ id, fork, steps, decisions, answer, outcome }: Run): Replay {
  if (!fork) throw new ButforError("fatal", `The store is damaged: a label counts run ${id}, which is no replay.`);
  const { step, sample, intervention } = fork;
  const action = hashOfAction(steps[step]?.action);
  return { id, step, kind: intervention.kind, action, sample, decisions, answer, outcome };
}

/** An unknown replay proves nothing, and may have ended otherwise since. */
export function countedBy(label: Label): Set<string> {
  return new Set(armsOf(label).flatMap(({ runs, unknown }) => runs.filter((id) => !unknown?.includes(id))));
}

async function judgesReplies(
  job: Job,
  { task }: Restored,
  answers: readonly (string | null)[],
): Promise<Failure["judged"]> {
  const judged: Failure["judged"] = [];
  for (const answer of task.scorer.name === "judge" ? new Set(answers) : []) {
    let judge: Caller | undefined;
    const caller: Models["caller"] = (options) => {
      judge = job.models.caller(options);
      return judge;
    };
    await scoreRun({ engine: { ...job, models: { ...job.models, caller } }, task, offline: true }, answer);
    if (answer !== null && judge) judged.push({ answer, replies: judge.calls.map(({ call }) => call.reply) });
  }
  return judged;
}

/** An offline world gives the same results again. What the live web showed is found by applying each action anew. */
async function frozenFor(job: Job, { run, task, redo }: Restored, blobs: Set<string>): Promise<JsonObject> {
  const frozen: JsonObject = {};
  if (run.settings.world.web !== "live") return frozen;
  const { contents } = job.store;
  if (!redo) {
    // With no system to ask, the run's own cannot be told from the rest of its task's.
    const all = contents.allFrozen(task.key);
    for (const hash of all.blobs) blobs.add(hash);
    return all.frozen;
  }
  const store: WorldStore = {
    saveBlob: (scope, content) => contents.saveBlob(scope, content),
    freeze: (_scope, _key, result) => result,
    loadBlob(hash) {
      blobs.add(hash);
      return contents.loadBlob(hash);
    },
    findFrozen(scope, key) {
      const result = contents.findFrozen(scope, key);
      // Producing it could mean running the store's code.
      if (result === undefined) throw new NotFrozen("It was never kept.");
      frozen[key] = result;
      return result;
    },
  };
  const engine = { ...job, worlds: createWorlds({ ...job, store }) };
  const { settings, seed, environment } = run;
  const setup = { engine, task, settings, seed, environment, keepPrompts: false, offline: true };
  try {
    for (const step of run.steps) {
      await redo(setup, step.step).catch((error: unknown) => {
        // Passing trouble on the web was never kept.
        if (!(error instanceof NotFrozen)) throw error;
      });
    }
  } finally {
    await engine.worlds.close();
  }
  return frozen;
}

export interface Gathering extends Pick<Failure, "injection" | "effort"> {
  run: Run;
  label: Label;
  inputs: boolean;
}

/** Takes a labelled run and its proof out of the store. It calls no model. */
export async function gather(job: Job, { run, label, inputs, ...rest }: Gathering): Promise<Omit<Failure, "file">> {
  const restored = await restore(job, run);
  const { key: _, firstKey: _first, ...task } = restored.task;
  let settings = run.settings;
  const replays = [...countedBy(label)].map((id) => {
    const replay = job.store.runs.load(id);
    settings = replay.settings;
    return replayOf(replay);
  });
  const files = [task.files, ...run.steps.map((step) => step.files)].flatMap((changes) => Object.entries(changes));
  const blobs = new Set(files.flatMap(([path, hash]) => (hash && !path.endsWith("/") ? [hash] : [])));
  const frozen = await frozenFor(job, restored, blobs);
  return {
    kind: "failure",
    task: { ...task, scorer: portableScorer(task.scorer) },
    contents: Object.fromEntries(
      [...blobs].sort().map((it) => [it, job.store.contents.loadBlob(it).toString("base64")]),
    ),
    frozen,
    run: portableRun(run),
    inputs: inputs ? await inputsOf(restored, job.signal) : null,
    ...(!inputs && { decisiveInputs: decisiveInputsOf(restored, label) }),
    log: teamLogOf(restored),
    label: portableLabel(label),
    replaySettings: portableSettings(settings),
    replays,
    judged: await judgesReplies(job, restored, [run.answer, ...replays.map(({ answer }) => answer)]),
    ...rest,
  };
}
