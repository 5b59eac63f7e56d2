import { exec } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { z } from "zod";
import { hashOfFile } from "../files/fingerprint.js";
import { jsonIn } from "../files/parse-json.js";
import { MB } from "../files/records/record.js";
import type { Job } from "../job/job.js";
import { agentsOf, type BenchmarkLog, speakerAt } from "../logs/log.js";
import { createRedactor } from "../models/secrets.js";
import { Records } from "../store/records.js";
import { ButforError, throwIfAborted } from "../trajectory/errors.js";
import { digest } from "../trajectory/hash.js";
import { speakerOf } from "../trajectory/log.js";
import type { Verdict } from "./methods.js";
import { readBlame } from "./replies.js";

const MAX_OUTPUT_MB = 64;
const KEPT_CHARACTERS = 100_000;
/** A shell's exit codes for a command that it cannot find or start. */
const CANNOT_START = [126, 127];

const SCRIPT = /\.(?:py|sh|[cm]?[jt]s|r|jl|rb)$/i;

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

/** The hashes of the files that a command names, but for its logs and where it sends its output. */
function namedFiles(command: string): Map<string, string> {
  const words = command.match(/(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s"'=<;&|]+/g) ?? [];
  const sent: string[] = command.match(/(?<=(?:>|\btee(?: -a)?) *["']?)[^\s"'<>;&|]+/g) ?? [];
  const inputs = words.filter((word) => !sent.includes(word) && !/\.(log|out)$/i.test(word));
  return new Map(
    inputs.flatMap((word) => (existsSync(word) && statSync(word).isFile() ? [[word, hashOfFile(word)]] : [])),
  );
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
  const written = new Records(job.store.database, "method-writes", z.array(z.string()));
  const before = namedFiles(command);
  let hasRun = false;
  /** An edited script or config is another method. What the command writes would have every log paid for again. */
  function keyOf(log: BenchmarkLog): string {
    const own = written.find(digest(command)) ?? [];
    const hashes = [...before].flatMap(([path, hash]) => (own.includes(path) ? [] : hash));
    return digest(digest(command, hashes), inputOf(log, gold, job.seed));
  }
  /** Only a job's first call tells, since the user may edit a file during a long job. */
  function noteWritten(): void {
    if (hasRun) return;
    hasRun = true;
    const now = namedFiles(command);
    const changed = [...now.keys()].filter((path) => !SCRIPT.test(path) && now.get(path) !== before.get(path));
    if (changed.length === 0 || digest(changed) === digest(written.find(digest(command)) ?? [])) return;
    written.save(digest(command), changed);
    job.emit({
      type: "warning",
      message: `Taking ${changed.join(", ")} for the method's output, which is not watched.`,
    });
  }
  return {
    isStored: (log) => outputs.find(keyOf(log)) !== undefined,
    judge(log): Promise<Verdict> {
      return job.store.claims.hold(digest(command, log.id), job, async () => {
        const stored = outputs.find(keyOf(log));
        if (stored !== undefined) return verdictIn(stored, log);
        const printed = await run(command, inputOf(log, gold, job.seed), job.signal).catch((error: unknown) => {
          throwIfAborted(job.signal);
          throw error;
        });
        const output = createRedactor().content(printed).slice(-KEPT_CHARACTERS);
        noteWritten();
        outputs.save(keyOf(log), output);
        return verdictIn(output, log);
      });
    },
  };
}
