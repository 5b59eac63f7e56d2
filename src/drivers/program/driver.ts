import { transcriptOf } from "../../models/conversation.js";
import type { Driver, Opened } from "../../replay/driver.js";
import { judge } from "../../replay/outcome.js";
import type { Setup } from "../../replay/step.js";
import type { StoredTask } from "../../store/tasks.js";
import { refuse } from "../../trajectory/errors.js";
import { digest } from "../../trajectory/hash.js";
import type { Message } from "../../trajectory/message.js";
import type { Run } from "../../trajectory/run.js";
import { actionSchema } from "./action.js";
import { conversationOf } from "./ask.js";
import type { Program, Stored } from "./load.js";
import { keyOf, maskOf } from "./masks.js";
import type { Script } from "./session.js";
import { type Answered, type Recorded, readSteps, startHashOf, TURN } from "./steps.js";

// Reading a run needs no sandbox, proxy or certificates.
const play: typeof import("./play.js").play = async (...args) => (await import("./play.js")).play(...args);

/** What forks of a run have in common for the length of a job. */
interface Proof {
  keys: string[];
  /** Where the program parted from the run when it was given all of the run's replies. */
  difference: string | null;
  close(): Promise<void>;
}

async function prove(setup: Setup, program: Program, recorded: Recorded): Promise<Proof> {
  const { run } = recorded;
  const mask = maskOf(program.spec.masks);
  const keys = recorded.answered.map(({ json }) => keyOf(json, mask));
  const asRecorded = { ...setup, settings: run.settings };
  const script: Script = { recorded, keys, step: run.length - 1, intervention: { kind: "keep" }, whole: true };
  const { end } = await play(asRecorded, program, script);
  const proof = (difference: string | null): Proof => ({ keys, difference, async close() {} });
  if ("error" in end) return proof(end.error);
  const [was, now] = [run.answer, end.answer].map((answer) => JSON.stringify(answer && mask(answer)));
  if (was !== now) return proof(`The program does not repeat its recording: its answer was ${was}, and is now ${now}.`);
  const verdict = end.verdict && (await judge(asRecorded, end)).outcome;
  if (!verdict || verdict === run.outcome) return proof(null);
  return proof(`The check does not repeat itself: the run was a ${run.outcome}, and is now a ${verdict}.`);
}

function open(load: () => Program, run: Run, task: StoredTask): Opened {
  const recorded = readSteps(run, task);
  const at = (step: number): Answered => recorded.answered[step] as Answered;
  const viewAt = (step: number): Message[] =>
    transcriptOf(conversationOf(run.settings, at(step).request, at(step).agent, step));
  const proofFor = (setup: Setup, program: Program): Promise<Proof> =>
    setup.engine.worlds.keep(digest("proof", run.id, program.spec), () => prove(setup, program, recorded));
  const verdict = { score: run.score ?? 0, success: run.outcome === "success" };
  return {
    ending: () => ({ stop: run.stop, answer: run.answer, ...("check" in run.system.options && { verdict }) }),
    choice: (step) => ({ view: viewAt(step), schema: actionSchema(at(step).request) }),
    async fork(setup, step, intervention) {
      const program = load();
      const { keys, difference } = await proofFor(setup, program);
      if (difference !== null) return { steps: [], decisions: 0, servedBy: [], end: { error: difference } };
      return play(setup, program, { recorded, keys, step, intervention });
    },
    // Its files are part of its version.
    change: async () => null,
    repeat: async (setup) => (await proofFor(setup, load())).difference,
    log() {
      let entries = 0;
      const entryOfStep = run.steps.map(({ log }) => {
        entries += log.length;
        return entries - log.length;
      });
      return { history: run.steps.flatMap(({ log }) => log), entryOfStep };
    },
    exchanges: async ({ engine }, step) =>
      engine.store.journal.findCalls(task.key, at(step).calls).map((call) => ({ call, sent: viewAt(step) })),
  };
}

/** Drives a command behind a proxy. `load` is called only to run it, so a run can be read without its program. */
export function programDriver(name: string, stored: Stored, load: () => Program): Driver {
  return {
    turns: [TURN],
    checkOptions(options) {
      const others = Object.keys(options).filter((key) => !(key in stored));
      if (others.length > 0)
        refuse(`${name} is a program, and takes no option ${others.join(", ")}. Add it to its command.`);
    },
    fingerprint: () => undefined,
    record: async (setup) => ({ startHash: startHashOf(setup.task), ...(await play(setup, load())) }),
    open: async (_engine, run, task) => open(load, run, task),
  };
}
