import { resolve } from "node:path";
import { isModulePath } from "../../files/load-module.js";
import { readValueFile } from "../../files/value-file.js";
import type { FaultChoice } from "../../intervention/faults/choice.js";
import type { Job } from "../../job/job.js";
import { chooseSettings } from "../../job/model-choice.js";
import type { Workflow } from "../../job/workflow.js";
import { chooseTasks } from "../../runs/choose-tasks.js";
import { labellingSchema } from "../../runs/options.js";
import { systemOptions } from "../../runs/record.js";
import { deriveSeed } from "../../trajectory/hash.js";
import type { ModelRef } from "../../trajectory/settings.js";
import type { Task } from "../../trajectory/task.js";
import { type GenerateOptions, generateSchema } from "../options.js";
import { type Generated, planGenerate } from "./generate.js";
import type { GenerateRequest } from "./request.js";

const TASKS_AT_ONCE = 100;

/** `--option SYSTEM.NAME=…` is for that system alone, and so is `--team` for captain-agent. */
function withOptions({ system: teams, options, team }: GenerateOptions): GenerateRequest["systems"] {
  const names = teams.map(({ system }) => system.name);
  return teams.map(({ system, path }) => {
    const takesTeam = system.name === "captain-agent" || !names.includes("captain-agent");
    const own = Object.entries(systemOptions(system, { options, team: takesTeam ? team : undefined })).flatMap(
      ([key, value]) => {
        const owner = names.find((name) => key.startsWith(`${name}.`));
        if (owner === undefined) return [[key, value] as const];
        return owner === system.name ? [[key.slice(owner.length + 1), value] as const] : [];
      },
    );
    return { system, path, options: Object.fromEntries(own) };
  });
}

/** A pack is drawn in batches, each with a seed of its own. The first holds the tasks that `record` takes. */
async function supplyTasks(job: Job, given: GenerateOptions, team: ModelRef): Promise<GenerateRequest["tasks"]> {
  const { tasks: pack, limit } = given;
  const listed = await chooseTasks(job, given, team, given.system);
  const scorer = listed[0]?.scorer;
  if (!scorer || limit !== undefined || typeof pack === "string" || Array.isArray(pack)) return listed;
  let batch = { number: -1, tasks: listed };
  return {
    name: pack.name,
    at(index): Task {
      const number = Math.floor(index / TASKS_AT_ONCE);
      if (number !== batch.number) {
        const seed = number === 0 ? job.seed : deriveSeed(job.seed, number) % 1e9;
        batch = { number, tasks: pack.first({ count: TASKS_AT_ONCE, seed }) };
      }
      return { ...(batch.tasks[index % TASKS_AT_ONCE] as Task), scorer };
    },
  };
}

function chooseFaults({ inject, faults, onlyFaults }: GenerateOptions): FaultChoice | undefined {
  if (!inject && !faults && !onlyFaults) return undefined;
  return {
    ...(typeof inject === "object" && inject),
    ...(onlyFaults && { only: onlyFaults }),
    ...(faults && (isModulePath(faults) ? { module: resolve(faults) } : { extra: readValueFile(faults) })),
  };
}

export const generateWorkflow: Workflow<GenerateOptions, Generated> = {
  schema: generateSchema,
  createsStore: () => true,
  async plan(job, given) {
    const settings = chooseSettings(given, given.system);
    return planGenerate(job, {
      ...given,
      settings,
      systems: withOptions(given),
      tasks: await supplyTasks(job, given, settings.model),
      labelling: labellingSchema.parse(given),
      inject: chooseFaults(given),
    });
  },
};
