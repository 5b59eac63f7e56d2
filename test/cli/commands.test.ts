import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openStore } from "../../src/store/store.js";
import { butfor, cliWithStore, spawnButfor } from "../support/cli.js";
import { mockEndpoint } from "../support/mock-endpoint.js";
import { relayFlags, relayReply } from "../support/relay-module.js";
import { scratchFolder } from "../support/scratch.js";

const RECORD = ["record", "--system", "magentic-one", "--tasks", "word"];

function file(name: string, content: string) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

function setEnv(name: string, value: string | undefined) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

async function withRuns() {
  const cli = cliWithStore();
  return { ...cli, failed: (await cli.recordUntil("failure", ...RECORD.slice(1))).id };
}

it("records, lists and shows runs, and pays nothing to record them again", async () => {
  const { json, run, recordUntil } = cliWithStore();
  const { runs, cost } = await json(...RECORD, "--limit", 4);
  expect(cost.modelCalls).toBeGreaterThan(20);
  expect(await json(...RECORD, "--limit", 4, "-j", 1)).toMatchObject({ runs, cost: { modelCalls: 0, inputTokens: 0 } });
  expect((await run(...RECORD, "--limit", 2)).stdout).toContain("Reused 2 runs from the store.");
  expect(await json("list")).toEqual({ runs });
  const failed = (await recordUntil("failure", ...RECORD.slice(1))).id;
  expect((await run("list", "--outcome", "failure")).stdout).toMatch(/\n\d+ runs?\.\n$/);
  const shown = await json("show", failed.slice(0, 6));
  expect(shown).toMatchObject({ id: failed, outcome: "failure" });
  expect(shown.steps[0]).toMatchObject({ step: 0, agent: "Orchestrator", editable: true, action: expect.anything() });
  expect((await run("show", failed, "--step", 0)).stdout).toContain(shown.question);
  expect((await json(...RECORD, "--limit", 1, "--seed", 1)).runs[0].id).not.toBe(runs[0].id);
});

it("replays with the original action, a given one and an edited one, and checks a run", async () => {
  const { json, failed } = await withRuns();
  const { steps, gold } = await json("show", failed);
  const last = ["replay", failed, "--step", steps.length - 1];
  const fix = JSON.stringify({ answer: gold });
  expect(await json(...last, "--samples", 3)).toMatchObject({ successes: 0, failures: 3, errors: 0 });
  const given = await json(...last, "--action", fix);
  expect(given).toMatchObject({ successes: 1, failures: 0 });
  expect((await json(...last, "--action", `@${file("fix.json", `\ufeff${fix}`)}`)).runs).toEqual(given.runs);
  setEnv("VISUAL", `cp ${file("edited.json", fix)}`);
  expect((await json(...last, "--edit")).runs).toEqual(given.runs);
  expect((await json("list", failed)).runs).toHaveLength(4);
  expect(await json("replay", failed, "--check")).toMatchObject({ matches: true, cost: { modelCalls: 0 } });
});

it("exits with 3 when a run no longer matches its journal", async () => {
  const { run, store, failed } = await withRuns();
  const opened = openStore(store);
  opened.database.exec("DELETE FROM calls");
  opened.close();
  const { code, stdout } = await run("replay", failed, "--check", "--json");
  expect([code, JSON.parse(stdout).matches]).toEqual([3, false]);
});

it("exits with 4 when a budget runs out, and goes on with a larger one", async () => {
  const { run, json } = cliWithStore();
  const stopped = await run(...RECORD, "--limit", 2, "--max-calls", 5, "--json");
  expect([stopped.code, JSON.parse(stopped.stdout).cost.modelCalls]).toEqual([4, 5]);
  const clean = await cliWithStore().json(...RECORD, "--limit", 2);
  expect(await json(...RECORD, "--limit", 2)).toMatchObject({
    runs: clean.runs,
    cost: { modelCalls: clean.cost.modelCalls - 5 },
  });
});

it("refuses bad input with exit code 2, naming the cause, before any call", async () => {
  const { run, json, failed, recordUntil } = await withRuns();
  const solved = (await recordUntil("success", ...RECORD.slice(1))).id;
  const server = await mockEndpoint(["unused"]);
  const real = ["--model", "openai:test", "--base-url", server.url];
  const relay = relayFlags(scratchFolder(), 1);
  const runners = await mockEndpoint((request) => relayReply(request));
  const [filed] = (await json("record", ...relay, "--model", "openai:relay", "--base-url", runners.url)).runs;
  const automatic = (await json("show", filed.id)).steps.find(({ editable }) => !editable).step;
  const cases: [(string | number)[], RegExp][] = [
    [["show", "ffff0000"], /no run "ffff0000".*butfor list/],
    [["record", "--system", "nope", "--tasks", "word"], /no system "nope".*magentic-one/],
    [[...RECORD, "--model", "nope"], /nope.*provider:name|provider:name.*nope/],
    [[...RECORD, "--model", "cohere:some"], /@langchain\/cohere/],
    [[...RECORD, ...real, "--option", "maxRound=3"], /maxRound/],
    [[...RECORD, ...real, "--max-cost", 1], /price of openai:test/],
    [[...RECORD, ...real, "--limit", 100], /estimated at 2,500 model calls.*--yes/],
    [[...RECORD, "--base-url", server.url], /Add --model openai:NAME/],
    [[...RECORD, "--limit", "many"], /--limit.*whole number/],
    [["record", "--system", "magentic-one", "--tasks", "nope"], /no file, folder or pack.*mixed/],
    [
      [
        "record",
        "--system",
        "magentic-one",
        ...real,
        "--tasks",
        file("t.jsonl", '{"question":"a","answer":"b"}\n{"question":\n'),
      ],
      /t\.jsonl, line 2/,
    ],
    [
      ["record", "--system", "magentic-one", "--tasks", file("t.jsonl", '{"question":"Why?","answer":"b"}\n')],
      /--model openai:/,
    ],
    [["replay", failed, ...real], /--step/],
    [["replay", failed, ...real, "--step", 999], /no step 999.*from 0 to/],
    [["replay", filed.id, ...real, "--step", automatic, "--action", "{}"], /not editable/],
    [["replay", failed, ...real, "--step", 0, "--action", '{"text":1}'], /does not fit step 0.*text/],
    [["replay", failed, ...real, "--step", 0, "--action", "{"], /--action is not valid JSON/],
    [["label", failed, solved, ...real, "--yes"], /succeeded/],
    [["label", failed, ...real, "--action", "{}"], /--step/],
    [["label", failed, "--alpha", 2], /between 0 and 1/],
    [["lable"], /Did you mean label/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr } = await run(...args);
    expect({ args, code, stderr }).toEqual({ args, code: 2, stderr: expect.stringMatching(message) });
    expect(stderr.trim().split("\n").length).toBeLessThanOrEqual(2);
  }
  expect(server.requests).toEqual([]);
});

it("prints a model's escape sequences as nothing", async () => {
  const { run, json, failed } = await withRuns();
  const { steps } = await json("show", failed);
  const action = JSON.stringify({ answer: "a\x1b[2J\x1b]0;title\x07\x9b31m\rb" });
  const [{ id }] = (await json("replay", failed, "--step", steps.length - 1, "--action", action)).runs;
  for (const args of [
    ["show", id],
    ["list", failed],
    ["show", id, "--json"],
  ]) {
    expect((await run(...args)).stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }
  expect((await json("show", id)).answer).toBe(JSON.parse(action).answer.trim());
});

it("warns of a model given to an agent that does not exist", async () => {
  const { stderr } = await cliWithStore().run(...RECORD, "--limit", 1, "--agent-model", "Asistant=sim:slip=0");
  expect(stderr).toMatch(/No agent named Asistant.*Orchestrator/);
});

it("makes no store just to read one", async () => {
  const store = join(scratchFolder(), "absent");
  expect((await butfor(["list", "--store", store])).code).toBe(0);
  expect((await butfor(["show", "abc", "--store", store])).code).toBe(2);
  expect(existsSync(store)).toBe(false);
});

describe("as a process", () => {
  it("reads .env, which variables and then flags win over", async () => {
    const cwd = scratchFolder();
    writeFileSync(
      join(cwd, ".env"),
      "BUTFOR_STORE=from-file\nBUTFOR_JSON=1\nBUTFOR_MODEL=nope\nBUTFOR_MAX_CALLS=1\nBUTFOR_DEBUG=0\n",
    );
    const env = { BUTFOR_MODEL: "sim:slip=0", BUTFOR_MAX_CALLS: "2" };
    const { code, stdout } = await spawnButfor([...RECORD, "--limit", 1, "--max-calls", 99], { cwd, env }).ended;
    expect([code, JSON.parse(stdout).runs[0].model, existsSync(join(cwd, "from-file"))]).toEqual([
      0,
      "sim:slip=0",
      true,
    ]);
  });
});
