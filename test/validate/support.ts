import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Job, withJob } from "../../src/job/job.js";
import { readLogs } from "../../src/logs/read.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { scriptedModel } from "../support/engine.js";
import { passOn, relay, relayTask } from "../support/relay.js";
import { validate } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";

const SAW = "\nSaw: ";
const said = (agent: string, content: string) => ({
  update: { append: { said: [content] } },
  log: [{ role: agent, content }],
});

/** The relay, with logs, and with runners who can open a page. Its log stops before the anchor's report. */
export const team = {
  ...relay,
  turns: {
    ...relay.turns,
    pass: {
      ...relay.turns.pass,
      async apply(state, { text }, { world }) {
        const url = /https:\S+/.exec(text)?.[0];
        const page = url && (await world.fetch(url));
        return said(`Runner${state.said.length}`, page ? text + SAW + (page.text ?? "figure=404") : text);
      },
    },
  },
  logs: {
    subset: "Hand-Crafted",
    write: ({ question, steps }) => ({
      history: [{ role: "human", content: question }, ...steps.flatMap(({ log }) => log)],
      entryOfStep: steps.map(({ step, log }) => (log.length > 0 ? step + 1 : null)),
    }),
    read: ({ history }) => ({
      options: {},
      substitutions: ["prompts: the relay's"],
      steps: () =>
        history.slice(1).map((entry, index) => ({
          entries: [index + 1],
          ...(entry.role === "Clerk"
            ? { turn: "file", action: null, update: { set: { filed: (index + 1) / 2 } }, log: [entry] }
            : { turn: "pass", action: { text: entry.content.split(SAW)[0] }, ...said(entry.role, entry.content) }),
        })),
    }),
  },
};

/** Entry 0 is the task, entries 1, 3 and 5 are the runners', and the clerk follows each. */
export function logOf(messages: string[], label?: [agent: string, step: number, reason?: string], more = {}) {
  const legs = messages.flatMap((content, leg) => [
    { role: `Runner${leg}`, content },
    { role: "Clerk", content: `leg${leg}.txt` },
  ]);
  return {
    question: relayTask.question,
    question_ID: relayTask.id,
    ground_truth: relayTask.gold,
    history: [{ role: "human", content: relayTask.question }, ...legs],
    ...(label && { mistake_agent: label[0], mistake_step: String(label[1]), mistake_reason: label[2] ?? "" }),
    ...more,
  };
}

/** Runner1, in entry 3, changes the figure. */
export const SLIP = ["figure=42", "figure=41", "figure=41"];

/** A critic that never finds a mistake, a writer that always gives `fix`, and runners who repeat the latest figure. */
export function cast({ fix = "figure=42 again", run = passOn } = {}) {
  const heard: string[] = [];
  const model = scriptedModel((prompt, seed) => {
    if (prompt.includes("You trace where")) return { suspects: [], reason: "The figure changed." };
    if (prompt.includes('"mistake"')) return { critique: "It is fine.", mistake: false };
    if (!prompt.includes('"action"')) return run(prompt, seed);
    heard.push(prompt);
    return { action: { text: fix } };
  });
  return { model, heard };
}

export const settings = settingsSchema.parse({ model: { id: "test" } });

export function bench(model = cast().model) {
  const folder = scratchFolder();
  const write = (name: string, content: unknown) => {
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(folder, name);
  };
  const inJob = <T>(work: (job: Job) => Promise<T>, options = {}) =>
    withJob(
      { store: join(folder, "store"), findSystem: async () => team as never, findModel: () => model, ...options },
      work,
    );
  const sourceOf = async (log: object, more = {}) => ({
    logs: (await readLogs(write("log.json", log))).logs,
    systems: [team as never],
    settings,
    ...more,
  });
  /** Validates one log, with further annotators' rows. */
  const check = async (log: object, { rows = [], source = {}, request = {}, job = {} } = {}) => {
    const lines = rows.map(([agent, step, reason, fix], index) =>
      JSON.stringify({ file: "log.json", annotator: `a${index}`, agent, step, reason, fix }),
    );
    const annotations = rows.length > 0 ? [write("more.jsonl", lines.join("\n"))] : [];
    const asked = { source: await sourceOf(log, source), annotations, ...request };
    const result = await inJob((started) => validate(started, asked), job);
    const [validation] = result.validations;
    return { ...result, validation, verdicts: validation?.annotations.map(({ verdict }) => verdict) };
  };
  return { folder, write, inJob, sourceOf, check };
}
