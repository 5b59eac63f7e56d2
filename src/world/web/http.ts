import { Agent, fetch, type Headers, type Response } from "undici";
import { remembered } from "../../trajectory/remembered.js";
import { LIMITS, megabytes } from "../documents/limits.js";
import type { Form } from "../world.js";
import { announcesChallenge } from "./challenge.js";
import type { Guard } from "./guard.js";
import { WebTrouble } from "./outcome.js";
import { challengeTrouble, networkTrouble, statusTrouble } from "./trouble.js";
import { portOf } from "./url.js";

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; butfor)",
  accept: "text/html,application/xhtml+xml,*/*;q=0.8",
  "accept-language": "en",
};

export interface Reply {
  /** After redirects. */
  url: URL;
  headers: Headers;
  body: Uint8Array;
}

export async function readAtMost(
  body: AsyncIterable<Uint8Array>,
  bytes: number,
  tooLarge: () => Error,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > bytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export const tooLarge = (): WebTrouble =>
  new WebTrouble(`it is larger than ${megabytes(LIMITS.fileBytes)}`, { blocked: true });

/** Counts after decompression, so a small response cannot grow without bound. */
export async function readBody({ headers, body }: Response): Promise<Uint8Array> {
  if (Number(headers.get("content-length")) > LIMITS.fileBytes) throw tooLarge();
  return body ? readAtMost(body, LIMITS.fileBytes, tooLarge) : new Uint8Array();
}

/** Connects only to the addresses that the guard has checked. Whoever asks for it destroys it. */
export async function guardedAgent(url: URL, guard: Guard): Promise<Agent> {
  return new Agent({ connect: await guard(url.hostname, portOf(url)), maxHeaderSize: 256 * 1024 });
}

/** Header values arrive one character a byte, and servers send UTF-8 in them. */
export const headerText = (value: string): string => Buffer.from(value, "latin1").toString();

async function exchange(
  url: URL,
  request: { body: URLSearchParams | undefined; cookie: string },
  guard: Guard,
  signal: AbortSignal,
): Promise<Reply & { status: number; location: string | null }> {
  if (!/^https?:$/.test(url.protocol)) throw new WebTrouble(`only http and https can be opened, not ${url.protocol}`);
  if (url.username || url.password) throw new WebTrouble("an address may not hold a user name or password");
  const dispatcher = await guardedAgent(url, guard);
  try {
    const response = await fetch(url, {
      method: request.body ? "POST" : "GET",
      body: request.body,
      headers: request.cookie ? { ...HEADERS, cookie: request.cookie } : HEADERS,
      redirect: "manual",
      dispatcher,
      signal,
    });
    const { status, headers } = response;
    const location = REDIRECTS.has(status) ? headers.get("location") : null;
    if (announcesChallenge(headers)) throw challengeTrouble();
    if (location === null && !response.ok) throw statusTrouble(status, headers.get("retry-after"));
    return { url, status, headers, location, body: location === null ? await readBody(response) : new Uint8Array() };
  } finally {
    await dispatcher.destroy();
  }
}

/** One attempt at an address that an agent chose. Every hop passes the guard. Throws only `WebTrouble`s. */
export async function request(start: URL, form: Form | undefined, guard: Guard, signal: AbortSignal): Promise<Reply> {
  let url = start;
  let body = form?.method === "post" ? new URLSearchParams(form.fields) : undefined;
  // Cookies last for one chain of redirects. Any longer, and one branch's visit would change another's.
  const cookies = new Map<string, Map<string, string>>();
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const jar = remembered(cookies, url.origin, () => new Map());
    const reply = await exchange(url, { body, cookie: [...jar.values()].join("; ") }, guard, signal).catch((error) => {
      throw networkTrouble(error);
    });
    if (reply.location === null) return reply;

    for (const line of reply.headers.getSetCookie()) jar.set(line.replace(/=.*/, ""), line.replace(/;.*/, ""));
    const location = headerText(reply.location);
    if (!URL.canParse(location, url.href)) throw new WebTrouble("it redirects to an address that is not valid");
    url = new URL(location, url);
    if (reply.status < 307) body = undefined;
  }
  throw new WebTrouble(`it redirects more than ${MAX_REDIRECTS} times`, { blocked: true });
}
