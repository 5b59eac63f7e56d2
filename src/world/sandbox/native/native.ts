import { availableParallelism, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf, refuse } from "../../../trajectory/errors.js";
import {
  type Ending,
  type Job,
  NOTES,
  PLACES_INSIDE,
  type Places,
  type Sandbox,
  SUPPORT,
  WORKSPACE,
} from "../sandbox.js";
import { programEnvironment, SCRIPTS, supportFiles } from "../support.js";
import { bubblewrapCommand, checkHides, systemMounts } from "./bubblewrap.js";
import { collect, isOvergrown, withFolder } from "./folder.js";
import { describeInterpreter, findInterpreter, type Interpreter } from "./interpreter.js";
import { findOnPath } from "./path.js";
import { supervise } from "./process.js";
import { launcher, nativeSupport } from "./scripts.js";

type Name = "bubblewrap" | "host";

const FIXES = {
  bubblewrap: "It needs Linux, the bubblewrap package and user namespaces; see docs/world.md",
  host: "It needs bash and python3",
};

/** Runs the host's Python and bash, in bubblewrap or bare. Throws an `input` error if a trial program fails. */
export async function createNativeSandbox(name: Name, secrets: readonly string[]): Promise<Sandbox> {
  const python = await findInterpreter(name);
  const mounts = name === "bubblewrap" ? systemMounts(python) : undefined;
  if (mounts) checkHides(mounts, secrets);
  const bwrap = findOnPath("bwrap") ?? "bwrap";

  function execute(job: Job): Promise<Ending> {
    return withFolder(job.files, new Map([...job.support, ...nativeSupport(python)]), async (outside) => {
      const inside = mounts ? PLACES_INSIDE : outside;
      const { workspace, notes, support, temporary } = outside;
      const own = ["--bind", workspace, WORKSPACE, "--bind", notes, NOTES, "--ro-bind", support, SUPPORT];
      const ended = await supervise({
        command: [
          ...(mounts ? bubblewrapCommand(bwrap, temporary, [...own, ...mounts], WORKSPACE) : []),
          ...["bash", "--norc", "-c", launcher(job.timeoutSeconds, availableParallelism()), "launcher"],
          job.language === "python" ? python.executable : "bash",
          join(inside.support, SCRIPTS[job.language]),
        ],
        cwd: workspace,
        env: environment(name, python, inside),
        timeoutSeconds: job.timeoutSeconds,
        signal: job.signal,
        isOvergrown: async () => (await isOvergrown(workspace)) || isOvergrown(temporary),
      });
      if ("exceeded" in ended) return ended;
      if (ended.output.includes("No space left on device")) throw new Error(`The disk that holds ${tmpdir()} is full.`);
      const left = await collect(outside);
      if (!left) return { exceeded: "workspace" };
      return { ...left, exitCode: ended.exitCode, output: withoutHostPaths(ended.output, python, outside) };
    });
  }

  try {
    const support = supportFiles({ language: "python", code: "import butfor_native, butfor_world" });
    const trial = await execute({ language: "python", files: new Map(), support, timeoutSeconds: 60 });
    if ("exceeded" in trial) throw new Error(`a trial program exceeded the limit on ${trial.exceeded}`);
    if (trial.exitCode !== 0) throw new Error(trial.output);
  } catch (error) {
    const cause = messageOf(error).trim().split("\n").at(-1);
    refuse(`The ${name} sandbox does not work here (${cause}).\n${FIXES[name]}, or use the embedded sandbox.`);
  }
  return { description: describeInterpreter(python), execute, async close() {} };
}

/** Built from nothing, so that no key of the user's can reach a program. */
function environment(name: Name, python: Interpreter, places: Places): Record<string, string> {
  const common = programEnvironment(places);
  return {
    ...common,
    PATH: `${places.support}/bin:${dirname(python.executable)}:/usr/local/bin:/usr/bin:/bin`,
    // With another HOME, Python would not find what `pip install --user` put there.
    ...(python.userSite && { PYTHONPATH: `${common.PYTHONPATH}:${python.userSite}` }),
    BASH_ENV: `${places.support}/bash-env`,
    BUTFOR_SANDBOX: name,
    MPLBACKEND: "Agg",
    // Each program has one core, and sums must not depend on how threads split them.
    OMP_NUM_THREADS: "1",
    OPENBLAS_NUM_THREADS: "1",
  };
}

function withoutHostPaths(output: string, { prefixes, userSite }: Interpreter, places: Places): string {
  const aliases: [string, string][] = [
    // Relative, so that the path still works when the next program has another folder.
    [places.workspace, "."],
    [places.support, SUPPORT],
    [places.temporary, "/tmp"],
    [dirname(places.workspace), ".."],
    ...(userSite ? [[userSite, "/python/site-packages"] as [string, string]] : []),
    ...prefixes
      .filter((prefix) => !/^\/(usr(\/local)?)?$/.test(prefix))
      .sort((a, b) => b.length - a.length)
      .flatMap((prefix) => ["bin", "lib"].map((part): [string, string] => [`${prefix}/${part}`, `/python/${part}`])),
  ];
  return aliases.reduce((text, [path, alias]) => text.replaceAll(path, alias), output);
}
