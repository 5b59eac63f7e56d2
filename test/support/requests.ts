// Requests whose files are read already, for tests that hand a workflow its tasks, logs and settings.
import { planGenerate } from "../../src/dataset/generate/generate.js";
import type { GenerateRequest } from "../../src/dataset/generate/request.js";
import type { Job } from "../../src/job/job.js";
import { carryOut } from "../../src/job/workflow.js";
import { planValidation, type ValidateRequest } from "../../src/validate/validate.js";

export const generate = (job: Job, request: GenerateRequest) => carryOut(job, planGenerate(job, request));
export const validate = (job: Job, request: ValidateRequest) => carryOut(job, planValidation(job, request));
