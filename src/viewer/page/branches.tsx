import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Branch, RunView, ShownReplay } from "../data/shapes.js";
import { canOpen } from "./data.js";
import { link } from "./navigation.js";
import { Badge, Link, toneOf } from "./parts.js";
import { branchName, clip, number, uncountedText } from "./words.js";

const SHOWN = 30;

export function Replays({ replays }: { replays: readonly (ShownReplay & { answer?: string | null })[] }): VNode {
  const [all, setAll] = useState(false);
  return (
    <div class="samples">
      {replays.slice(0, all ? undefined : SHOWN).map(({ id, outcome, pruned, answer }) => {
        const [tone, sign] = toneOf(outcome);
        const href = !pruned && canOpen(`runs/${id}`) ? link(`runs/${id}`, { tab: "compare" }) : undefined;
        const title = `${id}: ${outcome}${answer ? `, answered ${clip(answer, 200)}` : ""}${pruned ? " (pruned)" : ""}`;
        return (
          <a key={id} class={`sample ${tone}`} href={href} title={title}>
            {sign}
          </a>
        );
      })}
      {!all && replays.length > SHOWN && (
        <button type="button" class="quiet" onClick={() => setAll(true)}>
          {number(replays.length - SHOWN)} more
        </button>
      )}
    </div>
  );
}

function Twig({ branch }: { branch: Branch }): VNode {
  const { replays, gist, stale } = branch;
  const counted = replays.filter(({ outcome }) => outcome === "success" || outcome === "failure");
  return (
    <li>
      <div class="twig">
        <div>
          <b>{branchName(branch)}</b> {stale && <Badge kind="earlier-code" />}
          {gist && <div class="gist code">{gist}</div>}
        </div>
        <span>
          <b>{counted.filter(({ outcome }) => outcome === "success").length}</b> of {counted.length} succeeded
          <span class="muted">{uncountedText(replays.length - counted.length)}</span>
        </span>
        <Replays replays={replays} />
      </div>
      {replays
        .filter(({ branches }) => branches.length > 0)
        .map(({ id, outcome, branches }) => (
          <ul key={id}>
            <li>
              <div class="node">
                <Link to={`runs/${id}`}>Replay {id.slice(0, 8)}</Link> <Badge kind={outcome} />
              </div>
              <Forks id={id} branches={branches} />
            </li>
          </ul>
        ))}
    </li>
  );
}

function Forks({ id, branches, steps }: Pick<RunView, "id" | "branches"> & Partial<Pick<RunView, "steps">>): VNode {
  return (
    <ul>
      {[...new Set(branches.map(({ step }) => step))].map((step) => (
        <li key={step}>
          <div class="node">
            <Link to={`runs/${id}`} query={{ step }}>
              Step {step}
            </Link>{" "}
            <span class="muted">{steps?.[step]?.agent}</span>
          </div>
          <ul>{branches.map((branch, index) => branch.step === step && <Twig key={index} branch={branch} />)}</ul>
        </li>
      ))}
    </ul>
  );
}

export function Branches({ run }: { run: RunView }): VNode {
  if (run.branches.length === 0) return <p class="card muted">This run has no replays yet.</p>;
  return (
    <section class="card tree">
      <div>
        <b>Run {run.id.slice(0, 8)}</b> <Badge kind={run.outcome} />{" "}
        <span class="muted">Each square is a replay. Open an outlined one to see it beside this run.</span>
      </div>
      <p class="muted small">
        The baselines change nothing. <b>Original action</b> keeps the step and replays the rest: the control for any
        edit. <b>Turn retaken</b> lets the agent decide the step again: the team's own chance there. Errors (!) and
        failures that may not be the team's (?) are not counted.
      </p>
      <Forks id={run.id} branches={run.branches} steps={run.steps} />
    </section>
  );
}
