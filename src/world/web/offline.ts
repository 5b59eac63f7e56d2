import MiniSearch from "minisearch";
import { remembered } from "../../trajectory/remembered.js";
import type { Page } from "../../trajectory/task.js";
import type { SearchResults, WebPage } from "../world.js";
import { numberLinks } from "./markdown-links.js";
import { MAX_RESULTS } from "./outcome.js";
import { decodePercents } from "./url.js";

const SNIPPET_LENGTH = 200;

const STOP_WORDS = new Set(
  "a an and are as at be by did do does for from how in is it of on or that the to was were what when which who with".split(
    " ",
  ),
);

const tokenize = (text: string): string[] =>
  text.match(/[\p{Script=Han}]|(?:(?!\p{Script=Han})[\p{L}\p{M}\p{N}])+/gu) ?? [];

/** Folds case, accents and regular plurals. */
function toTerm(word: string): string | null {
  const folded = word
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
  if (STOP_WORDS.has(folded)) return null;
  return folded.length > 3 ? folded.replace(/ies$/, "y").replace(/(?<!s)s$/, "") : folded;
}

/** Equal for addresses that differ only in scheme, `www.`, trailing slash, fragment or percent-encoding. */
function looseKey(url: URL): string {
  const path = decodePercents(url.pathname).replace(/\/$/, "");
  const query = new URLSearchParams(url.search);
  query.sort();
  return `${url.host.replace(/^www\./, "")}${path}?${query}`;
}

const exactKey = (url: URL): string => url.href.replace(/#.*/, "");

/** The text as a reader sees it, so that a link's target is neither searched nor shown. */
function visibleText(page: Page): string {
  return numberLinks(page.content, page.url).text.replace(/\[([^[\]]*)\]\[\d+\]/g, "$1");
}

/** The passage that starts at the sentence holding most of the terms. */
function snippetOf(page: Page, terms: readonly string[]): string {
  const sentences = visibleText(page)
    .split(/\n|(?<=[.!?])\s/)
    .map((sentence) => sentence.replace(/^#+ /, "").replace(/\s+/g, " ").trim())
    .filter((sentence) => sentence !== "" && sentence !== page.title);
  const hits = sentences.map((sentence) => {
    const own = new Set(tokenize(sentence).map(toTerm));
    return terms.filter((term) => own.has(term)).length;
  });
  const best = hits.indexOf(hits.reduce((most, count) => Math.max(most, count), 0));
  const passage = sentences.slice(best, best + SNIPPET_LENGTH).join(" ");
  if (passage.length <= SNIPPET_LENGTH) return passage;
  // Cut between words: half a number would be a wrong figure.
  const end = passage.lastIndexOf(" ", SNIPPET_LENGTH);
  return `${passage.slice(0, end > 0 ? end : SNIPPET_LENGTH)} …`;
}

class OfflineWeb {
  readonly #pages: readonly Page[];
  readonly #exact = new Map<string, Page>();
  readonly #loose = new Map<string, Page>();
  #index: MiniSearch | undefined;

  constructor(pages: readonly Page[]) {
    this.#pages = pages;
    for (const page of pages.toReversed()) {
      const url = new URL(page.url);
      this.#exact.set(exactKey(url), page);
      this.#loose.set(looseKey(url), page);
    }
  }

  find(url: URL): WebPage | undefined {
    const page = this.#exact.get(exactKey(url)) ?? this.#loose.get(looseKey(url));
    return page && { ok: true, url: page.url, title: page.title, ...numberLinks(page.content, page.url) };
  }

  search(query: string): SearchResults["results"] {
    this.#index ??= this.#buildIndex();
    return this.#index
      .search(query, { boost: { title: 2 } })
      .sort((a, b) => b.score - a.score || a.id - b.id)
      .slice(0, MAX_RESULTS)
      .map(({ id, terms }) => {
        const page = this.#pages[id] as Page;
        return { url: page.url, title: page.title, snippet: snippetOf(page, terms) };
      });
  }

  #buildIndex(): MiniSearch {
    const index = new MiniSearch({ fields: ["title", "text"], tokenize, processTerm: toTerm });
    index.addAll(this.#pages.map((page, id) => ({ id, title: page.title, text: visibleText(page) })));
    return index;
  }
}

const webs = new WeakMap<readonly Page[], OfflineWeb>();

export const offlineWeb = (pages: readonly Page[]): OfflineWeb => remembered(webs, pages, () => new OfflineWeb(pages));
