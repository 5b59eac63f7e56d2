import { describe, expect, it } from "vitest";
import { validationText } from "../../src/cli/print/validate.js";
import { label } from "../../src/runs/label.js";
import { RunListing } from "../../src/store/listing.js";
import { deriveSeed } from "../../src/trajectory/hash.js";
import { passOn } from "../support/relay.js";
import { bench, cast, logOf, SLIP } from "./support.js";

const say = (prompt: string, seed: number, figure: number) => passOn(`${prompt} figure=${figure}`, seed);
const legOf = (prompt: string) => prompt.match(/figure=/g).length - 1;
const oneIn = (odds: number, seed: number) => deriveSeed(seed, "luck") % odds === 0;
const isAnchor = (prompt: string) => prompt.includes("Reply with one JSON object");
const WRONG = ["figure=41", "figure=41", "figure=41"];
const EVERY_RUNNER = [
  ["Runner0", 1, "It should have checked."],
  ["Runner1", 3],
  ["Runner2", 5],
];

describe("refuting an annotation", () => {
  it("takes more than a model that guesses right one time in ten", async () => {
    const run = (prompt, luck) => say(prompt, luck, isAnchor(prompt) && oneIn(10, luck) ? 42 : 41);
    const rows = [...EVERY_RUNNER, ["Clerk", 2]];
    const { validation, corrections } = await bench(cast({ run }).model).check(logOf(SLIP), { rows });
    const undecided = { verdict: "undecided", why: expect.stringContaining("No other step is shown to be the error") };
    expect(validation.annotations).toMatchObject(Array(4).fill(undecided));
    expect(corrections).toEqual([]);
  });

  /** The last runner is right one time in so many, whatever it is told. A plain label of the run follows the validation. */
  async function withLastRunner(odds: number, blamed, rows = []) {
    const run = (prompt, seed) =>
      isAnchor(prompt) ? passOn(prompt, seed) : say(prompt, seed, legOf(prompt) === 2 && oneIn(odds, seed) ? 42 : 41);
    const { check, inJob } = bench(cast({ run }).model);
    const { validation, corrections } = await check(logOf(SLIP, blamed), { rows });
    const { labels } = await inJob((job) => label(job, { runs: [validation.run] }));
    expect(labels[0]).toMatchObject({ earliest: { step: 4 }, kind: "slip", complete: true });
    return { validation, corrections, plain: labels[0] };
  }

  it("takes more than such a model's lost guess inside the log, which no plain label certifies either", async () => {
    const rows = [
      ["Runner2", 5],
      ["Runner1", 5],
    ];
    const { validation, corrections, plain } = await withLastRunner(10, ["Runner1", 3], rows);
    expect(validation.earliest).toMatchObject({ step: 5, runStep: 4, kind: "slip", certified: false });
    const why = expect.stringContaining("guesses");
    expect(validation.annotations).toMatchObject([
      { verdict: "undecided", why },
      { verdict: "decisive", why },
      { verdict: "undecided", why },
    ]);
    expect(corrections).toEqual([]);
    expect(plain).toMatchObject({ certified: false, open: [why] });
  });

  it("and a plain label both certify the slip of a model that is always right", async () => {
    const { validation, plain } = await withLastRunner(1, ["Runner2", 5]);
    expect(validation.earliest).toMatchObject({ runStep: 4, certified: true });
    expect(plain).toMatchObject({ certified: true, open: [] });
  });

  it("is done by a slip of a team that succeeds half the time", async () => {
    const run = (prompt, seed) => (isAnchor(prompt) && oneIn(2, seed) ? say(prompt, seed, 7) : passOn(prompt, seed));
    const { verdicts } = await bench(cast({ run }).model).check(logOf(SLIP), { rows: EVERY_RUNNER });
    expect(verdicts).toEqual(["not-decisive", "confirmed", "not-earliest"]);
  });

  it("is not done by single replays, or by the fast search", async () => {
    const verdictsOf = async (request) => (await bench().check(logOf(SLIP), { rows: EVERY_RUNNER, request })).verdicts;
    expect(await verdictsOf({ test: "single" })).toEqual(Array(3).fill("undecided"));
    expect(await verdictsOf({ search: "fast" })).toEqual(["undecided", "decisive", "undecided"]);
  });
});

describe("an annotator's own fix", () => {
  /** No runner ever gets the figure right by itself, but each passes on a checked one. */
  const blind = () =>
    bench(
      cast({ fix: "figure=40", run: (prompt, seed) => say(prompt, seed, prompt.includes("checked") ? 42 : 41) }).model,
    );

  it("shows a blind spot, as text or as JSON, and each annotator's is tested", async () => {
    const rows = [
      ["Runner0", 1, "", "figure=39"],
      ["Runner0", 1, "It did not check.", "checked"],
      ["Runner0", 1, "", { text: "checked" }],
    ];
    const { check, inJob } = blind();
    const { validation, verdicts } = await check(logOf(WRONG), { rows });
    expect(verdicts).toEqual(Array(3).fill("confirmed"));
    expect(validation.earliest).toMatchObject({ step: 1, kind: "blind-spot", reason: "It did not check." });
    const tests = await inJob(async ({ store }) =>
      validation.annotations.map(({ fixLabel }) => store.labels.find(fixLabel).steps[0].fixes[0]),
    );
    expect(tests.map(({ action, verdict }) => [action.text, verdict])).toEqual([
      ["figure=39", "not-decisive"],
      ["checked", "decisive"],
      ["checked", "decisive"],
    ]);
    expect((await check(logOf(WRONG), { rows })).cost.modelCalls).toBe(0);
  });

  it("makes its step decisive while earlier ones stay open", async () => {
    const { validation, corrections } = await blind().check(logOf(WRONG, ["Runner0", 1]), {
      rows: [["Runner2", 5, "", "checked"]],
    });
    expect(validation.annotations).toMatchObject([
      { verdict: "undecided" },
      { verdict: "decisive", why: expect.stringContaining("a blind spot there is not ruled out") },
    ]);
    expect(corrections).toEqual([]);
  });

  it("refutes an earlier step only once a fix has failed there", async () => {
    const rows = [
      ["Runner0", 1, "It should think again."],
      ["Runner1", 3, "", "checked"],
    ];
    const { verdicts, corrections } = await blind().check(logOf(WRONG), { rows });
    expect(verdicts).toEqual(["not-decisive", "confirmed"]);
    expect(corrections).toMatchObject([{ agent: "Runner1", step: 3 }]);
  });

  it("proves nothing by stating the gold answer", async () => {
    const log = logOf(WRONG, ["Runner0", 1], { question: "Pass on figure=41", ground_truth: "42" });
    log.history[0].content = log.question;
    const { validation } = await bench(cast({ fix: "figure=40" }).model).check(log, {
      rows: [["Runner2", 5, "", "figure=42"]],
    });
    expect(validation.annotations).toMatchObject([
      { verdict: "undecided" },
      { verdict: "undecided", why: expect.stringContaining("states the gold answer") },
    ]);
  });

  it("is tested at a step that the run survived, and named before any replay if it does not fit", async () => {
    const rows = [
      ["Runner0", 1, "", "figure=42, surely"],
      ["Runner1", 3, "", '{"txt": "figure=42"}'],
      ["Runner1", 3, "", '{"text": '],
      ["Clerk", 2, "", "File it."],
    ];
    const warnings = [];
    const job = { onEvent: (event) => event.type === "warning" && warnings.push(event.message) };
    const { validation } = await bench().check(logOf(SLIP), { rows, job });
    expect(validation.annotations[0]).toMatchObject({
      verdict: "not-decisive",
      why: expect.stringMatching(/The annotator's fix succeeds .* not shown to be better/),
    });
    expect(warnings).toEqual([
      expect.stringMatching(/a1: .* not tested. The action does not fit step 2/),
      expect.stringMatching(/a2: .* not tested. It is no action/),
      expect.stringMatching(/a3: .* not tested. No agent made a decision/),
    ]);
  });
});

describe("coverage", () => {
  it("names every flag that a log needs", async () => {
    const log = logOf(["Open https://figures.example/\nSaw: figure=41"], ["Runner0", 1]);
    log.history[0].content += "\nThe attached file path is: /data/gaia/table.csv";
    const result = await bench().check(log);
    expect(result.coverage).toEqual({
      logs: 1,
      tested: 0,
      leftOut: [{ files: ["log.json"], why: expect.stringMatching(/--attachments.*--web live/) }],
    });
    expect(validationText(result, "out.csv", 120)).toContain("\n\nTested 0 of 1 log. Left out: 1.\n");
  });

  it("does not count a log as tested that the budget or the model left out", async () => {
    const whyOf = async (...args) => (await bench().check(...args)).coverage.leftOut.map(({ why }) => why).join();
    expect(await whyOf(logOf(SLIP, ["Runner1", 3]), { job: { maxCalls: 3 } })).toContain("budget");
    expect(await whyOf(logOf(["figure=42"], ["Runner0", 1]))).toContain("--model");
    expect(await whyOf(logOf(SLIP, ["Runner1", 3]), { request: { onlyDisputed: true } })).toContain("--only-disputed");
    expect(await whyOf(logOf(SLIP, ["Runner1", 3]))).toBe("");
  });
});

it("lists a validation that names no rule as one of the old rule", async () => {
  const { check, inJob } = bench();
  const { validation } = await check(logOf(SLIP, ["Runner1", 3]));
  await inJob(async ({ store }) => {
    const listing = new RunListing(store.database);
    const listed = () => [
      listing.describe(validation.run).verdicts,
      listing.importedLogs().get(validation.log).verdicts,
    ];
    expect(listed()).toEqual([["certified", "confirmed"], ["confirmed"]]);
    const about = { scope: store.runs.load(validation.run).task.key, run: validation.run };
    store.imports.validations.save(validation.id, { ...validation, rule: undefined }, about);
    expect(listed()).toEqual([
      ["certified", "confirmed", "old-rule"],
      ["confirmed", "old-rule"],
    ]);
  });
});
