import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cliWithStore } from "../support/cli.js";
import { mockEndpoint } from "../support/mock-endpoint.js";
import { fileIn, promptOf } from "../support/own-system.js";
import { scratchFolder } from "../support/scratch.js";

const team = (marker: string) => `
import { appendFileSync } from "node:fs";
import { defineSystem, stop, turn } from "butfor";
import { z } from "zod";
const mark = () => appendFileSync(${JSON.stringify(marker)}, "team ");
mark();
export default defineSystem({
  name: "pair", version: "1",
  start: ({ question }) => (mark(), { said: [question] }),
  next: ({ said }) => (said.length > 3 ? stop("done") : "say"),
  answer: ({ said }) => said.at(-1).slice(0, 2),
  logs: {
    subset: "Algorithm-Generated",
    write: ({ steps }) => ({
      history: steps.map(({ agent, action }) => ({ role: "user", name: agent, content: "I say " + action.text })),
      entryOfStep: steps.map(({ step }) => step),
    }),
    read: () => ({ notReplayable: "It only writes." }),
  },
  turns: {
    say: turn({
      agent: ({ said }) => "Runner" + said.length,
      action: z.object({ text: z.string() }),
      view: ({ said }) => said.map((content) => ({ role: "user", content })),
      decide: async (view, { model }) => ({ text: await model.text(view) }),
      apply: (_, { text }) => ({ update: { append: { said: [text] } }, log: [{ role: "Runner", content: text }] }),
    }),
  },
});`;

const scorer = (marker: string) => `
import { appendFileSync } from "node:fs";
appendFileSync(${JSON.stringify(marker)}, "scorer ");
export default ({ answer, gold }) => (appendFileSync(${JSON.stringify(marker)}, "scorer "), answer === gold);`;

/**
 * A user's own team of three, scorer and server, which each leave a trace when they are used. The first runner slips
 * in the first recording only, and the others pass its figure on.
 */
export async function slippingTeam({ wait = async (_index: number) => {} } = {}) {
  const folder = scratchFolder();
  const marker = fileIn(folder, "used", "");
  const server = await mockEndpoint(async (request) => {
    await wait(request.index);
    const figure = /^4\d(?= )/m.exec(promptOf(request))?.[0] ?? (request.index === 0 ? "41" : "42");
    return `${figure} (${request.body.seed})`;
  });
  const named = {
    system: fileIn(folder, "team.mjs", team(marker)),
    scorer: fileIn(folder, "scorer.mjs", scorer(marker)),
  };
  const cli = cliWithStore();
  const recordFlags = (gold = "42") => [
    ...["record", "--system", named.system, "--scorer", named.scorer, "--model", "openai:m", "--base-url", server.url],
    ...["--tasks", fileIn(folder, "tasks.jsonl", JSON.stringify({ id: "t", question: "Six sevens?", gold }))],
  ];
  let requests = 0;
  /** What has been used since the last time of asking. */
  const used = (): string[] => {
    const traces = [...readFileSync(marker, "utf8").split(" "), server.requests.length > requests && "server"];
    requests = server.requests.length;
    rmSync(marker);
    fileIn(folder, "used", "");
    return [...new Set(traces)].filter(Boolean).sort();
  };
  const id: string = (await cli.json(...recordFlags())).runs[0].id;
  const labelFlags = ["label", id, "--corrector", "resample", "--min-effect", 0.8, "--yes"];
  return { ...cli, id, named, server, used, recordFlags, labelFlags, output: (name: string) => join(folder, name) };
}
