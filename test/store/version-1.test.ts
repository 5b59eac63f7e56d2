// test/fixtures/format-1-untidy holds a run of each built-in team, and a replay of each, that butfor 0.1.0 made with
// `untidyModel`. NEVER REGENERATE OR EDIT IT.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { replay as replayRun } from "butfor";
import { captainAgent, magenticOne } from "butfor/systems";
import { describe, expect, it, onTestFinished } from "vitest";
import { atVersion, lineageOf } from "../../src/replay/system.js";
import { openStore, STORE_FILE } from "../../src/store/store.js";
import { cliWithStore } from "../support/cli.js";
import { mockEndpoint } from "../support/mock-endpoint.js";
import { textsOf } from "../support/prompt-cache.js";
import { scratchFolder } from "../support/scratch.js";
import { untidyModel } from "./untidy-model.js";

const fixture = (path: string) => fileURLToPath(new URL(`../fixtures/${path}`, import.meta.url));
const TASKS = fixture("format-1-untidy/tasks.jsonl");

async function releasedStore() {
  const server = await mockEndpoint(untidyModel);
  const cli = cliWithStore("--model", "openai:untidy", "--base-url", server.url);
  writeFileSync(join(cli.store, STORE_FILE), gunzipSync(readFileSync(fixture("format-1-untidy/store.db.gz"))));
  const opened = openStore(cli.store, { create: false });
  onTestFinished(() => opened.close());
  const courseOf = (id: string) => {
    const { system, steps } = opened.runs.load(id);
    return { version: system.version, steps: steps.map(({ action, log }) => [action, log]) };
  };
  return { ...cli, server, opened, courseOf };
}

describe.each([
  { team: "magentic-one", id: "28c6f01d7435de2c", replay: "ec95386991014c0d" },
  { team: "captain-agent", id: "d4516f9a5996d866", replay: "4082947439dce050" },
])("a run of $team that tripped on untidy replies in version 1", ({ team, id, replay }) => {
  const record = ["record", "--system", team, "--tasks", TASKS];

  it("is repeated from its journal, and its replay is reused", async () => {
    const { json, server } = await releasedStore();
    for (const run of [id, replay]) expect(await json("replay", run, "--check")).toMatchObject({ matches: true });
    expect((await json("replay", id, "--step", 2)).runs).toMatchObject([{ id: replay }]);
    expect(server.requests).toEqual([]);
  });

  it("is replayed with the prompts and the rules that made it", async () => {
    const { json, server, opened, courseOf } = await releasedStore();
    const { runs } = await json("replay", id, "--step", 0);
    expect(runs).toMatchObject([{ outcome: "failure", answer: "42 TERMINATE" }]);
    expect(courseOf(runs[0].id)).toEqual(courseOf(id));
    const { task, steps } = opened.runs.load(id);
    const prompts = steps.slice(1).flatMap(({ calls }) => calls.map((key) => opened.journal.findPrompt(task.key, key)));
    expect(server.requests.map(({ body }) => textsOf(body))).toEqual(
      prompts.map((prompt) => prompt.map(({ content }) => content)),
    );
  });

  it("is not paid for again, whatever the scorer", async () => {
    const { json, server, courseOf } = await releasedStore();
    expect((await json(...record, "--scorer", "gaia")).runs).toMatchObject([{ id }]);
    const [rescored] = (await json(...record)).runs;
    expect(rescored.id).not.toBe(id);
    expect(courseOf(rescored.id)).toEqual(courseOf(id));
    expect(server.requests).toEqual([]);
  });

  it("goes on under a user's copy of the team's first version", async () => {
    const { store, server } = await releasedStore();
    const system = { ...[magenticOne, captainAgent].find(({ name }) => name === team).first };
    const { runs } = await replayRun({ system, store, run: id, step: 2, model: "openai:untidy", baseUrl: server.url });
    expect([runs, server.requests]).toMatchObject([[{ id: replay }], []]);
  });

  it("succeeds when it is recorded afresh, by version 2", async () => {
    const { json, courseOf } = await releasedStore();
    const { runs } = await json(...record, "--seed", 1, "--sandbox", "embedded");
    expect(runs).toMatchObject([{ outcome: "success", answer: "42" }]);
    expect(courseOf(runs[0].id).version).toBe("2");
    expect(JSON.stringify(courseOf(runs[0].id))).not.toContain("no code to run");
  });
});

it("rebuilds the logs of an old dataset under version 1", async () => {
  const [{ json, store }, folder] = [cliWithStore(), scratchFolder()];
  cpSync(fixture("format-1/natural"), folder, { recursive: true });
  await json("import", folder);
  const opened = openStore(store, { create: false });
  onTestFinished(() => opened.close());
  expect(opened.runs.list(null).map(({ system }) => system.version)).toEqual(["1", "1"]);
});

it.each([magenticOne, captainAgent])("does not take a user's variant of $name for its version 1", (team) => {
  const variant = { ...team, version: "mine" };
  expect([atVersion(variant, "1").version, lineageOf(variant)]).toEqual(["mine", [team.name, "mine"]]);
});
