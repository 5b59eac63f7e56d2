import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { logFolder, orchestratedLog, rootCause, TOOL_CHAT } from "../logs/samples.js";
import { cliWithStore } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

const RIGHT = `echo Thinking about step 1; echo '{"agent": "WebSurfer", "step": 2, "reason": "Stale."}'`;
const TWO_LOGS = {
  "1.json": orchestratedLog({ decisive_errors: [{ step: 2, agent: "WebSurfer" }] }),
  "2.json": orchestratedLog({ question_ID: "q2" }),
};

/** The method is a shell script that keeps each input in `$SEEN`, and has it in `$INPUT`. */
function setUp(body: string, files: object = TWO_LOGS) {
  const [logs, work, seen] = [logFolder(files), scratchFolder(), scratchFolder()];
  const [script, output] = [join(work, "method.sh"), join(work, "predictions.txt")];
  const write = (text: string) => writeFileSync(script, `SEEN='${seen}'; INPUT="$SEEN/$$"; cat > "$INPUT"\n${text}`);
  write(body);
  const cli = cliWithStore();
  const attribute = async (flags: string[] = [], method = `sh "${script}"`) => {
    const { code, stdout, stderr } = await cli.run(
      "attribute",
      logs,
      "--method",
      method,
      "-o",
      output,
      "--json",
      ...flags,
    );
    return { code, stderr, ...JSON.parse(stdout || "{}") };
  };
  const inputs = () => readdirSync(seen).map((name) => readFileSync(join(seen, name), "utf8"));
  return { attribute, inputs, write, score: () => cli.json("score", logs, "--predictions", output) };
}

it("gives a command each log without its label, at the same time, and scores what it prints", async () => {
  const meet = 'n=0; until [ $(ls "$SEEN" | wc -l) -eq 2 ]; do n=$((n+1)); [ $n -gt 600 ] && exit 1; sleep 0.05; done';
  const { attribute, inputs, score } = setUp(`${meet}\n${RIGHT}`);
  expect(await attribute()).toMatchObject({ code: 0, reused: 0, predictions: [{ reason: "Stale." }, { step: 2 }] });
  expect(JSON.parse(inputs()[0])).toMatchObject({ ground_truth: "seventeen", agents: ["Orchestrator", "WebSurfer"] });
  expect(inputs().join()).not.toMatch(/mistake|decisive|It guessed/);
  expect((await score()).joint.correct).toBe(2);
});

it("repeats only what failed, until the script or its input changes", async () => {
  const failsOnce = `if grep -q q2 "$INPUT" && [ $(ls "$SEEN" | wc -l) -le 2 ]; then echo 'Out of credit' >&2; exit 3; fi`;
  const { attribute, inputs, write } = setUp(`${failsOnce}\n${RIGHT}`);
  const first = await attribute();
  expect([first.code, first.predictions[1].note]).toEqual([1, "The method ended with 3: Out of credit"]);
  expect([await attribute(), inputs().length]).toMatchObject([{ code: 0, reused: 1 }, 3]);
  await attribute(["--no-gold"]);
  expect(inputs().filter((input) => !input.includes("seventeen"))).toHaveLength(2);
  write(`echo '{"step": 1}'`);
  expect((await attribute()).predictions[0]).toMatchObject({ agent: "Orchestrator", step: 1 });
});

it.each([
  ["notes.json", false],
  ["notes.json", true],
  ["cache.pkl", false],
])("runs again for an edited config, and not for a file that it writes: %s, %s", async (output, exists) => {
  const work = scratchFolder();
  const [script, config, notes] = ["method.sh", "config.json", output].map((name) => join(work, name));
  writeFileSync(script, 'echo $$ >> "$2"; cat "$1"');
  if (exists) writeFileSync(notes, "");
  const { attribute } = setUp("");
  const judged = async (step: number) => {
    writeFileSync(config, JSON.stringify({ step }));
    const { reused, predictions } = await attribute([], `sh ${script} ${config} ${notes}`);
    return [reused, predictions[0].step];
  };
  expect([await judged(1), await judged(1), await judged(2), await judged(2)]).toEqual([
    [0, 1],
    [2, 1],
    [0, 2],
    [2, 2],
  ]);
});

it.each([
  [`printf 'Agent Name: WebSurfer\\nStep Number: 2'`, "predicted"],
  [`printf '{\\n "mistake_agent": "WebSurfer",\\n "mistake_step": "2"\\n}'`, "predicted"],
  [`echo '{"agent": null, "step": null}'`, "none"],
  ["echo Done", "unreadable"],
])("reads the output of %s as %s", async (body, status) => {
  expect((await setUp(body).attribute()).predictions[0].status).toBe(status);
});

it("judges and scores a chat log that has no gold answer", async () => {
  const files = { "run.json": TOOL_CHAT, "labels.json": [rootCause("run", 3)] };
  const { attribute, inputs, score } = setUp(`echo '{"step": 2}'`, files);
  expect((await attribute()).provenance.gold).toBe(false);
  expect(JSON.parse(inputs()[0]).history[2].tool_calls).toEqual([{ name: "count", arguments: '{"day":6}' }]);
  expect(inputs()[0]).not.toContain("Wrong day");
  expect((await score()).joint.correct).toBe(1);
});

it.each([
  ["all-at-onse", /all-at-once/],
  ["./no-such-method", /not found|No such file/],
])("refuses the method %s", async (method, message) => {
  expect(await setUp("").attribute([], method)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
