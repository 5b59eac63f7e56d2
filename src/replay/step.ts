import { type Caller, usageOfCalls } from "../models/contracts.js";
import type { StoredTask } from "../store/tasks.js";
import type { ModelRef, Settings } from "../trajectory/settings.js";
import type { Usage } from "../trajectory/usage.js";
import type { Services } from "./services.js";

/** What stays the same for all of a run's own steps. */
export interface Setup {
  readonly engine: Services;
  readonly task: StoredTask;
  readonly settings: Settings;
  readonly environment: string;
  readonly seed: number;
  readonly keepPrompts: boolean;
  /** Use only the journal and the frozen world. */
  readonly offline: boolean;
  /** The calls of the stored run that is being repeated offline. */
  readonly recorded?: readonly string[];
  /** Of its model calls. */
  readonly priority?: number;
}

export function callerFor(setup: Setup, agent: string, seed: number, model: ModelRef | undefined): Caller {
  const { settings } = setup;
  return setup.engine.models.caller({
    model: model ?? (Object.hasOwn(settings.agentModels, agent) ? settings.agentModels[agent] : null) ?? settings.model,
    temperature: settings.temperature,
    scope: setup.task.key,
    seed,
    keepPrompts: setup.keepPrompts,
    journalOnly: setup.offline,
    recorded: setup.recorded,
    priority: setup.priority,
    claimed: true,
  });
}

export function usageOf(calls: Caller["calls"]): Usage {
  return usageOfCalls(calls.map(({ call }) => call));
}
