import { exec } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { z } from "zod";
import { jsonIn } from "../files/parse-json.js";
import { MB } from "../files/records/record.js";
import type { Job } from "../job/job.js";
import { agentsOf, type BenchmarkLog, speakerAt } from "../logs/log.js";
import { createRedactor } from "../models/secrets.js";
import { Records } from "../store/records.js";
import { ButforError, throwIfAborted } from "../trajectory/errors.js";
import { digest, hashContent } from "../trajectory/hash.js";
import { speakerOf } from "../trajectory/log.js";
import type { Verdict } from "./methods.js";
import { readBlame } from "./replies.js";

const MAX_OUTPUT_MB = 64;
const MAX_HASHED_MB = 64;
const KEPT_CHARACTERS = 100_000;
/** A shell's exit codes for a command that it cannot find or start. */
const CANNOT_START = [126, 127];

const LIKELY_OUTPUT = /\.(?:log|out|jsonl?|csv|db|sqlite3?)$/i;

const clearedSchema = z.object({ step: z.null() });

/** Fields are listed one by one, so that no label, however the record spells it, can reach the method. */
function inputOf(log: BenchmarkLog, gold: boolean, seed: number): string {
  return JSON.stringify({
    question: log.question,
    question_ID: log.questionId,
    ground_truth: gold ? log.gold : null,
    agents: agentsOf(log),
    system_prompt: log.profiles ?? {},
    history: log.history.map((entry, step) => ({ step, agent: speakerOf(entry), ...entry })),
    seed,
  });
}

/** An edited script is another method. Files that it reads or imports without the command naming them are not seen. */
function hashesOfNamedFiles(command: string): string[] {
  const words = command.match(/(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s"'=<;&|]+/g) ?? [];
  // What the command writes changes on every call, and would have every log paid for again.
  const written = command.match(/(?<=(?:>|\btee(?: -a)?) *["']?)[^\s"'<>;&|]+/g) ?? ([] as string[]);
  return words.flatMap((word) => {
    try {
      const info = statSync(word);
      const isInput =
        info.isFile() && info.size <= MAX_HASHED_MB * MB && !written.includes(word) && !LIKELY_OUTPUT.test(word);
      return isInput ? [hashContent(readFileSync(word))] : [];
    } catch {
      return [];
    }
  });
}

function run(command: string, input: string, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = exec(command, { signal, maxBuffer: MAX_OUTPUT_MB * MB }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const said = createRedactor().message(stderr.trim().split("\n").at(-1) ?? "");
      const ending = `The method ended with ${error.signal ?? error.code}${said && `: ${said}`}`;
      reject(
        CANNOT_START.includes(error.code ?? 0)
          ? new ButforError("input", `${ending}. Check --method.`)
          : new Error(ending),
      );
    });
    // A method need not read all of its input.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** What comes before a last line of JSON is the method's own chatter. */
function verdictIn(output: string, log: BenchmarkLog): Verdict {
  const lastLine = output.trim().split("\n").at(-1) ?? "";
  const reply = lastLine.startsWith("{") && jsonIn(lastLine) ? lastLine : output;
  const { agent, step, reason } = readBlame(reply, agentsOf(log));
  if (step === null)
    return { agent, step, reason, status: clearedSchema.safeParse(jsonIn(reply)).success ? "none" : "unreadable" };
  return { agent: agent ?? speakerAt(log, step), step, reason, status: "predicted" };
}

export interface CommandMethod {
  isStored(log: BenchmarkLog): boolean;
  judge(log: BenchmarkLog): Promise<Verdict>;
}

/** The user's own method. What it prints is stored, so that it runs once for each log, however often the job is begun. */
export function commandMethod(job: Job, command: string, gold: boolean): CommandMethod {
  const outputs = new Records(job.store.database, "method-output", z.string());
  const method = digest(command, hashesOfNamedFiles(command));
  const keyOf = (log: BenchmarkLog): string => digest(method, inputOf(log, gold, job.seed));
  return {
    isStored: (log) => outputs.find(keyOf(log)) !== undefined,
    judge(log): Promise<Verdict> {
      const key = keyOf(log);
      return job.store.claims.hold(key, job, async () => {
        const stored = outputs.find(key);
        if (stored !== undefined) return verdictIn(stored, log);
        const printed = await run(command, inputOf(log, gold, job.seed), job.signal).catch((error: unknown) => {
          throwIfAborted(job.signal);
          throw error;
        });
        const output = createRedactor().content(printed).slice(-KEPT_CHARACTERS);
        outputs.save(key, output);
        return verdictIn(output, log);
      });
    },
  };
}
