import type { VNode } from "preact";
import type { JobView, RunView } from "../data/shapes.js";
import { isLive } from "./data.js";
import { isUnderWay } from "./job-feed.js";
import { Notices, noticesOf, Offer } from "./plan.js";
import { progressText } from "./words.js";

/** For a failure that lacks a final label: how to get one, or how that is going. */
export function Labelling({ run, job }: { run: RunView; job: JobView | undefined }): VNode | null {
  if (job && isUnderWay(job)) {
    return (
      <section class="card labelling">
        <h2>Labelling this run</h2>
        <p>
          {progressText(job)} <span class="muted">The curve and the verdicts below can change until it ends.</span>
        </p>
        <Notices texts={job.warnings} />
      </section>
    );
  }
  const isArriving = job?.label && !run.labels.some(({ id }) => id === job.label);
  if (run.outcome !== "failure" || run.labels.some(({ isFinal }) => isFinal) || isArriving) return null;
  return (
    <section class="card labelling">
      <h2>This failure {run.labels.every(({ isTest }) => isTest) ? "is not labelled" : "has no certified label"}</h2>
      <p class="muted">Labelling replays the team from many steps, to find where the run was lost.</p>
      {job && <Notices texts={noticesOf(job)} />}
      {isLive ? (
        <Offer name="Label this run" asked={{ kind: "label", run: run.id }} />
      ) : (
        <p>
          A report cannot label. Where the store is, run <code>butfor label {run.id}</code>
        </p>
      )}
    </section>
  );
}
