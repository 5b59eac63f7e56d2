import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { actionSchema } from "../../../src/drivers/program/action.js";
import { agentOf } from "../../../src/drivers/program/agents.js";
import { bundle } from "../../../src/drivers/program/files.js";
import { logsOf } from "../../../src/drivers/program/log.js";
import { describeDifference, keyOf, maskOf } from "../../../src/drivers/program/masks.js";
import { programSchema } from "../../../src/drivers/program/spec.js";
import { Tape } from "../../../src/drivers/program/tape.js";
import { parseChat } from "../../../src/drivers/program/wire/chat.js";
import { formatOf } from "../../../src/models/reply-format.js";
import { scratchFolder } from "../../support/scratch.js";
import { writeFiles } from "./support.js";

const requestOf = (body: object) => parseChat({ model: "m", messages: [], ...body }).request;
const json = (content: string) => JSON.stringify({ messages: [{ role: "user", content }] });

describe("the tape", () => {
  it("gives back every text, also to a reader of its deltas", () => {
    const line = fc.constantFrom(
      "one long line of a prompt\n",
      "Short. ",
      '"},',
      "\\",
      "é😀",
      "another line, as long\n",
    );
    const texts = fc.array(
      fc.array(line, { maxLength: 30 }).map((lines) => json(lines.join(""))),
      { maxLength: 8 },
    );
    const property = fc.property(texts, (all) => {
      const [writer, reader] = [new Tape(), new Tape()];
      for (const text of all) reader.read(JSON.parse(JSON.stringify(writer.write(text))));
      expect(all.map((_, index) => reader.textAt(index))).toEqual(all);
    });
    fc.assert(property, { seed: 7 });
  });

  it.each([
    ["messages", (lines: string[]) => JSON.stringify(lines.map((content) => ({ role: "user", content })))],
    [
      "one text between changing parts",
      (lines: string[]) => json(`Turn ${lines.length}\n${lines.join("\n")}\n${lines.length} left`),
    ],
  ])("grows linearly with a history of %s", (_, render) => {
    const sizeAt = (steps: number) => {
      const tape = new Tape();
      const lines = Array.from({ length: steps }, (_, step) => `What was said at step ${step}, at some length`);
      return JSON.stringify(lines.map((_, step) => tape.write(render(lines.slice(0, step + 1))))).length;
    };
    expect(sizeAt(200) / sizeAt(100)).toBeLessThan(2.1);
  });
});

describe("masks", () => {
  it("tolerate no changed digit, only an object's address", () => {
    const key = (text: string) => keyOf(json(text), maskOf([]));
    expect(key(`${"x".repeat(5000)} 41`)).not.toBe(key(`${"x".repeat(5000)} 42`));
    expect(key("<A object at 0x7f12ab34cd50>")).toBe(key("<A object at 0x7f99ab34cd10>"));
    expect(key("The hash is 0x7f12ab34cd50")).not.toBe(key("The hash is 0x7f99ab34cd10"));
  });

  it.each([
    ["Now: 2026-01-05 10:11:12.5\nGo", "Now: 2026-01-05 10:11:47.25\nGo", "times"],
    ["run 0a1b2c3d-0000-4000-8000-00000000abcd", "run 9a1b2c3d-1111-4000-8000-00000000abcd", "uuids"],
    ["3 passed in 0.12s", "3 passed in 0.31s", "durations"],
    [
      "Total 7\nworker's pid (new): 4711 ok",
      "Total 7\nworker's pid (new): 4802 ok",
      "worker's pid \\(new\\): [\\w.-]+",
    ],
  ])("that are suggested hide the difference: %s", (was, now, expected) => {
    const mask = /masks: \['(.*)'\]$/
      .exec(describeDifference(json(was), json(now), "team.yaml"))[1]
      .replaceAll("''", "'");
    expect(mask).toBe(expected);
    expect(keyOf(json(was), maskOf([mask]))).toBe(keyOf(json(now), maskOf([mask])));
  });
});

describe("an edit", () => {
  const parameters = { type: "object", properties: { a: { type: "integer" } }, required: ["a"] };
  const tools = ["add", "sub"].map((name) => ({ type: "function", function: { name, parameters } }));
  const call = (name: string, a: unknown) => ({ name, arguments: { a } });
  const format = { response_format: { type: "json_schema", json_schema: { name: "r", schema: parameters } } };

  it.each([
    [{}, { content: "words" }, true],
    [{}, { content: "words", toolCalls: [call("add", 1)] }, false],
    [{ stop: "Observation:" }, { content: "Observation: 42" }, false],
    [{ tools }, { toolCalls: [call("add", 1)] }, true],
    [{ tools }, { toolCalls: [{ name: "add", arguments: '{"a": 1}' }] }, true],
    [{ tools }, { toolCalls: [call("add", "one")] }, false],
    [{ tools }, { toolCalls: [call("mul", 1)] }, false],
    [{ tools }, {}, false],
    [{ tools, tool_choice: "required" }, { content: "words" }, false],
    [{ tools, tool_choice: { type: "function", function: { name: "sub" } } }, { toolCalls: [call("add", 1)] }, false],
    [{ tools, parallel_tool_calls: false }, { toolCalls: [call("add", 1), call("sub", 1)] }, false],
    [format, { content: { a: 1 } }, true],
    [format, { content: '{"a": 1}' }, true],
    [format, { content: { b: 1 } }, false],
    [{ response_format: { type: "json_object" } }, { content: "words" }, false],
  ])("to %j as %j fits: %s", (body, action, fits) => {
    expect(actionSchema(requestOf(body)).safeParse(action).success).toBe(fits);
  });

  it("is asked of a corrector with the tools' own parameters", () => {
    const { instruction } = formatOf(z.object({ action: actionSchema(requestOf({ tools })) }));
    expect(instruction).toMatch(/"sub".*"a":\{"type":"integer"/s);
  });
});

function agentWith(content: string, { rules = [], role = "system", source = "", question = "How many pears?" } = {}) {
  const program = { spec: { agents: rules }, files: new Map([["team.py", Buffer.from(source)]]) };
  return agentOf(requestOf({ messages: [{ role, content }] }), program as never, question, maskOf([]));
}

it.each([
  ["You are the Planner. Plan.", [], "Planner"],
  ["You are a careful fact checker who reads.", [], "careful fact checker"],
  ["You are an engineer working on a bridge.", [], "engineer"],
  ["Role: critic\nBe harsh.", [{ name: "The $1", pattern: "Role: (\\w+)" }], "The critic"],
  ["You are a helpful assistant.\nYou are the Critic.", [], "Critic"],
  ["You are given a question.", [], expect.stringMatching(/^agent-\w{4}$/)],
  ["Be harsh.", [], expect.stringMatching(/^agent-\w{4}$/)],
])("names the agent whose prompt is %j", (content, rules, name) => {
  expect(agentWith(content, { rules })).toEqual(name);
});

describe.each(["system", "user"])("agents whose %s prompts share their first line", (role) => {
  const source = `ROLES = ["Add up", "Check"]
prompt = f"{opening}\\nNotes: {notes}\\nYour job: {job} {question}"
opening = choice(["Work with care.", "You are a member of a team."])`;

  it.each(["Work with care.", "You are a member of a team."])(
    "are told apart, whatever the task or notes: %s",
    (opening) => {
      const named = (job: string, question: string, notes: string) =>
        agentWith(`${opening}\nNotes: ${notes}\nYour job: ${job} ${question}`, { role, source, question });
      expect(named("Add up", "How many pears?", "six crates")).toBe(named("Add up", "Which bridge?", "built long ago"));
      expect(named("Add up", "How many pears?", "six crates")).not.toBe(
        named("Check", "How many pears?", "six crates"),
      );
    },
  );
});

it("tells agents apart by their own numbers, and not by a round's", () => {
  const source = 'f"Work with care.\\nYou are debater {number}.\\nThis is round {round} of 3."';
  const named = (number: number, round: number) =>
    agentWith(`Work with care.\nYou are debater ${number}.\nThis is round ${round} of 3.`, { source });
  expect(named(1, 1)).toBe(named(1, 2));
  expect(named(1, 1)).not.toBe(named(2, 1));
});

it("tells apart agents whose prompts come from a package", () => {
  expect(agentWith("Work with care.\nAdd up.")).not.toBe(agentWith("Work with care.\nCheck."));
});

it("logs what an agent is told in answer, where it is told, and no prompt's examples", () => {
  const [user, assistant] = ["user", "assistant"].map((role) => (content: string) => ({ role, content }));
  const turn = (agent: string, messages: object[], text: string, toolCalls = []) => ({
    agent,
    request: requestOf({ messages }),
    reply: { text, toolCalls },
  });
  const logs = logsOf([
    turn("Lead", [user("Go")], "", [{ id: "1", name: "delegate", arguments: "{}" }]),
    turn("Coder", [user("1 + 1?"), assistant("2"), user("6 * 7?")], "print(6 * 7)"),
    turn("Coder", [user("6 * 7?"), assistant("print(6 * 7)"), user("Observation: 42")], "42"),
    turn("Lead", [user("Go"), { role: "tool", tool_call_id: "1", content: "It is 42" }], "Done"),
  ]);
  expect(logs.map((log) => log.map(({ role }) => role))).toEqual([
    ["Lead"],
    ["Coder", "Coder (is told)"],
    ["Coder", "Lead (result of delegate)"],
    ["Lead"],
  ]);
});

it.each(["python team.py {question} 3", "[python, team.py, {question}, 3]"])("reads the command %s", (command) => {
  const spec = programSchema.parse(parse(`command: ${command}`));
  expect(spec.command).toEqual(["python", "team.py", "{question}", "3"]);
});

it("takes what a command names and imports, and nothing else of its folder", () => {
  const root = scratchFolder();
  writeFiles(root, {
    "me/team.py":
      'import os, tools as t\nfrom crew.roles import (\n  a,  # first\n  b)\nfrom lib import util\nopen("notes.txt")',
    "me/tools.py": "def f():\n    import deep",
    "me/crew/__init__.py": "from . import x",
    ...Object.fromEntries(
      "deep.py crew/prompts.yaml crew/.env lib/util.py lib/other.py analysis.py tasks.jsonl .env notes.txt conf.ini ../data.csv"
        .split(" ")
        .map((name) => [`me/${name}`, ""]),
    ),
  });
  const found = bundle(
    `${root}/me`,
    ["python", `${root}/me/team.py`, "--conf=conf.ini", "../data.csv", "{question}"],
    [],
  );
  expect([...found.files.keys()].sort().join(" ")).toBe(
    "../data.csv conf.ini crew/__init__.py crew/prompts.yaml deep.py lib/util.py team.py tools.py",
  );
  expect(found.command).toEqual(["python", "./team.py", "--conf=conf.ini", "./../outside/data.csv", "{question}"]);
  expect(found.leftOut).toEqual(["notes.txt"]);
});
