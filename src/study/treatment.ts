import { Critic, flagsOf } from "../intervention/critic.js";
import { loadFaults } from "../intervention/faults/catalogue.js";
import { makeFault } from "../intervention/faults/make.js";
import { modelIfNamed } from "../job/model-choice.js";
import { checkedAction } from "../replay/edit.js";
import type { Engine } from "../replay/engine.js";
import type { Restored } from "../replay/restore.js";
import { intercepted, type ToolRequest } from "../replay/tool-fault.js";
import type { Json } from "../trajectory/json.js";
import type { Intervention, Step } from "../trajectory/run.js";
import type { ModelRef, Settings } from "../trajectory/settings.js";
import type { StudyIntervention } from "./design.js";
import { paraphrase } from "./paraphrase.js";

/** A run, and the settings that its replays have unless an intervention changes them. */
export interface Subject {
  restored: Restored;
  settings: Settings;
}

/** An intervention, made concrete for one step. The arms differ in the action or the settings, and so in every seed. */
export interface Treatment {
  treated: Intervention;
  control: Intervention;
  /** Of the treated arm, if it has its own. */
  settings?: Settings;
  /** Which fault it is. */
  fault?: string;
  reason?: string;
  flags?: string[];
}

/** Gives the treatment, or says why the intervention does not apply at this step. An outage is thrown. */
export type Treat = (step: Step) => Promise<Treatment | string>;

const KEEP: Intervention = { kind: "keep" };
const RETAKE: Intervention = { kind: "retake" };
const NO_MISTAKE = "the critic found no mistake";

const replacing = (action: Json): Treatment => ({ treated: { kind: "replace", action }, control: KEEP });
const retaking = (model: ModelRef | undefined): Treatment => ({
  treated: model ? { kind: "retake", model } : RETAKE,
  control: KEEP,
});

/** Both arms decide the step afresh: keeping the old action in the control would add the effect of a resample. */
const underPolicy = (settings: Settings): Treatment => ({ treated: RETAKE, control: RETAKE, settings });

/** What the step asks of its tools. The answers are frozen already. */
async function requestsOf(engine: Engine, { restored, settings }: Subject, step: Step): Promise<ToolRequest[]> {
  const { run, task } = restored;
  const place = { scope: task.key, settings: settings.world, environment: run.environment, pages: task.pages };
  const requests: ToolRequest[] = [];
  await restored.probe?.(step.step, (workspace) =>
    intercepted(engine.worlds.open({ ...place, workspace }).world, (request) => void requests.push(request)),
  );
  return requests;
}

function fixing(engine: Engine, { restored, settings }: Subject, model: ModelRef | undefined): Treat {
  const critic = new Critic(engine, restored, {
    model: model ?? settings.model,
    temperature: settings.temperature,
    gold: false,
  });
  return async ({ step }) => {
    const { errors } = critic;
    const proposal = await critic.propose(step, []);
    if (proposal.kind === "fix")
      return { ...replacing(proposal.action), reason: proposal.reason, flags: proposal.flags };
    if (proposal.kind === "resample" && proposal.reason !== undefined)
      return { ...retaking(model), reason: proposal.reason };
    if (proposal.kind !== "no-fix") return NO_MISTAKE;
    if (critic.errors > errors) throw new Error(proposal.why);
    return "no admissible fix was written";
  };
}

export const ownModelOf = (intervention: StudyIntervention, team: Settings): ModelRef | undefined =>
  modelIfNamed("model" in intervention ? intervention.model : undefined, team.model);

export async function treating(engine: Engine, subject: Subject, intervention: StudyIntervention): Promise<Treat> {
  const { restored, settings } = subject;
  const own = ownModelOf(intervention, settings);
  const model = own ?? settings.model;
  if ("action" in intervention && intervention.action !== undefined) {
    return async ({ step }) => {
      const action = checkedAction(restored, step, intervention.action);
      const marks = intervention.kind === "fault" ? { fault: "manual" } : { flags: flagsOf(restored, step, action) };
      return { ...replacing(action), ...marks };
    };
  }
  switch (intervention.kind) {
    case "fix":
      return fixing(engine, subject, own);
    case "fault": {
      const faults = await loadFaults(intervention);
      return async ({ step }) => {
        const made = await makeFault(engine, restored, { step, seed: engine.seed, faults, model });
        return made ? { ...replacing(made.action), fault: made.fault } : "no fault fits the action";
      };
    }
    case "resample":
      return async () => retaking(own);
    case "paraphrase":
      return async ({ step }) => {
        const action = await paraphrase(engine, restored, step, { model, temperature: settings.temperature });
        return action === null ? "no paraphrase kept the action's substance" : replacing(action);
      };
    case "model": {
      const { agent } = intervention;
      const present = (Object.hasOwn(settings.agentModels, agent) && settings.agentModels[agent]) || settings.model;
      const changed = { ...settings, agentModels: { ...settings.agentModels, [agent]: model } };
      return async () => (present.id === model.id ? "the agent already has this model" : underPolicy(changed));
    }
    case "instruction": {
      const { agent, text } = intervention;
      return async ({ step }) =>
        settings.instruction
          ? "the run already has an added instruction"
          : underPolicy({ ...settings, instruction: { agent, text, from: step } });
    }
    case "tool-fault": {
      const { fault: kind, lasting = kind === "missing" } = intervention;
      const tools: readonly string[] = intervention.tools ?? [
        "fetch",
        "read",
        ...(kind === "timeout" ? ["search", "run"] : []),
      ];
      return async (step) => {
        if (settings.toolFault) return "the run already has a tool fault";
        const request = (await requestsOf(engine, subject, step)).find(({ tool }) => tools.includes(tool));
        if (!request) return "the step uses no such tool";
        const toolFault = { kind, ...request, from: step.step, ...(!lasting && { to: step.step }) };
        return { treated: KEEP, control: KEEP, settings: { ...settings, toolFault }, fault: `${request.tool}-${kind}` };
      };
    }
  }
}
