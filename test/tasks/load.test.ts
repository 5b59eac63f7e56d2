import { describe, expect, it } from "vitest";
import { chooseScorer } from "../../src/scoring/choose.js";
import { scoreAnswer } from "../../src/scoring/score.js";
import { loadTasks } from "../../src/tasks/load.js";
import { fileWith, inputError, jsonLines } from "../files/records/folder.js";

const load = (content, options?) => loadTasks(fileWith(content), options);

describe("benchmarks", () => {
  const assistantBench = { id: "x", task: "Where?", answer: "A\nB", gold_url: "u", explanation: "A, as u says" };

  it("keeps of a GSM8K solution only its last number", async () => {
    const [task] = await load(jsonLines({ question: "How many?", answer: "Twice 540.\n#### 1,080" }));
    expect(task).toMatchObject({ question: "How many?", gold: "1,080", scorer: { name: "quantity" } });
    expect(JSON.stringify(task)).not.toContain("540");
  });

  it("scores AssistantBench with a pass mark, and drops its explanations", async () => {
    const [task] = await load(jsonLines(assistantBench), { passMark: 0.8 });
    expect(task).toMatchObject({ id: "x", gold: "A\nB", scorer: { name: "assistantbench", passMark: 0.8 } });
    expect(task.metadata).toEqual({ source: "assistantbench" });
    expect(task.question).toMatch(/^Where\?\n\n.*JSON array/);
    expect((await load(jsonLines(assistantBench)))[0].scorer.passMark).toBe(1);
  });

  it.each([
    [{ ...assistantBench, answer: null }, /line 1: task "x" has no gold answer/],
    [{ task_id: "g", Question: "Q", Level: 1, "Final answer": "?" }, /task "g" has no gold answer \(only "\?"\)/],
  ])("refuses a hidden answer by name", async (record, message) => {
    await expect(load(jsonLines(record))).rejects.toEqual(inputError(message));
  });
});

describe("a user's own file", () => {
  it.each(["1.50", "007", "12345678901234567890", "no", "0", "false"])("keeps the answer %s", async (gold) => {
    const json = /^(007|no)$/.test(gold) ? `"${gold}"` : gold;
    const files = [`QUESTION;Answer\nQ;${gold}`, `- question: Q\n  answer: ${gold}`, `{"question":"Q","gold":${json}}`];
    const [fromCsv, ...others] = await Promise.all(files.map((content) => load(content)));
    expect(fromCsv[0].gold).toBe(gold);
    expect(others).toEqual([fromCsv, fromCsv]);
  });

  it("gives a task the same id wherever it stands, and however its accents and spaces are encoded", async () => {
    const [alone] = await load("question,answer\nÉtat civil?,marié");
    const tasks = await load("question,answer\nOther?,1\nÉtat\u00a0civil?,marié".normalize("NFD"));
    expect(tasks[1]).toEqual(alone);
    expect(tasks[0].id).not.toBe(alone.id);
  });

  it("picks the caller's scorer, then the task's, then the file's", async () => {
    const file = "scorer: numeric\ntasks:\n- {question: A, answer: 1}\n- {question: B, answer: 2, scorer: Exact}";
    const names = async (options?) => (await load(file, options)).map((task) => task.scorer.name);
    expect(await names()).toEqual(["numeric", "exact"]);
    expect(await names({ scorer: { name: "gaia" } })).toEqual(["gaia", "gaia"]);
  });

  it.each(["$12.50", "$1,080", "15%", "−7.25", "12345678901234567890"])("scores %s as a number", async (answer) => {
    const [{ scorer, gold }] = await load(jsonLines({ question: "Q", answer }));
    const bare = answer.replace(/[$%,]/g, "").replace("−", "-");
    expect([bare, `${bare}1`].map((given) => scoreAnswer(scorer.name, given, gold))).toEqual([1, 0]);
  });

  it("keeps other fields as metadata, and says that no agent sees them", async () => {
    const events = [];
    const [task] = await load("question,notes,answer\nQ,Some text,1", { emit: (event) => events.push(event) });
    expect(task.metadata).toEqual({ notes: "Some text" });
    expect(events).toEqual([{ type: "warning", message: expect.stringContaining('no agent sees "notes"') }]);
  });

  it.each([
    [{ context: "Ann has 3.", question: "How many?", answer: 3 }, "Ann has 3.\n\nHow many?"],
    [
      {
        input: [
          { role: "system", content: "Be brief." },
          { role: "user", content: [{ type: "text", text: "Why?" }] },
        ],
        target: "a",
      },
      "Be brief.\n\nWhy?",
    ],
    [
      { input: "Which?", choices: ["Oslo", "Rome"], target: "B" },
      "Which?\n\nA) Oslo\nB) Rome\n\nAnswer with the letter.",
    ],
    [{ input: "Which?", choices: ["Oslo", "Rome"], target: "Rome" }, "Which?\n\n- Oslo\n- Rome"],
  ])("asks the whole of %j", async (record, question) => {
    expect(await load(jsonLines(record))).toMatchObject([{ question, metadata: {} }]);
  });

  it.each([
    [{ input: "Which?", choices: ["Oslo", "Rome"], target: 1 }, /neither one of its "choices" nor/],
    [{ input: [{ role: "user", content: [{ type: "image", image: "a.png" }] }], target: "a" }, /"input" is not text/],
  ])("refuses %j rather than ask a part of it", async (record, message) => {
    await expect(load(jsonLines(record))).rejects.toEqual(inputError(message));
  });

  it("takes a table with no header only if its answers are numbers", async () => {
    const tasks = await loadTasks(fileWith('How many "eggs"?\t18\t\nHow much?\t2,125\t\n', "a.tsv"));
    expect(tasks.map(({ gold, scorer }) => scoreAnswer(scorer.name, "2125", gold))).toEqual([0, 1]);
    await expect(loadTasks(fileWith("Frage\tAntwort\nWo?\t1", "a.tsv"))).rejects.toEqual(inputError(/known headers/));
  });

  it("reads a point as a decimal point where it can be nothing else", async () => {
    const tasks = [...(await load("question;answer\nA;0.301\nB;4.30")), ...(await load("question,answer\nA,4.301"))];
    expect(tasks.map(({ gold }) => gold)).toEqual(["0.301", "4.30", "4.301"]);
  });

  it("reads back a whole task written as JSON", async () => {
    const task = {
      id: "t",
      question: "Q",
      gold: "A",
      scorer: { name: "assistantbench", passMark: 0.5 },
      files: { "notes/a.txt": "text" },
      pages: [{ url: "https://a.example/", title: "A", content: "Text" }],
      metadata: { level: 2 },
    };
    expect(await load(JSON.stringify([task]))).toEqual([task]);
  });

  it("stops at the limit", async () => {
    expect(await load("question,answer\nA,1\nB,2\nC,", { limit: 2 })).toHaveLength(2);
  });

  it.each([
    ["question,answer\n", /has no tasks/],
    ["id,question,answer\na,A,1\na,B,2", /line 3: the id "a" is a duplicate of .*line 2/],
    ["question,answer\nA,1\nA,2", /line 3: the question "A" is a duplicate of .*line 2/],
    ["task,question,answer\nmaths,,1", /line 2: the record has no question/],
    ["question,answer\nA,", /line 2: task "A" has no gold answer/],
    ["question,answer\nA,#DIV/0!", /has no gold answer/],
    ["question,answer,ground truth\nA,1,2", /different answers in "answer" and "ground truth"/],
    ["question;answer\nA;1,5", /"1,5" of task "A" could be a number or a list/],
    ['{"question": "A", "answer": "1,080"}', /could be a number or a list/],
    ["question;answer\nA;4.301", /"4.301" of task "A" is ambiguous/],
    ["question;answer\nA;1.250.000 €", /is ambiguous/],
    ['question,answer\nA,"def f(x):\n    return x"', /is a program.*--scorer/],
    ["question,answer\nA,SELECT name FROM city", /is a program.*--scorer/],
    ["question,answer\nA,(7.25)", /could be a negative number/],
    ["question,answer\nA,1.23457E+19", /rounded by a spreadsheet/],
    ["question,answer\nA,1\nTotal,1", /line 3: "Total" is a spreadsheet's total/],
    ["question,answer,scorer\nA,NaN,gaia", /matched by no answer/],
    ["question,answer,scorer\nA,Oslo,numeric", /"Oslo" of task "A" is not one number/],
    ["question,answer,scorer\nA,1,./mine.js", /not a scorer that a file can name/],
    ["question,answer,scorer,pass mark\nA,1,assistantbench,80", /pass mark "80"/],
    ["- question: A\n  answer: [a, b]", /is a list or an object/],
    ["- question: [a]\n  answer: b", /"question" is not text/],
    ['{"question": "A", "answer": 1}\n{"question": "B", "answer": ', /line 2: not valid JSON/],
  ])("refuses %j", async (content, message) => {
    await expect(load(content)).rejects.toEqual(inputError(message));
  });

  it("takes an ambiguous number once a scorer is named", async () => {
    expect((await load('question,answer,scorer\nA,"1,080",numeric'))[0].gold).toBe("1,080");
  });

  it("refuses bad options, and a broken scorer module before any run", async () => {
    const scorer = chooseScorer(fileWith("export default 7", "scorer.js"));
    for (const [options, message] of [
      [{ attachments: "no-such-folder" }, /not a folder/],
      [{ scorer }, /must be a function/],
    ]) {
      await expect(load("question,answer\nA,1", options)).rejects.toEqual(inputError(message));
    }
  });
});
