import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type JobPlan, MOST_SAMPLES, type RunView } from "../data/shapes.js";
import { ActionForm } from "./action.js";
import { actionIn, type Draft, type Drafting, jsonText } from "./draft.js";
import { Diff } from "./parts.js";
import { Notices, Price, Problem, usePlan } from "./plan.js";
import { ControlTest, Results, useJobOf } from "./results.js";
import { number } from "./words.js";

const NOT_JSON = 'This is not JSON. Text needs double quotes, with \\" for a quote and \\n for a line break.';

function Check({ plan }: { plan: JobPlan | undefined }): VNode {
  if (plan?.problem) return <Problem text={plan.problem} />;
  if (plan?.warnings.length) return <Notices texts={plan.warnings} />;
  const fits = plan?.diff.length ? "✓ Fits the turn's schema." : "✓ Unchanged: this replays the original action.";
  return (
    <p class="check good" role="status">
      {plan ? fits : "Checking…"}
    </p>
  );
}

function Fields({ draft, change }: { draft: Draft; change: Drafting["change"] }): VNode {
  const action = actionIn(draft);
  const type = (text: string): void => change({ text, typed: true });
  return (
    <>
      {draft.whole || action === undefined ? (
        <textarea
          class="whole"
          aria-label="The action, in JSON"
          spellcheck={false}
          value={draft.text}
          onInput={(event) => type(event.currentTarget.value)}
        />
      ) : (
        <ActionForm action={action} onAction={(edited) => type(jsonText(edited))} />
      )}
      <div>
        <button
          type="button"
          class="quiet"
          disabled={action === undefined}
          onClick={() => change({ whole: !draft.whole })}
        >
          {draft.whole ? "Edit field by field" : "Add or remove fields, in JSON"}
        </button>
      </div>
    </>
  );
}

interface Props {
  run: RunView;
  step: number;
  draft: Draft;
  drafting: Drafting;
}

export function Editor({ run, step, draft, drafting: { openings, change } }: Props): VNode {
  const action = actionIn(draft);
  const edit = action === undefined ? undefined : { run: run.id, step, action };
  const samples = Number(draft.samples);
  const isCount = Number.isInteger(samples) && samples >= 1 && samples <= MOST_SAMPLES;
  const { plan, last, start } = usePlan(edit && { kind: "replay", ...edit, samples: isCount ? samples : 1 });
  const job = useJobOf("replay", edit);
  const canStart = isCount && edit !== undefined && job?.state !== "waiting" && job?.state !== "running";

  // A press can come before the check. It then waits for it, and gives way to more typing or to an unread warning.
  const [wanted, setWanted] = useState<Draft>();
  useEffect(() => {
    if (!wanted || !plan) return;
    setWanted(undefined);
    if (wanted === draft && canStart && plan.warnings.length === 0) void start();
  }, [wanted, plan]);
  const replay = (): void => (plan ? void start() : setWanted(draft));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat || !canStart) return;
    event.preventDefault();
    replay();
  };

  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    if (openings === 0) return;
    form.current?.querySelector<HTMLElement>("textarea, input")?.focus({ preventScroll: true });
    form.current?.scrollIntoView({ block: "nearest" });
  }, [openings]);

  const canTest =
    run.outcome === "failure" && job?.state === "ended" && job.outcomes.length > 0 && Boolean(last?.diff.length);
  return (
    <form class="editor" ref={form} onKeyDown={onKeyDown} onSubmit={(event) => event.preventDefault()}>
      <Fields key={openings} draft={draft} change={change} />
      {edit ? <Check plan={last} /> : <Problem text={NOT_JSON} />}
      {edit && !!last?.diff.length && <Diff lines={last.diff} />}
      {edit && isCount && last && <Price plan={last} />}
      <div class="controls">
        <label>
          Replays{" "}
          <input
            type="number"
            min="1"
            max={MOST_SAMPLES}
            aria-invalid={!isCount}
            value={draft.samples}
            onInput={(event) => change({ samples: event.currentTarget.value })}
          />
        </label>
        {!isCount && <Problem text={`Give a whole number from 1 to ${number(MOST_SAMPLES)}.`} />}
        <button type="button" class="primary" disabled={!canStart || plan?.estimate === null} onClick={replay}>
          Replay from step {step}
        </button>
      </div>
      {job && <Results job={job} />}
      {edit && canTest && <ControlTest run={run} edit={edit} />}
    </form>
  );
}
