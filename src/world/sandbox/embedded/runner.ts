// The entry point of the embedded sandbox's child process. Nothing imports it.
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { joinOutput, Output } from "../output.js";
import {
  type Ending,
  type Job,
  LIMITS,
  NOTES,
  outgrows,
  PLACES_INSIDE,
  SUPPORT,
  type Tree,
  WORKSPACE,
} from "../sandbox.js";
import { programEnvironment, SCRIPTS } from "../support.js";
import type { Disk } from "./disk.js";
import { pinChance } from "./pins.js";
import type { Report } from "./pool.js";
import { loadPython, runPython } from "./python.js";

/** On a thread of its own, since a program can block this one for good. It also ends a runner whose job was killed. */
const WATCHDOG = `
  const die = () => process.kill(process.pid, "SIGKILL");
  setInterval(() => {
    try { process.kill(${process.ppid}, 0); } catch { die(); }
    if (process.memoryUsage.rss() < ${LIMITS.memoryBytes}) return;
    require("node:fs").writeSync(2, "out of memory");
    die();
  }, 200);
`;

const env = { ...programEnvironment(PLACES_INSIDE), PATH: "/usr/bin:/bin" };

function report(message: Report): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

async function execute(job: Job): Promise<Ending> {
  const shell = job.language === "sh" ? await import("./shell.js") : undefined;
  await loadPython();
  const empty = new Uint8Array();
  const disk: Disk = new Map([`${WORKSPACE}/`, "/tmp/", NOTES].map((path) => [path, empty]));
  for (const [path, content] of job.files) disk.set(`${WORKSPACE}/${path}`, content);
  for (const [path, content] of job.support) disk.set(`${SUPPORT}/${path}`, content);
  const [stdout, stderr] = [new Output(), new Output()];
  const script = `${SUPPORT}/${SCRIPTS[job.language]}`;

  await report("started");
  pinChance();
  const invocation = { args: [script], disk, cwd: WORKSPACE, env, stdin: empty, stdout, stderr };
  const ended = await (shell ? shell.runShell(invocation) : runPython(invocation));

  const files: Tree = new Map();
  const dropped: string[] = [];
  let bytes = 0;
  for (const [absolute, entry] of ended.disk) {
    const path = absolute.slice(WORKSPACE.length + 1);
    if (!absolute.startsWith(`${WORKSPACE}/`) || path === "") continue;
    if (entry instanceof Uint8Array) {
      files.set(path, entry);
      bytes += entry.length;
    } else dropped.push(path);
  }
  if (ended.diskFull || outgrows(files.size, bytes)) return { exceeded: "workspace" };
  const notes = ended.disk.get(NOTES);
  return {
    exitCode: ended.exitCode,
    output: joinOutput(stdout, stderr),
    files,
    dropped,
    notes: notes instanceof Uint8Array ? Buffer.from(notes).toString() : "",
  };
}

// By default V8 optimises much of the interpreter that a short program hardly uses, which costs more than it saves.
setFlagsFromString("--wasm-tiering-budget=50000000");
new Worker(WATCHDOG, { eval: true, execArgv: [] }).unref();
process.on("disconnect", () => process.exit());
process.on("message", (job: Job) => {
  execute(job).then(
    // What one program left in memory must not count against the next.
    (ending) => report({ ending, reusable: process.memoryUsage.rss() < LIMITS.memoryBytes / 3 }),
    (error: unknown) => report({ crash: error instanceof Error ? error.message : JSON.stringify(error) }),
  );
});
