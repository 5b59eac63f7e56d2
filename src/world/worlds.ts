import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { throwIfAborted } from "../trajectory/errors.js";
import { digest } from "../trajectory/hash.js";
import { remembered } from "../trajectory/remembered.js";
import type { WorldSettings } from "../trajectory/settings.js";
import { fetchPage, webSearch } from "./browse.js";
import { runProgram } from "./code.js";
import type { StepWorld, StepWorldOptions, Worlds, WorldsOptions } from "./contracts.js";
import { describeEnvironment } from "./environment.js";
import { readPath, writeFile } from "./files.js";
import { createFreezer } from "./freezer.js";
import { rank } from "./rank.js";
import { createEmbeddedSandbox } from "./sandbox/embedded/pool.js";
import { createNativeSandbox } from "./sandbox/native/native.js";
import type { Sandbox } from "./sandbox/sandbox.js";
import type { Services, Step } from "./step.js";
import type { Web } from "./web/web.js";
import { filesOf } from "./workspace.js";

const HOST_WARNING =
  "The host sandbox runs model-written code with your files, your network and your permissions. " +
  "Use it only inside a container that you can throw away.";

export function createWorlds(options: WorldsOptions): Worlds {
  const closing = new AbortController();
  const signal = AbortSignal.any([options.signal, closing.signal]);
  setMaxListeners(0, signal);
  const secrets: string[] = [];
  const webs = new Map<string, Promise<Web>>();
  const sandboxes = new Map<string, Promise<Sandbox>>();
  const kept = new Map<string, Promise<{ close(): Promise<void> }>>();
  // A program's time limit starts only once it has a core to itself.
  const onFreeCore = pLimit(availableParallelism());
  const running = new Set<Promise<unknown>>();

  async function openSandbox(name: WorldSettings["sandbox"]): Promise<Sandbox> {
    if (name === "host") options.emit({ type: "warning", message: HOST_WARNING });
    const sandbox = name === "embedded" ? createEmbeddedSandbox() : await createNativeSandbox(name, secrets);
    return {
      ...sandbox,
      execute(job) {
        const execution = onFreeCore(async () => {
          throwIfAborted(signal);
          return sandbox.execute({ ...job, signal });
        }).finally(() => running.delete(execution));
        running.add(execution);
        return execution;
      },
    };
  }

  const services: Services = {
    ...options,
    freeze: createFreezer(options.store),
    web: (settings) =>
      remembered(webs, digest(settings), async () => (await import("./web/web.js")).createWeb(settings, signal)),
    sandbox: ({ sandbox }) => remembered(sandboxes, sandbox, () => openSandbox(sandbox)),
  };

  return {
    secrets,
    async prepare(settings) {
      await (await services.web(settings)).prepare();
      return describeEnvironment(await services.sandbox(settings), settings);
    },
    open: (stepOptions) => openStep(services, stepOptions),
    keep: (key, open) => remembered(kept, key, open) as ReturnType<typeof open>,
    async close() {
      closing.abort();
      await Promise.allSettled(running);
      const parts = await Promise.allSettled([...webs.values(), ...sandboxes.values(), ...kept.values()]);
      await Promise.all(parts.map((part) => part.status === "fulfilled" && part.value.close()));
    },
  };
}

function openStep(services: Services, options: StepWorldOptions): StepWorld {
  const step: Step = { services, flags: new Set(), ...options };
  const errors: unknown[] = [];
  const noted = <T>(request: Promise<T>): Promise<T> =>
    request.catch((error: unknown) => {
      errors.push(error);
      throw error;
    });
  return {
    world: {
      listFiles: () => filesOf(step.workspace),
      writeFile: (path, content) => writeFile(step, path, content),
      readDocument: (path) => noted(readPath(step, path)),
      fetch: (url, form) => noted(fetchPage(step, url, form)),
      search: (query) => noted(webSearch(step, query)),
      run: (program) => noted(runProgram(step, program)),
      rank: (query, texts, limit) => noted(rank(step, query, texts, limit)),
    },
    workspace: () => step.workspace,
    flags() {
      if (errors.length > 0) throw errors[0];
      return [...step.flags].sort();
    },
  };
}
