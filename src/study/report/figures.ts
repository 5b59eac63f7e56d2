// Each plot as a file of its own: black on white, with its axes named, and nothing that only a browser can draw.

import { html, raw } from "hono/html";
import { groupBy } from "../../trajectory/collections.js";
import { isSimulated, modelName } from "../../trajectory/model-name.js";
import type { Effect, Recovery, StudyResult } from "../result.js";
import { BOUNDS_LEGEND, figureOf, span } from "../wording.js";
import { shownEffects, tellingBreakdowns } from "./effects.js";
import {
  curvePlot,
  EFFECTS,
  type Html,
  type Mark,
  markAxis,
  markBar,
  positionPlot,
  RATES,
  type Scale,
} from "./plots.js";
import { PLOT_STYLE } from "./style.js";

const PAPER = { card: "#fff", soft: "#222", line: "#ddd", up: "#2259c7", down: "#bd3612", flat: "#555" };
const STYLE = PLOT_STYLE.replace(/var\(--(\w+)\)/g, (_, name: keyof typeof PAPER) => PAPER[name]);

const EFFECT_AXIS = "Effect on success (percentage points)";
const [ROW, CHARACTER, LONGEST_LABEL] = [22, 7, 40];

interface Drawing {
  width: number;
  height: number;
  body: Html;
  /** Some outcome behind it is not known. */
  bounded: boolean;
}

const isBounded = ({ bounds }: Pick<Mark, "bounds">): boolean => bounds !== null && bounds[0] !== bounds[1];
const clipped = (text: string): string =>
  [...text].length > LONGEST_LABEL ? `${[...text].slice(0, LONGEST_LABEL - 1).join("")}…` : text;

/** A row without a mark is a heading. */
function forest(
  rows: readonly { label: string; mark?: Mark & { tasks: number } }[],
  scale: Scale,
  axis: string,
): Drawing {
  const left = 24 + CHARACTER * Math.max(...rows.map(({ label }) => clipped(label).length));
  const bottom = ROW * (rows.length + 1);
  const columns = (y: number, cells: readonly (string | number)[]): Html[] =>
    cells.map(
      (cell, index) =>
        html`<text x="${left + 335 + ([0, 85, 130][index] ?? 0)}" y="${y}" text-anchor="end">${cell}</text>`,
    );
  const lines = rows.map(({ label, mark }, index) => {
    const y = ROW * (index + 1);
    if (!mark) return html`<text y="${y + 15}" class="strong">${clipped(label)}</text>`;
    return html`<text y="${y + 15}">${clipped(label)}</text>
      <svg x="${left}" y="${y}" width="250" height="${ROW}">${markBar(mark, ROW, scale)}</svg>
      ${columns(y + 15, [figureOf(mark.effect, mark.bounds, scale.format), span(mark.interval, scale.format), mark.tasks])}`;
  });
  const body = html`${columns(15, ["estimate", "95% interval", "tasks"])}${lines}
    <svg x="${left}" y="${bottom + 2}" width="250" height="16">${markAxis(scale)}</svg>
    <text x="${left + 125}" y="${bottom + 34}" text-anchor="middle">${axis}</text>`;
  return { width: left + 465, height: bottom + 40, body, bounded: rows.some(({ mark }) => mark && isBounded(mark)) };
}

function withAxes(
  plot: Html,
  [width, height]: [number, number],
  [across, up]: [string, string],
): Omit<Drawing, "bounded"> {
  const body = html`<svg x="14" width="${width}" height="${height}">${plot}</svg>
    <text transform="translate(10 90) rotate(-90)" text-anchor="middle">${up}</text>
    <text x="${34 + width / 2}" y="${height + 14}" text-anchor="middle">${across}</text>`;
  return { width: width + 14, height: height + 20, body };
}

function breakdown(effects: readonly Effect[]): Drawing {
  const rows = [...groupBy(effects, ({ intervention }) => intervention)].flatMap(([label, own]) => [
    { label },
    ...own.map((mark) => ({ label: mark.group, mark })),
  ]);
  return forest(rows, EFFECTS, EFFECT_AXIS);
}

function recoveries(all: readonly Recovery[]): Drawing {
  const rows = all.map((one) => ({ label: one.intervention, mark: { ...one, effect: one.rate } }));
  return forest(rows, RATES, "Replays that succeed despite the fault");
}

function drawingsOf(result: StudyResult): [name: string, title: string, Drawing][] {
  const effects = shownEffects(result);
  const overall = effects.filter(({ by }) => by === "all");
  const drawings: [string, string, Drawing][] = [];
  if (overall.length > 0) {
    const rows = overall.map((mark) => ({ label: mark.intervention, mark }));
    drawings.push(["effects", "Effect on success", forest(rows, EFFECTS, EFFECT_AXIS)]);
  }
  for (const [grouping, title] of tellingBreakdowns(effects)) {
    drawings.push([`effects-by-${grouping}`, title, breakdown(effects.filter(({ by }) => by === grouping))]);
  }
  for (const { intervention: name } of overall) {
    const own = effects.filter(({ by, intervention }) => by === "position" && intervention === name);
    const plot = withAxes(
      positionPlot(own),
      [330, 204],
      ["Position in the run (n: tasks)", "Effect on success (points)"],
    );
    drawings.push([`position-${name}`, name, { ...plot, bounded: own.some(isBounded) }]);
  }
  if (result.recoveries.length > 0) drawings.push(["recovery", "Recovery from faults", recoveries(result.recoveries)]);
  for (const curve of result.curves) {
    const plot = withAxes(curvePlot(curve), [500, 190], ["After step (band: 95% interval)", "Chance of success"]);
    const bounded = [curve.start, ...curve.steps].some(isBounded);
    drawings.push([`curve-${curve.run.slice(0, 8)}`, `${curve.task}, ${modelName(curve.model)}`, { ...plot, bounded }]);
  }
  return drawings;
}

/** By file name. A paper has its own captions, so the title is not drawn. */
export function figuresOf(result: StudyResult): Map<string, string> {
  const figures = new Map<string, string>();
  for (const [name, title, { width, height, body, bounded }] of drawingsOf(result)) {
    const notes = [
      ...(bounded ? [BOUNDS_LEGEND] : []),
      ...(result.models.some(isSimulated) ? ["Simulated model."] : []),
    ];
    const [across, down] = [width + 16, height + 16 + 14 * notes.length];
    const svg = html`<svg xmlns="http://www.w3.org/2000/svg" width="${across}" height="${down}" viewBox="-8 -8 ${across} ${down}" font-family="Helvetica, Arial, 'Liberation Sans', sans-serif">
<title>${title}</title><style>${raw(STYLE)}</style><rect x="-8" y="-8" width="${across}" height="${down}" fill="#fff"/>
${body}${notes.map((note, index) => html`<text y="${height + 12 + 14 * index}" font-style="italic">${note}</text>`)}</svg>\n`;
    const stem = name
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .slice(0, 60);
    let file = `${stem}.svg`;
    for (let copy = 2; figures.has(file); copy++) file = `${stem}-${copy}.svg`;
    // XML has no way to write a control character.
    figures.set(file, String(svg).replace(/[^\P{Cc}\n]|[\ufffe\uffff]/gu, " "));
  }
  return figures;
}
