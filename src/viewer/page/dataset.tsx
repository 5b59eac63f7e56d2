import type { VNode } from "preact";
import { sum, sumBy } from "../../trajectory/statistics.js";
import { count } from "../../trajectory/words.js";
import type { DatasetView, Failures } from "../data/shapes.js";
import { useView } from "./data.js";
import { useTitle } from "./navigation.js";
import { Model, Pending } from "./parts.js";
import { Scores } from "./scores.js";
import { number, percent } from "./words.js";

const MOST_AGENTS = 8;
const TENTHS = Array.from({ length: 10 }, (_, tenth) => tenth);

const pooled = (agents: Failures["agents"]): number[] =>
  TENTHS.map((tenth) => sumBy(agents, ({ byTenth }) => byTenth[tenth] ?? 0));

function WhoAndWhen({ failures: { title, source, model, total, agents } }: { failures: Failures }): VNode {
  const others = agents.length > MOST_AGENTS + 1 ? agents.slice(MOST_AGENTS) : [];
  const rows =
    others.length > 0
      ? [...agents.slice(0, MOST_AGENTS), { agent: `${others.length} others`, byTenth: pooled(others) }]
      : agents;
  const all = pooled(agents);
  const [hottest, tallest] = [Math.max(1, ...rows.flatMap(({ byTenth }) => byTenth)), Math.max(1, ...all)];
  return (
    <section class="card">
      <h2>
        Who fails and when: {title} {model && <Model id={model} />}
      </h2>
      <p class="muted">{`${count(total, "failure")}. ${source}`}</p>
      <table class="heat">
        <tbody>
          <tr class="columns">
            <th>All agents</th>
            {all.map((runs, tenth) => (
              <td key={tenth}>
                {runs > 0 && number(runs)}
                <div style={{ height: `${(48 * runs) / tallest}px` }} />
              </td>
            ))}
            <td class="share" />
          </tr>
          {rows.map(({ agent, byTenth }) => (
            <tr key={agent}>
              <th title={agent}>{agent}</th>
              {byTenth.map((runs, tenth) => (
                <td key={tenth} class="cell" style={{ "--heat": `${runs > 0 ? 14 + (41 * runs) / hottest : 0}%` }}>
                  {runs > 0 && number(runs)}
                </td>
              ))}
              <td class="share">
                <div>
                  <b>{percent(sum(byTenth) / total)}</b>
                  <span style={{ width: `${(70 * sum(byTenth)) / total}%` }} />
                </div>
              </td>
            </tr>
          ))}
        </tbody>
        <tfoot class="muted">
          <tr>
            <th>% of the way through</th>
            {TENTHS.map((tenth) => (
              <td key={tenth} class="axis">
                {10 * tenth}
              </td>
            ))}
            <td class="share">share</td>
          </tr>
        </tfoot>
      </table>
    </section>
  );
}

export function DatasetPage(): VNode {
  useTitle("Dataset");
  const loaded = useView<DatasetView>("dataset");
  if (!loaded.value) return <Pending loaded={loaded} />;
  const { failures, scores } = loaded.value;
  return (
    <>
      {failures.length === 0 && (
        <p class="card muted">Nothing is labelled yet. Label runs with butfor label, or name logs with --logs.</p>
      )}
      {failures.map((set) => (
        <WhoAndWhen key={`${set.title} ${set.model}`} failures={set} />
      ))}
      {scores ? (
        <Scores scores={scores} />
      ) : (
        <p class="muted">For attribution scores, add --logs PATH --predictions FILE.</p>
      )}
    </>
  );
}
