import type { Subject } from "../decisive/subject.js";
import type { Engine } from "../replay/engine.js";
import { forkRun, type Play, withSharedSeed } from "../replay/fork.js";
import type { Restored } from "../replay/restore.js";
import { doubtsOf, isExact, ownFlags } from "../trajectory/flags.js";
import type { Outcome } from "../trajectory/run.js";
import { saidIn } from "../trajectory/said.js";
import type { Settings } from "../trajectory/settings.js";
import { sumUsage, type Usage } from "../trajectory/usage.js";

/** A stored run's replays as the search sees them, with a tally of those that it asked for. */
export interface Replays extends Pick<Subject, "steps" | "greedy" | "rebuilt" | "sample"> {
  usage(): Usage;
  /** The calls of `usage`, at no cost. */
  calls(): number;
  errors(): number;
  /** For each replay that failed, the flags that cast doubt on its failure. */
  doubts(): string[][];
}

export function replaysOf(engine: Engine, restored: Restored, settings: Settings, play?: Play): Replays {
  const asked = new Map<string, { usage: Usage; outcome: Outcome; doubts: string[] }>();
  const { steps } = restored.run;
  let calls = 0;
  return {
    steps: steps.map(({ agent, editable, action, flags }) => ({
      ...{ agent, editable, action },
      doubted: doubtsOf(flags).length > 0,
    })),
    greedy: settings.temperature === 0,
    rebuilt: restored.run.substitutions !== null,
    usage: () => sumUsage([...asked.values()].map(({ usage }) => usage)),
    calls: () => calls,
    errors: () => [...asked.values()].filter(({ outcome }) => outcome === "error").length,
    doubts: () => [...asked.values()].filter(({ outcome }) => outcome === "failure").map(({ doubts }) => doubts),
    async sample(step, intervention, sample) {
      const fork = withSharedSeed(engine.seed, restored, { step, intervention, sample, settings });
      const run = await forkRun(engine, restored, fork, play);
      const { id, usage, outcome } = run;
      const doubts = doubtsOf(ownFlags(run));
      calls += usage.modelCalls - (asked.get(id)?.usage.modelCalls ?? 0);
      asked.set(id, { usage, outcome, doubts });
      const action = run.steps[step]?.action ?? null;
      return { outcome, run: id, exact: isExact(run), action, doubted: doubts.length > 0, ...saidIn(run) };
    },
  };
}
