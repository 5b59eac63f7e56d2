// Requests whose files are read already, for tests that hand a workflow its tasks, logs and settings.

import { planGenerate } from "../../src/dataset/generate/generate.js";
import type { Job } from "../../src/job/job.js";
import { carryOut } from "../../src/job/workflow.js";
import { labellingSchema } from "../../src/runs/options.js";
import { planValidation, type ValidateRequest } from "../../src/validate/validate.js";

/** With the command's defaults for how to label. */
export const planGenerating = (job: Job, { labelling, ...request }) =>
  planGenerate(job, { ...request, labelling: labellingSchema.parse({ search: "earliest", ...labelling }) });

export const generate = (job: Job, request) => carryOut(job, planGenerating(job, request));
export const validate = (job: Job, request: ValidateRequest) => carryOut(job, planValidation(job, request));
