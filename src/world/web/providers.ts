import { z } from "zod";
import { ButforError, refuse } from "../../trajectory/errors.js";
import { parseHtml } from "../documents/dom.js";
import type { SearchResults } from "../world.js";
import { oneLine } from "./forms.js";
import { MAX_RESULTS } from "./outcome.js";

type Results = SearchResults["results"];

export interface Provider {
  name: string;
  request(query: string): { url: URL; headers: Record<string, string> };
  /** Throws if a refusal means that no later search can work either. */
  checkRefusal(status: number, body: unknown): void;
  /** Undefined if the body is not a list of results. */
  results(body: unknown): Results | undefined;
  /** Whether the body says that some of its engines gave no answer. */
  isPartial?(body: unknown): boolean;
}

const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

function endpoint(address: string, what: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  refuse(`${what} must be an http or https address with no password, such as http://localhost:8888.`);
}

function withQuery(base: URL, parameters: Record<string, string>): URL {
  const url = new URL(base);
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url;
}

const searxngSchema = z.object({
  results: z.array(z.object({ url: optionalText, title: optionalText, content: optionalText })),
  unresponsive_engines: z.array(z.unknown()).default([]),
});

/** SearXNG takes a word that begins with `<`, `:` or `!` for a timeout, a language, an engine or a redirect. */
const asText = (query: string): string =>
  query.replace(/(?<!\S)(<\d|[:!]\S)\S*/g, (word) => `"${word.replaceAll('"', "")}"`);

function searxng(address: string): Provider {
  const base = endpoint(address, "The URL in --search-provider searxng:URL");
  base.pathname = base.pathname.replace(/(\/search)?\/?$/, "/search");
  return {
    name: "SearXNG",
    request: (query) => ({ url: withQuery(base, { q: asText(query), format: "json" }), headers: {} }),
    checkRefusal(status) {
      const place = `SearXNG at ${base.origin}${base.pathname} answered ${status}`;
      if (status === 403) refuse(`${place}. Add json to search.formats in its settings.yml.`);
      if (status < 400 || status === 401 || status === 404) {
        refuse(`${place}. Give --search-provider its exact address, which must need no login.`);
      }
    },
    results: (body) =>
      searxngSchema.safeParse(body).data?.results.map(({ url, title, content }) => ({ url, title, snippet: content })),
    isPartial: (body) => Boolean(searxngSchema.safeParse(body).data?.unresponsive_engines.length),
  };
}

const braveSchema = z.object({
  type: z.literal("search"),
  web: z
    .object({ results: z.array(z.object({ url: z.string(), title: optionalText, description: optionalText })) })
    .nullish(),
});
const braveErrorSchema = z.object({ error: z.object({ code: z.string() }) });

const plainText = (html: string): string => oneLine(parseHtml(html).documentElement.textContent);

function brave(): Provider {
  const key = process.env.BRAVE_SEARCH_API_KEY?.trim() ?? "";
  if (!/^[!-~]+$/.test(key)) {
    const cause = key ? "holds characters that no key has" : "is not set";
    refuse(`BRAVE_SEARCH_API_KEY ${cause}. Set it to your Brave Search API key.`);
  }
  // Not a setting: settings travel with shared runs, and must not decide where a key is sent.
  const base = endpoint(
    process.env.BUTFOR_BRAVE_URL || "https://api.search.brave.com/res/v1/web/search",
    "BUTFOR_BRAVE_URL",
  );
  return {
    name: "Brave Search",
    request(query) {
      // The API refuses more than 50 words or 400 characters.
      const q = oneLine(query).split(" ").slice(0, 50).join(" ").slice(0, 400);
      const url = withQuery(base, { q, count: String(MAX_RESULTS), text_decorations: "false" });
      return { url, headers: { "x-subscription-token": key, "cache-control": "no-cache" } };
    },
    checkRefusal(status, body) {
      const code = braveErrorSchema.safeParse(body).data?.error.code ?? "";
      if (status === 402 || /QUOTA|USAGE_LIMIT|CREDIT/.test(code)) {
        throw new ButforError(
          "fatal",
          "The Brave Search quota is spent. Raise it, then run the same command to go on.",
        );
      }
      if (status === 401 || status === 403 || /SUBSCRIPTION|NOT_IN_PLAN/.test(code)) {
        refuse("Brave Search refused the key. Set BRAVE_SEARCH_API_KEY to a key for its Search plan.");
      }
    },
    results(body) {
      const { data } = braveSchema.safeParse(body);
      if (!data) return undefined;
      return (data.web?.results ?? []).map(({ url, title, description }) => ({
        url,
        title: plainText(title),
        snippet: plainText(description),
      }));
    },
  };
}

export function providerFor(setting: string): Provider {
  if (setting === "brave") return brave();
  if (/^searxng(:|$)/.test(setting)) return searxng(setting.slice("searxng:".length));
  // What follows a colon may be a key that was put in the wrong place.
  const name = JSON.stringify(setting.replace(/:.*/s, ":…"));
  refuse(`There is no search provider ${name}. Give --search-provider searxng:URL or brave.`);
}
