import pLimit from "p-limit";
import type { Browser, Page } from "playwright-core";
import { ButforError, messageOf, refuse } from "../../trajectory/errors.js";
import { canonicalHost } from "./address.js";
import { CHROMIUM_FLAGS, findChromium } from "./chromium.js";
import type { Guard } from "./guard.js";
import type { Reply } from "./http.js";
import { WebTrouble } from "./outcome.js";
import { type GuardedProxy, startProxy } from "./proxy.js";
import { isPassingStatus, networkTrouble, statusTrouble, withDeadline } from "./trouble.js";

/** A page that polls never falls quiet, and is then taken as it stands. */
const SETTLE_MS = 10_000;

const CONFINING_FLAGS = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

/** Chromium goes around a proxy for loopback and link-local addresses unless told not to. */
const through = ({ url }: GuardedProxy): { server: string; bypass: string } => ({ server: url, bypass: "<-loopback>" });

async function launch(signal: AbortSignal): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) {
    const cause = process.env.BUTFOR_CHROMIUM ? "BUTFOR_CHROMIUM names no program" : "none is on PATH";
    refuse(`--render needs Chromium, but ${cause}. Install it, or set BUTFOR_CHROMIUM to its path.`);
  }
  const { chromium } = await import("playwright-core").catch((cause) => {
    throw new ButforError("input", "--render needs playwright-core. Run: npm install playwright-core", { cause });
  });
  // Pages get proxies of their own, so whatever comes here is the browser's own traffic.
  const deadEnd = await startProxy(() => Promise.reject(new WebTrouble("no page asked for it")), signal);
  return chromium
    .launch({
      executablePath,
      // Autofill would describe every form to Google, through the page's proxy.
      args: [...CHROMIUM_FLAGS, ...CONFINING_FLAGS, `--autofill-server-url=${deadEnd.url.replace("socks5", "http")}`],
      proxy: through(deadEnd),
      // Chromium refuses its sandbox to root.
      chromiumSandbox: process.getuid?.() !== 0,
      // The job decides how a signal ends it.
      handleSIGINT: false,
      handleSIGTERM: false,
    })
    .catch((cause) => {
      const reason = messageOf(cause).split("\n")[0];
      const fix = "Set BUTFOR_CHROMIUM to one that runs here, or leave out --render.";
      throw new ButforError("input", `${executablePath} did not start: ${reason}\n${fix}`, { cause });
    });
}

/** Collects what makes a rendering unfit to keep: a navigation that failed, or the site's own data failing to load. */
function watchTroubles(page: Page, origin: string, proxy: GuardedProxy): WebTrouble[] {
  const troubles: WebTrouble[] = [];
  page.on("requestfailed", (request) => {
    const isMain = request.isNavigationRequest() && request.frame() === page.mainFrame();
    if (!isMain || request.failure()?.errorText === "net::ERR_ABORTED") return;
    troubles.push(networkTrouble(proxy.failures.get(canonicalHost(new URL(request.url()).hostname) ?? "")));
  });
  page.on("response", (response) => {
    const [request, status] = [response.request(), response.status()];
    const isMain = request.isNavigationRequest() && request.frame() === page.mainFrame();
    const isOwnData =
      request.method() === "GET" &&
      ["script", "xhr", "fetch"].includes(request.resourceType()) &&
      new URL(request.url()).origin === origin;
    if (isMain ? status >= 400 : isOwnData && isPassingStatus(status)) troubles.push(statusTrouble(status));
  });
  return troubles;
}

async function load(page: Page, { url, headers }: Reply, html: string): Promise<void> {
  // The page was fetched already. Asking again would submit a form twice.
  const given = { "content-type": "text/html; charset=utf-8", "set-cookie": headers.getSetCookie().join("\n") };
  await page.route("**/*", (route) => route.fulfill({ headers: given, body: html }), { times: 1 });
  await page.goto(url.href, { waitUntil: "commit", timeout: 0 });
  await page.waitForLoadState("networkidle", { timeout: SETTLE_MS }).catch(() => undefined);
}

export interface Renderer {
  /** Throws an `input` error if Chromium cannot run here. */
  start(): Promise<void>;
  /** Runs the page's scripts in a fresh profile, and returns the document that results. */
  render(reply: Reply, html: string): Promise<{ url: URL; html: string }>;
  close(): Promise<void>;
}

export function createRenderer(guard: Guard, timeoutMs: number, job: AbortSignal): Renderer {
  const inTurn = pLimit(4);
  let launched: Promise<Browser> | undefined;

  function browser(): Promise<Browser> {
    launched ??= launch(job).then((started) =>
      started.on("disconnected", () => {
        launched = undefined;
      }),
    );
    return launched;
  }

  async function render(reply: Reply, html: string): Promise<{ url: URL; html: string }> {
    job.throwIfAborted();
    const chromium = await browser();
    return withDeadline(timeoutMs, job, async (signal) => {
      const proxy = await startProxy(guard, signal);
      const context = await chromium.newContext({
        proxy: through(proxy),
        acceptDownloads: false,
        serviceWorkers: "block",
      });
      const close = (): Promise<void> => context.close().catch(() => undefined);
      if (signal.aborted) await close();
      signal.addEventListener("abort", close);

      const page = await context.newPage();
      const troubles = watchTroubles(page, reply.url.origin, proxy);
      await load(page, reply, html);
      if (troubles[0]) throw troubles[0];
      const rendered = await page.content().catch((error) => {
        throw chromium.isConnected() ? new WebTrouble("it did not finish loading", { passing: true }) : error;
      });
      return { url: new URL(page.url()), html: rendered };
    });
  }

  return {
    start: async () => void (await browser()),
    render: (reply, html) => inTurn(render, reply, html),
    close: async () => (await launched?.catch(() => undefined))?.close(),
  };
}
