import { repeats } from "../decisive/independence.js";
import type { Sample } from "../decisive/subject.js";
import type { Job } from "../job/job.js";
import { distinctModels } from "../job/model-choice.js";
import { usageOf } from "../replay/step.js";
import { ButforError } from "../trajectory/errors.js";
import { deriveSeed } from "../trajectory/hash.js";
import { firstIdOf, type Run } from "../trajectory/run.js";
import { type ModelRef, type Settings, UNNAMED_MODEL } from "../trajectory/settings.js";
import type { Usage } from "../trajectory/usage.js";

const QUESTION = "Invent a village, and describe it in one sentence of about twenty words.";
/** A cache may expire between two tries, and a sampled model may repeat itself once. */
const TRIES = 5;
const REPEATS = 2;
/** A shorter reply did not take up the question. */
const SHORTEST = 40;

/** Asks in turn, so that a cache has the first answer in time, and at a temperature at which a model has to vary. */
async function varies(
  job: Job,
  model: ModelRef,
  run: Run,
  onUsage: (usage: Usage) => void,
): Promise<boolean | undefined> {
  const replies = new Set<string>();
  for (let attempt = 0; attempt < TRIES; attempt++) {
    // Each run asks anew: the journal's answers for another may be from before a cache was put in front.
    const seed = deriveSeed(job.seed, "variation", firstIdOf(run), attempt);
    const caller = job.models.caller({ model, temperature: 1, scope: run.task.key, seed, keepPrompts: false });
    try {
      const reply = await caller.text([{ role: "user", content: QUESTION }]);
      if (reply.length < SHORTEST) return undefined;
      if (attempt + 1 - replies.add(reply).size === REPEATS) return false;
    } catch (error) {
      if (error instanceof ButforError && error.code !== "input") throw error;
      return undefined;
    } finally {
      onUsage(usageOf(caller.calls));
    }
  }
  return true;
}

/**
 * Asks each of the team's models an open question under several seeds. A team whose every reply is a word or two cannot
 * show in any other way that its server does not sample. Undefined if that cannot be told.
 */
export async function askIfVaries(
  job: Job,
  run: Run,
  { model, agentModels }: Settings,
  onUsage: (usage: Usage) => void = () => {},
): Promise<boolean | undefined> {
  // A program sets its own temperature, and may name its own models.
  const made = run.steps.flatMap(({ calls }) => job.store.journal.findCalls(run.task.key, calls));
  const wasGreedy = made.length > 0 && made.every(({ parameters }) => parameters?.temperature === 0);
  if (wasGreedy && run.settings.temperature !== 0) return false;
  const own = model.id === UNNAMED_MODEL ? made.map((call) => ({ ...model, id: call.model })) : [model];
  const models = distinctModels([...own, ...Object.values(agentModels)]);
  const answers: (boolean | undefined)[] = [];
  for (const one of models) answers.push(await varies(job, one, run, onUsage));
  return answers.includes(false) ? false : (answers.length > 0 && answers.every(Boolean)) || undefined;
}

/** Why these replays of one fork of a run are no samples, if they are none. */
export async function whyNoSamples(
  job: Job,
  run: Run,
  settings: Settings,
  said: readonly Sample["said"][],
): Promise<string | null> {
  if (settings.temperature === 0 || !repeats(said) || (await askIfVaries(job, run, settings)) !== false) return null;
  return (
    "The model gives the same replies for different seeds, so these replays are no samples. " +
    "Turn off any cache in front of it, let its server sample, and use another --seed; or pass --temperature 0."
  );
}
