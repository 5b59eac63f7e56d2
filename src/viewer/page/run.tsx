import type { VNode } from "preact";
import { sumBy } from "../../trajectory/statistics.js";
import { count } from "../../trajectory/words.js";
import type { JobView, RunView, ShownFinding, ShownLabel } from "../data/shapes.js";
import { Annotations } from "./annotations.js";
import { Branches } from "./branches.js";
import { Compare } from "./compare.js";
import { useView } from "./data.js";
import { Finding } from "./finding.js";
import { settlingFix } from "./fix.js";
import { isUnderWay, useJobs, useLatestJob } from "./job-feed.js";
import { Labelling } from "./labelling.js";
import { type LaneItem, Lanes } from "./lanes.js";
import { link, type Query, useKeys, useSelection, useTitle } from "./navigation.js";
import { Outline } from "./outline.js";
import { Badge, Fact, Link, Model, Notice, Pending, Question, Text } from "./parts.js";
import { usePlace } from "./place.js";
import { StepDetail } from "./step.js";
import { clip, number } from "./words.js";

function Header({ run }: { run: RunView }): VNode {
  return (
    <header class="title">
      <p class="facts muted">
        <span class="code">{run.id}</span>
        <span>{`${run.team} on ${clip(run.task, 40)}`}</span>
        {run.origin !== "imported" && <Model id={run.model} />}
        {run.fork && (
          <Link to={`runs/${run.fork.parent}`} query={{ step: run.fork.step }}>
            {`Replay of ${run.fork.parent.slice(0, 8)} from step ${run.fork.step}`}
          </Link>
        )}
        {run.log && <Link to={`logs/${run.log}`}>The log it was rebuilt from</Link>}
      </p>
      <Question text={run.question} />
      <dl>
        <Fact name="Outcome">
          <Badge kind={run.outcome} />
        </Fact>
        <Fact name="Answer">
          <Text text={run.answer ?? "none"} limit={160} />
        </Fact>
        <Fact name="Gold">
          <Text text={run.gold || "none: its own check decides"} limit={160} />
        </Fact>
        <Fact name="Ended">
          <Text text={`${run.stop}, after ${count(run.length, "step")}`} limit={160} />
        </Fact>
      </dl>
      {run.flags.length > 0 && (
        <Notice>Flagged, so the outcome may come from its surroundings: {run.flags.join(", ")}</Notice>
      )}
      {run.substitutions && (
        <details>
          <summary>Rebuilt from a log, with {count(run.substitutions.length, "substitution")}</summary>
          <Text text={run.substitutions.map((item) => `• ${item}`).join("\n")} />
        </details>
      )}
    </header>
  );
}

interface Props {
  run: RunView;
  query: Query;
}

function flagsOf(
  { fork }: RunView,
  finding: ShownFinding | undefined,
  isFirst: boolean,
): { index: number; text: string }[] {
  const { earliest, pointOfNoReturn: lost } = finding ?? {};
  if (!earliest) return fork ? [{ index: fork.step, text: "fork" }] : [];
  return [
    { index: earliest.step, text: isFirst ? "earliest error" : "decisive" },
    ...(lost && lost.step !== earliest.step ? [{ index: lost.step, text: "point of no return" }] : []),
  ];
}

function Steps({
  run,
  query,
  label,
  soFar,
}: Props & { label: ShownLabel | undefined; soFar: JobView["soFar"] }): VNode {
  const linkTo = (step: number): string => link(`runs/${run.id}`, { step, label: query.label });
  const finding = soFar?.finding ?? label;
  const selected = useSelection(
    query.step,
    run.length,
    { error: label?.earliest?.step, start: run.fork?.step },
    linkTo,
  );
  const items = run.steps.map(({ step, agent, editable, gist }): LaneItem & { gist: string } => ({
    ...{ agent, gist },
    mark: finding?.steps[step]?.verdict ?? (editable ? "step" : "not-editable"),
  }));
  const curve = soFar ? null : run.curve;
  const kept = soFar?.curve ?? curve?.points;
  const fixed = run.steps.flatMap(({ step }) => {
    const treated = settlingFix(finding, step)?.treated;
    return treated?.trials && (!curve || curve.model === label?.model) ? [{ ...treated, step }] : [];
  });
  const step = run.steps[selected];
  if (!step) return <p class="card muted">This run ended before its first step.</p>;
  const verdict = finding?.steps[selected]?.verdict;
  const heading = (
    <h2>
      {`Step ${selected}: ${step.agent} `}
      <span class="muted">{step.turn}</span> {verdict && <Badge kind={verdict} />}
    </h2>
  );
  return (
    <>
      <Lanes
        {...{ items, selected, linkTo, kept, fixed }}
        noun="step"
        flags={flagsOf(run, finding, !soFar && label?.isSearch === true)}
      />
      {!!curve?.changes.length && <Notice>The curve is from replays with {curve.changes.join(", ")}.</Notice>}
      <Outline {...{ items, selected, linkTo, heading }}>
        <StepDetail
          key={selected}
          {...{ run, step, finding }}
          chance={kept?.find((point) => point.step === selected)}
        />
      </Outline>
    </>
  );
}

function Run({ run, query }: Props): VNode {
  const job = useLatestJob((asked) => asked.kind === "label" && asked.run === run.id);
  useTitle(run.question);
  usePlace(`runs/${run.id}`, link(`runs/${run.id}`, query));
  const label = run.labels.find(({ id }) => id === query.label) ?? run.labels[0];
  const replays = sumBy(run.branches, (branch) => branch.replays.length);
  const tabs = [
    { tab: undefined, name: "Steps", key: "s" },
    ...(run.fork ? [{ tab: "compare", name: "Beside the original", key: "c" }] : []),
    { tab: "branches", name: `Branches (${number(replays)})`, key: "b" },
  ].map((item) => ({ ...item, href: link(`runs/${run.id}`, { ...query, tab: item.tab }) }));
  const tab = tabs.find((item) => item.tab === query.tab)?.tab;
  // The steps have an `e` of their own.
  const error = tab && label?.earliest ? [{ key: "e", href: link(`runs/${run.id}`, { label: query.label }) }] : [];
  useKeys(Object.fromEntries([...tabs, ...error].map(({ key, href }) => [key, () => location.assign(href)])));
  const { validation } = run;
  const annotated = (index: number): string => {
    const step = validation?.annotations.find((annotation) => annotation.step === index)?.runSteps[0];
    return link(`runs/${run.id}`, { step });
  };
  return (
    <>
      <Header run={run} />
      <Labelling run={run} job={job} />
      {label && <Finding run={run} label={label} />}
      {validation && <Annotations validation={validation} linkTo={annotated} />}
      <nav class="tabs" aria-label="Views of this run">
        {tabs.map((item) => (
          <a key={item.name} href={item.href} aria-current={item.tab === tab ? "page" : undefined}>
            {item.name}
          </a>
        ))}
      </nav>
      {tab === undefined && <Steps {...{ run, query, label }} soFar={job?.soFar ?? null} />}
      {tab === "compare" && run.fork && <Compare replay={run} fork={run.fork} />}
      {tab === "branches" && <Branches run={run} />}
    </>
  );
}

export function RunPage({ id, query }: { id: string; query: Query }): VNode {
  // A job that ends has added replays, and perhaps a label.
  const ended = useJobs().jobs.filter((job) => job.request.run.startsWith(id) && !isUnderWay(job));
  const loaded = useView<RunView>(`runs/${id}`, ended.map((job) => job.id).join());
  return loaded.value ? <Run run={loaded.value} query={query} /> : <Pending loaded={loaded} />;
}
