import type { IncomingHttpHeaders } from "node:http";
import { type Dispatcher, request } from "undici";
import { z } from "zod";
import type { Setup } from "../../replay/step.js";
import { hashContent } from "../../trajectory/hash.js";
import { LIMITS } from "../../world/documents/limits.js";
import { readDocument } from "../../world/documents/read.js";
import type { Freeze, Produced } from "../../world/freezer.js";
import { announcesChallenge, isChallenge } from "../../world/web/challenge.js";
import { createGuard, type Guard, systemResolver } from "../../world/web/guard.js";
import { guardedAgent, readAtMost, tooLarge } from "../../world/web/http.js";
import { WebTrouble } from "../../world/web/outcome.js";
import { networkTrouble, retrying, statusTrouble, withDeadline } from "../../world/web/trouble.js";

export interface Visit {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

const headersSchema = z.record(z.string(), z.union([z.string(), z.array(z.string())]));
const frozenSchema = z.object({
  status: z.int(),
  headers: headersSchema,
  body: z.string(),
  flag: z.string().optional(),
});

export interface Served extends Omit<z.infer<typeof frozenSchema>, "body"> {
  body: Uint8Array;
}

/** They speak of one connection, or would make the result depend on what the program has cached. */
const NOT_PASSED_ON =
  /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|content-length|if-.*)$/;

const passedOn = (headers: IncomingHttpHeaders): z.infer<typeof headersSchema> =>
  Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (value && !NOT_PASSED_ON.test(name) ? [[name, value]] : [])),
  );

function page(status: number, text: string, flag?: string): Served {
  return { status, headers: { "content-type": "text/plain; charset=utf-8" }, body: Buffer.from(text), flag };
}

async function showsChallenge({ headers, body }: Served): Promise<boolean> {
  if (announcesChallenge({ get: (name) => headers[name]?.toString() ?? null })) return true;
  const shown = /html/i.test(String(headers["content-type"])) ? await readDocument("page.html", body) : null;
  return shown !== null && "text" in shown && isChallenge({ title: "", ...shown });
}

/** Redirects go back to the program, so every hop passes the guard. */
async function exchange({ method, url, headers, body }: Visit, guard: Guard, signal: AbortSignal): Promise<Served> {
  const dispatcher = await guardedAgent(url, guard);
  try {
    const response = await request(url, {
      method: method as Dispatcher.HttpMethod,
      // One result serves every client, whatever it can decompress.
      headers: { ...passedOn(headers), "accept-encoding": "identity" },
      body: body.length > 0 ? body : undefined,
      dispatcher,
      signal,
    });
    const trouble = statusTrouble(response.statusCode, response.headers["retry-after"]?.toString());
    const content = await readAtMost(response.body, LIMITS.fileBytes, tooLarge);
    if (trouble.passing) throw trouble;
    const served = { status: response.statusCode, headers: passedOn(response.headers), body: content };
    return { ...served, flag: trouble.blocked || (await showsChallenge(served)) ? "blocked-page" : undefined };
  } finally {
    await dispatcher.destroy();
  }
}

/** What a browser says that it is loading, if that is only a part of a page. */
function partOf({ headers }: Visit): string | undefined {
  const destination = headers["sec-fetch-dest"]?.toString();
  return destination === "document" ? undefined : destination;
}

/** A browser drops the parts of a page that it leaves. Over plain HTTP, only their referrer tells them. */
export function mayBeAbandoned(visit: Visit): boolean {
  return Boolean(visit.headers["sec-fetch-dest"] ? partOf(visit) : visit.headers.referer);
}

export async function fetchLive(visit: Visit, allowHosts: readonly string[], signal: AbortSignal): Promise<Served> {
  const guard = createGuard(allowHosts, systemResolver);
  const attempt = (deadline: AbortSignal): Promise<Served> =>
    exchange(visit, guard, deadline).catch((error: unknown) => Promise.reject(networkTrouble(error)));
  try {
    return await retrying({ attempts: 3, delayMs: 1000, signal }, () => withDeadline(60_000, signal, attempt));
  } catch (error) {
    if (!(error instanceof WebTrouble)) throw error;
    // Without its query, which may hold a key.
    const problem = `${visit.url.origin}${visit.url.pathname} could not be opened: ${error.message}.`;
    // Few real pages load every part, so such trouble is kept, with its flag.
    if (error.passing && !partOf(visit)) throw new Error(`${problem} Repeat the command once the site is back.`);
    return error.blocked ? page(403, problem, "blocked-page") : page(502, problem, "site-down");
  }
}

/** One of the task's pages, or else the first result that any run of the task had. Passing trouble is thrown. */
export async function serveWeb(
  { engine, task, settings, offline }: Setup,
  freeze: Freeze,
  visit: Visit,
): Promise<Served> {
  const { method, url, headers, body } = visit;
  const { web, allowHosts } = settings.world;
  const own = task.pages.find((candidate) => new URL(candidate.url).href === url.href);
  if (own) return page(200, own.content);
  if (web === "offline")
    return page(404, `There is no page at ${url}.`, task.pages.length > 0 ? undefined : "missing-web");
  const { contents } = engine.store;
  const { result } = await freeze(
    { scope: task.key, offline },
    {
      key: ["http", allowHosts.toSorted(), method, url.href, headers.range, hashContent(body)],
      schema: frozenSchema,
      outside: !partOf(visit) && `the page ${url.origin}${url.pathname}`,
      async produce(): Promise<Produced<z.infer<typeof frozenSchema>>> {
        // A browser's beacons have another address each time.
        if (offline) return { result: { status: 404, headers: {}, body: "" }, passing: true };
        const served = await fetchLive(visit, allowHosts, engine.signal);
        return { result: { ...served, body: contents.saveBlob(task.key, served.body) } };
      },
    },
  );
  const flag = /^(image|font|style|audio|video|manifest)$/.test(partOf(visit) ?? "") ? undefined : result.flag;
  return { ...result, flag, body: result.body === "" ? new Uint8Array() : contents.loadBlob(result.body) };
}
