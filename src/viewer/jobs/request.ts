import { z } from "zod";
import type { Job } from "../../job/job.js";
import type { ModelChoice } from "../../job/model-choice.js";
import type { Plan } from "../../job/workflow.js";
import { checkedAction, stepOf } from "../../replay/edit.js";
import { restore } from "../../replay/restore.js";
import { type Labelled, planLabels } from "../../runs/label.js";
import type { Onlookers } from "../../runs/label-run.js";
import { planReplay, type Replayed } from "../../runs/replay.js";
import { canonicalJson, type Json, jsonSchema } from "../../trajectory/json.js";
import { type Edit, type JobRequest, MOST_SAMPLES } from "../data/shapes.js";

const run = z.string().max(64);
const edit = { run, step: z.int().min(0), action: jsonSchema };

export const jobRequestSchema: z.ZodType<JobRequest> = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("label"), run }),
  z.strictObject({ kind: z.literal("test"), ...edit }),
  z.strictObject({ kind: z.literal("replay"), ...edit, samples: z.int().min(1).max(MOST_SAMPLES) }),
]);

/** `approvedCalls` is the top of the estimate that the user was shown. */
export const orderSchema = z.strictObject({ request: jobRequestSchema, approvedCalls: z.int().min(0) });
export type Order = z.infer<typeof orderSchema>;

/** Undefined for the original action, whose replays are then the control arm's and the curve's. */
export async function changedAction(job: Job, { run: id, step, action }: Edit): Promise<Json | undefined> {
  const run = job.store.runs.load(id);
  const original = canonicalJson(stepOf(run, step).action);
  const checked = checkedAction(await restore(job, run), step, action);
  return [action, checked].map(canonicalJson).includes(original) ? undefined : checked;
}

/** The command that a request from the page stands for: `butfor label`, `label --step --action`, or `replay`. */
export async function planRequest(
  job: Job,
  choice: ModelChoice,
  request: JobRequest,
  watch?: Onlookers["watch"],
): Promise<Plan<Labelled | Replayed>> {
  const runs = [request.run];
  if (request.kind === "label") return planLabels(job, { ...choice, runs }, { watch });
  const { run, step, action } = request;
  if (request.kind === "test") return planLabels(job, { ...choice, runs, step, action });
  return planReplay(job, { ...choice, run, step, samples: request.samples, action: await changedAction(job, request) });
}
