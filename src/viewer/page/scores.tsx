import type { VNode } from "preact";
import type { Accuracy, Results } from "../../attribution/metrics.js";
import { modelName } from "../../trajectory/model-name.js";
import { count } from "../../trajectory/words.js";
import type { DatasetView } from "../data/shapes.js";
import { Gauge, Model, Notice } from "./parts.js";

interface Series {
  name: string;
  results: Results;
  style: string;
  sign: string;
}

const SIGNS = ["●", "■", "▲", "◆", "▼", "★"];
const [WIDTH, HEIGHT, LEFT, TOP, PLOT] = [360, 214, 38, 10, 164];

const shown = ({ percent }: Accuracy): string => (percent === null ? "–" : `${percent.toFixed(1)}%`);

interface PlotProps {
  title: string;
  /** Each has a second line below it. */
  ticks: [string, string][];
  series: readonly Series[];
  values(results: Results): Accuracy[];
}

function Plot({ title, ticks, series, values }: PlotProps): VNode {
  const x = (tick: number, line = (series.length - 1) / 2): number =>
    LEFT +
    ((WIDTH - LEFT) * (tick + 0.5)) / ticks.length +
    Math.min(6, 30 / series.length) * (line - (series.length - 1) / 2);
  const y = (percent: number): number => TOP + PLOT * (1 - percent / 100);
  return (
    <figure>
      <h3>{title}</h3>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={title}>
        {[0, 25, 50, 75, 100].map((level) => (
          <g key={level}>
            <path class="grid" d={`M${LEFT} ${y(level)}H${WIDTH}`} />
            <text class="tick" x={LEFT / 2} y={y(level) + 4}>{`${level}%`}</text>
          </g>
        ))}
        {ticks.map(([name, below], tick) => (
          <text key={name} class="tick" x={x(tick)} y={TOP + PLOT + 18}>
            {name}
            <tspan x={x(tick)} dy="14">
              {below}
            </tspan>
          </text>
        ))}
        {series.map(({ name, results, style, sign }, line) => {
          const points = values(results).flatMap((value, tick) =>
            value.percent === null || !value.interval
              ? []
              : [{ value, at: x(tick, line), level: y(value.percent), interval: value.interval }],
          );
          return (
            <g key={line} class={`series ${style}`}>
              <polyline points={points.map(({ at, level }) => `${at},${level}`).join(" ")} />
              {points.map(({ value, at, level, interval }) => (
                <g key={at}>
                  <title>{`${name}: ${shown(value)}`}</title>
                  {style !== "baseline" && <path d={`M${at} ${y(interval[0])}V${y(interval[1])}`} />}
                  <text x={at} y={level + 3.5}>
                    {sign}
                  </text>
                </g>
              ))}
            </g>
          );
        })}
      </svg>
    </figure>
  );
}

function Cell({ name, value }: { name: string; value: Accuracy }): VNode {
  const { percent, interval } = value;
  return (
    <td data-name={name}>
      <div class="score">
        {shown(value)}
        {percent !== null && interval && (
          <Gauge share={percent / 100} interval={[interval[0] / 100, interval[1] / 100]} />
        )}
      </div>
      {interval && <div class="spread muted">{`${interval[0].toFixed(1)} to ${interval[1].toFixed(1)}`}</div>}
    </td>
  );
}

export function Scores({ scores }: { scores: NonNullable<DatasetView["scores"]> }): VNode {
  const { random, constantAgent, constantStep } = scores.baselines;
  const judges = scores.comparison.map((results, index): Series => {
    const { path, provenance } = results;
    const name = provenance ? `${path}: ${provenance.method}, ${modelName(provenance.model)}` : path;
    return { name, results, style: `series-${index % 4}`, sign: SIGNS[index % SIGNS.length] ?? "" };
  });
  const series = [...judges, { name: "Random guess", results: random, style: "baseline", sign: "○" }];
  const constants = [
    { name: `Always ${constantAgent.value}`, results: constantAgent, style: "baseline", sign: "" },
    { name: `Always entry ${constantStep.value}`, results: constantStep, style: "baseline", sign: "" },
  ];
  const lengths = random.byLength.map(({ from, to, total }): [string, string] => [
    to ? `${from}–${to}` : `${from}+`,
    count(total, "log"),
  ]);
  return (
    <section class="card scores">
      <h2>Attribution scores {scores.model && <Model id={scores.model} />}</h2>
      <p class="muted">Exact matches with the labels of {count(random.total, "log")}, with 95% intervals.</p>
      <table class="list">
        <thead>
          <tr>
            {["Predictions", "Agent", "Step", "Both"].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...series, ...constants].map(({ name, results, style, sign }, index) => (
            <tr key={index} class={style}>
              <td class="subject">
                <span class="sign">{sign}</span> {name}
              </td>
              <Cell name="Agent" value={results.agent} />
              <Cell name="Step" value={results.step} />
              <Cell name="Both" value={results.joint} />
            </tr>
          ))}
        </tbody>
      </table>
      <p class="muted small">
        The last three rows are baselines, which ignore what a log says. One guesses at random. The others always name
        the agent, or the entry, that these labels blame most often. A method shows skill only by beating them.
      </p>
      {scores.comparison.map(
        ({ path, missing }) =>
          missing > 0 && (
            <Notice key={path}>{`${path} has no prediction for ${count(missing, "log")}, counted as wrong.`}</Notice>
          ),
      )}
      <div class="plots">
        <Plot
          title="Agent right, by entries in the log"
          ticks={lengths}
          series={series}
          values={({ byLength }) => byLength.map(({ agent }) => agent)}
        />
        <Plot
          title="Step right, by entries in the log"
          ticks={lengths}
          series={series}
          values={({ byLength }) => byLength.map(({ step }) => step)}
        />
        <Plot
          title="Step right, by tolerance"
          ticks={["exact", ...Object.keys(random.tolerance).map((by) => `±${by}`)].map((name) => [name, ""])}
          series={series}
          values={({ step, tolerance }) => [step, ...Object.values(tolerance)]}
        />
      </div>
    </section>
  );
}
