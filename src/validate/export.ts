import { exportRuns, labelledAmong } from "../dataset/export.js";
import type { Holdings } from "../dataset/folder/tally.js";
import { type ExportOptions, exportSchema } from "../dataset/options.js";
import { freePlan, type Workflow } from "../job/workflow.js";
import { listRuns } from "../runs/inspect.js";
import { refuse } from "../trajectory/errors.js";
import { importedRecords } from "./records.js";

/** Labelled runs are exported with their evidence, and imported logs as they were read. */
export const exportWorkflow: Workflow<ExportOptions, Holdings> = {
  schema: exportSchema,
  async plan(job, { runs = [], labelled, imported = false, ...rest }) {
    if (runs.length === 0 && !labelled && !imported) {
      refuse("Name the runs to export, or pass --labelled for all that have a label.");
    }
    const failures = labelled ? listRuns(job.store, { outcome: "failure" }).map(({ id }) => id) : [];
    const chosen = importedRecords(job.store, [...runs, ...labelledAmong(job.store, failures)], imported);
    return freePlan(() => exportRuns(job, { ...rest, ...chosen }));
  },
};
