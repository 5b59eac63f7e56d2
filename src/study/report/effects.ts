import { html } from "hono/html";
import { groupBy } from "../../trajectory/collections.js";
import type { Effect, Grouping, Named, StudyResult } from "../result.js";
import {
  BOUNDS_LEGEND,
  figureOf,
  intervalNote,
  isOfOneTask,
  NOT_AN_ACTION,
  percent,
  points,
  shownInterval,
  signed,
  span,
} from "../wording.js";
import { EFFECTS, type Html, markAxis, markBar, positionPlot, toneOf } from "./plots.js";

/** A titled part of the page. */
export type Section = (title: string, lead: string, body: Html) => Html;

const BREAKDOWNS: readonly (readonly [Grouping, string])[] = [
  ["model", "By model"],
  ["fault", "By kind of fault"],
  ["agent", "By agent"],
  ["turn", "By kind of step"],
  ["step", "By step"],
];

/** Those that have more than one group. */
export function tellingBreakdowns(effects: readonly Effect[]): (typeof BREAKDOWNS)[number][] {
  const groupsOf = (grouping: Grouping): string[] =>
    effects.flatMap(({ by, group }) => (by === grouping ? [group] : []));
  return BREAKDOWNS.filter(([by]) => new Set(groupsOf(by)).size > 1);
}

export function shownEffects(result: StudyResult): Effect[] {
  const oneTask = isOfOneTask(result);
  return result.effects.map((effect) => ({ ...effect, interval: shownInterval(effect, oneTask) }));
}

export function nameTag({ intervention, kind, changes }: Named): Html {
  const tag = changes === "action" ? kind === "paraphrase" && "placebo" : `changes the ${changes}`;
  return html`${intervention} ${tag && html`<span class="tag">${tag}</span>`}`;
}

function forestRow(label: Html | string, effect: Effect, height: number): Html {
  return html`<tr><th scope="row">${label}</th><td class="plot">${markBar(effect, height, EFFECTS)}</td>
    <td><b class="${toneOf(effect)}">${figureOf(effect.effect, effect.bounds, points)}</b></td><td class="soft">${span(effect.interval, points)}</td>
    <td>${percent(effect.control)} → ${percent(effect.treated)}</td><td>${effect.tasks}</td></tr>`;
}

function forest(rows: readonly Html[], style = ""): Html {
  return html`<div class="scroll"><table class="${style}"><thead><tr><td></td><th class="plot">${markAxis(EFFECTS)}</th>
    <th>effect</th><th>interval</th><th>control → treated</th><th>tasks</th></tr></thead><tbody>${rows}</tbody></table></div>`;
}

function breakdown(by: Grouping, title: string, effects: readonly Effect[], open: boolean): Html {
  const rows = [...groupBy(effects, ({ intervention }) => intervention).values()].flatMap((own) => [
    html`<tr class="heading"><th colspan="6">${nameTag(own[0])}</th></tr>`,
    ...own.map((effect) => forestRow(by === "step" ? `step ${effect.group}` : effect.group, effect, 30)),
  ]);
  return html`<details ${open && "open"}><summary>${title}</summary>${forest(rows, "dense")}</details>`;
}

function costTable(overall: readonly Effect[]): Html {
  const cells = ({ effect, interval }: Effect["length"], digits: number): Html =>
    html`<td><b>${signed(effect, digits)}</b></td><td class="soft">${span(interval, (value) => signed(value, digits))}</td>`;
  return html`<div class="scroll"><table><thead><tr><td></td><th>steps</th><th>interval</th><th>tokens</th><th>interval</th></tr></thead>
    <tbody>${overall.map((one) => html`<tr><th scope="row">${one.intervention}</th>${cells(one.length, 1)}${cells(one.tokens, 0)}</tr>`)}</tbody></table></div>`;
}

/** In order: the effects, by position, by everything else, and on length and tokens. None without a comparison. */
export function effectSections(result: StudyResult, section: Section): (Html | false)[] {
  const oneTask = isOfOneTask(result);
  const effects = shownEffects(result);
  const grouped = (grouping: Grouping): Effect[] => effects.filter(({ by }) => by === grouping);
  const overall = grouped("all");
  if (overall.length === 0) return [];
  const panels = overall.map((whole) => {
    const own = grouped("position").filter(({ intervention }) => intervention === whole.intervention);
    return html`<figure><h3>${nameTag(whole)}</h3>${positionPlot(own)}</figure>`;
  });
  const telling = tellingBreakdowns(effects);
  const marked = overall.some(({ changes }) => changes !== "action");
  return [
    section(
      "Effect on success",
      "Percentage points against a control that starts from the same state. A filled mark's interval leaves out zero.",
      html`${forest(overall.map((effect) => forestRow(nameTag(effect), effect, 44)))}
        <small>${intervalNote(oneTask)} ${overall.some(({ unknown }) => unknown > 0) && BOUNDS_LEGEND} ${marked && NOT_AN_ACTION}</small>`,
    ),
    section(
      "Early or late",
      "The effect by how far the run had come. n is the number of tasks.",
      html`<div class="panels ${panels.length % 4 === 0 && "four"}">${panels}</div>`,
    ),
    telling.length > 0 &&
      section(
        "Where it acts",
        "Each interval stands alone: among many groups, some leave out zero by chance.",
        html`${telling.map(([by, title], index) => breakdown(by, title, grouped(by), index === 0))}`,
      ),
    section("Effect on length and tokens", "The change in one replay, against its control.", costTable(overall)),
  ];
}
