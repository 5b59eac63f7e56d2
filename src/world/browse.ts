import { digest } from "../trajectory/hash.js";
import type { WorldSettings } from "../trajectory/settings.js";
import { readContent, saveDownload } from "./files.js";
import type { Produced } from "./freezer.js";
import { type Fetched, fetchedSchema, type StoredWebProblem, webResultsSchema } from "./results.js";
import type { Step } from "./step.js";
import { isChallenge, needsScripts } from "./web/challenge.js";
import type { WebProblem } from "./web/outcome.js";
import type { Form, Problem, SearchResults, WebPage } from "./world.js";

/** A page that still fails this long after it first did is taken to be down for good. */
const OUTAGE_MINUTES = 10;

/** The settings that can change what a fetch returns. */
export function fetchSettings({ web, render, allowHosts }: WorldSettings): unknown {
  return web === "offline" ? web : [web, render, allowHosts.toSorted()];
}

export function webSearchSettings({ web, search }: WorldSettings): unknown {
  return web === "offline" ? web : [web, search];
}

function failed({ passing, ...result }: WebProblem): Produced<StoredWebProblem> {
  return { result, passing };
}

/** No agent is to blame for passing trouble, so it ends the run as an error, but not for ever. */
function lastingOutage({ services, scope }: Step, request: unknown[], { problem }: WebProblem): WebProblem {
  const since = Number(services.store.freeze(scope, digest("outage", ...request), Date.now()));
  if (Date.now() - since >= OUTAGE_MINUTES * 60_000) return { ok: false, problem, passing: true, flag: "site-down" };
  throw new Error(
    `${problem} Repeat the command. If that fails too after ${OUTAGE_MINUTES} minutes, the agent is told that the site is down.`,
  );
}

function told(step: Step, { problem, flag }: StoredWebProblem): Problem {
  if (flag) step.flags.add(flag);
  return { ok: false, problem };
}

/** A task with no pages may well need the live web, and the user may have forgotten to ask for it. */
function flagIfNoWeb({ settings, pages, flags }: Step): void {
  if (settings.web === "offline" && pages.length === 0) flags.add("missing-web");
}

function flagIfWithheld({ settings, flags }: Step, page: WebPage): void {
  // An older release froze challenges as pages.
  if (isChallenge(page)) flags.add("blocked-page");
  else if (!settings.render && needsScripts(page)) flags.add("missing-render");
}

export async function fetchPage(step: Step, url: string, form?: Form): Promise<WebPage | Problem> {
  const { services, settings, scope } = step;
  const request = [fetchSettings(settings), url, form];
  const { result, passing } = await services.freeze(step, {
    key: ["fetch", ...request],
    schema: fetchedSchema,
    outside: settings.web === "live" && `the page ${url}`,
    async produce(): Promise<Produced<Fetched>> {
      const outcome = await (await services.web(settings)).fetch(url, form, step.pages);
      if (!outcome.ok)
        return failed(outcome.passing && !outcome.flag ? lastingOutage(step, request, outcome) : outcome);
      if (!("download" in outcome)) return { result: outcome };
      const { name, content } = outcome.download;
      return {
        result: { ok: true, url: outcome.url, download: { name, hash: services.store.saveBlob(scope, content) } },
      };
    },
  });
  flagIfNoWeb(step);
  if (passing) step.unsteady = true;
  if (!result.ok) return told(step, result);
  if (!("download" in result)) {
    if (settings.web === "live") flagIfWithheld(step, result);
    return result;
  }

  const savedAs = saveDownload(step, result.download.name, result.download.hash);
  const document = await readContent(step, savedAs, result.download.hash);
  return {
    ok: true,
    url: result.url,
    title: (document.ok && document.title) || savedAs,
    text: `Saved in the workspace as ${savedAs}.\n\n${document.ok ? document.text : document.problem}`,
    controls: [],
    savedAs,
  };
}

export async function webSearch(step: Step, query: string): Promise<SearchResults | Problem> {
  const { services, settings } = step;
  const { result } = await services.freeze(step, {
    key: ["search", webSearchSettings(settings), query],
    schema: webResultsSchema,
    outside: settings.web === "live" && `the search ${JSON.stringify(query)}`,
    async produce(): Promise<Produced<SearchResults | StoredWebProblem>> {
      const outcome = await (await services.web(settings)).search(query, step.pages);
      return outcome.ok ? { result: outcome } : failed(outcome);
    },
  });
  flagIfNoWeb(step);
  return result.ok ? result : told(step, result);
}
