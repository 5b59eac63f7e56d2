import { setMaxListeners } from "node:events";
import { ButforError, interruption } from "../../trajectory/errors.js";
import type { WorldSettings } from "../../trajectory/settings.js";
import { Unreadable } from "../documents/limits.js";
import type { Form, SearchResults, WebPage } from "../world.js";
import { isChallenge } from "./challenge.js";
import { createGuard, type Resolver, systemResolver } from "./guard.js";
import { htmlPage } from "./html-page.js";
import { request } from "./http.js";
import { createWebSearch } from "./live-search.js";
import { type Download, type Patience, type WebOutcome, type WebProblem, WebTrouble } from "./outcome.js";
import { providerFor } from "./providers.js";
import { createRenderer } from "./render.js";
import { interpret } from "./reply.js";
import { challengeTrouble, retrying, withDeadline } from "./trouble.js";
import { createWitnesses } from "./witnesses.js";

const ATTEMPTS = 3;

export type LiveOptions = Partial<Patience & { resolve: Resolver }>;

export interface LiveWeb {
  prepare(): Promise<void>;
  /** For a GET form, `url` already holds the fields. */
  fetch(url: URL, form: Form | undefined): Promise<WebOutcome<WebPage | Download>>;
  /** Undefined if no provider is set. */
  search(query: string): Promise<SearchResults | undefined>;
  close(): Promise<void>;
}

export function createLiveWeb(settings: WorldSettings, signal: AbortSignal, options: LiveOptions): LiveWeb {
  const { resolve = systemResolver, timeoutMs = 60_000, retryDelayMs = 1000 } = options;
  const closing = new AbortController();
  const job = AbortSignal.any([signal, closing.signal]);
  setMaxListeners(0, job);
  const guard = createGuard(settings.allowHosts, resolve);
  const witnesses = createWitnesses(guard, job);
  const webSearch = settings.search
    ? createWebSearch(providerFor(settings.search), { timeoutMs, retryDelayMs }, job)
    : undefined;
  const renderer = settings.render ? createRenderer(guard, timeoutMs, job) : undefined;

  async function visit(url: URL, form: Form | undefined): Promise<WebPage | Download> {
    const reply = await withDeadline(timeoutMs, job, (deadline) => request(url, form, guard, deadline));
    witnesses.answered(reply.url);
    const content = interpret(reply);
    if ("text" in content && isChallenge(content)) throw challengeTrouble();
    if (!("html" in content)) return content;
    const shown =
      renderer && /<script|\sonload\s*=/i.test(content.html) ? await renderer.render(reply, content.html) : undefined;
    const page = htmlPage(shown?.html ?? content.html, shown?.url ?? reply.url);
    if (isChallenge(page)) throw challengeTrouble();
    return page;
  }

  /** Whatever an abort breaks must not be mistaken for trouble of the site. */
  function unlessStopped(error: unknown): never {
    throw job.aborted ? interruption(job) : error;
  }

  async function problemOf(url: URL, trouble: WebTrouble | Unreadable): Promise<WebProblem> {
    const told = { ok: false, problem: `${url.href} could not be opened: ${trouble.message}.` } as const;
    if (!(trouble instanceof WebTrouble)) return { ...told, flag: "blocked-page" };
    if (trouble.blocked) return { ...told, flag: "blocked-page", ...(trouble.passing && { passing: true }) };
    const network = trouble.unanswered ? await witnesses.network(url) : "up";
    job.throwIfAborted();
    if (network === "down") {
      const cause = "The network seems to be down: sites that answered earlier in this job no longer do.";
      throw new ButforError("fatal", `${cause} Nothing is lost: repeat the command to go on once it is back.`);
    }
    // With no network, some systems say of every host that it does not exist.
    return trouble.passing || network === "unknown" ? { ...told, passing: true } : told;
  }

  return {
    prepare: async () => renderer?.start().catch(unlessStopped),
    async fetch(url, form) {
      try {
        const policy = { attempts: ATTEMPTS, delayMs: retryDelayMs, signal: job };
        return await retrying(policy, () => visit(url, form)).catch(unlessStopped);
      } catch (error) {
        if (!(error instanceof WebTrouble || error instanceof Unreadable)) throw error;
        return problemOf(url, error).catch(unlessStopped);
      }
    },
    search: async (query) => webSearch?.(query).catch(unlessStopped),
    async close() {
      closing.abort();
      await renderer?.close();
    },
  };
}
