// The files in test/fixtures/format-1 were written by butfor 0.1.0, with the simulated model, and stand for what users
// have paid for. NEVER REGENERATE OR EDIT THEM. If a test here fails, the release no longer reads its users' work: mend
// the code, or add a migration. A new format gets a folder of its own beside this one, as format-2 has.

import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { findSystem } from "../../src/cli/systems.js";
import { withJob } from "../../src/job/job.js";
import { checkRun } from "../../src/replay/check.js";
import { restore } from "../../src/replay/restore.js";
import { RunListing } from "../../src/store/listing.js";
import { openStore, STORE_FILE } from "../../src/store/store.js";
import { logFailures } from "../../src/viewer/data/dataset.js";
import { Logs, readLogFiles } from "../../src/viewer/data/logs.js";
import { lacksSandbox } from "../drivers/program/support.js";
import { cliWithStore } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

const RELEASED = fileURLToPath(new URL("../fixtures/format-1", import.meta.url));

const FORMAT_2 = fileURLToPath(new URL("../fixtures/format-2", import.meta.url));
const FORMAT_2_CHECKSUM = "665728976299b488758ed84c1a55f8b793bb2983040a07ff52724736b5143ec4";

const RUNS = {
  table: { id: "87e88e2fbe091bed", system: "magentic-one", outcome: "success", length: 14, answer: "5092" },
  web: { id: "40eed9c3ce2ecab3", system: "magentic-one", outcome: "success", length: 38, answer: "Varley Foundry" },
  captain: { id: "66284c64a1f2cd73", system: "captain-agent", outcome: "failure", length: 23, answer: "40" },
  labelled: { id: "ff4820efd40415c1", system: "magentic-one", outcome: "failure", length: 8, answer: "39" },
  validated: { id: "e3943fb8fa0cc7a3", system: "magentic-one", outcome: "failure", length: 8, answer: "39" },
  imported: { id: "5897290c49bf390d", system: "captain-agent", outcome: "failure", length: 13, answer: null },
};
const FREE = { cost: { modelCalls: 0 } };

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

function checksumOf(folder: string): string {
  const hash = createHash("sha256");
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    if (statSync(join(folder, name)).isFile()) hash.update(readFileSync(join(folder, name)));
  }
  return hash.digest("hex");
}

function releasedStore(fixtures = RELEASED) {
  const cli = cliWithStore();
  writeFileSync(join(cli.store, STORE_FILE), gunzipSync(readFileSync(join(fixtures, "store.db.gz"))));
  const opened = openStore(cli.store, { create: false });
  onTestFinished(() => opened.close());
  const withReplays = (parent: string | null): string[] =>
    opened.runs.list(parent).flatMap(({ id }) => [id, ...withReplays(id)]);
  return { ...cli, opened, ids: withReplays(null) };
}

/** Recordings go through the command line, and the many replays through one job. */
async function expectToRepeat({ json, store, opened, ids }: ReturnType<typeof releasedStore>, except: string[]) {
  const runs = ids.filter((id) => !except.includes(id)).map((id) => opened.runs.load(id));
  await withJob({ store, findSystem }, async (job) => {
    for (const run of runs) {
      const check = run.fork ? checkRun(job, run) : json("replay", run.id, "--check");
      expect(await check, run.id).toMatchObject({ matches: true });
    }
  });
}

function releasedDataset(name: string): string {
  const folder = join(scratchFolder(), name);
  cpSync(join(RELEASED, name), folder, { recursive: true });
  return folder;
}

it("keeps the released files as they were written", () => {
  expect(checksumOf(RELEASED)).toBe("54a5fd5b3d475dd4158828b430e91a2610b4571b5f615f6124cccba876cdf587");
});

describe("a store of format 1", () => {
  it("lists, shows and restores every run", async () => {
    const { json, store, ids } = releasedStore();
    const { runs } = await json("list");
    expect(runs).toHaveLength(6);
    expect(runs).toEqual(expect.arrayContaining(Object.values(RUNS).map((run) => expect.objectContaining(run))));
    expect(ids).toHaveLength(80);
    await withJob({ store, findSystem }, async (job) => {
      for (const id of ids) {
        const { run } = await restore(job, job.store.runs.load(id));
        expect((await json("show", id)).steps).toHaveLength(run.length);
      }
    });
  });

  it("repeats every run from its journal, files and frozen results", async () => {
    await expectToRepeat(releasedStore(), [RUNS.validated.id, RUNS.imported.id]);
  });

  it("reads every prompt of its recordings", async () => {
    const { json, opened } = releasedStore();
    const prompts = [RUNS.table, RUNS.web, RUNS.captain, RUNS.labelled].flatMap(({ id }) => {
      const { task, steps } = opened.runs.load(id);
      return steps.flatMap(({ calls }) => calls.map((key) => opened.journal.findPrompt(task.key, key)));
    });
    expect(prompts.filter((messages) => messages?.length)).toHaveLength(12 + 38 + 20 + 8);
    const [call] = (await json("show", RUNS.labelled.id, "--step", 5)).calls;
    expect(call).toMatchObject({ seed: 1230381052, inputTokens: 687, reply: expect.stringContaining("39 sacks") });
    expect(call.sent[1].content).toContain("1035 loaves of 637 g");
  });

  it("reads its label", async () => {
    const { run, json } = releasedStore();
    expect((await run("show", RUNS.labelled.id)).stdout).toContain("certified by the old rule");
    const { labels } = await json("show", RUNS.labelled.id);
    expect(labels).toMatchObject([{ earliest: { agent: "Assistant", step: 5 }, certified: true, complete: true }]);
    expect(labels[0].steps.find(({ step }) => step === 5)).toMatchObject({
      verdict: "decisive",
      control: { successes: 1, trials: 8 },
      fixes: [{ treated: { successes: 8, trials: 8 } }],
    });
  });

  it("reads its validation, and gives its imported logs back", async () => {
    const { json, opened } = releasedStore();
    expect(opened.imports.validations.ofRun(RUNS.validated.id)).toMatchObject([
      { file: "1.json", annotations: [{ agent: "Assistant", step: 9, runSteps: [5], verdict: "confirmed" }] },
    ]);
    const copy = join(scratchFolder(), "copy");
    await json("export", "--imported", "-o", copy);
    for (const name of ["1.json", "2.json"]) {
      expect(readJson(copy, "logs", name)).toEqual(readJson(RELEASED, "natural", "logs", name));
    }
  });

  it("pays for no recording again", async () => {
    const { json } = releasedStore();
    expect(
      await json("record", "--system", "magentic-one", "--tasks", "table", "--limit", 1, "--scorer", "gaia"),
    ).toMatchObject({
      runs: [RUNS.table],
      ...FREE,
    });
  });

  it("exports its label as one of the old rule, until the run is labelled again", async () => {
    const { json, run } = releasedStore();
    const [old, renewed] = [scratchFolder(), scratchFolder()];
    expect((await run("export", RUNS.labelled.id, "-o", old)).stdout).toContain("1 label was made by the old rule");
    expect(readJson(old, "logs", "1.json")).toMatchObject({ rule: "fixes-in-order", kind: null, mistake_step: "9" });
    expect(readFileSync(join(old, "README.md"), "utf8")).toContain("made by the old rule");
    expect(await json("verify", old)).toMatchObject({ verified: true, oldRule: 1 });

    await json("label", RUNS.labelled.id, "--step", 5, "--test", "single");
    expect(await json("export", RUNS.labelled.id, "-o", renewed)).toMatchObject({ oldRule: 0 });
    expect(await json("verify", renewed)).toMatchObject({ verified: true, failures: 1, oldRule: 0 });
  });
});

describe.each([
  { name: "natural", flags: [], replays: 64, first: { mistake_agent: "Assistant", mistake_step: "9" } },
  {
    name: "injected",
    flags: ["--inject", "--inputs"],
    replays: 96,
    first: { mistake_agent: "Measurement_Expert", mistake_step: "2" },
  },
])("a dataset of format 1, with $name failures", ({ name, flags, replays, first }) => {
  it("is verified", async () => {
    expect(await cliWithStore().json("verify", releasedDataset(name))).toMatchObject({
      ...{ verified: true, failures: 2, logs: 2, oldRule: 2, replays },
      ...{ problems: [], unchecked: [] },
    });
  });

  it("is said to be of the old rule", async () => {
    const [folder, { run }] = [releasedDataset(name), cliWithStore()];
    const notice = "2 labels were made by the old rule";
    expect((await run("verify", folder)).stdout).toContain(notice);
    expect((await run("validate", folder, "--model", "sim", "--dry-run")).stderr).toContain(notice);
    const store = openStore(scratchFolder());
    onTestFinished(() => store.close());
    const viewed = logFailures(new Logs(store, new RunListing(store.database), await readLogFiles(folder)).all());
    expect(viewed[0].source).toContain("made by the old rule");
  });

  it("is still checked", async () => {
    const folder = releasedDataset(name);
    writeFileSync(
      join(folder, "logs", "1.json"),
      JSON.stringify({ ...readJson(folder, "logs", "1.json"), kind: "slip" }),
    );
    const { code, stdout } = await cliWithStore().run("verify", folder);
    expect([code, stdout]).toEqual([3, expect.stringContaining("in kind")]);
  });

  it("is not added to", async () => {
    const folder = releasedDataset(name);
    const command = ["generate", "--system", "magentic-one,captain-agent", "--tasks", "word", "--count", 3, ...flags];
    expect(await cliWithStore().run(...command, "-o", folder)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("labelled by the old rule"),
    });
    expect(readJson(folder, "logs", "1.json")).toMatchObject({ ...first, origin: name });
    expect(checksumOf(folder)).toBe(checksumOf(join(RELEASED, name)));
  });
});

// Nothing here searches again, so none of it depends on how today's search would sample.
describe("format 2", () => {
  const made = readJson(FORMAT_2, "contents.json");

  it("keeps its files as they were written", () => {
    expect(checksumOf(FORMAT_2)).toBe(FORMAT_2_CHECKSUM);
  });

  it("lists and shows its runs, and repeats each of the built-in team's", async () => {
    const released = releasedStore(FORMAT_2);
    const { json, ids } = released;
    const recorded = [...made.runs, made.program];
    expect((await json("list")).runs).toEqual(
      expect.arrayContaining(recorded.map((run) => expect.objectContaining(run))),
    );
    for (const { id, length } of recorded) expect((await json("show", id)).steps).toHaveLength(length);
    expect(ids.length).toBeGreaterThan(recorded.length);
    await expectToRepeat(released, [made.program.id]);
  });

  it("reads its label, and exports it as a dataset that verifies", async () => {
    const [{ json }, output] = [releasedStore(FORMAT_2), scratchFolder()];
    expect((await json("show", made.label.run)).labels).toMatchObject([
      { ...made.label, method: { rule: "curve-first" } },
    ]);
    expect(await json("export", "--labelled", "-o", output)).toMatchObject({ oldRule: 0, unlabelled: 0 });
    expect(await json("verify", output)).toMatchObject({ verified: true, failures: 1 });
  });

  it.skipIf(lacksSandbox())("replays its program's run from another folder, with no call", async () => {
    const { json, run } = releasedStore(FORMAT_2);
    vi.stubEnv("BUTFOR_SYSTEM", join(FORMAT_2, "program", "team.yaml"));
    onTestFinished(() => void vi.unstubAllEnvs());
    const check = ["replay", made.program.id, "--check"];
    const trust = [...(await run(...check)).stderr.matchAll(/--trust ['"]?([^\s'"]*\w)/g)].map(([, name]) => name);
    expect(await json(...check, ...trust.flatMap((name) => ["--trust", name]))).toMatchObject({ matches: true });
  });

  it.each(["natural", "injected"])("verifies its %s dataset", async (name) => {
    expect(await cliWithStore().json("verify", join(FORMAT_2, name))).toMatchObject({
      ...{ verified: true, problems: [], unchecked: [], oldRule: 0 },
      ...made.datasets[name],
    });
  });
});
