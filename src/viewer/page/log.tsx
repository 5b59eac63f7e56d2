import type { VNode } from "preact";
import { count } from "../../trajectory/words.js";
import type { LogView } from "../data/shapes.js";
import { Annotations } from "./annotations.js";
import { canOpen, useView } from "./data.js";
import { Grounds } from "./finding.js";
import { type LaneItem, Lanes } from "./lanes.js";
import { link, type Query, useSelection, useTitle } from "./navigation.js";
import { Outline } from "./outline.js";
import { Badge, Fact, Link, Model, Notice, Pending, Question, Text } from "./parts.js";
import { usePlace } from "./place.js";
import { standingOf } from "./words.js";

function Log({ log, query }: { log: LogView; query: Query }): VNode {
  useTitle(log.file);
  usePlace(`logs/${log.id}`, link(`logs/${log.id}`, query));
  const { annotation, validation, entries, findings, standing } = log;
  const linkTo = (entry: number): string => link(`logs/${log.id}`, { entry });
  // A label that lies outside the log marks no entry.
  const blamed = annotation && entries[annotation.step] ? annotation.step : undefined;
  const selected = useSelection(query.entry, entries.length, { error: blamed }, linkTo);
  const annotated = new Set([blamed, ...(validation?.annotations.map(({ step }) => step) ?? [])]);
  const decisive = new Set([...log.decisive.map(({ step }) => step), validation?.earliest?.step]);
  const items = entries.map(({ agent, gist }, index): LaneItem & { gist: string } => ({
    ...{ agent, gist },
    mark: decisive.has(index) ? "decisive" : annotated.has(index) ? "annotated" : "step",
  }));
  const entry = entries[selected];
  const step = log.stepsOfEntry[selected]?.[0];
  const heading = (
    <h2>
      {`Entry ${selected}: ${entry?.name ?? entry?.role} `}
      {annotated.has(selected) && <Badge kind="annotated" />} {decisive.has(selected) && <Badge kind="decisive" />}
    </h2>
  );
  return (
    <>
      <header class="title">
        <p class="facts muted">
          <span class="code">{log.file}</span>
          <span>{`${log.subset}, ${count(entries.length, "entry", "entries")}`}</span>
          {log.model && <Model id={log.model} />}
          {log.run && <Link to={`runs/${log.run}`}>Rebuilt as run {log.run.slice(0, 8)}</Link>}
        </p>
        <Question text={log.question} />
        <dl>
          <Fact name="Gold">
            <Text text={log.gold ?? "not given"} limit={160} />
          </Fact>
        </dl>
        {log.notReplayable && <Notice>Not replayable: {log.notReplayable}</Notice>}
      </header>
      <section class={annotation ? "card finding blamed" : "card finding"}>
        <div>
          <h2>
            {annotation ? `The log's label: entry ${annotation.step}, ${annotation.agent}` : "This log has no label"}{" "}
            {standing && <Badge kind={standingOf(standing)} />}
          </h2>
          {annotation && <Text text={annotation.reason} limit={400} />}
          {standing && <Grounds standing={standing} blames />}
        </div>
        <div>
          <h2>Lint</h2>
          {findings.length === 0 && <p class="muted">Nothing found.</p>}
          {findings.map(({ code, message }) => (
            <p key={code + message}>
              <span class="badge warn">! {code}</span> {message}
            </p>
          ))}
        </div>
      </section>
      {validation && <Annotations validation={validation} linkTo={linkTo} />}
      <Lanes
        {...{ items, selected, linkTo }}
        noun="entry"
        flags={blamed === undefined ? [] : [{ index: blamed, text: "label" }]}
      />
      <Outline {...{ items, selected, linkTo, heading }}>
        {step !== undefined && canOpen(`runs/${log.run}`) && (
          <p>
            <a href={link(`runs/${log.run}`, { step })}>Open as step {step} of the run</a>
          </p>
        )}
        <Text text={entry?.content ?? ""} limit={6000} />
      </Outline>
    </>
  );
}

export function LogPage({ id, query }: { id: string; query: Query }): VNode {
  const loaded = useView<LogView>(`logs/${id}`);
  return loaded.value ? <Log log={loaded.value} query={query} /> : <Pending loaded={loaded} />;
}
