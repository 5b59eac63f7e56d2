import { refuse } from "../trajectory/errors.js";
import { hashContent } from "../trajectory/hash.js";
import { fetchSettings, webSearchSettings } from "./browse.js";
import { answerRequest, MAX_REQUESTS, parseNotes } from "./code-requests.js";
import type { Produced } from "./freezer.js";
import { type Ran, ranSchema } from "./results.js";
import { type Finished, LIMITS, type Limit, MEBIBYTE, type Tree } from "./sandbox/sandbox.js";
import { flagsInOutput } from "./sandbox/signs.js";
import { supportFiles } from "./sandbox/support.js";
import type { Step } from "./step.js";
import { applyChanges, changesBetween, digestWorkspace, resolvePath } from "./workspace.js";
import type { Execution, Program } from "./world.js";

export async function runProgram(step: Step, program: Program): Promise<Execution> {
  const { settings } = step;
  const start = { ...step };
  const { result } = await step.services.freeze(step, {
    key: [
      "run",
      [settings.sandbox, settings.sandbox === "embedded" ? null : step.environment],
      [fetchSettings(settings), webSearchSettings(settings), settings.visionModel?.id],
      [program.language, program.code, program.modules ?? {}],
      digestWorkspace(step.workspace),
    ],
    schema: ranSchema,
    outside: settings.sandbox === "host" && "a program in the host sandbox",
    produce: () => execute(start, program),
  });
  step.workspace = applyChanges(step.workspace, result.changes);
  for (const flag of result.flags) step.flags.add(flag);
  return { exitCode: result.exitCode, output: result.output };
}

/** Runs the program from the same workspace until it asks `butfor_world` for nothing new. */
async function execute(start: Step, program: Program): Promise<Produced<Ran>> {
  const { services, settings, workspace } = start;
  // A dataset or a caller of the library names a task's files, and some sandboxes write them to the host's disk.
  const stray = Object.keys(workspace).find((path) => resolvePath(path) === undefined);
  if (stray !== undefined) {
    refuse(`The file ${JSON.stringify(stray)} has no place in a workspace. Give it a relative path inside.`);
  }
  const sandbox = await services.sandbox(settings);
  // A listing follows the order of writing, which is no part of the frozen result's key.
  const sorted = Object.entries(workspace).sort(([a], [b]) => (a < b ? -1 : 1));
  const files: Tree = new Map(sorted.map(([path, hash]) => [path, services.store.loadBlob(hash)]));
  const support = supportFiles(program);
  const asker: Step = { ...start, flags: new Set(), unsteady: false };

  for (let answered = 0; ; answered++) {
    const ended = await sandbox.execute({
      language: program.language,
      files,
      support,
      timeoutSeconds: settings.codeTimeoutSeconds,
    });
    if ("exceeded" in ended) return stopped(ended.exceeded, asker);
    const notes = parseNotes(ended.notes);
    // Only the first: a shell goes on after Python exits, and what it asks for then may rest on the missing answer.
    const request = notes.requests.find(({ id }) => !support.has(`answers/${id}`));
    if (!request) {
      const { output, changes } = keepFiles({ ...start, flags: asker.flags }, ended);
      const flags = [...new Set([...asker.flags, ...notes.flags, ...flagsInOutput(ended.output)])].sort();
      return { result: { exitCode: ended.exitCode, output, changes, flags }, passing: asker.unsteady };
    }
    if (answered === MAX_REQUESTS) return stopped("requests", asker);
    support.set(`answers/${request.id}`, await answerRequest(asker, request));
  }
}

/** How far a stopped program got depends on the machine, so neither its output nor its files are kept. */
function stopped(limit: Limit | "requests", { settings, flags, unsteady }: Step): Produced<Ran> {
  const { workspaceBytes, workspaceFiles } = LIMITS;
  const reasons = {
    time: `it ran for more than ${settings.codeTimeoutSeconds} seconds (timeout)`,
    memory: "it ran out of memory",
    workspace: `its files outgrew the limit of ${workspaceBytes / MEBIBYTE} MiB and ${workspaceFiles} files`,
    requests: `it made more than ${MAX_REQUESTS} different requests through butfor_world`,
  };
  return {
    result: {
      exitCode: limit === "time" ? 124 : 137,
      output: `The program was stopped: ${reasons[limit]}. Its output and its changes to files were discarded.\n`,
      changes: [],
      flags: [...flags, `code-limit:${limit}`].sort(),
    },
    passing: limit === "time" || unsteady,
  };
}

function keepFiles({ services, scope, workspace, flags }: Step, ended: Finished): Pick<Ran, "output" | "changes"> {
  const known = new Set(Object.values(workspace));
  const kept: [string, string][] = [];
  const dropped = [...ended.dropped];
  for (const [path, content] of ended.files) {
    if (resolvePath(path) === undefined) dropped.push(path);
    else {
      const hash = hashContent(content);
      kept.push([path, known.has(hash) ? hash : services.store.saveBlob(scope, content)]);
    }
  }
  if (dropped.length > 0) flags.add("code-limit:files");
  const names = dropped.sort().slice(0, 10).join(", ");
  const notice = dropped.length > 0 ? `\n[Not kept, being links, special files or oddly named: ${names}]\n` : "";
  return { output: ended.output + notice, changes: changesBetween(workspace, applyChanges({}, kept)) };
}
