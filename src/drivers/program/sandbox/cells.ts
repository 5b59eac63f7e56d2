import { readdir } from "node:fs/promises";
import type { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { isOvergrown, removeFolder } from "../../../world/sandbox/native/folder.js";
import { LIMITS, MEBIBYTE, type Tree } from "../../../world/sandbox/sandbox.js";
import type { ProgramSpec } from "../spec.js";
import { clearOutput, empty, fill, makeRoot, readTail, SHOWN } from "./folder.js";
import { INSIDE, type Launch, type Launched, launch, type Site, shownPaths } from "./launch.js";
import { memoryOf } from "./processes.js";

export interface Watch {
  /** What is watched, for messages. */
  what: string;
  limits: ProgramSpec["limits"];
  signal: AbortSignal;
  /** Time spent waiting for us is not the program's. */
  isWaiting(): boolean;
}

/** The folder of one run, and the way to start its program. */
export interface Cell {
  readonly root: string;
  /** Gives the exit code. Throws for a limit, or the signal's reason. */
  run(files: Tree, what: Launch, watch: Watch): Promise<number>;
  release(): Promise<void>;
}

export interface Cells {
  take(): Promise<Cell>;
  close(): Promise<void>;
}

const TICK_SECONDS = 0.25;

export async function watched(root: string, running: Launched, exit: Promise<number>, watch: Watch): Promise<number> {
  const { limits } = watch;
  const excess = new AbortController();
  const signal = AbortSignal.any([watch.signal, excess.signal]);
  const exceed = (what: string): void => excess.abort(new Error(`The ${watch.what} was stopped: it ${what}.`));
  let seconds = 0;
  const timer = setInterval(async () => {
    if (watch.isWaiting()) return;
    seconds += TICK_SECONDS;
    if (seconds > limits.seconds) exceed(`had not ended after ${limits.seconds} s of its own time (limits.seconds)`);
    if (memoryOf(running.pid) > limits.megabytes * MEBIBYTE)
      exceed(`held more than ${limits.megabytes} MB of memory (limits.megabytes)`);
    if (seconds % 2 === 0 && (await isOvergrown(root)))
      exceed(`wrote more than ${LIMITS.workspaceBytes / MEBIBYTE} MB or ${LIMITS.workspaceFiles} files`);
  }, TICK_SECONDS * 1000);
  if (signal.aborted) running.kill();
  signal.addEventListener("abort", running.kill);
  try {
    return await exit.finally(() => signal.throwIfAborted());
  } finally {
    clearInterval(timer);
    signal.removeEventListener("abort", running.kill);
  }
}

/** A new sandbox for each run. */
export function freshCells(site: Site): Cells {
  return {
    async take() {
      const root = await makeRoot();
      return {
        root,
        async run(files, what, watch) {
          await fill(root, files, site);
          const running = await launch(site, root, what);
          return watched(root, running, running.ended, watch);
        },
        release: () => removeFolder(root),
      };
    },
    async close() {},
  };
}

/** Sandboxes that serve one run after another, from a Python that has imported what the earlier runs did. */
export function warmCells(site: Site): Cells {
  const idle: Cell[] = [];
  const closers = new Set<() => Promise<void>>();
  const libraries = new Set<string>();

  async function open(): Promise<Cell> {
    const root = await makeRoot();
    let serve: Launch["serve"];
    const python = await launch(site, root, {
      command: [site.installation.executable, join(INSIDE.python, "import_once.py")],
      serve: (socket: Socket, base) => serve?.(socket, base),
      first: true,
    });
    const answers = createInterface(python.control)[Symbol.asyncIterator]();
    let imported = -1;
    let reusable = false;
    const kept = new Set<string>();
    const clear = async (): Promise<void> => {
      await Promise.all(SHOWN.map((name) => empty(join(root, name), kept)));
      await clearOutput(root);
    };

    function order(what: object, watch: Watch): Promise<number> {
      python.control.write(`${JSON.stringify(what)}\n`);
      const died = async (): Promise<never> => {
        throw new Error(`The Python that imports once ended with code ${await python.ended}.`);
      };
      const answer = answers.next().then(({ done, value }) => (done ? died() : Number(value)), died);
      return watched(root, python, Promise.race([answer, python.ended.then(died)]), watch);
    }

    /** The sandbox's mount points stay, and so do folders that a library made as it loaded. */
    async function importLibraries(watch: Watch): Promise<void> {
      imported = libraries.size;
      await order({ modules: [...libraries] }, watch);
      for (const entry of await readdir(root, { recursive: true, withFileTypes: true }))
        if (entry.isDirectory()) kept.add(join(entry.parentPath, entry.name));
      for (const path of shownPaths(site)) kept.add(join(root, path));
      await clear();
    }

    async function close(): Promise<void> {
      closers.delete(close);
      python.kill();
      await python.ended.catch(() => {});
      await removeFolder(root);
    }
    closers.add(close);
    python.ended.catch(() => {});

    const cell: Cell = {
      root,
      async run(files, what, watch) {
        reusable = false;
        if (imported < libraries.size) await importLibraries(watch);
        await fill(root, files, site);
        serve = what.serve;
        const code = await order({ args: what.command.slice(1), env: what.env }, watch);
        for (const name of (await readTail(root, "home/.modules")).match(/.+/g) ?? []) libraries.add(name);
        reusable = true;
        return code;
      },
      async release() {
        if (!reusable) return close();
        await clear().then(() => void idle.push(cell), close);
      },
    };
    return cell;
  }

  return {
    take: async () => idle.pop() ?? open(),
    close: async () => void (await Promise.all([...closers].map((close) => close()))),
  };
}
