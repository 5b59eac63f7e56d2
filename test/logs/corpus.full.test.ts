import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { agreementReport } from "../../src/logs/annotations/agreement.js";
import { readAnnotations } from "../../src/logs/annotations/read.js";
import { lintLogs } from "../../src/logs/lint.js";
import { readLogs } from "../../src/logs/read.js";
import { corpusPath, lacksCorpus } from "../support/corpus.js";

describe.skipIf(lacksCorpus())("the benchmark", () => {
  it("is read whole, and nothing of a record is lost", async () => {
    const { logs, unreadable } = await readLogs(corpusPath("who-and-when"));
    expect([logs.length, unreadable]).toEqual([139, []]);
    for (const log of logs) {
      expect(log.file.startsWith(`${log.subset}/`)).toBe(true);
      expect(JSON.stringify(log.raw)).toBe(JSON.stringify(JSON.parse(readFileSync(log.path, "utf8"))));
    }
  });

  it("is read as the Hugging Face copy has it", async () => {
    const { logs } = await readLogs(corpusPath("who-and-when-extra", "hub-rows.jsonl"));
    expect(logs.map(({ subset, gold, annotation }) => [subset, gold, annotation.step])).toEqual([
      ["Hand-Crafted", "Li Peng", 8],
      ["Algorithm-Generated", "Wojciech", 2],
    ]);
  });
});

describe.skipIf(lacksCorpus())("other people's logs", () => {
  const read = (...path: string[]) => readLogs(corpusPath("public", ...path));

  it("reads tau-bench's", async () => {
    const { logs, unreadable } = await read("tau-bench");
    const calls = ({ history }) => history.flatMap(({ tool_calls = [] }) => tool_calls).length;
    expect(logs.map((log) => [log.history.length, calls(log), log.markedCorrect])).toEqual([
      [12, 0, false],
      [22, 5, true],
      [20, 1, false],
    ]);
    expect([new Set(logs.map(({ file }) => file)).size, unreadable]).toEqual([3, []]);
  });

  it("reads AgentRx's, with its labels as their own or as an annotator's", async () => {
    const folder = await read("agentrx-tau");
    expect(folder.logs.map(({ history, annotation }) => [history.length, annotation.step])).toEqual([
      [26, 18],
      [48, 14],
    ]);
    expect((await lintLogs(folder)).findings).toEqual([]);
    const { logs } = await readAnnotations([corpusPath("public", "agentrx-tau", "labels.json")], folder.logs);
    expect(logs.map(({ opinions }) => opinions[1].step)).toEqual([18, 14]);
  });

  it("knows Magentic-One's log in AgentRx's copy", async () => {
    const [[log], [original]] = [
      (await read("agentrx-magentic")).logs,
      (await readLogs(corpusPath("who-and-when", "Hand-Crafted", "33.json"))).logs,
    ];
    expect(log).toMatchObject({
      id: original.id,
      history: original.history,
      annotation: { agent: "WebSurfer", step: 8 },
    });
  });
});

describe.skipIf(lacksCorpus())("lint on the benchmark", () => {
  it("finds its known faults, and no others of those kinds", async () => {
    const { findings } = await lintLogs(await readLogs(corpusPath("who-and-when")));
    const files = (code) =>
      findings.filter((found) => found.code === code).map(({ file }) => file.replace(/(?<=^.).*\/|\.json/g, ""));
    expect(files("agent-not-speaker")).toEqual(["A14", "A15", "A59", "H22", "H49"]);
    expect(files("task-missing")).toEqual(["A19", "A22", "A51", "A70", "A117", "A121"]);
    expect(files("duplicate-log")).toEqual(["A22", "A51", "A117", "A121"]);
    expect(files("answer-correct")).toEqual(["H2"]);
    expect(files("label-on-opening").map((file) => file[0])).toEqual(Array(13).fill("A"));
    expect(files("harness-crash").map((file) => file[0])).toEqual(Array(20).fill("H"));
    expect([...files("step-out-of-range"), ...files("unreadable")]).toEqual([]);
  });

  it("finds the label past the end in the Hugging Face copy", async () => {
    const read = await readLogs(corpusPath("who-and-when-extra", "hub-rows.jsonl"));
    const { findings } = await lintLogs(read);
    expect(findings.filter(({ code }) => code === "step-out-of-range").map(({ file }) => file)).toEqual([
      read.logs[0].file,
    ]);
  });
});

it.skipIf(lacksCorpus())("finds that AgentRx agrees with Who&When on 16 agents and 9 steps of 30", async () => {
  const { logs } = await readLogs(corpusPath("who-and-when"));
  const read = await readAnnotations([corpusPath("who-and-when-extra", "agentrx-labels.csv")], logs, 1);
  expect(read.warnings).toEqual([]);
  expect(agreementReport(read.logs).pairs).toMatchObject([{ logs: 30, agent: { agreed: 16 }, step: { agreed: 9 } }]);
});
