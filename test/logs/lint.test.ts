import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findAttachment } from "../../src/logs/attachments.js";
import { lintLogs } from "../../src/logs/lint.js";
import { readLogs } from "../../src/logs/read.js";
import { butfor } from "../support/cli.js";
import { chatLog, logFolder, orchestratedLog, QUESTION } from "./samples.js";

async function codesOf(log, options = {}) {
  const { findings } = await lintLogs(await readLogs(logFolder({ "x.json": log })), options?.attachments);
  return findings.map(({ code }) => code);
}

function withEntry(log, at, content) {
  return { ...log, history: log.history.with(at, { ...log.history.at(at), content }) };
}

const TRACEBACK = 'Traceback (most recent call last):\n  File "script.py", line 1\nValueError';

describe("lint", () => {
  it.each([
    [[], chatLog()],
    [[], orchestratedLog({ mistake_agent: "Websurfer" })],
    [["step-out-of-range"], chatLog({ mistake_step: "8" })],
    [["step-out-of-range"], chatLog({ mistake_step: "5" })],
    [["step-out-of-range"], chatLog({ mistake_step: "-1" })],
    [["agent-not-speaker"], chatLog({ mistake_agent: "A" })],
    [["label-on-opening"], chatLog({ mistake_agent: "A", mistake_step: "0" })],
    [
      ["label-on-opening"],
      chatLog({ mistake_agent: "A", mistake_step: "0", decisive_errors: [{ step: 0, agent: "A" }] }),
    ],
    [[], withEntry(chatLog({ mistake_agent: "A", mistake_step: "0" }), 0, `I will guess. ${QUESTION}`)],
    [["label-on-tool-output"], chatLog({ mistake_agent: "Computer_terminal", mistake_step: "2" })],
    [["task-missing"], withEntry(chatLog(), 0, "# General Task\nFix the script that counts ferries.")],
    [[], withEntry(chatLog(), 0, "So how many  ferries leave\nthe harbour on Sundays")],
    [["harness-crash"], withEntry(orchestratedLog(), -1, `Page\nError processing publish message\n${TRACEBACK}`)],
    [[], withEntry(orchestratedLog(), -1, `The page says:\n${TRACEBACK}`)],
    [["answer-correct"], withEntry(orchestratedLog(), -1, "x\nFINAL ANSWER: Seventeen.\nSCENARIO.PY COMPLETE !#!#")],
    [[], withEntry(orchestratedLog(), -1, "FINAL ANSWER: seventeen\nFINAL ANSWER: twelve")],
    [["answer-correct"], chatLog({ is_correct: true })],
    [["unreadable"], "{"],
  ])("finds %j (%#)", async (codes, log) => {
    expect(await codesOf(log)).toEqual(codes);
  });

  it.each([
    " Be careful.The attached file path is: ../2023/validation/time table.xlsx.\n\n# Task and suggestions from manager",
    "\n\nIt can be accessed by the filename 'time table.xlsx' in the current working directory.",
    "\n\nAttached files:\n- time table.xlsx",
  ])("looks for an attachment in --attachments (%#)", async (mention) => {
    const log = withEntry(chatLog(), 0, QUESTION + mention);
    expect(await codesOf(log)).toEqual(["attachment-missing"]);
    expect(await codesOf(log, { attachments: logFolder({ "other.xlsx": "" }) })).toEqual(["attachment-missing"]);
    expect(await codesOf(log, { attachments: logFolder({ "time table.xlsx": "" }) })).toEqual([]);
  });

  it("finds no attachment outside the folder, and no hidden one", async () => {
    const root = logFolder({ "secret.txt": "", "files/.env": "", "files/validation/a.csv": "" });
    const found = (name) => findAttachment(join(root, "files"), name);
    expect(await Promise.all(["../secret.txt", join(root, "secret.txt"), ".env"].map(found))).toEqual(
      Array(3).fill(undefined),
    );
    expect(await found("../2023/validation/a.csv")).toBe(join(root, "files/validation/a.csv"));
  });

  it("exits with 0 when clean, 3 with findings and 2 on bad usage", async () => {
    const clean = logFolder({ "1.json": chatLog() });
    expect(await butfor(["lint", clean])).toMatchObject({ code: 0, stdout: "No findings in 1 log.\n" });
    expect((await butfor(["lint", clean, "--attachments", join(clean, "gone")])).code).toBe(2);
    const { code, stdout } = await butfor([
      "lint",
      logFolder({ "a.json": chatLog(), "b.json": chatLog({ question_ID: "q2" }) }),
      "--json",
    ]);
    expect(code).toBe(3);
    expect(JSON.parse(stdout)).toEqual({
      logs: 2,
      findings: [
        { file: "a.json", code: "duplicate-log", message: "It holds the same messages as b.json." },
        { file: "b.json", code: "duplicate-log", message: "It holds the same messages as a.json." },
      ],
    });
  });
});
