import type { z } from "zod";
import type { Call } from "../models/contracts.js";
import type { StoredTask } from "../store/tasks.js";
import { ButforError } from "../trajectory/errors.js";
import type { JsonObject } from "../trajectory/json.js";
import type { LogSubset, TeamLog } from "../trajectory/log.js";
import type { Message } from "../trajectory/message.js";
import type { Intervention, Run, Step } from "../trajectory/run.js";
import type { Settings } from "../trajectory/settings.js";
import type { Workspace } from "../world/contracts.js";
import type { World } from "../world/world.js";
import type { Services } from "./services.js";
import type { Setup } from "./step.js";

/** All that the engine knows of a kind of system. Ids, seeds, scoring and storing are the engine's. */
export interface Driver {
  /** The names of its turns, unless only running tells. */
  readonly turns?: readonly string[];
  /** If it has a log format of its own. */
  readonly subset?: LogSubset | undefined;
  /** Throws an `input` error for options that the system does not take. */
  checkOptions(options: JsonObject): void;
  /** A hash of as much of the system's code as can be found. It is stored with each run, and is in no id. */
  fingerprint(): string | undefined;
  record(setup: Setup, options: JsonObject): Promise<Played & Pick<Run, "startHash">>;
  /** It calls no model and no tool. A run that is not what its hashes say throws `NotRestored`. */
  open(engine: Services, run: Run, task: StoredTask): Promise<Opened>;
  /** The steps behind a log, with the log's own observations. It calls no model and no tool. */
  readonly read?: ((reading: Reading) => Promise<Course | { notReplayable: string }>) | undefined;
}

export class NotRestored extends ButforError {
  /** The first that differs, such as "step 3". */
  readonly place: string;

  constructor(run: Run, place: string, cause: string) {
    super("fatal", `Run ${run.id} does not restore: ${place} differs from the recording. ${cause}`);
    this.place = place;
  }
}

/** A stored run, ready to be forked. Its members do not use `this`. */
export interface Opened {
  /** How the run ended, or null if its team would go on, as after a log that stops early. */
  ending(): Ending | null;
  /** Only for an editable step. */
  choice(step: number): Choice;
  /** Plays on from just before a step. A `retake` at `run.length` takes the run up at its end. */
  fork(setup: Setup, step: number, intervention: Intervention): Promise<Played>;
  /**
   * The first place, in the run's own steps, at which the system as it is now does not do what was recorded, such as
   * "step 3 (Writer) sends another prompt". `setup` is offline.
   */
  change(setup: Setup): Promise<string | null>;
  /**
   * For a system that can be proved only by running it: does so on the run's own replies, and says how it went
   * otherwise, if it did. It calls no model.
   */
  repeat?(setup: Setup): Promise<string | null>;
  /** The run in the system's own log format. Without one, a log has an entry a step. */
  log?(): WrittenLog | undefined;
  /** What a step's model calls were sent, if the driver did not have it stored. `setup` is offline. */
  exchanges?(setup: Setup, step: number): Promise<readonly Exchange[]>;
  /** Carries out a step's recorded action again, for real. */
  redo?(setup: Setup, step: number): Promise<Step>;
  /** Carries it out on the given world, only to see what it asks for. It calls no model. */
  probe?(step: number, open: (workspace: Workspace) => World): Promise<void>;
}

export interface Ending {
  stop: string;
  answer: string | null;
  /** Z by the system's own check, in place of the task's scorer. */
  verdict?: { score: number; success: boolean };
}

/** What a system did, from its start or from a fork. */
export interface Played {
  /** Without the ones that it inherited. */
  steps: readonly Step[];
  /** How many actions were sampled. With none, the outcome is taken to be exact. */
  decisions: number;
  servedBy: readonly string[];
  /** A `ButforError` is thrown instead. */
  end: Ending | { error: string };
}

/** What the agent saw, and which actions were open to it. */
export interface Choice {
  view: Message[];
  schema: z.ZodType<unknown>;
  /** What the author of a valid action may not have meant, if anything. */
  caution?(action: unknown): string | undefined;
}

export interface Exchange {
  call: Call;
  sent: readonly Message[];
}

export interface WrittenLog extends TeamLog {
  /** For each step, the entry that holds its decision, or null if the format has none. */
  readonly entryOfStep: readonly (number | null)[];
}

export interface Reading {
  log: TeamLog & { question: string };
  task: StoredTask;
  settings: Settings;
  /** What the team is told about its sandbox. */
  environment: string;
  missingFiles: readonly string[];
}

/** What the team did in a log, as steps that restore. */
export interface Course extends Pick<Run, "steps" | "environment" | "startHash"> {
  options: JsonObject;
  /** Null if the log stops before its team would. */
  ending: Ending | null;
  /** For each entry of the log, the steps that it came from. */
  stepsOfEntry: number[][];
  /** What the log lacks and was made up. */
  substitutions: readonly string[];
  /** Besides the log, what the steps were read from. */
  evidence?: string;
}
