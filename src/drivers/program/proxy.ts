import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import type { Utterance } from "../../models/conversation.js";
import { readAtMost } from "../../world/web/http.js";
import type { Authority } from "./certificates.js";
import { mayBeAbandoned, type Served, type Visit } from "./web.js";
import { parseChat } from "./wire/chat.js";
import { answerEmbeddings, type Embed } from "./wire/embeddings.js";
import type { Reply, Request } from "./wire/request.js";
import { parseResponses } from "./wire/responses.js";

export interface Handlers {
  ask(request: Request): Promise<Reply>;
  embed: Embed;
  visit(visit: Visit): Promise<Served>;
  /** Ends the run. The program is never told: it would put the error into a prompt, and go on to fail. */
  fail(error: unknown): void;
}

export interface ModelProxy {
  serve(socket: Socket, base: string): void;
  close(): void;
}

export const GAVE_UP =
  "The program stopped waiting for a model call, so its course depends on timing. Raise its timeout.";

const MAX_BODY_BYTES = 64 * 2 ** 20;
const HEARTBEAT_MS = 500;
const TLS_HANDSHAKE = 0x16;
/** A program may have a provider's address in its code. Frozen as a page, all its samples would be one. */
const MODEL_PATH = /\/(chat\/completions|v1\/(responses|embeddings|completions|messages))$|:(stream)?generateContent$/i;

const bodyOf = (incoming: IncomingMessage): Promise<Buffer> =>
  readAtMost(incoming, MAX_BODY_BYTES, () => new Error("The program sent a request of more than 64 MB."));

/** Filler that clients skip keeps their read timeouts from firing while we queue and retry. */
async function answer(response: ServerResponse, stream: boolean, body: Promise<string>): Promise<void> {
  response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
  const heartbeat = setInterval(() => response.write(stream ? ":\n\n" : " "), HEARTBEAT_MS);
  const left = once(response, "close").then(() => {
    throw new Error(GAVE_UP);
  });
  response.end(await Promise.race([body, left]).finally(() => clearInterval(heartbeat)));
}

/** One run's only way out: the OpenAI API, and a web proxy. */
export function createProxy(handlers: Handlers, authority: Authority): ModelProxy {
  const sockets = new Set<Duplex>();
  const origins = new WeakMap<Duplex, string>();
  const histories = new Map<string, Utterance[]>();
  let basePath = "";

  async function callModel(incoming: IncomingMessage, response: ServerResponse, path: string): Promise<void> {
    const endpoint = `${incoming.method} ${/\/(chat\/completions|responses|embeddings|models)$/.exec(path)?.[1]}`;
    if (endpoint === "GET models") return answer(response, false, Promise.resolve('{"object":"list","data":[]}'));
    if (!/^POST (chat|responses|embeddings)/.test(endpoint)) {
      const supported = "butfor supports OpenAI's chat completions, responses and embeddings";
      throw new Error(`The program called ${incoming.method} ${path.replace(basePath, "")}, but ${supported}.`);
    }
    const body: unknown = JSON.parse((await bodyOf(incoming)).toString());
    if (endpoint === "POST embeddings") return answer(response, false, answerEmbeddings(body, handlers.embed));
    const { request, stream, render } =
      endpoint === "POST responses" ? parseResponses(body, histories) : parseChat(body);
    const caller = decodeURIComponent(String(incoming.headers["x-butfor-caller"] ?? "")) || undefined;
    return answer(response, stream, handlers.ask({ caller, ...request }).then(render));
  }

  async function route(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", headers, socket } = incoming;
    const own = `http://127.0.0.1:${socket.localPort}`;
    const url = new URL(incoming.url ?? "", origins.get(socket) ?? own);
    const isApi = url.origin === own || url.hostname === "api.openai.com" || MODEL_PATH.test(url.pathname);
    if (isApi && !url.pathname.startsWith(basePath)) {
      if (url.origin === own) return void response.writeHead(404).end();
      throw new Error(`The program called ${url.origin}. On the host, it must use the address in OPENAI_BASE_URL.`);
    }
    if (isApi) return callModel(incoming, response, url.pathname);
    const visit = { method, url, headers, body: await bodyOf(incoming) };
    // Our retries can outlast its timeout, and it would then take the site's outage for a result.
    response.once("close", () => {
      const problem = `The program stopped waiting for ${url.origin}${url.pathname}`;
      if (!response.headersSent && !mayBeAbandoned(visit))
        handlers.fail(
          new Error(`${problem}. Repeat the command once the site is back, or raise the program's timeout.`),
        );
    });
    const served = await handlers.visit(visit);
    response.writeHead(served.status, served.headers).end(served.body);
  }

  const server = createServer((incoming, response) => route(incoming, response).catch(handlers.fail));
  // The program may be busy for longer, and then find the connection closed under its next call.
  server.keepAliveTimeout = 0;

  function take(socket: Duplex): void {
    sockets.add(socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket)));
    server.emit("connection", socket);
  }

  async function tunnel(target: string, socket: Duplex): Promise<void> {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    await once(socket, "readable");
    const opening: Buffer = socket.read();
    socket.unshift(opening);
    const secure = opening[0] === TLS_HANDSHAKE;
    const { origin, hostname } = new URL(`${secure ? "https" : "http"}://${target}`);
    const secureContext = secure ? authority.contextFor(hostname.replace(/^\[|\]$/g, "")) : undefined;
    const inner = secureContext ? new TLSSocket(socket, { isServer: true, secureContext }) : socket;
    origins.set(inner, origin);
    take(inner);
  }
  server.on("connect", ({ url = "" }, socket) => tunnel(url, socket).catch(() => socket.destroy()));

  return {
    serve(socket, base) {
      basePath = base;
      take(socket.setNoDelay());
    },
    close() {
      for (const socket of sockets) socket.destroy();
    },
  };
}
