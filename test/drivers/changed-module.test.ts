import { expect, it } from "vitest";
import { cliWithStore } from "../support/cli.js";
import { mockEndpoint } from "../support/mock-endpoint.js";
import { BRIDGE, completion, fileIn } from "../support/own-system.js";
import { scratchFolder } from "../support/scratch.js";

const AGENT = `
import { fromLangGraph } from "butfor";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { look, PROMPT } from "./helper.js";

const tools = [tool(look, { name: "look", description: "Look.", schema: z.object({}) })];
export default await fromLangGraph({
  name: "agent",
  version: "1",
  graph: (model) => createAgent({ model, tools, systemPrompt: PROMPT }),
  input: ({ question }) => ({ messages: [{ role: "user", content: question }] }),
  answer: ({ messages }) => messages.at(-1)?.text,
  tools: ["tools"],
});`;

const helperOf = (prompt: string, result: string) =>
  `export const PROMPT: string = "${prompt}";\nexport const look = () => ${result};\n`;

async function recorder() {
  const { url } = await mockEndpoint(({ body }) => body.messages[3]?.content ?? completion(null, ["look", {}]));
  const { json } = cliWithStore();
  // A process loads a path once, so each edit gets a folder of its own.
  return async (helper: string, data = "") => {
    const folder = scratchFolder();
    fileIn(folder, "year.txt", data);
    fileIn(folder, "helper.ts", helper);
    const files = [
      "--system",
      fileIn(folder, "agent.ts", AGENT),
      "--tasks",
      fileIn(folder, "tasks.jsonl", JSON.stringify(BRIDGE)),
    ];
    const { runs, cost } = await json("record", ...files, "--model", "openai:mock", "--base-url", url);
    return { id: runs[0].id, answer: runs[0].answer, paid: cost.modelCalls };
  };
}

it("notices an edit of a prompt or a tool in an imported file, and none that changes nothing", async () => {
  const recorded = await recorder();
  const old = await recorded(helperOf("Old.", '"1887"'));
  expect(await recorded(helperOf("Old.", '"18" + "87"'))).toEqual({ ...old, paid: 0 });
  expect(await recorded(helperOf("Old.", '"1932"'))).toMatchObject({ answer: "1932", paid: 1 });
  expect(await recorded(helperOf("New.", '"1887"'))).toMatchObject({ answer: "1887", paid: 2 });
});

it("charges nothing for comments, layout or line ends, even where a tool never answers alike", async () => {
  const recorded = await recorder();
  const helper = helperOf("Old.", "String(Math.random())");
  const old = await recorded(helper);
  const tidied = `\uFEFF// A note.\n${helper.replace(" = ", " /* why */ =\n  ")}`.replaceAll("\n", "\r\n");
  expect(await recorded(tidied)).toEqual({ ...old, paid: 0 });
});

it("notices an edit of data that only a tool reads", async () => {
  const recorded = await recorder();
  const read = 'readFileSync(new URL("./year.txt", import.meta.url), "utf8")';
  const helper = `import { readFileSync } from "node:fs";\n${helperOf("Old.", read)}`;
  const old = await recorded(helper, "1887");
  expect(await recorded(helper, "1887")).toEqual({ ...old, answer: "1887", paid: 0 });
  expect(await recorded(helper, "1932")).toMatchObject({ answer: "1932", paid: 1 });
});
