import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Verdict } from "../../trajectory/label.js";
import { modelName } from "../../trajectory/model-name.js";
import { sumBy } from "../../trajectory/statistics.js";
import { count } from "../../trajectory/words.js";
import type { Rate, RunView, ShownFinding, ShownStep, StepView } from "../data/shapes.js";
import { Action } from "./action.js";
import { isLive, useView } from "./data.js";
import { useDraft } from "./draft.js";
import { Editor } from "./editor.js";
import { FixCard } from "./fix.js";
import { useKeys } from "./navigation.js";
import { Entries, Notice, Pending, Text } from "./parts.js";
import { rateText } from "./words.js";

/** A replay's earlier steps are its parent's. */
function Inputs({ run, step }: { run: RunView; step: number }): VNode {
  return run.fork && step < run.fork.step ? (
    <InheritedInputs parent={run.fork.parent} step={step} />
  ) : (
    <OwnInputs run={run.id} step={step} />
  );
}

function InheritedInputs({ parent, step }: { parent: string; step: number }): VNode {
  const loaded = useView<RunView>(`runs/${parent}`);
  return loaded.value ? <Inputs run={loaded.value} step={step} /> : <Pending loaded={loaded} />;
}

function OwnInputs({ run, step }: { run: string; step: number }): VNode {
  const loaded = useView<StepView>(`runs/${run}/steps/${step}`);
  const [open, setOpen] = useState(false);
  if (!loaded.value) return <Pending loaded={loaded} />;
  const { saw, problem, calls } = loaded.value;
  if (problem) return <Notice>{problem}</Notice>;
  const earlier = saw.slice(0, -2);
  const size = sumBy(earlier, ({ content }) => content.length);
  return (
    <>
      {earlier.length > 0 && (
        <details onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>{`${count(earlier.length, "earlier message")}, ${count(size, "character")}`}</summary>
          {open && <Entries entries={earlier} limit={600} />}
        </details>
      )}
      <Entries entries={saw.slice(-2)} limit={600} />
      {calls.map(({ model, tokens, reply }, index) => (
        <details key={index}>
          <summary>{`Raw reply${calls.length > 1 ? ` ${index + 1}` : ""} of ${modelName(model)}, ${count(tokens, "token")} in all`}</summary>
          <Text text={reply} code />
        </details>
      ))}
    </>
  );
}

const MEANINGS: Partial<Record<Verdict, string>> = {
  survived: "The run survived this step: the team still had its chance afterwards, or got it back.",
  "no-mistake": "The critic found no mistake here, so no fix was tested.",
  untested: "This step has not been tested.",
};

interface Props {
  run: RunView;
  step: ShownStep;
  finding: ShownFinding | undefined;
  /** The team's, just after it. */
  chance: Rate | undefined;
}

export function StepDetail({ run, step, finding, chance }: Props): VNode {
  const drafting = useDraft(`${run.id} ${step.step}`, step.action);
  const canEdit = isLive && step.editable && run.outcome !== "error";
  const draft = canEdit ? drafting.draft : undefined;
  const open = (): void => drafting.open();
  useKeys(canEdit ? { r: open } : {});
  const { verdict, note, fixes = [] } = finding?.steps[step.step] ?? {};
  const settlingFirst = fixes.toSorted((a, b) => Number(b.verdict === verdict) - Number(a.verdict === verdict));
  const summary = [verdict && MEANINGS[verdict], chance && `Unedited replays after it: ${rateText(chance)}.`].filter(
    Boolean,
  );
  return (
    <>
      {summary.length > 0 && <p class="muted">{summary.join(" ")}</p>}
      {step.flags.length > 0 && <Notice>Flagged: {step.flags.join(", ")}</Notice>}
      {note && <Notice>{note}</Notice>}
      {settlingFirst.map((fix, index) => (
        <FixCard key={index} fix={fix} onEdit={canEdit ? drafting.open : undefined} />
      ))}
      <h3>
        What it did
        {canEdit && (
          <button type="button" onClick={draft ? drafting.discard : open}>
            {draft ? `Discard ${draft.earlier ? "this, and go back to your own" : "the"} edit` : "Edit and replay"}
          </button>
        )}
      </h3>
      {draft && <Editor {...{ run, draft, drafting }} step={step.step} />}
      {!draft && step.editable && step.invalid === undefined && <Action action={step.action} />}
      {step.invalid !== undefined && <Notice>No valid action: {step.invalid}</Notice>}
      {!step.editable && <p class="muted">It made no decision here, so there is nothing to edit.</p>}
      <h3>What came back</h3>
      {step.log.length > 0 ? <Entries entries={step.log} /> : <p class="muted">This step prints nothing.</p>}
      {step.editable && <h3>What it saw</h3>}
      {step.editable && <Inputs run={run} step={step.step} />}
    </>
  );
}
