import { scenarioTasks, simulatedModel } from "butfor/scenarios";
import { describe, expect, it } from "vitest";
import { sentenceOf } from "../../scenarios/families/chain.js";
import { questionEnd } from "../../scenarios/families/family.js";
import { web as webFamily } from "../../scenarios/families/web.js";
import { STORIES } from "../../scenarios/families/word-stories.js";
import { findQuestion } from "../../scenarios/sim/reading/question.js";
import { respond } from "../../scenarios/sim/respond.js";
import { settingsOf } from "../../scenarios/sim/settings.js";
import { choiceAt } from "../../src/replay/edit.js";
import { forkRun } from "../../src/replay/fork.js";
import { restore } from "../../src/replay/restore.js";
import type { Run } from "../../src/trajectory/run.js";
import { testEngine } from "../support/engine.js";
import { slipsOf } from "../support/slips.js";
import { TEAMS } from "./teams.js";

const [table, document, word] = ["table", "document", "word"].map((pack) => scenarioTasks(pack)[0]);
const goalsOf = (question: string) => findQuestion(question).problem.goals.length;
const shortest = (pack: string) =>
  scenarioTasks(pack).toSorted(
    (a, b) => goalsOf(a.question) - goalsOf(b.question) || a.pages.length - b.pages.length,
  )[0];

// 1035 loaves of 637 g, less 80 kg, leave 579.295 kg to buy: 29 whole sacks of 20 kg.
const bakery = STORIES.find(({ givens }) => "loaf weight" in givens);
const FIGURES = { "order size": 1035, "loaf weight": 637, "flour stock": 80, "sack weight": 20 };
const [[useStore], [wholeSacks]] = [bakery.conditions.store, bakery.conditions.sacks];
const story = bakery.text.replace(/\{(.+?)\}/g, (_, topic) => FIGURES[topic]);
const flour = {
  id: "flour",
  question: [story, useStore, wholeSacks, bakery.ask, questionEnd("figure")].join(" "),
  gold: "29",
};

const page = (subject: string, topic: string, value: string, title = subject) => ({
  url: `https://almanac.example/${title.replace(/\W+/g, "-")}`,
  title,
  content: sentenceOf({ kind: "", subject, topic, value }),
});
const exporter = {
  id: "exporter",
  question: `${webFamily.openings[0]}the main exporter of the home town of Jordra Mellow? ${questionEnd("name")}`,
  gold: "Varley Foundry",
  pages: [
    page("Jordra Mellow", "home town", "Norlow Harbour"),
    page("Norlow Harbour", "main exporter", "Varley Foundry"),
    page("Norlow Harbour", "main exporter", "Kelton Mills", "Norlow Harbour (archived in 2009)"),
    page("Nurlow Harbour", "main exporter", "Verley Foundry"),
  ],
};

/** Records one task after another until the runs are enough, since no test may count on luck. */
async function recordUntil(record, tasks, isEnough: (runs: Run[]) => boolean): Promise<Run[]> {
  const runs: Run[] = [];
  for (const task of tasks) if (runs.push(await record(task)) && isEnough(runs)) return runs;
  throw new Error(`${tasks.length} runs were not enough.`);
}
const inTurn = (...packs: string[]) =>
  scenarioTasks("mixed", { count: 400 }).filter(({ metadata }) => packs.includes(String(metadata.family)));
const countOf = (turn: string, { steps }: Run) => steps.filter((step) => step.turn === turn).length;

function careful(team: keyof typeof TEAMS) {
  const { system, options } = TEAMS[team];
  const engine = testEngine({ system, model: simulatedModel({ slipRate: 0 }) });
  return { engine, record: (task) => engine.record(task, { options }) };
}

/** How far an answer must lead the others. Even if one replay in five is checked, it fails to once in 100,000 times. */
const [LEAD, MOST_SAMPLES] = [3, 41];

/** Records a task without slips. */
async function editable(team: keyof typeof TEAMS, task) {
  const { engine, record } = careful(team);
  const run = await record(task);
  expect(run.outcome).toBe("success");
  const restored = await restore(engine, run);
  /**
   * Replaces text in the JSON of the first action that holds it, of `turn` if one is named. Most replays must then give
   * `answer`. In the rest a check has caught the edit, so they succeed.
   */
  async function expectEdit(turn: string | null, from: string | RegExp, to: string, answer: string | RegExp) {
    const changed = (action) => JSON.stringify(action).replaceAll(from, to);
    const { step, action } = run.steps.find(
      (each) => (turn ?? each.turn) === each.turn && changed(each.action) !== JSON.stringify(each.action),
    );
    const intervention = { kind: "replace", action: JSON.parse(changed(action)) } as const;
    let lead = 0;
    for (let sample = 0; lead < LEAD && sample < MOST_SAMPLES; sample++) {
      const fork = await forkRun(engine, restored, { step, sample, intervention });
      const isCarried = typeof answer === "string" ? fork.answer === answer : answer.test(fork.answer);
      expect(fork.outcome).not.toBe("error");
      if (!isCarried) expect(fork.answer, `after ${to}, which should give ${answer}`).toBe(task.gold);
      lead += isCarried ? 1 : -1;
    }
    expect(lead, `the lead of ${answer} after ${to}`).toBe(LEAD);
  }
  return { run, restored, expectEdit };
}

describe("without slips", () => {
  it("Magentic-One solves every family, in short runs and in long ones with replans", async () => {
    const { record } = careful("magentic-one");
    const runs = await recordUntil(
      record,
      [table, ...inTurn("web", "document", "word")],
      (made) =>
        made.length > 18 && made.some(({ length }) => length < 10) && made.some((run) => countOf("replan", run) > 0),
    );
    expect(runs.filter(({ outcome }) => outcome !== "success")).toEqual([]);
  });

  it.each([
    ["captain-agent", [shortest("web"), shortest("table")]],
    ["captain-agent, no library", []],
    ["captain-agent, fixed team", []],
  ] as const)("%s solves its tasks", async (team, withPython) => {
    const { record } = careful(team);
    for (const task of [...withPython, document, word]) expect((await record(task)).answer).toBe(task.gold);
  });

  it("the captain sometimes builds a second team, with an expert that the library lacks", async () => {
    const { record } = careful("captain-agent");
    const runs = await recordUntil(record, inTurn("word"), (made) => countOf("match", made.at(-1)) === 2);
    expect(countOf("profile", runs.at(-1))).toBeGreaterThan(0);
  });
});

describe("with slips", () => {
  it.each(["magentic-one", "captain-agent"] as const)(
    "%s fails only where it slipped, and not always",
    async (team) => {
      let reported = 0;
      const model = simulatedModel({ slipRate: 0.15, onSlip: () => reported++ });
      const engine = testEngine({ system: TEAMS[team].system, model });
      const made = await recordUntil(
        (task) => engine.record(task),
        inTurn("document", "word"),
        (some) => some.length >= 16 && new Set(some.map(({ outcome }) => outcome)).size > 1,
      );
      const runs = made.map((run) => ({ outcome: run.outcome, slips: slipsOf(engine.store, run).length }));
      expect(runs.reduce((sum, { slips }) => sum + slips, 0)).toBe(reported);
      expect(runs.filter(({ outcome, slips }) => outcome !== "success" && slips === 0)).toEqual([]);
      expect(new Set(runs.map(({ outcome }) => outcome))).toEqual(new Set(["success", "failure"]));
    },
  );
});

describe("after an edit", () => {
  const WHOLE = /^.*$/g;
  const MISCOUNT = "The batch weight is 659295 g. The flour needed is 659.295 kg. The flour to buy is 779.295 kg.";

  it("Magentic-One carries figures, conditions and stops through a word problem", async () => {
    const { expectEdit } = await editable("magentic-one", flour);
    await expectEdit("facts", "1035", "2035", "61");
    await expectEdit("assistant", /^.*579\.295.*$/g, JSON.stringify({ text: MISCOUNT }), "39");
    await expectEdit("ledger", useStore, "", "33");
    await expectEdit("ledger", '"answer":false', '"answer":true', /^\D+$/);
    await expectEdit("ledger", '"answer":"Assistant"', '"answer":"WebSurfer"', "29");
    await expectEdit(
      "assistant",
      /^.*579\.295.*$/g,
      '{"text":"So 579.295 kilos is our flour to buy, I reckon."}',
      "29",
    );
    await expectEdit("assistant", /^.*\b29\b.*$/g, '{"text":"Sorry, the answer is 12."}', "12");
    await expectEdit("assistant", WHOLE, '{"text":"?! ``` {"}', "29");
  });

  it("Magentic-One follows a swapped entity, and gives up on one that has no page", async () => {
    const { expectEdit } = await editable("magentic-one", exporter);
    await expectEdit(null, "Norlow Harbour", "Nurlow Harbour", "Verley Foundry");
    await expectEdit(null, "Norlow Harbour", "Paris", "Paris");
  });

  it("Magentic-One believes what edited code prints", async () => {
    const { expectEdit } = await editable("magentic-one", shortest("table"));
    await expectEdit("assistant", /```python.*```/g, "```sh\\necho 77\\n```", "77");
  });

  it("CaptainAgent carries a changed brief through, and goes on after a chat that ends early", async () => {
    const { expectEdit } = await editable("captain-agent", flour);
    await expectEdit("captain", "1035", "2035", "61");
    await expectEdit("captain", useStore, "", "33");
    await expectEdit("expert", WHOLE, '{"message":"TERMINATE"}', "29");
    await expectEdit("reflection", /\b29\b/g, "92", "92");
  });

  it("falls back on the archive when the current page is missing", async () => {
    const pages = exporter.pages.filter(({ title }) => title !== "Norlow Harbour");
    const { record } = careful("magentic-one");
    const tasks = Array.from({ length: 10 }, (_, index) => ({ ...exporter, id: `exporter-${index}`, pages }));
    const runs = await recordUntil(record, tasks, (made) => made.at(-1).answer === "Kelton Mills");
    expect(runs.filter(({ outcome }) => outcome !== "failure")).toEqual([]);
  });

  it("checks earlier work when an added instruction tells it to", async () => {
    const { run, restored } = await editable("magentic-one", flour);
    const { view } = choiceAt(restored, run.steps.findLast(({ turn }) => turn === "assistant").step);
    const told = [
      `Assistant:\n${MISCOUNT}`,
      `Orchestrator (to Assistant):\nNow the sack count. ${useStore} ${wholeSacks}`,
    ].map((content) => ({ role: "user", content }) as const);
    const replyWith = (content: string) =>
      respond([...view.slice(0, 2), ...told, view.at(-1), { role: "system", content }], 0, settingsOf({ slipRate: 0 }))
        .text;
    expect(replyWith("Be brief.")).toMatch(/\b39\b/);
    expect(replyWith("Double-check every figure.")).toMatch(/\b29\b/);
  });
});
