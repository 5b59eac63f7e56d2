import { join } from "node:path";
import type { Ending, Played } from "../../replay/driver.js";
import { errorOf } from "../../replay/outcome.js";
import type { Setup } from "../../replay/step.js";
import { adviceFor } from "../../trajectory/flags.js";
import type { Tree } from "../../world/sandbox/sandbox.js";
import { flagsInOutput } from "../../world/sandbox/signs.js";
import { embedderOf } from "./ask.js";
import { checked, commandOf, endOf, isAbnormal, lastLine, printed, readAnswer, treeOf } from "./ending.js";
import { type Bundle, lackedFiles } from "./files.js";
import type { Program } from "./load.js";
import { createProxy, GAVE_UP } from "./proxy.js";
import type { Cell } from "./sandbox/cells.js";
import { INSIDE } from "./sandbox/launch.js";
import { type Script, Session } from "./session.js";
import { type Stage, stageFor } from "./stage.js";
import { stepsOf } from "./steps.js";
import { serveWeb } from "./web.js";
import type { Reply } from "./wire/request.js";

/** Linux takes no longer argument or variable. */
const MAX_ARGUMENT_BYTES = 128_000;
const FIXED_PATH = /\/butfor(?=\/(work|home|tmp|outside)\b)/g;
const QUESTION_FILE = ".question";

function filesOf(program: Program, { engine, task }: Setup): Tree {
  const files = treeOf(program).set(join("work", QUESTION_FILE), Buffer.from(task.question));
  for (const [path, hash] of Object.entries(task.files)) {
    if (program.files.has(path)) throw new Error(`The attachment ${path} has the name of a file of the program's.`);
    files.set(join("work", path), engine.store.contents.loadBlob(hash));
  }
  return files;
}

/** Signs that a tool, or the program, lacked something that the user's own machine has. */
function flagsIn(text: string, program: Program, own: Bundle = program): string[] {
  return [...flagsInOutput(text), ...lackedFiles(text, program.folder, own).map((name) => `missing-file:${name}`)];
}

async function perform(setup: Setup, program: Program, stage: Stage, cell: Cell, script?: Script): Promise<Played> {
  const { engine, task } = setup;
  const { root } = cell;
  const stopping = new AbortController();
  const signal = AbortSignal.any([engine.signal, stopping.signal]);
  const session = new Session(setup, program, script, signal);
  const { answered } = session;
  // The host has no fixed path to give a run, so the model is told the sandbox's, and the program its own.
  const clean = (text: string): string => stage.redact.content(text).replaceAll(root, INSIDE.root);
  const local = (reply: Reply): Reply =>
    stage.site.bwrap ? reply : JSON.parse(JSON.stringify(reply).replace(FIXED_PATH, () => root));
  const flagged: [step: number, flag: string][] = [];
  const flag = (flags: string[]): void => {
    for (const name of flags) flagged.push([Math.max(answered.length - 1, 0), name]);
  };
  let waits = 0;
  const waiting = <T>(work: Promise<T>): Promise<T> => {
    waits++;
    return work.finally(() => waits--);
  };
  const proxy = createProxy(
    {
      ask: (request) => session.ask(clean(JSON.stringify(request))).then(local),
      embed: (...asked) => waiting(embedderOf(setup)(...asked)),
      async visit(visit) {
        const served = await waiting(serveWeb(setup, stage.freeze, visit));
        flag(served.flag ? [served.flag] : []);
        return served;
      },
      fail: (error) => stopping.abort(error),
    },
    stage.authority,
  );
  const watch = { what: "program", limits: program.spec.limits, signal, isWaiting: () => waits + session.inFlight > 0 };

  async function run(): Promise<Ending> {
    const { question } = task;
    const attachments = Object.keys(task.files).sort().join("\n");
    const command = commandOf(program, stage.site, { question });
    const fits = (text: string): boolean => Buffer.byteLength(text) < MAX_ARGUMENT_BYTES && !text.includes("\0");
    if (!command.every(fits)) throw new Error(`The question cannot be an argument. Read it from ${QUESTION_FILE}.`);
    const env = { ...(fits(question) && { BUTFOR_QUESTION: question }), BUTFOR_ATTACHMENTS: attachments };
    const code = await cell.run(filesOf(program, setup), { command, env, serve: proxy.serve }, watch);
    const missing = session.missing();
    if (missing)
      throw new Error(`The program does not repeat its recording: it ended (exit code ${code}) before ${missing}.`);
    if (session.arrivals > answered.length) throw new Error(GAVE_UP);
    if (answered.length === 0) {
      const hint = code === 0 ? " It must call the address in OPENAI_BASE_URL." : "";
      throw new Error(`The program ended (exit code ${code}) before its first model call.${hint}`);
    }
    if (isAbnormal(code))
      throw new Error(`The program was killed, or could not start a part of itself (exit code ${code}).`);
    const complaint = code === 0 ? "" : endOf(clean(await printed(root, "stderr")));
    flag(flagsIn(complaint, program));
    const answer = code === 0 ? await readAnswer(root, program.spec.answer) : null;
    const stop = code === 0 ? "exited" : `exit code ${code}${complaint && `: ${lastLine(complaint).slice(0, 200)}`}`;
    const ending = { stop, answer: answer && clean(answer) };
    const { check } = program;
    if (!check || !stage.checkSite) return ending;
    const { output, ...judged } = await checked({ check, site: stage.checkSite, root, task, watch }, ending);
    // What the task or the program names may be the team's to write.
    const isAsked = (name: string): boolean =>
      [question, ...program.files.values()].some((text) => text.includes(name.replace(/^.*[:/]/, "")));
    if (!judged.verdict?.success) flag(flagsIn(clean(output), program, check).filter((name) => !isAsked(name)));
    return judged;
  }

  async function explain(cause: unknown): Promise<{ error: string }> {
    const { error } = errorOf(engine, cause);
    const missing = /^The program was stopped: it had not/.test(error) && session.missing();
    const output = endOf(await printed(root, "stderr"));
    const lines = [
      error,
      missing && `It never sent the request of ${missing}.`,
      output && `Its error output ends:\n${output}`,
      adviceFor(flagsIn(clean(output), program).filter((name) => name.startsWith("missing-file"))),
    ];
    return { error: clean(lines.filter(Boolean).join("\n")) };
  }

  const end = await run()
    .catch(explain)
    .finally(() => {
      stopping.abort();
      proxy.close();
    });
  const from = script?.step ?? 0;
  for (const [step, name] of flagged) if (step >= from) answered[step]?.flags.push(name);
  const steps = stepsOf(task, answered, from, script?.recorded, (text) => flagsIn(text, program));
  return { steps, decisions: session.servedBy.length, servedBy: session.servedBy, end };
}

/** Runs the program from its start: live, or at first by a script. */
export async function play(setup: Setup, program: Program, script?: Script): Promise<Played> {
  const stage = await stageFor(setup, program);
  stage.checkHidesGold(setup.task);
  const cell = await stage.cells.take();
  try {
    return await perform(setup, program, stage, cell, script);
  } finally {
    await cell.release();
  }
}
