import { afterEach, expect, it, vi } from "vitest";
import { scenarioTasks } from "../../scenarios/index.js";
import { respond } from "../../scenarios/sim/respond.js";
import { settingsOf } from "../../scenarios/sim/settings.js";
import { withJob } from "../../src/job/job.js";
import { label } from "../../src/runs/label.js";
import { record } from "../../src/runs/record.js";
import { deriveSeed, digest } from "../../src/trajectory/hash.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { offlineWeb } from "../../src/world/web/offline.js";
import { magenticOne } from "../../systems/index.js";
import { httpError, type MockReply, mockEndpoint } from "../support/mock-endpoint.js";
import { generate } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { type Handler, reply, startSite } from "../world/web/site.js";

const SPOILED = 0.15;
const HTML = { "content-type": "text/html" };
const half = (text: string) => text.slice(0, text.length / 2);

const MODEL_SPOILS: Record<string, (text: string) => MockReply> = {
  cut: (text) => ({ content: half(text), finishReason: "length" }),
  thoughtOut: () => ({ content: "", finishReason: "length" }),
  abandoned: (text) => ({ content: half(text), finishReason: "insufficient_system_resource" }),
  unended: (text) => ({ content: half(text), finishReason: null }),
  empty: () => "",
  onlyReasoning: (text) => ({ content: null, message: { reasoning: text } }),
  channels: (text) => `<|channel|>analysis<|message|>FINAL ANSWER: 0<|channel|>final<|message|>${text}`,
  filtered: (text) => ({ content: half(text), finishReason: "content_filter: RECITATION" }),
  broken: () => httpError(503, "The server is busy."),
  dropped: () => ({ breaks: "cut-body" }),
};
/** It looks sound but for its count of tokens, so it is an agent's act, and only its flag can keep it from a label. */
const cutPrompt = () => ({ content: "FINAL ANSWER: 0", usage: { prompt_tokens: 20, completion_tokens: 4 } });

const PAGE_SPOILS: Record<string, Handler> = {
  busy: reply(503, {}),
  hungUp: (response) => response.destroy(),
  challenge: reply(200, HTML, "<p>Verify you are human by completing the action below."),
  firewall: reply(202, { "x-amzn-waf-action": "challenge" }),
};
const SEARCH_SPOILS: Record<string, Handler> = { limited: reply(429, {}), notResults: reply(200, HTML, "<p>Oops") };

/** The simulated model, and its tasks' pages on the live web, all on loopback. */
async function surroundings(slipRate: number, count: number, { cutsPrompts = false } = {}) {
  const state = { rate: 0, hasCut: false, met: new Set<string>() };
  const asked = new Map<string, number>();
  /** By the request and how often it has come, so hardly by timing. A spell lasts for `spell` requests. */
  function spoilOf<T>(spoils: Record<string, T>, key: string, spell = 1): T | undefined {
    if (state.rate === 0) return undefined;
    asked.set(key, (asked.get(key) ?? -1) + 1);
    const draw = deriveSeed(key, Math.floor(asked.get(key) / spell));
    if (draw / 2 ** 48 >= state.rate) return undefined;
    const names = Object.keys(spoils);
    const name = names.find((untried) => !state.met.has(untried)) ?? names[draw % names.length];
    state.met.add(name);
    return spoils[name];
  }

  const spoils = cutsPrompts ? { ...MODEL_SPOILS, cutPrompt } : MODEL_SPOILS;
  const sim = settingsOf({ slipRate });
  const model = await mockEndpoint(({ body: { messages, seed } }) => {
    // Its luck depends on every word, and must not on the port.
    const read = messages.map((one) => ({ ...one, content: one.content.replaceAll(site.host, "site.test") }));
    const text = respond(read, seed, sim).text.replaceAll("site.test", site.host);
    // A team gets over a bad reply at any step but its last, so one of those is made sure of.
    const isDue = cutsPrompts && state.rate > 0 && !state.hasCut && text.includes("FINAL ANSWER");
    state.hasCut ||= isDue;
    return (isDue ? cutPrompt : spoilOf(spoils, digest(seed)))?.(text) ?? text;
  });

  // They share one web, so no two may tell of the same subject.
  const drawn = scenarioTasks("web", { count: 3 * count });
  const firstWith = (url: string) => drawn.find((task) => task.pages.some((page) => page.url === url));
  const tasks = drawn.filter((task) => task.pages.every(({ url }) => firstWith(url) === task)).slice(0, count);
  const pages = tasks.flatMap((task) => task.pages);
  const pathOf = (url: string) => url.replace("https:/", "");
  const routes: Record<string, Handler> = {
    "/search": (response, request, body) => {
      const query = new URL(request.url, site.url).searchParams.get("q");
      const results = offlineWeb(pages)
        .search(query)
        .map(({ url, title, snippet }) => ({ url: site.url + pathOf(url), title, description: snippet }));
      (spoilOf(SEARCH_SPOILS, query) ?? reply(200, {}, JSON.stringify({ type: "search", web: { results } })))(
        response,
        request,
        body,
      );
    },
  };
  for (const { url, title, content } of pages) {
    const linked = content.replace(/\[(.*?)\]\((.*?)\)/g, (_, text, to) => `<a href="${pathOf(to)}">${text}</a>`);
    const page = reply(200, HTML, `<title>${title}</title><p>${linked.replaceAll("\n\n", "<p>")}`);
    // A spell outlasts a page's three attempts.
    routes[pathOf(url)] = (...exchange) => (spoilOf(PAGE_SPOILS, url, 3) ?? page)(...exchange);
  }
  const site = await startSite(routes);

  // This provider's address is no setting, so seeds do not depend on the site's port.
  vi.stubEnv("BUTFOR_BRAVE_URL", `${site.url}/search`);
  vi.stubEnv("BRAVE_SEARCH_API_KEY", "test-key");
  const world = { web: "live", allowHosts: ["127.0.0.1"], search: "brave" };
  const settings = settingsSchema.parse({ model: { id: "openai:team", baseUrl: model.url }, world });
  const options = { baseUrl: model.url, trust: ["127.0.0.1", "brave"], retrySeconds: 0.001, concurrency: 16 };
  return {
    state,
    request: { settings, tasks: tasks.map((task) => ({ ...task, pages: [] })), repeat: 1 },
    inJob: (store: string, work) => withJob({ ...options, store, findSystem: async () => magenticOne }, work),
  };
}

afterEach(() => vi.unstubAllEnvs());

const team = { system: magenticOne, options: {} };

it("gives a flawless team no label, whatever is spoiled", async () => {
  const { state, request, inJob } = await surroundings(0, 16, { cutsPrompts: true });
  const clean = await inJob(scratchFolder(), (job) => record(job, { ...team, ...request }));
  expect(new Set(clean.runs.map(({ outcome }) => outcome))).toEqual(new Set(["success"]));

  state.rate = SPOILED;
  const wanted = { ...request, systems: [team], count: 16, output: scratchFolder(), skipErrors: true };
  const generated = await inJob(scratchFolder(), (job) => generate(job, wanted));
  expect(generated).toMatchObject({ candidates: 16, written: 0, withoutEntry: 0, unlabelled: 0 });
  expect(generated.discarded).toContainEqual(expect.objectContaining({ reason: "flagged" }));
  expect(state.met).toEqual(new Set(Object.keys({ ...MODEL_SPOILS, cutPrompt, ...PAGE_SPOILS, ...SEARCH_SPOILS })));
}, 600_000);

it("gives a fallible team no label that differs from a clean run's", async () => {
  const { state, request, inJob } = await surroundings(0.1, 12);
  const [cleanStore, spoiledStore] = [scratchFolder(), scratchFolder()];
  const recording = (job) => record(job, { ...team, ...request });
  const labelling = (runs: string[]) => (job) => label(job, { runs, search: "earliest" });
  const { runs } = await inJob(cleanStore, recording);

  state.rate = SPOILED;
  let again = await inJob(spoiledStore, recording);
  while (again.runs.some(({ outcome }) => outcome === "error")) again = await inJob(spoiledStore, recording);
  // A reply drawn from another seed, or a blocked page, makes another run, which has no clean twin.
  const courses = (store: string) =>
    inJob(store, async (job) => runs.map(({ id }) => job.store.runs.load(id).steps.at(-1).hash));
  const [before, after] = [await courses(cleanStore), await courses(spoiledStore)];
  const twins = runs.filter(({ outcome }, index) => outcome === "failure" && before[index] === after[index]);
  const chosen = twins
    .toSorted((a, b) => a.length - b.length)
    .slice(0, 1)
    .map(({ id }) => id);
  const spoiled = await inJob(spoiledStore, labelling(chosen));

  state.rate = 0;
  const clean = await inJob(cleanStore, labelling(chosen));
  const blamed = ({ run, earliest }) => ({ run, step: earliest?.step, agent: earliest?.agent });
  const given = spoiled.labels.filter(({ hindered, certified, earliest }) => !hindered && (certified || earliest));
  expect(given.length).toBeGreaterThan(0);
  for (const found of given) expect(clean.labels.map(blamed)).toContainEqual(blamed(found));
}, 600_000);
