import { html, raw } from "hono/html";
import { isSimulated, modelName } from "../../trajectory/model-name.js";
import { count } from "../../trajectory/words.js";
import type { Chain, Link, Recovery, StudyResult } from "../result.js";
import { CHAIN_NOTE, CHAIN_RESULTS, figureOf, percent, SIMULATED, scopeOf, span } from "../wording.js";
import { effectSections, nameTag, type Section } from "./effects.js";
import { curvePlot, type Html, measuredPoints, shareBar, steepestFall } from "./plots.js";
import { STYLE } from "./style.js";

function recoveryPanel(recovery: Recovery): Html {
  const { rate, bounds, interval, control, tasks, recovered, replays, agents, untraced } = recovery;
  const row = (name: string, amount: number, tone: string, detail: string): Html =>
    html`<span>${name}</span><div class="${tone}">${shareBar(amount / recovered)}</div><small>${amount}${detail}</small>`;
  return html`<figure><h3>${nameTag(recovery)}</h3>
    <span class="figure">${figureOf(rate, bounds, percent)}</span> <span class="soft">recover${interval && ` (${span(interval, percent)})`}</span><br>
    <small>A mean over ${count(tasks, "task")}; without the fault, ${percent(control)} succeed. In all, ${recovered} of ${count(replays, "replay")} recovered.</small>
    <div class="who">${agents.map((one) => row(one.agent, one.replays, "up", `, after ${count(one.medianSteps, "step")}`))}
    ${untraced > 0 && row("untraced", untraced, "flat", "")}</div></figure>`;
}

function curvePanel(curve: StudyResult["curves"][number]): Html {
  const [, to] = steepestFall(measuredPoints(curve)) ?? [];
  return html`<figure><h3>${curve.task} <span class="tag">${curve.outcome}</span></h3>
    <small><code>${curve.run.slice(0, 8)}</code>, ${modelName(curve.model)}.
    ${to && html`<span class="down">Steepest fall at step ${to.step}, ${to.agent}.</span>`}</small>${curvePlot(curve)}</figure>`;
}

function linkCard({ run, step, agent, kind, reason, treated, control }: Link, index: number): Html {
  return html`<li><b>${index === 0 ? "Fix" : "Then fix"} step ${step}, ${agent}</b> ${kind && html`<span class="tag">${kind}</span>`}
    ${index > 0 && html`<small>in branch <code>${run.slice(0, 8)}</code></small>`}<p>${reason}</p>
    <small>${treated.successes} of ${treated.trials} succeed with this fix, and ${control.successes} of ${control.trials} without.</small></li>`;
}

function chainRow({ run, task, model, result, certified, links }: Chain): Html {
  return html`<div class="chain"><h3>${task} <span class="tag">${CHAIN_RESULTS[result]}</span>
    <small><code>${run.slice(0, 8)}</code>, ${modelName(model)}${!certified && ", label not certified"}</small></h3>
    ${links.length > 0 && html`<ol>${links.map(linkCard)}</ol>`}</div>`;
}

function sectionsOf(result: StudyResult): Html[] {
  const { recoveries, curves, chains, models } = result;
  // Each part says so itself, since parts get cut out for slides.
  const tag = models.some(isSimulated) && html`<span class="tag simulated">simulated</span>`;
  const section: Section = (title, lead, body) =>
    html`<section><h2>${title} ${tag}</h2><p class="soft">${lead}</p>${body}</section>`;
  const order = Object.keys(CHAIN_RESULTS);
  const ranked = chains.toSorted((a, b) => order.indexOf(a.result) - order.indexOf(b.result));
  const [main, ...details] = effectSections(result, section);
  const parts = [
    main,
    recoveries.length > 0 &&
      section(
        "Recovery from faults",
        "How often a faulted run succeeds all the same, who brought back what was lost, and the median wait.",
        html`<div class="panels">${recoveries.map(recoveryPanel)}</div>`,
      ),
    ...details,
    curves.length > 0 &&
      section(
        "Success curves",
        "The team's chance of success after each step, with a 95% interval at each point.",
        html`<div class="panels wide">${curves.map(curvePanel)}</div>`,
      ),
    chains.length > 0 &&
      section(
        "Repair chains",
        `Where no single fix is decisive, one mistake is fixed and a branch that still fails is labelled. ${CHAIN_NOTE}`,
        html`${ranked.map(chainRow)}`,
      ),
  ];
  return parts.filter((part) => typeof part === "object");
}

/** One page that runs no script and loads nothing. */
export async function studyReport(result: StudyResult): Promise<string> {
  const { id, title, seed, models, warnings, skipped } = result;
  const notes = [...(models.some(isSimulated) ? [SIMULATED] : []), ...warnings];
  const page = await html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${raw(STYLE)}</style></head>
<body><main><header><div class="brand">butfor study</div><h1>${title}</h1>
<p class="soft">${scopeOf(result).join(" · ")}</p>${notes.map((note) => html`<p class="note">${note}</p>`)}</header>
${sectionsOf(result)}
<footer>${skipped.map(({ intervention, why, steps }) => html`<p>${intervention}: passed over ${count(steps, "step")} where ${why}.</p>`)}
<p>Study <code>${id}</code>, seed ${seed}. Its figures are in the CSV and JSON Lines files beside this page, and its plots in <code>plots/</code>.</p></footer>
</main></body></html>
`;
  return page.toString();
}
