import type { z } from "zod";
import { loadFaults } from "../../intervention/faults/catalogue.js";
import type { FaultChoice } from "../../intervention/faults/choice.js";
import { modelRef } from "../../job/model-choice.js";
import type { Recording } from "../../replay/record.js";
import type { LabelChoice } from "../../runs/label-plan.js";
import type { labellingSchema } from "../../runs/options.js";
import { hashOfModule } from "../../scoring/user-scorer.js";
import { refuse } from "../../trajectory/errors.js";
import { digest, hashContent } from "../../trajectory/hash.js";
import type { JsonObject } from "../../trajectory/json.js";
import { type Method, methodOf } from "../../trajectory/label.js";
import type { Settings } from "../../trajectory/settings.js";
import type { Task } from "../../trajectory/task.js";
import type { GenerateOptions } from "../options.js";
import { portableModel, portableScorer, portableSettings } from "./portable.js";

/** Tasks without end, made as they are needed. The same name and index must give the same task. */
export interface TaskSupply {
  name: string;
  at(index: number): Task;
}

/** The options, with their files read. */
export interface GenerateRequest extends Omit<GenerateOptions, keyof LabelChoice | "system" | "tasks" | "inject"> {
  /** They take turns, and each gets every task. */
  systems: readonly Pick<Recording, "system" | "path" | "options">[];
  tasks: readonly Task[] | TaskSupply;
  settings: Settings;
  labelling: z.output<typeof labellingSchema>;
  inject?: FaultChoice | undefined;
}

/** Every task of a list, or the first of an endless supply. */
export const knownTasks = ({ tasks }: GenerateRequest): readonly Task[] => ("name" in tasks ? [tasks.at(0)] : tasks);

/** Only certified labels are counted, so a method that certifies nothing would spend without end. */
export function checkedMethod({ labelling, settings }: GenerateRequest): Method {
  const method = methodOf(labelling);
  const uncertain = "cannot certify a label, and only certified labels count toward --count.";
  if (method.search === "fast") refuse(`--search fast ${uncertain} Use earliest or all.`);
  if (method.test === "single") refuse(`--test single ${uncertain} Use sequential.`);
  if (settings.temperature === 0) refuse(`Replays at temperature 0 ${uncertain} Raise --temperature.`);
  return method;
}

function hashOfTask({ id, question, gold, scorer, files, pages, metadata }: Task): string {
  const hashes = Object.entries(files).map(([path, content]) => [path, hashContent(content)]);
  return digest(id, question, gold, portableScorer(scorer), Object.fromEntries(hashes), pages, metadata);
}

/** Checks the request, and returns all that decides what its dataset holds. */
export async function recipeOf(seed: number, request: GenerateRequest, method: Method): Promise<JsonObject> {
  const { systems, tasks, settings, labelling, inject } = request;
  if (new Set(systems.map(({ system }) => system.name)).size < systems.length) refuse("Name each system once.");
  for (const { system, options } of systems) system.driver().checkOptions(options);
  const hashes = knownTasks(request).map(hashOfTask);
  if (hashes.length === 0) refuse("There are no tasks. Give at least one.");
  if (new Set(hashes).size < hashes.length) refuse("A task is listed twice. Give each task an id of its own.");
  const { corrector, correctorModel, gold } = labelling;
  const model = modelRef(correctorModel ?? settings.model.id, settings.model);
  const recipe = {
    command: inject ? "generate --inject" : "generate",
    systems: systems.map(({ system: { name, version }, options }) => ({ name, version, options })),
    tasks: { ...("name" in tasks ? { pack: tasks.name } : { count: tasks.length }), hash: digest(hashes) },
    seed,
    ...portableSettings(settings),
    method,
    corrector: { name: corrector, model: portableModel(model), gold },
    faults: inject && {
      names: (await loadFaults(inject)).map(({ name }) => name),
      hash: digest(inject.extra, inject.module && hashOfModule(inject.module)),
    },
    inputs: request.inputs ?? false,
    maxLabelCalls: labelling.maxLabelCalls,
    ...(request.keepFlagged && { keepFlagged: true }),
  };
  return JSON.parse(JSON.stringify(recipe));
}
