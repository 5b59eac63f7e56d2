import { setTimeout as sleep } from "node:timers/promises";
import { simulatedModel } from "../../scenarios/sim/model.js";
import { BUILT_IN_SYSTEMS } from "../../src/cli/systems.js";
import { label } from "../../src/runs/label.js";
import { type MockHandler, startMockEndpoint } from "../support/mock-endpoint.js";
import { cacheCeiling, type PromptCache, promptCache, SHORTEST_CACHED, textsOf } from "../support/prompt-cache.js";
import { atLeast, type BenchOptions, inJob, inScratch, sum } from "./measure.js";
import type { BenchReport } from "./report.js";
import { firstFailures } from "./teams/failures.js";

const RULES = { "longest prefix (to GPT-5.5)": "prefix", "marked prefixes (from GPT-5.6)": "marks" } as const;
const COLUMNS = [...Object.keys(RULES), "ceiling"];
const LATENCY_MS = 20;

/** The share of input tokens that labelling reads from the provider's cache, by both of OpenAI's sets of rules. */
export async function caching({ seed, runs = 10 }: BenchOptions): Promise<BenchReport> {
  const chat = simulatedModel({ temperature: 1 });
  let caches: PromptCache[] = [];
  let ceiling = cacheCeiling();
  const all: { team: string; tokens: number; cached: number[] }[] = [];
  let team = "";
  const serve: MockHandler = async ({ body }) => {
    const reads = caches.map((cache) => cache(body));
    const most = reads.length > 0 ? ceiling(body, reads[0].tokens) : 0;
    const texts = textsOf(body);
    const messages = body.messages.map(({ role }, index) => ({
      role: role.replace("developer", "system"),
      content: texts[index],
    }));
    const { text, usage_metadata } = await chat.invoke(messages, { seed: body.seed });
    if (reads.length === 0) return text;
    await sleep(LATENCY_MS);
    for (const { write } of reads) write();
    all.push({ team, tokens: reads[0].tokens, cached: [...reads.map(({ cached }) => cached), most] });
    const [{ tokens: prompt_tokens, cached: cached_tokens }] = reads;
    const completion_tokens = usage_metadata?.output_tokens ?? 0;
    return { content: text, usage: { prompt_tokens, completion_tokens, prompt_tokens_details: { cached_tokens } } };
  };

  const server = await startMockEndpoint(serve);
  try {
    for (const system of BUILT_IN_SYSTEMS) {
      await inScratch(async (store) => {
        // The cache is cold when labelling begins.
        [team, caches] = [system.name, []];
        const model = { id: "openai:gpt-6-luna", baseUrl: server.url };
        const ids = await inJob({ store, seed }, (job) => firstFailures(job, system, runs, model));
        [caches, ceiling] = [Object.values(RULES).map(promptCache), cacheCeiling()];
        await inJob({ store, seed, concurrency: 32 }, (job) => label(job, { runs: ids }));
        server.requests.length = 0;
      });
    }
  } finally {
    await server.close();
  }

  const calls = all.filter(({ tokens }) => tokens >= SHORTEST_CACHED);
  const tokensOf = (some: typeof calls) => sum(some.map(({ tokens }) => tokens));
  const share = (some: typeof calls, rule: number) =>
    (100 * sum(some.map(({ cached }) => cached[rule]))) / tokensOf(some);
  const sharesOf = (some: typeof calls) =>
    Object.fromEntries(COLUMNS.map((rule, index) => [`${rule}, %`, share(some, index)]));
  const rows = [...BUILT_IN_SYSTEMS.map(({ name }) => name), "both"].map((name) => {
    const [own, long] = [all, calls].map((some) => some.filter(({ team }) => name === "both" || team === name));
    return {
      team: name,
      calls: own.length,
      "tokens a call": tokensOf(own) / own.length,
      "tokens in long prompts, %": (100 * tokensOf(long)) / tokensOf(own),
      ...sharesOf(long),
    };
  });
  const byLength = [1, 2, 4, 8].flatMap((times, index, bounds) => {
    const [from, to] = [times, bounds[index + 1] ?? Number.POSITIVE_INFINITY].map((each) => each * SHORTEST_CACHED);
    const some = calls.filter(({ tokens }) => tokens >= from && tokens < to);
    return some.length > 0 ? [{ "from tokens": from, calls: some.length, ...sharesOf(some) }] : [];
  });
  return {
    measures: Object.keys(RULES).map((rule, index) =>
      atLeast(`cached in long prompts, ${rule}, %`, share(calls, index), 85),
    ),
    tables: [
      { title: "By team. The ceiling leaves out only new lines, and prompts with under 1,024 tokens besides", rows },
      { title: "By the length of the prompt", rows: byLength },
    ],
  };
}
