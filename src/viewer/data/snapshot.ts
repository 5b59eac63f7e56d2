import type { Engine } from "../../replay/engine.js";
import { pause } from "../../trajectory/pause.js";
import { type Packed, Packer } from "../pack.js";
import { logFailures, runFailures } from "./dataset.js";
import type { LogFiles } from "./logs.js";
import type { Branch, RunView } from "./shapes.js";
import { StepPacker } from "./step-packer.js";
import { Views } from "./views.js";

/** A label takes hundreds of replays. One of each outcome stands for its branch, beside those that were forked again. */
function examplesOf({ branches, labels }: RunView): string[] {
  const within = (below: readonly Branch[]): string[] =>
    below.flatMap((branch) => {
      const replays = branch.replays.filter(({ pruned }) => !pruned);
      const firsts = new Map(replays.toReversed().map((replay) => [replay.outcome, replay]));
      return replays
        .filter((replay) => replay.branches.length > 0 || replay === firsts.get(replay.outcome))
        .flatMap((replay) => [replay.id, ...within(replay.branches)]);
    });
  const fixes = labels.flatMap(({ steps }) => steps.flatMap((step) => step.fixes));
  return [...within(branches), ...fixes.flatMap(({ replay }) => replay ?? [])];
}

/** The views of these runs, of their parents, logs and example replays, and of the named log files. */
export async function takeSnapshot(engine: Engine, ids: readonly string[], files: LogFiles): Promise<Packed> {
  const source = new Views(engine, files);
  const named = [...new Set(ids.map((id) => engine.store.runs.load(id).id))];
  const packer = new Packer();
  const add = async (path: string, view: object): Promise<void> => {
    packer.add(path, view);
    await pause(engine.signal);
  };
  const steps = new StepPacker(engine.store, packer);
  const wanted = new Set(named);
  for (const id of wanted) {
    const run = engine.store.runs.load(id);
    const view = source.run(id);
    await add(`runs/${id}`, view);
    for (const step of run.steps.slice(run.fork?.step)) {
      await steps.add(run, step, () => source.step(run, step.step));
      await pause(engine.signal);
    }
    if (run.fork) wanted.add(run.fork.parent);
    if (named.includes(id)) for (const example of examplesOf(view)) wanted.add(example);
  }

  const logs = source.logs.all().filter((log) => log.named || wanted.has(log.run ?? ""));
  for (const { id } of logs) await add(`logs/${id}`, source.logs.view(id));
  const runs = named.map((id) => source.listing.describe(id));
  const blames = runs.flatMap(({ team, origin, length, label }) => {
    if (!label || label.agent === null || label.step === null) return [];
    const { model, agent, step, certified, oldRule } = label;
    return [{ team, origin, length, model, agent, step, oldRule, runs: 1, certified: Number(certified) }];
  });
  await add("dataset", { failures: [...runFailures(blames), ...logFailures(logs)], scores: source.scores });
  const others = [...wanted].filter((id) => !named.includes(id)).map((id) => source.listing.describe(id));
  return packer.packed({ runs, logs, others });
}
