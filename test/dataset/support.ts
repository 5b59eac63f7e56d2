import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { verify } from "../../src/dataset/verify/verify.js";
import { withJob } from "../../src/job/job.js";
import { digest } from "../../src/trajectory/hash.js";
import { settingsSchema } from "../../src/trajectory/settings.js";
import { taskSchema } from "../../src/trajectory/task.js";
import { scriptedModel } from "../support/engine.js";
import { passOn, relay } from "../support/relay.js";
import { generate } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";

export const tagged = (prompt: string, tag: string) =>
  JSON.parse([...prompt.matchAll(new RegExp(`<${tag}>\\n([^\\n]*)\\n</${tag}>`, "g"))].at(-1)[1]);
const lastFigure = (text: string) => Number([...text.matchAll(/figure=(\d+)/g)].at(-1)[1]);

/** A relay whose runners add one to the figure in this share of their turns, with its critic, writer and judge. */
export function relayScript(slipRate = 0.08) {
  return (prompt: string, seed: number) => {
    if (prompt.startsWith("You grade")) {
      return { reason: "Compared.", correct: tagged(prompt, "team_answer") === tagged(prompt, "correct_answer") };
    }
    if (prompt.startsWith("You trace")) {
      const said = tagged(prompt, "run").filter(
        ({ automatic, did }) => !automatic && /figure=/.test(JSON.stringify(did)),
      );
      const figures = [tagged(prompt, "task"), ...said.map(({ did }) => JSON.stringify(did))].map(lastFigure);
      const changes = said.filter((_, place) => figures[place + 1] !== figures[place]);
      if (prompt.includes("Replays blame step")) return { reason: "" };
      return { suspects: changes.map(({ step }) => ({ step, reason: "It changes the figure that it was given." })) };
    }
    if (prompt.startsWith("You review")) {
      const mistake = lastFigure(tagged(prompt, "action").text) !== lastFigure(tagged(prompt, "view").at(-1).content);
      return { mistake, critique: mistake ? "It changes the figure that it was given." : "" };
    }
    const [view, request] = prompt.split("Before your last action");
    if (request) return { action: { text: passOn(view, seed) } };
    const slips = seed % 1000 < slipRate * 1000;
    return passOn(slips ? `${prompt} figure=${lastFigure(prompt) + 1}` : prompt, seed);
  };
}

export const relayTasks = (count: number, fields = {}) =>
  Array.from({ length: count }, (_, index) =>
    taskSchema.parse({ id: `t${index}`, question: `Pass on figure=${40 + index}`, gold: `${40 + index}`, ...fields }),
  );

/** A job on the relay, by default with a new store. */
export function relayJob(work, { script = relayScript(), system = relay, store = undefined, ...options } = {}) {
  const model = scriptedModel(script);
  const findModel = (id: string) => (id === "test" ? model : undefined);
  const findSystem = async () => system;
  return withJob({ store: store ?? scratchFolder(), findSystem, findModel, retrySeconds: 0, ...options }, work);
}

export const relayRequest = (output: string, fields = {}) => ({
  systems: [{ system: relay, options: { legs: 2 } }],
  tasks: relayTasks(30),
  settings: settingsSchema.parse({ model: { id: "test" } }),
  count: 3,
  output,
  ...fields,
});

export const generateRelay = (output: string, fields = {}, options = {}) =>
  relayJob((job) => generate(job, relayRequest(output, fields)), options);

export const verifyRelay = (folder: string, fields = {}, options = {}) =>
  relayJob((job) => verify(job, { folder, ...fields }), options);

/** Every file's bytes, hidden ones too. */
export function filesIn(folder: string): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((file) => join(file.parentPath, file.name)).sort();
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, "latin1")]));
}

export function readJson(folder: string, name: string) {
  const bytes = readFileSync(join(folder, name));
  return JSON.parse(String(name.endsWith(".gz") ? gunzipSync(bytes) : bytes));
}

export function rowsIn(folder: string, table: string) {
  const files = Object.keys(filesIn(folder)).filter((name) => name.startsWith(table) && name.endsWith(".jsonl"));
  const lines = files.flatMap((name) => readFileSync(join(folder, name), "utf8").trim().split("\n"));
  return lines.map((line) => JSON.parse(line));
}

export function alter(folder: string, name: string, change): void {
  const value = readJson(folder, name);
  change(value);
  writeFileSync(join(folder, name), name.endsWith(".gz") ? gzipSync(JSON.stringify(value)) : JSON.stringify(value));
}

/** Changes the first evidence file and mends the checksums, so that only a check of its contents can tell. */
export function rewriteEvidence(folder: string, change): void {
  alter(folder, "evidence/1.json.gz", (evidence) => {
    change(evidence);
    evidence.checksum = digest({ ...evidence, checksum: undefined });
  });
  alter(folder, "dataset.json", ({ contents }) => {
    const own = Array.from({ length: contents.evidence }, (_, at) => readJson(folder, `evidence/${at + 1}.json.gz`));
    contents.checksum = own.reduce((before, { checksum }) => digest(before, checksum), "");
  });
}
