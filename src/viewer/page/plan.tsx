import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { modelName } from "../../trajectory/model-name.js";
import { dollars, formatEstimate } from "../../trajectory/words.js";
import type { JobPlan, JobRequest, JobView } from "../data/shapes.js";
import { messageOf, request } from "./data.js";
import { isUnderWay, useJobs } from "./job-feed.js";
import { Notice } from "./parts.js";
import { number } from "./words.js";

const TYPING_PAUSE_MS = 150;
const MOST_NOTICES = 5;

const refused = (error: unknown): JobPlan => ({
  problem: messageOf(error),
  warnings: [],
  diff: [],
  estimate: null,
  budget: [],
});

interface Planned {
  /** Undefined until the server has checked this very request. */
  plan: JobPlan | undefined;
  /** The latest, which keeps the page still meanwhile. */
  last: JobPlan | undefined;
  /** Resolves to whether the job was started. */
  start(): Promise<boolean>;
}

/** Checks and prices a request, and again whenever a job has drawn on the budget or the server is back. */
export function usePlan(asked: JobRequest | undefined): Planned {
  const feed = useJobs();
  const key = JSON.stringify([asked, feed.jobs.flatMap((job) => (isUnderWay(job) ? [] : job.id)), feed.error]);
  const [checked, setChecked] = useState<{ key: string; plan: JobPlan }>();
  useEffect(() => {
    if (!asked) return;
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(async () => {
      const plan = await request<JobPlan>("plan", { signal, body: asked }).catch(refused);
      if (!signal.aborted) setChecked({ key, plan });
    }, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key]);
  const plan = checked?.key === key ? checked.plan : undefined;
  async function start(): Promise<boolean> {
    if (!asked || !plan?.estimate) return false;
    try {
      await feed.start(asked, plan.estimate.range.high.modelCalls);
      return true;
    } catch (error) {
      setChecked({ key, plan: refused(error) });
      return false;
    }
  }
  return { plan, last: checked?.plan, start };
}

export function Problem({ text }: { text: string }): VNode {
  return (
    <p class="check bad" role="status">
      ✕ {text}
      {text.includes("--trust ") && <b> Start butfor view again with that added.</b>}
    </p>
  );
}

export function Notices({ texts }: { texts: readonly string[] }): VNode {
  return (
    <>
      {[...new Set(texts)].slice(0, MOST_NOTICES).map((text) => (
        <Notice key={text}>{text}</Notice>
      ))}
    </>
  );
}

export const noticesOf = ({ problem, warnings }: JobView): string[] => [...(problem ? [problem] : []), ...warnings];

export function Price({ plan: { estimate, budget } }: { plan: JobPlan }): VNode | null {
  if (!estimate) return null;
  const models = estimate.models.map(modelName).join(", ");
  return (
    <p class="price">
      <b>About {formatEstimate(estimate)}</b>
      {models && ` with ${models}`}.{" "}
      {budget.some(({ left, needed }) => needed > left) && (
        <b>That is more than the budget has left, so expect it to stop early. </b>
      )}
      <span class="muted">
        {estimate.assumes.length > 0 && `It assumes ${estimate.assumes.join("; ")}. `}
        {estimate.leavesOut.length > 0 && `It leaves out ${estimate.leavesOut.join("; ")}. `}
        Stored replays are reused free.
        {budget.length === 0 && " There is no budget: butfor view takes --max-cost, --max-calls and --max-tokens."}
        {budget.map(({ flag, limit, left }) => {
          const amount = flag === "--max-cost" ? dollars : number;
          return ` ${amount(left)} of ${flag} ${amount(limit)} left.`;
        })}
      </span>
    </p>
  );
}

function Approval({ asked, onClose }: { asked: JobRequest; onClose(): void }): VNode {
  const { plan, last, start } = usePlan(asked);
  return (
    <div class="approval">
      {!last && <p class="muted">Estimating…</p>}
      {last?.problem && <Problem text={last.problem} />}
      <Notices texts={last?.warnings ?? []} />
      {last && <Price plan={last} />}
      <div class="controls">
        <button
          type="button"
          class="primary"
          disabled={!plan?.estimate}
          onClick={async () => (await start()) && onClose()}
        >
          Start
        </button>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
      </div>
    </div>
  );
}

/** A button that shows a job's price before it starts it. Estimating loads the run's system, so it waits for the press. */
export function Offer({ name, asked }: { name: string; asked: JobRequest }): VNode {
  const [open, setOpen] = useState(false);
  if (open) return <Approval asked={asked} onClose={() => setOpen(false)} />;
  return (
    <div>
      <button type="button" class="primary" onClick={() => setOpen(true)}>
        {name}
      </button>
    </div>
  );
}
