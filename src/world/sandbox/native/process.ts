import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { interruption } from "../../../trajectory/errors.js";
import { joinOutput, Output } from "../output.js";
import { type Limit, timerDelay } from "../sandbox.js";

interface Launch {
  /** It writes to descriptor 3 once the sandbox is up. */
  command: string[];
  cwd: string;
  env: Record<string, string>;
  timeoutSeconds: number;
  signal: AbortSignal | undefined;
  isOvergrown(): Promise<boolean>;
}

const START_SECONDS = 60;
const WATCH_MILLISECONDS = 250;

/** Ends a detached child with all that it started. Once it has exited, its id may be another's. */
export function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

/** As a shell gives it. */
export const exitCodeOf = (code: number | null, signal: NodeJS.Signals | null): number =>
  signal ? 128 + constants.signals[signal] : (code ?? 1);

/** Runs a command and all that it starts to their end. Throws if the sandbox did not come up. */
export function supervise(launch: Launch): Promise<{ exitCode: number; output: string } | { exceeded: Limit }> {
  const { command, cwd, env, signal } = launch;
  const [file = "", ...args] = command;
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(interruption(signal));
    const child = spawn(file, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe", "pipe"] });
    const [stdout, stderr] = [new Output(), new Output()];
    let [started, exited] = [false, false];
    let exceeded: Limit | undefined;

    const kill = (): unknown => exited || killGroup(child);
    function stop(limit: Limit): void {
      if (!exited) exceeded ??= limit;
      kill();
    }
    // If this process was busy, the program may have ended in time: setImmediate lets that be seen first.
    const stopAfter = (seconds: number): NodeJS.Timeout =>
      setTimeout(() => setImmediate(() => stop("time")), timerDelay(seconds));
    let timer = stopAfter(START_SECONDS);
    const watcher = setTimeout(async () => {
      if (await launch.isOvergrown()) stop("workspace");
      else if (!exited) watcher.refresh();
    }, WATCH_MILLISECONDS);

    signal?.addEventListener("abort", kill);
    child.stdout?.on("data", (chunk: Buffer) => stdout.write(chunk));
    child.stderr?.on("data", (chunk: Buffer) => stderr.write(chunk));
    child.stdio?.[3]?.on("data", () => {
      started = true;
      if (exited) return;
      clearTimeout(timer);
      timer = stopAfter(launch.timeoutSeconds);
    });
    child.on("error", (error) => stderr.write(Buffer.from(error.message)));
    child.on("exit", () => {
      kill();
      exited = true;
      clearTimeout(timer);
      // On the host, a process that left the group can hold the pipes open for good.
      timer = setTimeout(() => setImmediate(() => child.stdio.map((pipe) => pipe?.destroy())), 2000);
    });
    child.on("close", (code, killedBy) => {
      exited = true;
      clearTimeout(timer);
      clearTimeout(watcher);
      signal?.removeEventListener("abort", kill);
      if (signal?.aborted) reject(interruption(signal));
      else if (!started) reject(new Error(`The sandbox did not start: ${stderr.text().trim() || "it gave no reason"}`));
      else if (exceeded) resolve({ exceeded });
      // Someone else's doing, such as the kernel's when memory is short, so it must not be kept as the program's result.
      else if (killedBy === "SIGKILL" || code === 137) reject(new Error("The sandbox was killed from outside."));
      else resolve({ exitCode: exitCodeOf(code, killedBy), output: joinOutput(stdout, stderr) });
    });
  });
}
