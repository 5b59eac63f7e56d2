import type { VNode } from "preact";
import { Counter } from "../../trajectory/collections.js";
import { count, formatCost } from "../../trajectory/words.js";
import type { Edit, JobView, RunView } from "../data/shapes.js";
import { Replays } from "./branches.js";
import { Effect, settlingFix } from "./fix.js";
import { isUnderWay, useLatestJob } from "./job-feed.js";
import { Badge } from "./parts.js";
import { Notices, noticesOf, Offer } from "./plan.js";
import { clip, progressText, spaced } from "./words.js";

/** The latest job of a kind on this very edit, whatever other edits have been tried since. */
export function useJobOf(kind: "replay" | "test", edit: Edit | undefined): JobView | undefined {
  const keyOf = ({ run, step, action }: Edit): string => JSON.stringify([run, step, action]);
  return useLatestJob((asked) => asked.kind === kind && edit !== undefined && keyOf(asked) === keyOf(edit));
}

function Progress({ job }: { job: JobView }): VNode {
  return (
    <p>
      <b>{progressText(job)}</b> <span class="muted">Spent {formatCost(job.cost)}.</span>
    </p>
  );
}

/** As in "3 failures ended: unknown speaker". */
function failureCauses(outcomes: JobView["outcomes"]): string[] {
  const stops = outcomes.filter(({ outcome }) => outcome === "failure").map(({ stop }) => stop);
  return new Counter(stops).ranked().map(([stop, times]) => `${count(times, "failure")} ended: ${spaced(stop)}.`);
}

export function Results({ job }: { job: JobView }): VNode {
  const { outcomes } = job;
  const uncounted = outcomes.filter(({ outcome }) => outcome === "error" || outcome === "doubted");
  return (
    <div class="results" aria-live="polite">
      <Progress job={job} />
      <Replays replays={outcomes} />
      <p class="muted">{clip(failureCauses(outcomes).join(" "), 400)}</p>
      <Notices texts={[...noticesOf(job), ...uncounted.map(({ stop }) => `Not counted: ${stop}`)]} />
    </div>
  );
}

/** A rate is no verdict: that takes the original action's replays too. */
export function ControlTest({ run, edit }: { run: RunView; edit: Edit }): VNode {
  const job = useJobOf("test", edit);
  const label = run.labels.find(({ id }) => id === job?.label);
  const fix = settlingFix(label, edit.step);
  return (
    <div class="control-test">
      {job && !fix && <Progress job={job} />}
      {fix && (
        <h3>
          Against its control <Badge kind={fix.verdict} />
        </h3>
      )}
      {fix && <Effect fix={fix} />}
      {job && <Notices texts={[...noticesOf(job), ...[label?.steps[edit.step]?.note ?? []].flat()]} />}
      {(!job || (!isUnderWay(job) && (job.problem !== null || Boolean(label?.errors)))) && (
        <Offer name="Test this edit against its control" asked={{ kind: "test", ...edit }} />
      )}
    </div>
  );
}
