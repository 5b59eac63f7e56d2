import { describe, expect, it } from "vitest";
import { agreementReport } from "../../../src/logs/annotations/agreement.js";
import { readAnnotations } from "../../../src/logs/annotations/read.js";
import { extensionFor, fileWith, jsonLines } from "../../files/records/folder.js";
import { block, chatLog, logsOf, orchestratedLog } from "../samples.js";

const LOGS = {
  "chat/1.json": chatLog(),
  "chat/2.json": chatLog({ question_ID: "q2" }),
  "led/1.json": orchestratedLog(),
};

async function annotate({ labels }, { stepBase = 0 } = {}, logs: object = LOGS) {
  const name = labels.startsWith("Prediction") ? "labels" : `labels.${extensionFor(labels)}`;
  return readAnnotations([fileWith(labels, name)], await logsOf(logs), stepBase);
}

const added = ({ logs }) =>
  logs.flatMap(({ log, opinions }) =>
    opinions.slice(1).map(({ agent, step, uncertain }) => [log.file, agent, step, uncertain]),
  );

describe("reading annotations", () => {
  it.each([
    "file,agent,step\n2.json,B,3",
    "Second round\n\nQuestion ID;Mistake Agent;Mistake Step;Uncertain\nq2;B;3.0;no",
    'file,agent,step,reason\nchat\\2,B,3,"As in\nPrediction for 1.json:\nAgent Name: A\nStep Number: 0"',
    jsonLines({ question_id: "q2", agent: "B", step: 3, uncertain: false }),
    "file,agent,step\n2.json,B,3.00E+00",
    block("2.json", "B", 3),
    block("2.json", "\x1b[32mB\x1b[0m", "３").replaceAll(" ", "\u00a0"),
  ])("reads tables, and predictions under any name (%#)", async (text) => {
    expect(added(await annotate({ labels: text }))).toEqual([["chat/2.json", "B", 3, false]]);
  });

  it("counts from 1 when told, and refuses a step 0 then", async () => {
    const labels = "file,agent,step,uncertain\n2.json,B,4,yes";
    expect(added(await annotate({ labels }, { stepBase: 1 }))).toEqual([["chat/2.json", "B", 3, true]]);
    await expect(annotate({ labels: labels.replace("4", "0") }, { stepBase: 1 })).rejects.toThrow(
      /line 2: there is no step 0/,
    );
  });

  it("finds the subset of a shared task from the agent, or from a column", async () => {
    const labels = "question_ID,subset,agent,step\nq1,,websurfer,4\nq1,algorithm generated,Z,3";
    expect(added(await annotate({ labels }))).toEqual([
      ["chat/1.json", "Z", 3, false],
      ["led/1.json", "websurfer", 4, false],
    ]);
  });

  it("reports a step past the end without clamping it, and rows that it leaves out", async () => {
    const read = await annotate({ labels: "file,agent,step\n2.json,B,8\n9.json,B,1\nled/1.json,," });
    expect(added(read)).toEqual([["chat/2.json", "B", 8, false]]);
    expect(read.warnings.join("\n")).toMatch(
      /line 2: the step lies past.*\n.*line 3: no log is "9.json".*\n.*line 4: .* has no label/,
    );
  });

  it("reads an annotator's fix, and names each column that it does not use", async () => {
    const read = await annotate({ labels: "file,agent,step,mistake_step,Fix,confidence,\n2.json,B,3,1,Say 42.,high," });
    expect(read.logs[1].opinions[1]).toMatchObject({ step: 3, fix: "Say 42." });
    expect(read.warnings).toEqual([expect.stringMatching(/labels.csv: .* not used: "mistake_step", "confidence"\.$/)]);
    const { logs } = await annotate({ labels: "file,agent,step,fix\n2.json,B,3,n/a" });
    expect(logs[1].opinions[1]).not.toHaveProperty("fix");
  });

  it.each([
    ["file,agent,step,fix\n2.json,B,1,x\n2.json,B,1,y", /line 3: .* another fix/],
    ["file,agent,step\n1.json,Z,1", /line 2: this fits both/],
    ["file,agent,step\n2.json,B,1\n2.json,B,3", /line 3: .* another label/],
    ["file,agent,step\n2.json,B,1.5", /not a whole number/],
    ["file,agent,step\n2.json,B,", /half a label/],
    ["file,agent\n2.json,B", /no "step"/],
    ["agent,step\nB,1", /names no log/],
    ["file,agent,step,uncertain\n2.json,B,1,0.7", /Write yes or no/],
    ["file,agent,step\n9.json,B,1", /No label in .* is for one of these logs/],
    ["file,agent,step\n", /holds no annotation/],
  ])("refuses %j", async (labels, message) => {
    await expect(annotate({ labels })).rejects.toMatchObject({
      code: "input",
      message: expect.stringMatching(message),
    });
  });

  it("warns of an agent who does not speak in the log", async () => {
    const { warnings } = await annotate({ labels: "file,agent,step\n2.json,Bee.,1" });
    expect(warnings).toEqual([expect.stringMatching(/line 2: "Bee" does not speak in chat\/2.json/)]);
  });

  it("does not guess between two logs of one task", async () => {
    const logs = { "1.json": orchestratedLog(), "2.json": orchestratedLog({}, 7) };
    await expect(annotate({ labels: "question_ID,agent,step\nq1,WebSurfer,6" }, {}, logs)).rejects.toThrow(/fits both/);
    const read = await annotate({ labels: "question_ID,file,agent,step\nq1,2.json,WebSurfer,6" }, {}, logs);
    expect(added(read)).toEqual([["2.json", "WebSurfer", 6, false]]);
  });
});

describe("agreement", () => {
  it("gives Cohen's kappa: 0.4 for the table 20, 5, 10, 15", async () => {
    const cells = [...Array(20).fill("AA"), ...Array(5).fill("AB"), ...Array(10).fill("BA"), ...Array(15).fill("BB")];
    const logs = Object.fromEntries(cells.map(([agent], at) => [`${at}.json`, chatLog({ mistake_agent: agent })]));
    const labels = cells.map(([, agent], at) => block(`${at}.json`, agent.toLowerCase(), 1)).join("");
    const { pairs, disputed } = agreementReport((await annotate({ labels }, {}, logs)).logs);
    expect(pairs).toMatchObject([
      {
        annotators: ["log", "labels"],
        logs: 50,
        agent: { agreed: 35, percent: 70, kappa: 0.4 },
        step: { percent: 100, kappa: null },
      },
    ]);
    expect(disputed).toHaveLength(15);
  });

  it("compares every two annotators on the logs that they share, and lists what is left to settle", async () => {
    const labels = "annotator,file,agent,step,uncertain\nx,2.json,B,1,?\ny,2.json,B,1,\nY,led/1.json,WebSurfer,4,";
    const report = agreementReport((await annotate({ labels })).logs);
    expect(report.pairs.map(({ annotators, logs, step }) => [...annotators, logs, step.agreed])).toEqual([
      ["log", "x", 1, 1],
      ["log", "y", 2, 1],
      ["x", "y", 1, 1],
    ]);
    expect([report.disputed, report.uncertain].map((cases) => cases.map(({ file }) => file))).toEqual([
      ["led/1.json"],
      ["chat/2.json"],
    ]);
  });
});
