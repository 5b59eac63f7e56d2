import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Job, Spent } from "../../job/job.js";
import { modelChoiceSchema } from "../../job/options.js";
import { freePlan, type Workflow } from "../../job/workflow.js";
import { openStore, type Store } from "../../store/store.js";
import { ButforError, messageOf } from "../../trajectory/errors.js";
import { adviceFor, doubtsOf } from "../../trajectory/flags.js";
import { digest } from "../../trajectory/hash.js";
import { canonicalJson } from "../../trajectory/json.js";
import { pause } from "../../trajectory/pause.js";
import { evidenceFile, Folder, MANIFEST, type ReadEvidence } from "../folder/folder.js";
import type { Failure, Manifest } from "../folder/format.js";
import { isLabelled, logPathOf, standingOf } from "../folder/standing.js";
import { type VerifyOptions, verifySchema } from "../options.js";
import { FileCheck, type Problem } from "./files.js";
import { type FreshChoice, type FreshTest, testAfresh } from "./fresh.js";
import { install } from "./install.js";
import { labelProblems } from "./label.js";
import { outcomeProblems } from "./outcomes.js";
import { stepProblems } from "./steps.js";
import { type Trust, trustedScorer, trustedSystem } from "./trust.js";

export interface VerifyRequest extends Trust {
  folder: string;
  /** Also test the labels with new samples. Nothing is spent unless all else holds. */
  fresh?: FreshChoice | undefined;
}

export interface Verified extends Spent {
  /** Every check was made, and none found anything. */
  verified: boolean;
  failures: number;
  logs: number;
  /** Failures in the set of uncertified blind spots. */
  blindSpots: number;
  /** Labels that were made, and so are checked, by the first release's rule. */
  oldRule: number;
  /** Outcomes that were checked. */
  replays: number;
  /** Logs from elsewhere, whose labels have no evidence. */
  imported: number;
  problems: Problem[];
  /** Checks that could not be made, each with the way to make it. */
  unchecked: string[];
  fresh: FreshTest[];
}

type Finished = Manifest & { contents: NonNullable<Manifest["contents"]> };

/** One pass over a dataset, with no model. */
class Audit {
  readonly counts = { failures: 0, logs: 0, blindSpots: 0, oldRule: 0, replays: 0, imported: 0 };
  readonly problems: Problem[] = [];
  readonly unchecked = new Set<string>();
  /** The evidence files that hold a label of either set. */
  readonly labelled: number[] = [];
  readonly #job: Job;
  readonly #trust: Trust;
  readonly #scratch: Store;
  readonly #runs = new Set<string>();

  constructor(job: Job, trust: Trust, scratch: Store) {
    this.#job = job;
    this.#trust = trust;
    this.#scratch = scratch;
  }

  async run(folder: Folder, manifest: Finished): Promise<void> {
    const { contents } = manifest;
    const files = new FileCheck(folder, manifest.butforDataset);
    const numbers = folder.list("evidence").map((name) => Number.parseInt(name, 10) || 0);
    let checksum = "";
    try {
      for (const [done, number] of numbers.sort((a, b) => a - b).entries()) {
        await pause(this.#job.signal);
        this.#job.emit({ type: "progress", activity: "Verifying", done, total: numbers.length });
        const read = this.#read(folder, number);
        if (!read) continue;
        checksum = digest(checksum, read.checksum);
        if (read.evidence.kind === "imported") this.counts.imported++;
        else await this.#checkFailure(read.evidence, number, read.checksum, manifest);
        this.problems.push(...(await files.compare(read.evidence, evidenceFile(number))));
      }
      this.problems.push(...(await files.strays()), ...(await files.copies()));
    } finally {
      files.close();
    }
    this.counts.logs = files.logs;
    if (checksum !== contents.checksum || numbers.length !== contents.evidence || files.logs !== contents.logs) {
      const listed = `${contents.evidence} evidence files and ${contents.logs} logs`;
      this.problems.push({ file: MANIFEST, message: `It lists ${listed}, but some were added, removed or replaced.` });
    }
  }

  #read(folder: Folder, number: number): ReadEvidence | undefined {
    const file = evidenceFile(number);
    try {
      const read = folder.evidence(number);
      if (!read.intact) this.problems.push({ file, message: "It was altered: its checksum does not match." });
      return read;
    } catch (error) {
      this.problems.push({ file, message: `It cannot be read: ${messageOf(error).replace(/\.$/, "")}.` });
      return undefined;
    }
  }

  async #checkFailure(failure: Failure, number: number, checksum: string, manifest: Manifest): Promise<void> {
    const { run, label } = failure;
    const { butforDataset: format, recipe } = manifest;
    const found = labelProblems(failure);
    if (!label.method.rule && doubtsOf(run.flags).length > 0) {
      const message = `Run ${run.id} was labelled by a rule that ignored its flags, so its failure may not be the team's.`;
      this.#job.emit({ type: "warning", message: `${message} ${adviceFor(run.flags)}` });
    }
    if (recipe.method && canonicalJson(recipe.method) !== canonicalJson(label.method)) {
      found.push(`The label's method is not the one in ${MANIFEST}.`);
    }
    if (format === 1 && label.method.rule)
      found.push("The label names a rule that is newer than the dataset's format.");
    if (this.#runs.has(run.id)) found.push(`Run ${run.id} is in the dataset twice.`);
    this.#runs.add(run.id);

    const scorer = trustedScorer(this.#trust, failure);
    if ("lacks" in scorer) this.unchecked.add(scorer.lacks);
    else found.push(...(await outcomeProblems(failure, scorer)));

    const team = await trustedSystem(this.#job, this.#trust, failure);
    if ("lacks" in team) this.unchecked.add(team.lacks);
    else {
      const engine = { ...this.#job, store: this.#scratch, findSystem: async () => team.system };
      // Restoring scores nothing.
      found.push(
        ...(await stepProblems(engine, install(this.#scratch, failure, { name: "exact" }, checksum), failure, format)),
      );
    }

    const log = failure.file === null ? "" : ` It is the evidence of ${logPathOf(failure)}.`;
    this.problems.push(
      ...[...new Set(found)].map((problem) => ({ file: evidenceFile(number), message: problem + log })),
    );
    this.counts.failures++;
    this.counts.replays += failure.replays.length;
    if (standingOf(label) === "blind-spot") this.counts.blindSpots++;
    if (!label.method.rule) this.counts.oldRule++;
    if (isLabelled(label)) this.labelled.push(number);
  }
}

function finishedManifest(folder: Folder): Finished {
  const manifest = folder.manifest();
  if (manifest?.contents) return { ...manifest, contents: manifest.contents };
  const why = manifest
    ? "is unfinished. Repeat the command that was making it."
    : `has no readable ${MANIFEST}. Name a folder that generate or export wrote; "butfor lint" checks other logs.`;
  throw new ButforError("input", `${folder.path} ${why}`);
}

/** Checks a dataset against its own evidence. Without `fresh` it calls no model and leaves the job's store alone. */
export async function verify(job: Job, { folder: path, fresh, ...trust }: VerifyRequest): Promise<Verified> {
  const folder = new Folder(path);
  const manifest = finishedManifest(folder);
  const temporary = mkdtempSync(join(tmpdir(), "butfor-verify-"));
  const scratch = openStore(temporary);
  const audit = new Audit(job, trust, scratch);
  try {
    await audit.run(folder, manifest);
  } finally {
    scratch.close();
    rmSync(temporary, { recursive: true, force: true });
  }

  const { problems, unchecked } = audit;
  const holds = (): boolean => problems.length + unchecked.size === 0;
  const { results, complete } =
    fresh && holds() ? await testAfresh(job, folder, audit.labelled, trust, fresh) : { results: [], complete: true };
  for (const { file, step, treated, control } of results.filter(({ result }) => result === "contradicted")) {
    const counts = `${treated.successes} of ${treated.trials} with its fix, and ${control.successes} of ${control.trials} without`;
    problems.push({
      file,
      message: `New replays contradict the label: from step ${step} of the run they succeed in ${counts}.`,
    });
  }
  const verified = holds() && complete && results.every(({ result }) => result !== "error");
  return {
    verified,
    ...audit.counts,
    problems,
    unchecked: [...unchecked],
    fresh: results,
    complete,
    cost: job.models.cost(),
  };
}

/** What fresh replays cost is known, and approved, only once the evidence holds. */
export const verifyWorkflow: Workflow<VerifyOptions, Verified> = {
  schema: verifySchema,
  createsStore: ({ fresh }) => fresh !== undefined,
  // A stranger's runs are kept apart from the user's own.
  subfolder: "verify",
  async plan(job, { system: systems, fresh: samples, limit, ...given }) {
    const fresh = samples === undefined ? undefined : { ...modelChoiceSchema.parse(given), samples, limit };
    return freePlan(() => verify(job, { ...given, systems, fresh }));
  },
};
