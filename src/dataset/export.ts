import { GIVEN_CRITIQUE } from "../intervention/critic.js";
import type { Job } from "../job/job.js";
import { forReading } from "../replay/reading.js";
import type { Store } from "../store/store.js";
import { parseInput, refuse } from "../trajectory/errors.js";
import { adviceFor, ownFlags } from "../trajectory/flags.js";
import { digest } from "../trajectory/hash.js";
import { armsOf, type Label } from "../trajectory/label.js";
import { pause } from "../trajectory/pause.js";
import type { Run } from "../trajectory/run.js";
import { sumUsage } from "../trajectory/usage.js";
import { NO_EFFORT } from "./folder/effort.js";
import { type Imported, logNameSchema } from "./folder/format.js";
import { isLabelled } from "./folder/standing.js";
import type { Holdings } from "./folder/tally.js";
import { DatasetWriter } from "./folder/writer.js";
import { candidatesIn } from "./generate/candidate.js";
import { gather } from "./generate/gather.js";
import { portableLabel } from "./generate/portable.js";
import { checkOneTeam } from "./one-team.js";

export interface ExportRequest {
  /** Ids of labelled runs, or unique prefixes. */
  runs: readonly string[];
  /** Logs from elsewhere. Each `raw` record is written unchanged, as `logs/FILE`. */
  imported?: readonly Omit<Imported, "kind">[] | undefined;
  output: string;
  /** Export what each agent saw. */
  inputs?: boolean | undefined;
}

/**
 * A dataset's reasons are model-written, so a label that took its reason from an annotation is left out. So is one of
 * the old rule, once the run has been labelled again.
 */
function finished(store: Store, run: string): Label[] {
  const labels = store.labels
    .ofRun(run)
    .filter(({ complete, earliest }) => complete && !earliest?.flags.includes(GIVEN_CRITIQUE));
  const current = labels.filter(({ method }) => method.rule);
  return current.length > 0 ? current : labels;
}

/** What to change, if trouble that is not the team's may explain the label. The first rule did not weigh flags at all. */
function hindranceOf({ runs }: Store, label: Label): string | undefined {
  if (label.method.rule) return label.hindered && label.warnings.join(" ");
  const replays = armsOf(label).flatMap((arm) => arm.runs.map((id) => runs.load(id)));
  const failed = replays.filter(({ outcome }) => outcome === "failure");
  const advice = adviceFor([...runs.load(label.run).flags, ...failed.flatMap(ownFlags)]);
  return advice === "" ? undefined : `${advice} Then label it again.`;
}

const exportable = (store: Store, run: string): Label[] =>
  finished(store, run).filter((label) => hindranceOf(store, label) === undefined);

/** Those of the runs that have a label to export. A rebuilt run would be written as its log, with an unproved label. */
export function labelledAmong(store: Store, runs: readonly string[]): string[] {
  return runs.filter((id) => exportable(store, id).length > 0 && store.imports.logs.ofRun(id).length === 0);
}

/** A certified label is best, then a blind spot, then the one that tested more steps, then the newer. */
function bestLabel(store: Store, run: Run): Label {
  const tested = ({ steps }: Label): number => steps.filter(({ verdict }) => verdict !== "untested").length;
  const rank = (label: Label): number => Number(label.certified) * 2 + Number(isLabelled(label));
  const labels = exportable(store, run.id);
  const best = labels.sort((a, b) => rank(a) - rank(b) || tested(a) - tested(b)).at(-1);
  if (best) return best;
  const hindered = finished(store, run.id).at(-1);
  if (hindered) {
    refuse(`The failure of run ${run.id} may not be the team's. ${hindranceOf(store, hindered)}`);
  }
  const why = {
    failure: `has no finished label. Label it first: butfor label ${run.id}`,
    success: "succeeded, so it has no error to label. Export only runs that failed.",
    error: "ended in an error, so it cannot be labelled. Repeat the command that made it.",
  };
  refuse(`Run ${run.id} ${why[run.outcome]}`);
}

function checkNames(imported: readonly Omit<Imported, "kind">[]): void {
  const names = new Set<string>();
  for (const { file } of imported) {
    const name = parseInput(logNameSchema, file, `The name "${file}"`).toLowerCase();
    if (names.has(name)) refuse(`Two logs are named ${file}. Export them to two folders.`);
    names.add(name);
  }
}

/** Writes labelled runs as a dataset, in the order given. It calls no model. */
export async function exportRuns(job: Job, request: ExportRequest): Promise<Holdings> {
  const { store } = job;
  const { imported = [], inputs = false } = request;
  checkNames(imported);
  const ids = [...new Set(request.runs.map((id) => store.runs.load(id).id))];
  const total = imported.length + ids.length;
  if (total === 0) refuse("There is nothing to export. Name runs that are labelled.");
  const labels = ids.map((id) => digest(portableLabel(bestLabel(store, store.runs.load(id)))));
  checkOneTeam(store, ids);
  const writer = new DatasetWriter(request.output, { command: "export", runs: digest(imported, labels), inputs });

  for (const log of imported.slice(writer.size)) writer.addImported(log);
  for (const id of ids.slice(writer.size - imported.length)) {
    await pause(job.signal);
    job.emit({ type: "progress", activity: "Exporting", done: writer.size, total });
    const run = store.runs.load(id);
    const label = bestLabel(store, run);
    const injection = candidatesIn(store).ofRun(id).at(-1)?.failure?.injection ?? null;
    const effort = { ...NO_EFFORT, candidates: 1, usage: sumUsage([run.usage, label.usage]) };
    writer.addFailure(await gather(forReading(job), { run, label, injection, effort, inputs }));
  }
  await writer.finish(job.signal);
  return writer.holdings;
}
