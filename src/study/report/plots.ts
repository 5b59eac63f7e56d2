import { html } from "hono/html";
import type { Interval } from "../../decisive/interval.js";
import { mean } from "../../trajectory/statistics.js";
import { START } from "../curve.js";
import { POSITIONS } from "../effects.js";
import type { Chance, SuccessCurve } from "../result.js";
import { figureOf, percent, points, span } from "../wording.js";

/** Markup in which every interpolated string has been escaped. */
export type Html = ReturnType<typeof html>;

export interface Mark {
  effect: number | null;
  bounds: Interval | null;
  interval: Interval | null;
}

export interface Scale {
  ticks: readonly [least: number, ...rest: number[]];
  format(value: number): string;
}

export const EFFECTS: Scale = { ticks: [-1, -0.5, 0, 0.5, 1], format: points };
export const RATES: Scale = { ticks: [0, 0.25, 0.5, 0.75, 1], format: percent };

const rounded = (value: number): number => Math.round(value * 10) / 10;
const across = (value: number, { ticks: [least] }: Scale): string =>
  `${rounded((100 * (value - least)) / (1 - least))}%`;
const describe = ({ effect, bounds, interval }: Mark, { format }: Scale): string =>
  `${figureOf(effect, bounds, format)}, interval ${span(interval, format)}`;

type Place = (value: number) => [x: number | string, y: number | string];

function stretch(style: string, [from, to]: Interval, place: Place): Html {
  const [[x1, y1], [x2, y2]] = [place(from), place(to)];
  return html`<line class="${style}" x1="${x1}" y1="${y1}" x2="${x2}" y2="${y2}"/>`;
}

/** A dot on its interval; or, where outcomes are unknown, a block between the bounds. */
function drawn({ bounds, interval }: Omit<Mark, "effect">, place: Place, radius: number): Html {
  const [x, y] = place(bounds?.[0] ?? 0);
  const dot = html`<circle class="dot" cx="${x}" cy="${y}" r="${radius}"/>`;
  return html`${interval && stretch("whisker", interval, place)}${bounds && (bounds[0] === bounds[1] ? dot : stretch("block", bounds, place))}`;
}

/** A mark is filled and coloured only where its interval leaves out zero. */
export function toneOf({ interval }: Mark): "up" | "down" | "flat" {
  if (interval && interval[0] > 0) return "up";
  return interval && interval[1] < 0 ? "down" : "flat";
}

export function markAxis(scale: Scale): Html {
  return html`<svg width="100%" height="16" aria-hidden="true">${scale.ticks.map(
    (tick) => html`<text x="${across(tick, scale)}" y="12" text-anchor="middle">${scale.format(tick)}</text>`,
  )}</svg>`;
}

/** One row of a forest plot. */
export function markBar(mark: Mark, height: number, scale: Scale): Html {
  return html`<svg width="100%" height="${height}" role="img" aria-label="${describe(mark, scale)}" class="${scale === RATES ? "up" : toneOf(mark)}">
    ${scale.ticks.map((tick) => html`<line class="${tick === 0 ? "zero" : "grid"}" x1="${across(tick, scale)}" x2="${across(tick, scale)}" y2="100%"/>`)}
    ${drawn(mark, (value) => [across(value, scale), "50%"], 4.5)}</svg>`;
}

export function shareBar(share: number): Html {
  return html`<svg width="100%" height="10" aria-hidden="true"><rect class="bar" width="${rounded(100 * share)}%" height="10" rx="3"/></svg>`;
}

function gridLine(y: number, width: number, label: string, isZero = false): Html {
  return html`<line class="${isZero ? "zero" : "grid"}" x1="40" x2="${width}" y1="${y}" y2="${y}"/>
    <text x="34" y="${y + 4}" text-anchor="end">${label}</text>`;
}

/** The effect in each fifth of the run. */
export function positionPlot(marks: readonly (Mark & { group: string; tasks: number })[]): Html {
  const y = (effect: number): number => rounded(90 - 76 * effect);
  const columns = POSITIONS.map((position, index) => {
    const x = 69 + 58 * index;
    const mark = marks.find(({ group }) => group === position);
    return html`<text x="${x}" y="184" text-anchor="middle">${position}</text>${
      mark &&
      html`<g class="${toneOf(mark)}"><title>${describe(mark, EFFECTS)}</title>${drawn(mark, (value) => [x, y(value)], 4.5)}</g>
        <text x="${x}" y="199" text-anchor="middle">n=${mark.tasks}</text>`
    }`;
  });
  return html`<svg viewBox="0 0 330 204" role="img" aria-label="Effect by position in the run">
    ${EFFECTS.ticks.map((tick) => gridLine(y(tick), 330, points(tick), tick === 0))}${columns}</svg>`;
}

type Measured = Chance & { step: number; agent: string; rate: number; bounds: Interval };

export function measuredPoints({ start, steps }: SuccessCurve): Measured[] {
  return [{ ...start, step: START, agent: "restart" }, ...steps].flatMap(({ bounds, ...point }) =>
    // The trace goes through the middle of a block.
    bounds ? [{ ...point, bounds, rate: mean(bounds) }] : [],
  );
}

const SMALLEST_FALL = 0.4;

/** The largest fall from one measured point to the next, if there is a sizeable one. It is a description, not a test. */
export function steepestFall(measured: readonly Measured[]): [from: Measured, to: Measured] | undefined {
  const pairs = measured.slice(1).map((to, index): [Measured, Measured] => [measured[index] as Measured, to]);
  const fall = ([from, to]: [Measured, Measured]): number => from.bounds[0] - to.bounds[1];
  return pairs.filter((pair) => fall(pair) >= SMALLEST_FALL).sort((a, b) => fall(b) - fall(a))[0];
}

export function curvePlot(curve: SuccessCurve): Html {
  const { length } = curve.steps;
  const measured = measuredPoints(curve);
  const x = (step: number): number => rounded(54 + (436 * (step + 1)) / Math.max(1, length));
  const y = (rate: number): number => rounded(164 - 150 * rate);
  const path = (level: (point: Measured) => number): string[] =>
    measured.map((point) => `${x(point.step)},${y(level(point))}`);
  const edge = (end: 0 | 1): string[] => path(({ interval, rate }) => interval?.[end] ?? rate);
  const every = Math.ceil(length / 14);
  const labelled = curve.steps.filter(({ step }) => step % every === 0 && x(step) > 82);
  const fall = steepestFall(measured);
  return html`<svg viewBox="0 0 500 190" class="up" role="img" aria-label="Chance of success after each step">
    ${[0, 0.5, 1].map((rate) => gridLine(y(rate), 500, percent(rate)))}
    <text x="${x(START)}" y="184" text-anchor="middle">start</text>
    ${labelled.map(({ step }) => html`<text x="${x(step)}" y="184" text-anchor="middle">${step}</text>`)}
    <polygon class="band" points="${[...edge(1), ...edge(0).reverse()].join(" ")}"/>
    <polyline class="trace" points="${path(({ rate }) => rate).join(" ")}"/>
    ${fall && html`<line class="drop" x1="${x(fall[0].step)}" y1="${y(fall[0].rate)}" x2="${x(fall[1].step)}" y2="${y(fall[1].rate)}"/>`}
    ${measured.map(
      ({ step, agent, bounds, successes, trials }) =>
        html`<g><title>${step === START ? "Start" : `Step ${step}`}, ${agent}: ${successes} of ${trials}</title>
        ${drawn({ bounds, interval: null }, (rate) => [x(step), y(rate)], length > 50 ? 1 : 2.5)}</g>`,
    )}</svg>`;
}
