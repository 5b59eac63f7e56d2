import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatCost } from "../../trajectory/words.js";
import type { ListedJob } from "../data/shapes.js";
import { isUnderWay, useJobs } from "./job-feed.js";
import { memory } from "./memory.js";
import { link } from "./navigation.js";
import { progressText } from "./words.js";

const dismissed = memory<true>("dismissed");

const NAMES = { label: "Label", test: "Test of an edit at", replay: "Replays from" };

function Name({ job: { request, label } }: { job: ListedJob }): VNode {
  const step = "step" in request ? request.step : undefined;
  return (
    <a href={link(`runs/${request.run}`, { step, label: label ?? undefined })}>
      {`${NAMES[request.kind]}${step === undefined ? "" : ` step ${step}`} of run ${request.run.slice(0, 8)}`}
    </a>
  );
}

/** On every page: the jobs that are under way, and how the latest ones ended. */
export function JobBar(): VNode | null {
  const { jobs, error, stop } = useJobs();
  const [, setDismissed] = useState<string>();
  const shown = jobs.filter((job) => !job.isPast && !dismissed.get(job.id));
  if (shown.length === 0) return null;
  const dismiss = (id: string): void => {
    dismissed.set(id, true);
    setDismissed(id);
  };
  return (
    <aside class="jobs" aria-label="Jobs">
      {shown.map((job) => (
        <div key={job.id} class="job">
          <p>
            <Name job={job} /> {(isUnderWay(job) && error) || job.problem || progressText(job)}{" "}
            <span class="muted">Spent {formatCost(job.cost)}.</span>
          </p>
          {isUnderWay(job) ? (
            <button type="button" disabled={job.state === "stopping"} onClick={() => stop(job.id)}>
              Stop
            </button>
          ) : (
            <button type="button" onClick={() => dismiss(job.id)}>
              Dismiss
            </button>
          )}
        </div>
      ))}
    </aside>
  );
}
