import type { WorldSettings } from "../../trajectory/settings.js";
import type { Page } from "../../trajectory/task.js";
import type { Form, SearchResults, WebPage } from "../world.js";
import type { LiveOptions, LiveWeb } from "./live.js";
import { offlineWeb } from "./offline.js";
import { type Download, MAX_RESULTS, type WebOutcome } from "./outcome.js";
import { parseAddress } from "./url.js";

export interface Web {
  /** Throws an `input` error if the settings cannot work here. Contacts nothing. */
  prepare(): Promise<void>;
  fetch(url: string, form: Form | undefined, pages: readonly Page[]): Promise<WebOutcome<WebPage | Download>>;
  search(query: string, pages: readonly Page[]): Promise<WebOutcome<SearchResults>>;
  close(): Promise<void>;
}

export function createWeb(settings: WorldSettings, signal: AbortSignal, options: LiveOptions = {}): Web {
  let opened: Promise<LiveWeb> | undefined;
  const live = async (): Promise<LiveWeb | undefined> => {
    if (settings.web === "offline") return undefined;
    opened ??= import("./live.js").then(({ createLiveWeb }) => createLiveWeb(settings, signal, options));
    return opened;
  };

  return {
    prepare: async () => (await live())?.prepare(),

    async fetch(address, form, pages) {
      const url = parseAddress(address);
      if (!url) return { ok: false, problem: `${JSON.stringify(address)} is not a web address.` };
      if (form?.method === "get")
        for (const [name, value] of Object.entries(form.fields)) url.searchParams.set(name, value);
      const found = offlineWeb(pages).find(url) ?? (await (await live())?.fetch(url, form));
      return found ?? { ok: false, problem: `There is no page at ${address} (404 Not Found).` };
    },

    async search(query, pages) {
      if (query.trim() === "") return { ok: true, results: [] };
      const own = offlineWeb(pages).search(query);
      const found = await (await live())?.search(query);
      if (settings.web === "live" && !found && pages.length === 0) {
        return {
          ok: false,
          problem: "No search engine is available. Pages can still be opened by their address.",
          flag: "missing-search",
        };
      }
      const others = found?.results.filter((result) => !own.some(({ url }) => url === result.url)) ?? [];
      // The task's pages lead, but one shared word is enough to match, so they may not crowd out the rest.
      const kept = own.slice(0, Math.max(MAX_RESULTS / 2, MAX_RESULTS - others.length));
      return { ok: true, results: [...kept, ...others].slice(0, MAX_RESULTS) };
    },

    close: async () => (await opened?.catch(() => undefined))?.close(),
  };
}
