import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { readRows } from "../../src/logs/annotations/rows.js";
import { readLogs } from "../../src/logs/read.js";
import { recordRun } from "../../src/replay/record.js";
import { label } from "../../src/runs/label.js";
import { taskSchema } from "../../src/trajectory/task.js";
import { rule } from "../../src/validate/verdict.js";
import { mockEndpoint } from "../support/mock-endpoint.js";
import { passOn, relayTask } from "../support/relay.js";
import { validate } from "../support/requests.js";
import { bench, cast, logOf, SLIP, settings, team } from "./support.js";

describe("validating a log", () => {
  it("gives each annotator the first verdict that fits, from one search", async () => {
    const { check, inJob } = bench();
    const rows = [
      ["Runner0", 1],
      ["Runner2", 5, "It should have gone back to the task."],
      ["Clerk", 4],
      ["Runner0", 0],
      ["Runner2", 3],
      ["Runner1", 7],
    ];
    const { validation, verdicts, counts, corrections } = await check(logOf(SLIP, ["runner1", 3]), { rows });
    expect(verdicts).toEqual([
      ...["confirmed", "not-decisive", "not-earliest"],
      ...["not-decisive", "not-decisive", "not-decisive", "not-replayable"],
    ]);
    expect(validation.earliest).toMatchObject({ agent: "Runner1", step: 3, runStep: 2, certified: true });
    expect(validation.annotations.map(({ runSteps }) => runSteps)).toEqual([[2], [0], [4], [3], [], [2], []]);
    for (const { why } of validation.annotations.slice(1, 6)) expect(why).toContain("entry 3 (Runner1)");
    expect(counts).toMatchObject({ confirmed: 1, "not-decisive": 4, undecided: 0 });
    expect(corrections.map(({ agent, step }) => [agent, step])).toEqual(Array(6).fill(["Runner1", 3]));

    await inJob(async ({ store }) => {
      expect(store.imports.validationsOf(validation.log)).toEqual([validation]);
      // The critic suspected nothing at the innocent step, and it was compared with the slip all the same.
      expect(store.labels.find(validation.label).looks).toMatchObject([{ from: 0, before: 2, result: "no-drop" }]);
    });
  });

  it("clears no annotation with replays that failed in an outage", async () => {
    const { check, inJob } = bench();
    const { validation, verdicts } = await check(logOf(SLIP, ["Runner0", 1]));
    expect(verdicts).toEqual(["not-decisive"]);
    const found = await inJob(async ({ store }) => store.labels.find(validation.label));
    const evidence = { label: { ...found, hindered: true, certified: false }, doubts: new Map() };
    const places = found.steps.map(({ agent, step }) => ({ speaker: agent, steps: [step] }));
    for (const step of [0, 2]) {
      expect(rule({ places, numbering: "steps" }, { agent: places[step].speaker, step }, evidence)).toEqual({
        verdict: "undecided",
        why: expect.stringContaining("not the team's doing"),
      });
    }
  });

  it("tries an annotator's reason as a critique, unless it gives the answer away", async () => {
    const { model, heard } = cast();
    const secret = { question: "Pass on the figure", ground_truth: "42" };
    const log = logOf(["figure=7", "figure=7", "figure=7"], ["Runner1", 3, "It should have said 42."], secret);
    const { validation } = await bench(model).check(log, { rows: [["Runner1", 3, "It did not check."]] });
    expect(validation.annotations.map(({ reasonRefused }) => reasonRefused)).toEqual([true, false]);
    expect(heard.join()).toContain("It did not check.");
    expect(heard.join()).not.toContain("should have said");
  });

  it("does not search a log whose team goes on to succeed", async () => {
    const { validation, verdicts } = await bench().check(logOf(["figure=42"], ["Runner0", 1]));
    expect(verdicts).toEqual(["not-reproduced"]);
    expect(validation).toMatchObject({ label: null, continuation: { successes: 8, trials: 8 } });
  });

  it("confirms nothing on single replays", async () => {
    const { validation } = await bench().check(logOf(SLIP, ["Runner1", 3]), { request: { test: "single" } });
    expect(validation.annotations).toMatchObject([
      { verdict: "undecided", why: expect.stringContaining("one replay") },
    ]);
  });

  it("stops at a budget with no verdict, and goes on without paying twice", async () => {
    const log = logOf(SLIP, ["Runner1", 3]);
    const whole = await bench().check(log);
    const { check } = bench();
    let paid = 0;
    for (const maxCalls of [3, 20]) {
      const cut = await check(log, { job: { maxCalls } });
      expect([cut.complete, cut.verdicts, cut.corrections]).toEqual([false, ["undecided"], []]);
      paid += cut.cost.modelCalls;
    }
    const rest = await check(log);
    expect(rest.validation).toEqual(whole.validation);
    expect(paid + rest.cost.modelCalls).toBe(whole.cost.modelCalls);
    expect((await check(log, { job: { maxCalls: 0 } })).validation).toEqual(whole.validation);
  });

  it("finishes some logs under a small budget, rather than start all", async () => {
    const one = await bench().check(logOf(SLIP, ["Runner1", 3]));
    const { folder, write, inJob } = bench();
    for (let log = 0; log < 12; log++) write(`${log}.json`, logOf(SLIP, ["Runner1", 3], { question_ID: `t${log}` }));
    const source = { logs: (await readLogs(folder)).logs, systems: [team], settings };
    const { validations, complete } = await inJob(
      async (job) => {
        const result = await validate(job, { source });
        const isBegun = ({ run }) => job.store.runs.list(run).some(({ usage }) => usage.modelCalls > 0);
        return { ...result, validations: result.validations.filter(isBegun) };
      },
      { maxCalls: Math.round(3.5 * one.cost.modelCalls), concurrency: 32 },
    );
    const finished = validations.filter((validation) => validation.complete).length;
    expect(complete).toBe(false);
    expect(finished).toBeGreaterThanOrEqual(2);
    expect(validations.length - finished).toBeLessThanOrEqual(2);
  });

  it("counts replays that keep ending in an error as neither outcome", async () => {
    const run = () => {
      throw new Error("The model is broken.");
    };
    const { verdicts, errors } = await bench(cast({ run }).model).check(logOf(SLIP, ["Runner1", 3]));
    expect(verdicts).toEqual(["undecided"]);
    expect(errors).toBeGreaterThan(0);
  });

  it("replays only disputed cases when told to", async () => {
    const { validations, cost } = await bench().check(logOf(SLIP, ["Runner1", 3]), {
      rows: [["Runner1", 3]],
      request: { onlyDisputed: true },
    });
    expect([validations, cost.modelCalls]).toEqual([[], 0]);
  });
});

describe("a world that is not the log's", () => {
  const browsed = (seen: number) => [
    `Open https://figures.example/\nSaw: figure=${seen}`,
    `figure=${seen}`,
    `figure=${seen}`,
  ];
  const tasksWith = (content?: string) => ({
    tasks: [
      taskSchema.parse({
        ...relayTask,
        pages: content ? [{ url: "https://figures.example/", title: "F", content }] : [],
      }),
    ],
  });
  /** Flagged replays settle nothing, so their arms run to the limit. */
  const request = { maxSamples: 40 };
  const outcome = async (...args: Parameters<ReturnType<typeof bench>["check"]>) => {
    const { validation, cost } = await bench().check(...args);
    return { ...validation.annotations[0], calls: cost.modelCalls };
  };

  it("is not replayed where the team used a web that is not here", async () => {
    for (const source of [{}, tasksWith()]) {
      const result = await outcome(logOf(browsed(41), ["Runner0", 1]), { source });
      expect(result).toMatchObject({ verdict: "not-replayable", why: expect.stringContaining("--web live"), calls: 0 });
    }
  });

  it("is replayed where the task's own pages, or their absence, give what the log shows", async () => {
    expect(await outcome(logOf(browsed(41), ["Runner0", 1]), { source: tasksWith("figure=41") })).toMatchObject({
      verdict: "confirmed",
    });
    // The web's absence lost this run, which is no error of the team's.
    expect(await outcome(logOf(browsed(404), ["Runner0", 1]), { source: tasksWith(), request })).toMatchObject({
      verdict: "undecided",
      why: expect.stringContaining("missing-web"),
    });
  });

  it("clears no step whose page has changed since", async () => {
    const result = await outcome(logOf(browsed(41), ["Runner0", 1]), { source: tasksWith("figure=42") });
    expect(result).toMatchObject({ verdict: "undecided", why: expect.stringContaining("something else here") });
  });

  it("blames no step whose page has only now gone bad, and certifies no fix of it", async () => {
    const { check, inJob } = bench();
    const log = logOf([browsed(42)[0], "figure=41", "figure=41"]);
    const source = tasksWith("figure=13");
    const alone = await check(log, { source, rows: [["Runner0", 1]] });
    expect([alone.verdicts[0], alone.validation.earliest?.step]).toEqual(["not-decisive", 3]);
    const rows = [
      ["Runner0", 1, "", "figure=42"],
      ["Runner1", 3],
    ];
    const { validation } = await check(log, { source, rows });
    const [{ verdict, why, fixLabel }] = validation.annotations;
    expect([verdict, validation.earliest.step]).toEqual(["not-decisive", 3]);
    expect(why).toContain("something else here");
    expect(
      await inJob(async ({ store }) => [validation.label, fixLabel].map((id) => store.labels.find(id))),
    ).toMatchObject([
      { certified: true, open: [] },
      { earliest: { step: 0 }, certified: false, open: expect.arrayContaining([expect.stringContaining("else here")]) },
    ]);
  });

  it.each(["missing-web", "blocked-page"])("clears no step whose fix meets %s", async (flag) => {
    // The address guard refuses loopback.
    const { url } = await mockEndpoint(() => "unreached");
    const run = (prompt: string, seed: number) => passOn(`${prompt} figure=41`, seed);
    const { model } = cast({ fix: `Open ${url.replace("http:", "https:")}`, run });
    const web = flag === "missing-web" ? "offline" : "live";
    const source = { settings: { ...settings, world: { ...settings.world, web } } };
    const log = logOf(["figure=41"], ["Runner0", 1, "It should have looked it up."]);
    const { validation } = await bench(model).check(log, { source, request });
    expect(validation.annotations).toMatchObject([{ verdict: "undecided", why: expect.stringContaining(flag) }]);
  });

  it("clears no step where nothing ever succeeds", async () => {
    const result = await outcome(logOf(SLIP, ["Runner1", 3], { ground_truth: "1000" }));
    expect(result).toMatchObject({ verdict: "undecided", why: expect.stringContaining("No replay succeeded") });
  });

  it("needs the task's attachment", async () => {
    const log = logOf(SLIP, ["Runner1", 3]);
    log.history[0].content += "\nThe attached file path is: /data/gaia/table.csv";
    expect(await outcome(log)).toMatchObject({ verdict: "not-replayable", why: expect.stringContaining("table.csv") });
    const { check, write, folder, inJob } = bench();
    write("table.csv", "a,b");
    const { verdicts, validation } = await check(log, { source: { attachments: folder } });
    expect(verdicts).toEqual(["confirmed"]);
    await inJob(async ({ store }) =>
      expect(store.runs.load(validation.run).substitutions).toContain("files: table.csv, as supplied"),
    );
  });
});

describe("validating a recorded run", () => {
  async function recorded() {
    let slips = true;
    const run = (prompt: string, seed: number) =>
      slips && prompt.split("\n").length === 2 ? "figure=41" : passOn(prompt, seed);
    const made = bench(cast({ run }).model);
    const { id } = await made.inJob((job) =>
      recordRun(job, {
        system: team as never,
        options: {},
        task: job.store.tasks.save(taskSchema.parse(relayTask)),
        settings,
        repeat: 0,
      }),
    );
    slips = false;
    return { ...made, id };
  }

  it("counts its steps, or its log's entries when told to", async () => {
    const { inJob, write, id } = await recorded();
    const verdictAt = async (step: number, entries: boolean) => {
      const annotations = [write("labels.csv", `file,agent,step\n${id},Runner1,${step}\n`)];
      const { validations } = await inJob((job) =>
        validate(job, { source: { runs: [id.slice(0, 6)], entries }, annotations }),
      );
      return validations[0].annotations[0].verdict;
    };
    expect([await verdictAt(2, false), await verdictAt(3, false), await verdictAt(3, true)]).toEqual([
      "confirmed",
      "not-decisive",
      "confirmed",
    ]);
  });

  it("sets no store by a fix that is just the right final answer", async () => {
    const { inJob, write, id } = await recorded();
    const annotations = [write("labels.csv", `file,agent,step,fix\n${id},Anchor,6,42\n`)];
    const { validations } = await inJob((job) => validate(job, { source: { runs: [id] }, annotations }));
    expect(validations[0].annotations).toMatchObject([
      { verdict: "not-earliest", why: expect.stringContaining("only ends the run") },
    ]);
  });

  it("tests its stored label if there is no other annotation", async () => {
    const { inJob, id } = await recorded();
    const again = () => inJob((job) => validate(job, { source: { runs: [id] } }), { seed: 1 });
    await expect(again()).rejects.toThrow("There is no annotation to test");
    await inJob((job) => label(job, { runs: [id], search: "earliest" }));
    const { validations } = await again();
    expect(validations[0].annotations).toMatchObject([{ annotator: "label", step: 2, verdict: "confirmed" }]);
    expect(await again()).toMatchObject({ validations, cost: { modelCalls: 0 } });
  });
});

describe("the file of corrections", () => {
  it("holds no formula, and reads back as annotations", async () => {
    const { check, folder } = bench();
    const log = logOf(SLIP, ["=cmd()", 1]);
    for (const name of ["fixes.csv", "fixes.jsonl", "fixes.csv", "fixes.jsonl"]) {
      await check(log, { request: { output: join(folder, name) } });
      expect(await readRows(join(folder, name), 0)).toMatchObject([
        { file: "log.json", label: { agent: "Runner1", step: 3 } },
      ]);
    }
    expect(parse(readFileSync(join(folder, "fixes.csv")), { columns: true, bom: true })[0].annotatedAgent).toBe(
      "'=cmd()",
    );
    expect(JSON.parse(readFileSync(join(folder, "log.json"), "utf8"))).toEqual(log);
  });

  it("never replaces an input or someone else's file, and says so before spending", async () => {
    const { check, folder, write } = bench();
    const attempt = (output: string) =>
      check(logOf(SLIP, ["Runner0", 1]), { rows: [["Runner1", 3]], request: { output }, job: { maxCalls: 0 } });
    await expect(attempt(join(folder, "more.jsonl"))).rejects.toThrow("is an input");
    await expect(attempt(write("mine.csv", "a,b\n"))).rejects.toThrow("left alone");
    await expect(attempt(join(folder, "fixes.txt"))).rejects.toThrow("neither .csv nor .jsonl");
    expect(readFileSync(join(folder, "mine.csv"), "utf8")).toBe("a,b\n");
  });
});
