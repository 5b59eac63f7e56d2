import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { lacksChromium } from "../../support/chromium.js";
import { captainAgent, code, graph, groupChat, handoffs, magenticOne, webSurfer } from "./scripts.js";
import { lacksVenv, project, TASK, teamPath, venvPython } from "./support.js";

const original = (name: string, file: string) =>
  readFileSync(fileURLToPath(new URL(`../../../systems/original/${name}/${file}`, import.meta.url)), "utf8");
const shipped = (name: string) => ({ "team.py": original(name, "team.py"), "team.yaml": original(name, "team.yaml") });
const own = (file: string) => ({ "team.py": readFileSync(teamPath(file), "utf8") });

/** For a team that slips in code, which `terminal` then runs. */
const coding = (terminal: string) => ({
  fix: { content: code(6) },
  told: { role: terminal, content: expect.stringContaining("total 35") },
});

const TEAMS = [
  {
    name: "AutoGen's Magentic-One",
    venv: "magentic-one",
    files: shipped("magentic-one"),
    script: magenticOne,
    agents:
      "Orchestrator Orchestrator Orchestrator FileSurfer Orchestrator *Assistant Orchestrator Orchestrator Orchestrator",
    ...coding("ComputerTerminal"),
  },
  {
    name: "AG2's GroupChat",
    venv: "captain-agent",
    files: own("group_chat.py"),
    script: groupChat,
    agents: "speaker_selection_agent *Coder speaker_selection_agent speaker_selection_agent Reporter",
    ...coding("Terminal"),
  },
  {
    name: "AG2's CaptainAgent",
    venv: "captain-agent",
    files: shipped("captain-agent"),
    script: captainAgent,
    agents:
      "CaptainAgent AgentBuilder AgentBuilder AgentBuilder speaker_selection_agent *Math_Expert speaker_selection_agent Math_Expert Expert_summoner CaptainAgent Expert_summoner User",
    ...coding("Computer_terminal"),
  },
  {
    name: "a LangGraph graph with parallel branches",
    venv: "others",
    files: own("graph.py"),
    script: graph,
    agents: "pricer *counter writer",
    fix: { content: "6" },
    told: { role: "writer", content: "35" },
  },
  {
    name: "an OpenAI Agents team",
    venv: "others",
    files: own("handoffs.py"),
    script: handoffs,
    agents: "Triage *Clerk Clerk",
    fix: { toolCalls: [{ name: "multiply", arguments: { a: 6, b: 7 } }] },
    told: { role: "Clerk (result of multiply)", content: "35" },
  },
];

/** A project whose `python` is that of an environment. */
function projectIn(venv: string, ...details: Parameters<typeof project>) {
  vi.stubEnv("PATH", `${dirname(venvPython(venv))}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return project(...details);
}

const spec = { command: ["python", "team.py", "{question}"], importOnce: true };

describe.each(TEAMS)("$name", ({ venv, files, script, agents, fix, told }) => {
  it.skipIf(lacksVenv(venv))(
    "is recorded, checked, forked, and labelled at the planted step",
    { timeout: 900_000 },
    async () => {
      let crates = 5;
      const { record, replay, json } = await projectIn(venv, {
        spec,
        files: { ...files, "crates.txt": "crates: 6" },
        tasks: [{ ...TASK, files: ["crates.txt"] }],
        model: (request) => script(request, crates),
      });
      const run = await record();
      crates = 6;
      expect(run).toMatchObject({ stop: "exited", outcome: "failure", answer: "35", flags: [] });
      // Parallel calls are numbered as they are answered.
      expect(run.steps.map(({ agent }) => agent).sort()).toEqual(agents.replace("*", "").split(" ").sort());
      expect(run.steps.flatMap(({ log }) => log)).toContainEqual(told);
      const agent = /\*(\w+)/.exec(agents)[1];
      const step = run.steps.findIndex((each) => each.agent === agent);

      expect(await json("replay", run.id, "--check")).toMatchObject({ matches: true });
      expect(await replay(run.id, step, fix)).toMatchObject({ outcome: "success" });
      const method = ["--search", "earliest", "--corrector", "resample", "--min-effect", 0.8];
      const { labels } = await json("label", run.id, ...method, "--yes", "-j", 1);
      expect(labels[0].earliest).toMatchObject({ step, agent });
    },
  );
});

it.skipIf(lacksVenv("others"))("streams the Responses API to the OpenAI Agents SDK", async () => {
  const streaming = { command: [...spec.command, "--stream"] };
  const { record } = await projectIn("others", {
    spec: streaming,
    files: own("handoffs.py"),
    model: (request) => handoffs(request, 6),
  });
  const run = await record();
  expect([run.stop, run.outcome, ...run.steps.map(({ agent }) => agent)].join(" ")).toBe(
    "exited success Triage Clerk Clerk",
  );
});

it.skipIf(lacksVenv("magentic-one") || lacksChromium())("serves Magentic-One's WebSurfer", async () => {
  const page = { url: "https://pears.example/", title: "Pears", content: "The total 41 is in stock." };
  const { record, json, endpoint } = await projectIn("magentic-one", {
    files: shipped("magentic-one"),
    tasks: [{ ...TASK, pages: [page] }],
    model: (request) => ({ ...webSurfer(page.url)(request), usage: { prompt_tokens: 5000, completion_tokens: 10 } }),
  });
  const run = await record();
  expect(run).toMatchObject({ stop: "exited", answer: "41", flags: [] });
  expect(run.steps[3].agent).toBe("WebSurfer");
  expect(JSON.stringify(endpoint.requests[3].body)).toContain("data:image/png");
  expect(await json("replay", run.id, "--check")).toMatchObject({ matches: true });
});
