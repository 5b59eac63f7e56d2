import { statSync } from "node:fs";
import { requireConsent } from "../replay/consent.js";
import type { Restored } from "../replay/restore.js";
import { checkScorerIsSame, loadUserScorer } from "../scoring/user-scorer.js";
import { Consent } from "../store/consent.js";
import { messageOf, parseInput, refuse } from "../trajectory/errors.js";
import { modelOf, type SystemRef } from "../trajectory/run.js";
import { type ModelRef, type Settings, settingsSchema, UNNAMED_MODEL } from "../trajectory/settings.js";
import type { Task } from "../trajectory/task.js";
import type { Job } from "./job.js";
import type { ModelChoice, SettingsChoice, Team } from "./options.js";

export type { ModelChoice };

/** A run, whether or not it has been restored. */
export type Stored = Pick<Restored, "run" | "task">;

const providerOf = (id: string): string => id.split(":", 1)[0] ?? id;

/**
 * A model that works beside the team's, under the same limit on replies. `provider:name@URL` has an address of its
 * own; any other shares the team's, if it has the same provider.
 */
export function modelRef(name: string, team: ModelRef): ModelRef {
  const [, id = name, own] = /^(.+?)@(https?:\/\/.*)$/s.exec(name) ?? [];
  const baseUrl = own ?? (providerOf(team.id) === providerOf(id) ? team.baseUrl : undefined);
  const { maxOutputTokens } = team;
  return { id, ...(baseUrl !== undefined && { baseUrl }), ...(maxOutputTokens !== undefined && { maxOutputTokens }) };
}

export const modelIfNamed = (name: string | undefined, team: ModelRef): ModelRef | undefined =>
  name === undefined ? undefined : modelRef(name, team);

export function teamModel(name: string, { baseUrl, maxOutputTokens }: ModelChoice): ModelRef {
  return modelRef(name, { id: name, baseUrl, maxOutputTokens });
}

function agentModels(choice: ModelChoice, team: ModelRef): Settings["agentModels"] {
  return Object.fromEntries(
    Object.entries(choice.agentModels ?? {}).map(([agent, name]) => [agent, modelRef(name, team)]),
  );
}

/** The settings of a new run. */
export function chooseSettings({ world, ...choice }: SettingsChoice, teams: readonly Team[] = []): Settings {
  const asNamed = choice.model === undefined && teams.some(({ system }) => system.program);
  if (asNamed && !teams.every(({ system }) => system.program))
    refuse("Name one model for all the systems, with --model.");
  if (choice.baseUrl !== undefined && choice.model === undefined && !asNamed) {
    refuse("--base-url names a server, but not its model. Add --model openai:NAME.");
  }
  const model = asNamed ? { ...teamModel(UNNAMED_MODEL, choice), asNamed } : teamModel(choice.model ?? "sim", choice);
  const beside = (name: string | undefined): ModelRef | undefined =>
    name === undefined ? name : modelRef(name, model);
  const settings = {
    model,
    agentModels: agentModels(choice, model),
    temperature: choice.temperature,
    world: { ...world, embeddingModel: beside(world?.embeddingModel), visionModel: beside(world?.visionModel) },
  };
  return parseInput(settingsSchema, settings, "A setting");
}

/** The run, set to be replayed as chosen. A new address for its model is also that of the models served beside it. */
export function withChoice<Own extends Stored>(
  restored: Own,
  choice: ModelChoice,
): { restored: Own; settings: Settings } {
  const recorded = restored.run.settings;
  const own = modelOf(restored.run);
  const named = teamModel(choice.model ?? own.id, choice);
  const same = named.id === own.id;
  const { asNamed: _, ...forAll } = own;
  const model = same ? { ...(choice.model === undefined ? own : forAll), ...named } : named;
  const servedBeside = (ref: ModelRef): boolean =>
    same && ref.baseUrl === recorded.model.baseUrl && providerOf(ref.id) === providerOf(model.id);
  const moved = (ref: ModelRef): ModelRef =>
    servedBeside(ref) && model.baseUrl !== undefined ? { ...ref, baseUrl: model.baseUrl } : ref;
  const { embeddingModel, visionModel } = recorded.world;
  const kept = Object.entries(recorded.agentModels).map(([agent, ref]) => [agent, moved(ref)] as const);
  const settings: Settings = {
    ...recorded,
    model,
    agentModels: { ...Object.fromEntries(kept), ...agentModels(choice, model) },
    temperature: choice.temperature ?? recorded.temperature,
    world: {
      ...recorded.world,
      ...(embeddingModel && { embeddingModel: moved(embeddingModel) }),
      ...(visionModel && { visionModel: moved(visionModel) }),
    },
  };
  const { task } = restored;
  const scorer = task.scorer.name === "judge" ? { ...task.scorer, model: moved(task.scorer.model) } : task.scorer;
  return { restored: { ...restored, task: { ...task, scorer } }, settings };
}

export function modelsOf(settings: Settings, tasks: readonly Pick<Task, "scorer">[]): ModelRef[] {
  const { embeddingModel, visionModel } = settings.world;
  const judges = tasks.map(({ scorer }) => (scorer.name === "judge" ? scorer.model : undefined));
  const all = [settings.model, ...Object.values(settings.agentModels), embeddingModel, visionModel, ...judges];
  return distinctModels(all.filter((model) => model !== undefined).filter(({ id }) => id !== UNNAMED_MODEL));
}

export function distinctModels(models: readonly ModelRef[]): ModelRef[] {
  return [...new Map(models.map((model) => [`${model.id}@${model.baseUrl}`, model])).values()];
}

/** Finds out what cannot work before a token is spent. Returns what the team is told about its sandbox. */
export async function prepare(
  job: Job,
  settings: Settings,
  models: readonly ModelRef[],
  systems: readonly Pick<SystemRef, "options">[],
): Promise<string> {
  for (const model of models) await job.models.prepare(model);
  // A program brings its own.
  const usesOurs = systems.some(({ options }) => !Array.isArray(options.command));
  if (usesOurs && settings.world.web === "live" && settings.world.search === undefined) {
    const message =
      "The live web has no search engine, so agents that search will fail. Name one with --search-provider.";
    job.emit({ type: "warning", message });
  }
  return job.worlds.prepare(settings.world);
}

/** As much of `prepareReplays` as runs no code and contacts no address that the store names. */
async function checkWithoutUsing(job: Job, restored: Stored, settings: Settings): Promise<void> {
  const { scorer } = restored.task;
  if (scorer.name === "module" && statSync(scorer.path, { throwIfNoEntry: false })?.isFile()) checkScorerIsSame(scorer);
  for (const model of modelsOf(settings, [restored.task])) if (!model.baseUrl) await job.models.prepare(model);
  try {
    requireConsent({ ...job, consent: new Consent() }, restored, settings);
  } catch (error) {
    job.emit({ type: "warning", message: messageOf(error) });
  }
}

export async function prepareReplays(job: Job, restored: Stored, settings: Settings): Promise<void> {
  const { scorer } = restored.task;
  if (job.consent.reading) return checkWithoutUsing(job, restored, settings);
  requireConsent(job, restored, settings);
  if (scorer.name === "module") await loadUserScorer(scorer);
  const environment = await prepare(job, settings, modelsOf(settings, [restored.task]), [restored.run.system]);
  if (environment === restored.run.environment) return;
  const message = `The sandbox is not as it was when run ${restored.run.id} was recorded, so new code may behave differently.`;
  job.emit({ type: "warning", message });
}
