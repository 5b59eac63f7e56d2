import { setTimeout } from "node:timers/promises";
import { defineSystem, label, prune, record, replay, stop, study, turn } from "butfor";
import { expect, it } from "vitest";
import { z } from "zod";
import { type MockHandler, mockEndpoint } from "../support/mock-endpoint.js";
import { scratchFolder } from "../support/scratch.js";

const VILLAGE = "lies by a slow river, and has a mill and one bridge.";

/** Two agents speak in turn. The team is right if the last reply starts with 1. */
const pair = (read: (reply: string) => string | number) =>
  defineSystem({
    name: "pair",
    version: "1",
    start: () => ({ said: [] as string[] }),
    next: ({ said }) => (said.length < 2 ? "speak" : stop("done")),
    answer: ({ said }) => (said[1].startsWith("1") ? "north" : "south"),
    turns: {
      speak: turn({
        agent: ({ said }) => `Agent${said.length}`,
        action: z.union([z.string(), z.number()]),
        view: ({ said }) => [{ role: "user", content: `After <${said[0] ?? ""}>` }],
        decide: async (view, { model }) => read(await model.text(view)),
        apply: (_, action) => ({ update: { append: { said: [String(action)] } } }),
      }),
    },
  });

/** The first agent always says 0, and the second repeats what it heard. The critic would have had the first say 1. */
function reply(prompt: string, wording = ""): string {
  if (prompt.includes('"suspects"')) return JSON.stringify({ suspects: [{ step: 0, reason: "Wrong." }] });
  if (prompt.includes('"mistake"')) return JSON.stringify({ mistake: true, critique: "Check." });
  if (prompt.includes("<critique>")) return JSON.stringify({ action: 1 });
  if (prompt.includes("village")) return `Village${wording} ${VILLAGE}`;
  return `${prompt.startsWith("After <1") ? 1 : 0}${wording}`;
}

const promptOf = ({ messages }) => messages.map(({ content }) => content).join("\n");
const greedy: MockHandler = ({ body }) => reply(promptOf(body));
const sampling: MockHandler = ({ body }) => reply(promptOf(body), ` (${body.seed})`);
const terse: MockHandler = (request) => (promptOf(request.body).includes("village") ? sampling : greedy)(request);

/** Requests that arrive before the first reply is in all go through to the model. */
function gateway(): MockHandler {
  const cache = new Map();
  return async (request) => {
    const prompt = promptOf(request.body);
    if (cache.has(prompt)) return cache.get(prompt);
    const [fresh] = await Promise.all([sampling(request), setTimeout(100)]);
    cache.set(prompt, fresh);
    return fresh;
  };
}

async function recorded(server: MockHandler, read: (reply: string) => string | number = String, temperature = 1) {
  const { url, requests } = await mockEndpoint(server);
  const common = { system: pair(read), store: scratchFolder(), model: "openai:m", baseUrl: url };
  const { runs } = await record({ ...common, temperature, tasks: [{ id: "task", question: "Which?", gold: "north" }] });
  const labelled = async (options = {}) => (await label({ ...common, runs: [runs[0].id], ...options })).labels[0];
  return { labelled, requests, common, runs: [runs[0].id] };
}

/** Everything in it expires after so many requests. */
function expiring(requests: number): MockHandler {
  const cache = new Map();
  return (request) => {
    const key = `${Math.floor(request.index / requests)} ${promptOf(request.body)}`;
    return cache.get(key) ?? cache.set(key, sampling(request)).get(key);
  };
}

const UNSAMPLED = { earliest: { step: 0 }, confirmed: false, certified: false };

it("certifies a label on a server that samples, and asks it no open question", async () => {
  const { labelled, requests } = await recorded(sampling);
  expect(await labelled()).toMatchObject({ earliest: { step: 0 }, certified: true });
  expect(requests.filter(({ body }) => promptOf(body).includes("village"))).toEqual([]);
});

it.each([{}, { step: 0, action: 1 }])("notices a cache that lets each first batch through: %j", async (options) => {
  const { labelled } = await recorded(gateway());
  expect(await labelled(options)).toMatchObject(UNSAMPLED);
});

it("notices a greedy server although no action holds any text", async () => {
  const { labelled } = await recorded(greedy, Number);
  expect(await labelled()).toMatchObject(UNSAMPLED);
});

it.each([5, 12, 30])("notices a cache that expires every %i requests", async (requests) => {
  const { labelled } = await recorded(expiring(requests));
  expect(await labelled()).toMatchObject(UNSAMPLED);
});

it("notices a cache in front of one agent's own model", async () => {
  const cached = expiring(12);
  const { labelled } = await recorded((request) => (request.body.model === "own" ? cached : sampling)(request));
  expect(await labelled({ agentModels: { Agent0: "openai:own" } })).toMatchObject(UNSAMPLED);
});

it("trusts a server that samples, although the team's replies are always the same", async () => {
  const { labelled } = await recorded(terse);
  expect(await labelled()).toMatchObject({ earliest: { step: 0 }, certified: true });
});

it("samples a run that was recorded at temperature 0, once that is raised", async () => {
  const { labelled, common, runs } = await recorded(terse, String, 0);
  expect(await labelled({ temperature: 1 })).toMatchObject({ earliest: { step: 0 }, certified: true });
  await study({ ...common, runs, temperature: 1, samples: 4, interventions: [{ kind: "resample" }] });
});

it("asks again for another run of the task, since a cache may have been put in front meanwhile", async () => {
  let server = terse;
  const { labelled, common } = await recorded((request) => server(request));
  expect(await labelled()).toMatchObject({ certified: true });
  const { runs } = await record({ ...common, repeat: 2, tasks: [{ id: "task", question: "Which?", gold: "north" }] });
  server = expiring(12);
  expect(await labelled({ runs: [runs[1].id] })).toMatchObject(UNSAMPLED);
});

it.each([
  [true, expiring(12)],
  [false, (request) => (promptOf(request.body).includes("village") ? sampling(request) : `0 ${VILLAGE.repeat(2)}`)],
])("stops a study, and warns of a replay, only behind a cache: %s", async (isCached, server) => {
  const { common, runs } = await recorded(server);
  const events = [];
  await replay({ ...common, run: runs[0], step: 0, samples: 12, onEvent: (event) => events.push(event) });
  const warnings = events.filter(({ type }) => type === "warning").map(({ message }) => message);
  expect(warnings).toEqual(isCached ? [expect.stringContaining("no samples")] : []);
  const studied = study({ ...common, runs, samples: 12, interventions: [{ kind: "resample" }] });
  if (isCached) await expect(studied).rejects.toThrow("no samples");
  else expect((await studied).warnings.join()).not.toContain("flag");
});

it.each([
  ["samples", () => sampling],
  ["repeats itself", () => greedy],
])("finds the same of a model that %s after its replays are pruned", async (_, server) => {
  const { labelled, common } = await recorded(server(), (text) => Number(text[0]));
  const before = await labelled({ minEffect: 0.8 });
  expect((await prune({ store: common.store, replays: true })).bodies).toBeGreaterThan(0);
  expect(await labelled({ minEffect: 0.8 })).toEqual(before);
});
