import { type ChildProcess, fork } from "node:child_process";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { fileURLToPath, pathToFileURL } from "node:url";
import { interruption } from "../../../trajectory/errors.js";
import { type Ending, type Job, type Sandbox, timerDelay } from "../sandbox.js";

const DESCRIPTION =
  "Code runs as Python 3.13 or as a bash script. Python has only its standard library (no numpy, pandas or requests), " +
  "without sqlite3, ctypes, ssl, time zones, threads, asyncio or subprocess. The shell has python3 and the usual text tools, " +
  "such as grep, sed, awk, sort and jq.";

/** What a runner sends: `started` as the program begins, then one of the others. */
export type Report = "started" | { ending: Ending; reusable: boolean } | { crash: string };

/**
 * Runs programs in child processes, which are used again. Only a process can be stopped whatever it is doing, and
 * can run out of memory without taking the job along.
 */
export function createEmbeddedSandbox(): Sandbox {
  const idle = new Set<ChildProcess>();
  return {
    description: DESCRIPTION,
    async execute(job) {
      let [runner] = idle;
      if (!runner) {
        const started = startRunner();
        runner = started.on("exit", () => idle.delete(started));
      }
      idle.delete(runner);
      keepAlive(runner, true);
      try {
        return await runOn(runner, job);
      } finally {
        if (runner.connected && !runner.killed) {
          keepAlive(runner, false);
          idle.add(runner);
        }
      }
    },
    async close() {
      for (const runner of idle) runner.kill("SIGKILL");
    },
  };
}

function startRunner(): ChildProcess {
  const fromSource = import.meta.url.endsWith(".ts");
  const loader = fromSource ? ["--import", pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href] : [];
  return fork(fileURLToPath(new URL(fromSource ? "runner.ts" : "runner.js", import.meta.url)), {
    execArgv: [...loader, "--max-old-space-size=1024", "--stack-size=7000"],
    env: { TZ: "UTC" },
    serialization: "advanced",
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    // Ctrl-C must reach the job alone, or the runner's death would look like a crash.
    detached: true,
  });
}

/** An idle runner must not keep the job's process from ending. */
function keepAlive(runner: ChildProcess, alive: boolean): void {
  for (const handle of [runner, runner.channel, runner.stderr as Socket | null]) handle?.[alive ? "ref" : "unref"]();
}

function runOn(runner: ChildProcess, { signal, ...job }: Job): Promise<Ending> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    let stderr = "";
    let done = false;

    function end(outcome: Ending | Error, reusable = false): void {
      if (done) return;
      done = true;
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
      runner.off("message", onReport).off("close", onClose).stderr?.off("data", onStderr);
      runner.off("error", onError);
      if (!reusable) runner.on("error", () => {}).kill("SIGKILL");
      if (outcome instanceof Error) reject(outcome);
      else resolve(outcome);
    }
    const crashed = (cause: string): void => end(new Error(`The embedded sandbox failed: ${cause}`));
    const onError = (error: Error): void => crashed(error.message);
    const onAbort = (): void => signal && end(interruption(signal));
    function onStderr(chunk: Buffer): void {
      stderr = (stderr + chunk).slice(-20_000);
    }
    function onClose(code: number | null, killedBy: string | null): void {
      if (timer && /out of memory|invalid (array|table) (length|size)/i.test(stderr)) end({ exceeded: "memory" });
      else crashed(`its process ended (${killedBy ?? code}). ${/^\w*Error\b.*/m.exec(stderr)?.[0] ?? ""}`.trim());
    }
    function onReport(report: Report): void {
      // If this process was busy, a result may be waiting: setImmediate lets it be read first.
      const expire = (): unknown => setImmediate(() => end({ exceeded: "time" }));
      if (report === "started") timer = setTimeout(expire, timerDelay(job.timeoutSeconds));
      else if ("crash" in report) crashed(report.crash);
      else end(report.ending, report.reusable);
    }

    signal?.addEventListener("abort", onAbort);
    runner.on("message", onReport).on("close", onClose).on("error", onError).stderr?.on("data", onStderr);
    if (runner.connected) runner.send(job);
  });
}
