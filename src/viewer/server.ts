import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import type { Job, JobOptions } from "../job/job.js";
import type { ModelChoice } from "../job/model-choice.js";
import { ButforError, messageOf, parseInput } from "../trajectory/errors.js";
import type { Cost } from "../trajectory/usage.js";
import type { Query } from "./data/listing.js";
import { WORDS_KEY } from "./data/listing.js";
import type { LogFiles } from "./data/logs.js";
import { Views } from "./data/views.js";
import { pageHtml } from "./html.js";
import { Jobs } from "./jobs/jobs.js";
import { jobRequestSchema, orderSchema } from "./jobs/request.js";

export interface ViewerOptions {
  /** Undefined takes the usual port, or any other if that is in use. */
  port: number | undefined;
  files: LogFiles;
  /** The models of replays. */
  choice: ModelChoice;
  /** Of the jobs that pages start. They share its budget. */
  options: JobOptions;
}

export interface Viewer {
  url: string;
  /** Of all the jobs that pages started. */
  cost(): Cost;
  /** Stops every job, and resolves once the store is no longer in use. */
  close(): Promise<void>;
}

const USUAL_PORT = 7410;
const LARGEST_REQUEST = 4 * 2 ** 20;
/** With any port, so that the page works through an SSH tunnel. */
const LOOPBACK_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?$/i;

const digits = z.string().regex(/^\d{1,9}$/, "expected a whole number");
const filter = z.string().max(500).optional();
const querySchema = z.strictObject({
  ...{
    [WORDS_KEY]: filter,
    outcome: filter,
    team: filter,
    subset: filter,
    agent: filter,
    finding: filter,
    verdict: filter,
  },
  page: digits.optional(),
});

/** A request can spend money, so no other site may make one, whether directly or under a name that leads here. */
const ownPageOnly: MiddlewareHandler = async (context, next) => {
  const { host = "", origin, "sec-fetch-site": site = "none" } = context.req.header();
  const isOwnOrigin = origin === undefined ? context.req.method === "GET" : origin === `http://${host}`;
  const isOwnSite = context.req.path === "/" || site === "same-origin" || site === "none";
  if (!LOOPBACK_HOST.test(host) || !isOwnOrigin || !isOwnSite) {
    return context.json({ error: "The viewer answers only its own page, at 127.0.0.1 or localhost." }, 403);
  }
  context.header("X-Content-Type-Options", "nosniff");
  context.header("Cross-Origin-Resource-Policy", "same-origin");
  context.header("Cache-Control", "no-store");
  return next();
};

const queryOf = (context: Context): Query => parseInput(querySchema, context.req.query(), "The query");

async function bodyOf<T>(context: Context, schema: z.ZodType<T>): Promise<T> {
  return parseInput(schema, await context.req.json().catch(() => undefined), "The request");
}

async function routes(job: Job, views: Views, jobs: Jobs): Promise<Hono> {
  const { html, policy } = await pageHtml();
  const tooLarge = (context: Context): Response => context.json({ error: "The request is too large." }, 413);
  return new Hono()
    .use(ownPageOnly, bodyLimit({ maxSize: LARGEST_REQUEST, onError: tooLarge }))
    .get("/", (c) => c.html(html, 200, { "Content-Security-Policy": `${policy}; frame-ancestors 'none'` }))
    .get("/api/runs", (c) => c.json(views.runList(queryOf(c))))
    .get("/api/runs/:id", (c) => c.json(views.run(c.req.param("id"))))
    .get("/api/runs/:id/steps/:step", async (c) => {
      const step = Number(parseInput(digits, c.req.param("step"), "The step"));
      return c.json(await views.step(job.store.runs.load(c.req.param("id")), step));
    })
    .get("/api/logs", (c) => c.json(views.logList(queryOf(c))))
    .get("/api/logs/:id", (c) => c.json(views.logs.view(c.req.param("id"))))
    .get("/api/dataset", (c) => c.json(views.dataset()))
    .post("/api/plan", async (c) => c.json(await jobs.plan(await bodyOf(c, jobRequestSchema))))
    .get("/api/jobs", (c) => c.json(jobs.list()))
    .get("/api/jobs/:id", (c) => c.json(jobs.find(c.req.param("id")).view()))
    .post("/api/jobs", async (c) => c.json(jobs.start(await bodyOf(c, orderSchema))))
    .post("/api/jobs/:id/stop", (c) => {
      const stopped = jobs.find(c.req.param("id"));
      stopped.stop();
      return c.json(stopped.listed());
    })
    .notFound((c) => c.json({ error: "There is no such page." }, 404))
    .onError((error, c) =>
      c.json({ error: error.message }, error instanceof ButforError && error.code === "input" ? 400 : 500),
    );
}

/** `job` only reads and estimates. What a page starts is a job of its own, made from `options`. */
export async function startViewer(job: Job, { port, files, choice, options }: ViewerOptions): Promise<Viewer> {
  const jobs = new Jobs(job, options, choice);
  const app = await routes(job, new Views(job, files), jobs);
  // Models are called with the global fetch, whose classes must stay Node's own.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  const listen = (at: number): Promise<unknown> => once(server.listen(at, "127.0.0.1"), "listening");
  await listen(port ?? USUAL_PORT).catch((error: unknown) => {
    if (port === undefined) return listen(0);
    throw new ButforError("input", `Cannot listen on port ${port}: ${messageOf(error)}. Choose another with --port.`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    cost: () => jobs.cost(),
    async close(): Promise<void> {
      const closed = once(server.close(), "close");
      await jobs.close();
      server.closeAllConnections();
      await closed;
    },
  };
}
