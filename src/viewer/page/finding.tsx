import type { VNode } from "preact";
import type { RunView, ShownLabel, Standing } from "../data/shapes.js";
import { Effect, settlingFix } from "./fix.js";
import { link } from "./navigation.js";
import { Badge, Link, Model, Notice, Text } from "./parts.js";
import { Notices } from "./plan.js";
import { number, ranges, spaced, standingOf } from "./words.js";

const KINDS = {
  slip: "A slip: the team does better when it takes this turn again, and the run never got over it.",
  "blind-spot":
    "A blind spot: the run had next to no chance after this step. A fix does better; the team's own retake is not shown to.",
};
const OLD_RULE =
  "Made by the old rule, of butfor 0.1.0, which can blame the wrong step on a hard task. Label the run again.";

/** What kind of error it is, and why the label is certified or not. */
export function Grounds({ standing, blames }: { standing: Standing; blames: boolean }): VNode {
  const { oldRule, certified, kind, open } = standing;
  if (oldRule) return <Notice>{OLD_RULE}</Notice>;
  const proof = blames
    ? "replays rule out an earlier error, unless it is below the label's resolution."
    : "a fix was tried at every decision, and each fell short of the label's resolution.";
  return (
    <>
      {kind && <p>{KINDS[kind]}</p>}
      <p class="grounds">
        <b>{certified ? "Certified:" : "Not certified."}</b> {certified ? proof : open.join(" ")}
      </p>
    </>
  );
}

function titleOf({ earliest, certified, isSearch }: ShownLabel): string {
  if (!earliest) return certified ? "No single fix was found to save this run" : "No decisive step was found";
  return `${isSearch ? "Earliest error" : "A decisive step"}: step ${earliest.step}, ${earliest.agent}`;
}

function resolutionOf({ method: { minEffect, minH } }: ShownLabel): string {
  const least = `${number(100 * minEffect)} points of success${minH ? `, or of less than Cohen's h = ${minH}` : ""}`;
  return `Resolution: it can miss a loss of less than ${least}.`;
}

function Steps({ run, label }: { run: RunView; label: ShownLabel }): VNode {
  const { decisive, pointOfNoReturn: lost, lastDecisive, steps, certified } = label;
  const isPartial = !certified || steps.some(({ verdict }) => verdict === "untested" || verdict === "undecided");
  const survived = steps.flatMap(({ verdict }, step) => (verdict === "survived" ? step : []));
  const passedOver = (step: number): boolean => steps[step]?.verdict === "not-editable";
  const to = (step: number, text: string): VNode => (
    <Link to={`runs/${run.id}`} query={{ step, label: label.id }}>
      {text}
    </Link>
  );
  return (
    <p class="facts">
      <span>
        {`C(τ) ${isPartial ? "⊇" : "="} {`}
        {decisive.map(({ step, agent }, index) => (
          <span key={step}>
            {index > 0 && ", "}
            {to(step, `(${agent}, ${step})`)}
          </span>
        ))}
        {"}"}
      </span>
      {survived.length > 0 && (
        <span>
          survived: {survived.length > 1 ? "steps" : "step"} {ranges(survived, passedOver)}
        </span>
      )}
      {lost && <span>point of no return: {to(lost.step, `step ${lost.step}`)}</span>}
      {lastDecisive && decisive.length > 1 && <span>last decisive step: {lastDecisive.step}</span>}
    </p>
  );
}

function nameOf({ isTest, steps, corrector, method, oldRule, certified }: ShownLabel): string {
  if (isTest)
    return `an edit at step ${steps.findIndex(({ verdict }) => verdict !== "untested" && verdict !== "not-editable")}`;
  return `${corrector}, ${method.search}, ${spaced(standingOf({ oldRule, certified }))}`;
}

function Choice({ run, label }: { run: RunView; label: ShownLabel }): VNode {
  return (
    <select
      aria-label="Label"
      value={label.id}
      onChange={(event) => location.assign(link(`runs/${run.id}`, { label: event.currentTarget.value }))}
    >
      {run.labels.map((own, index) => (
        <option key={own.id} value={own.id}>{`Label ${index + 1} of ${run.labels.length}: ${nameOf(own)}`}</option>
      ))}
    </select>
  );
}

export function Finding({ run, label }: { run: RunView; label: ShownLabel }): VNode {
  const { earliest } = label;
  const fix = earliest && settlingFix(label, earliest.step);
  return (
    <section class={earliest ? "card finding blamed" : "card finding"}>
      <div>
        <h2>
          {titleOf(label)} <Badge kind={standingOf(label)} />
        </h2>
        {earliest && <Text text={earliest.reason} limit={400} />}
        <Grounds standing={label} blames={earliest !== null} />
        <Steps run={run} label={label} />
        <p class="facts muted small">
          {label.confirmed && <span>{resolutionOf(label)}</span>}
          <span>Corrector: {label.corrector}</span>
          {label.model !== run.model && <Model id={label.model} />}
          {run.labels.length > 1 && <Choice run={run} label={label} />}
        </p>
        <Notices texts={label.warnings} />
      </div>
      {fix && <Effect fix={fix} />}
    </section>
  );
}
