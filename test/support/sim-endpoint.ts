import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { optionsInId } from "../../scenarios/sim/ids.js";
import { simulatedModel } from "../../scenarios/sim/model.js";
import type { SimulatedModelOptions } from "../../scenarios/sim/settings.js";
import { messageOf } from "../../src/trajectory/errors.js";
import { deriveSeed, digest } from "../../src/trajectory/hash.js";

export const OUTAGES = ["429", "500", "503", "hang", "drop", "cut"] as const;
export type Outage = (typeof OUTAGES)[number];

/** Settings in a request's model name, as in `sim:slip=0.2`, override `slipRate` and `criticMissRate`. */
export interface SimEndpointOptions extends Omit<SimulatedModelOptions, "temperature"> {
  /** By default, any free one. */
  port?: number;
  latencyMs?: number;
  /** The share of requests that meet an outage. Which ones depends on `outageSeed`, the request and its attempt. */
  outageRate?: number;
  outages?: readonly Outage[];
  outageSeed?: number;
  /** A hung request is dropped after this long. By default it hangs until the client gives up. */
  hangMs?: number;
  /** Replies in place of the simulated model. */
  script?: (request: { body: ChatRequest }) => string;
}

export interface SimEndpointStats {
  requests: number;
  answered: number;
  /** Answers to a request and seed that had been answered before: calls paid for twice. */
  repeats: number;
  outages: Record<Outage, number>;
  /** Summed over requests. With n calls allowed in flight, the endpoint was busy for `busyMs / (n * spanMs)`. */
  busyMs: number;
  /** From the first request's arrival to the last one's end. */
  spanMs: number;
  inFlight: number;
  peakInFlight: number;
}

export interface SimEndpoint {
  /** For `--base-url`. */
  url: string;
  port: number;
  /** Also served as JSON at `GET /stats`. */
  stats(): SimEndpointStats;
  close(): Promise<void>;
}

const requestSchema = z.object({
  model: z.string(),
  messages: z.array(z.object({ role: z.enum(["system", "user", "assistant"]), content: z.string() })).min(1),
  seed: z.number().default(0),
  temperature: z.number().default(1),
});
type ChatRequest = z.infer<typeof requestSchema>;

function send(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

const sendError = (response: ServerResponse, status: number, message: string): void =>
  send(response, status, { error: { message, type: status < 500 ? "invalid_request_error" : "server_error" } });

function inflict(outage: Outage, response: ServerResponse, hangMs: number | undefined): void {
  if (outage === "drop") response.destroy();
  else if (outage === "cut") {
    response.writeHead(200, { "content-type": "application/json", "content-length": 400 });
    response.write('{"choices":[{"message":{"role":"assistant","content":"The', () => response.destroy());
  } else if (outage !== "hang") sendError(response, Number(outage), "The server is busy. Try again.");
  else if (hangMs !== undefined) setTimeout(() => response.destroy(), hangMs).unref();
}

async function replyTo(body: ChatRequest, { script, ...options }: SimEndpointOptions) {
  const { model, messages, seed, temperature } = body;
  if (!script) return simulatedModel({ ...options, ...optionsInId(model), temperature }).invoke(messages, { seed });
  return { text: script({ body }), usage_metadata: undefined, response_metadata: { model_name: model } };
}

async function complete(request: ChatRequest, options: SimEndpointOptions) {
  const { text, usage_metadata: usage, response_metadata: metadata } = await replyTo(request, options);
  return {
    id: "chatcmpl-sim",
    object: "chat.completion",
    created: 0,
    model: metadata.model_name,
    choices: [{ index: 0, message: { role: "assistant", content: text }, finish_reason: "stop" }],
    usage: usage && {
      prompt_tokens: usage.input_tokens,
      completion_tokens: usage.output_tokens,
      total_tokens: usage.total_tokens,
    },
  };
}

/** Serves the simulated model on loopback as an OpenAI-compatible endpoint, under any model name. */
export async function startSimEndpoint(options: SimEndpointOptions = {}): Promise<SimEndpoint> {
  const { port = 0, latencyMs = 0, outageRate = 0, outages = OUTAGES, outageSeed = 0 } = options;
  const noOutages = Object.fromEntries(OUTAGES.map((outage) => [outage, 0])) as Record<Outage, number>;
  const stats = {
    requests: 0,
    answered: 0,
    repeats: 0,
    busyMs: 0,
    spanMs: 0,
    inFlight: 0,
    peakInFlight: 0,
    outages: noOutages,
  };
  const history = new Map<string, { attempts: number; answered: boolean }>();
  let firstArrival: number | undefined;

  function count(response: ServerResponse): void {
    const arrival = performance.now();
    firstArrival ??= arrival;
    stats.requests += 1;
    stats.peakInFlight = Math.max(stats.peakInFlight, ++stats.inFlight);
    response.once("close", () => {
      stats.inFlight -= 1;
      stats.busyMs += performance.now() - arrival;
      stats.spanMs = performance.now() - (firstArrival ?? arrival);
    });
  }

  async function chat(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    count(response);
    const request = requestSchema.parse(JSON.parse(await readText(incoming)));
    const key = digest(request);
    const past = history.get(key) ?? { attempts: 0, answered: false };
    history.set(key, past);
    const draw = deriveSeed(outageSeed, key, past.attempts++);
    const outage = draw / 2 ** 48 < outageRate ? outages[draw % outages.length] : undefined;
    if (latencyMs > 0) await sleep(latencyMs);
    if (outage) {
      stats.outages[outage] += 1;
      return inflict(outage, response, options.hangMs);
    }
    const completion = await complete(request, options);
    stats.answered += 1;
    if (past.answered) stats.repeats += 1;
    past.answered = true;
    send(response, 200, completion);
  }

  const server = createServer((incoming, response) => {
    const route = `${incoming.method} ${incoming.url?.replace(/^\/v1/, "")}`;
    if (route === "POST /chat/completions")
      chat(incoming, response).catch((error: unknown) => sendError(response, 400, messageOf(error)));
    else if (route === "GET /models") send(response, 200, { object: "list", data: [{ id: "sim", object: "model" }] });
    else if (route === "GET /stats") send(response, 200, stats);
    else sendError(response, 404, `There is nothing at ${route}.`);
  });
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(port, "127.0.0.1", resolve));
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `http://127.0.0.1:${bound}/v1`,
    port: bound,
    stats: () => structuredClone(stats),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
