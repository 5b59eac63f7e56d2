import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { createRedactor, type Redactor } from "../../models/secrets.js";
import type { Setup } from "../../replay/step.js";
import { refuse } from "../../trajectory/errors.js";
import { digest } from "../../trajectory/hash.js";
import { createFreezer, type Freeze } from "../../world/freezer.js";
import { checkHides } from "../../world/sandbox/native/bubblewrap.js";
import { makeFolder, removeFolder } from "../../world/sandbox/native/folder.js";
import { findOnPath, isWithin } from "../../world/sandbox/native/path.js";
import { type Authority, createAuthority } from "./certificates.js";
import { type Bundle, placeOf } from "./files.js";
import { dataIn, goldCheckOf } from "./gold.js";
import type { Program } from "./load.js";
import { type Cells, freshCells, warmCells } from "./sandbox/cells.js";
import { HOST_ADVICE, type Site, shownPaths } from "./sandbox/launch.js";
import { findInstallation, isPython } from "./sandbox/machine.js";

/** What a program's runs share for the length of a job. */
export interface Stage {
  site: Site;
  /** The check may use another interpreter. */
  checkSite: Site | undefined;
  cells: Cells;
  authority: Authority;
  freeze: Freeze;
  redact: Redactor;
  checkHidesGold(task: Setup["task"]): void;
  close(): Promise<void>;
}

const PROVIDER_KEY = /^(AZURE_)?OPENAI_|^(ANTHROPIC|GOOGLE|GEMINI|OPENROUTER|MISTRAL|GROQ|DEEPSEEK|XAI)_API_KEY$/;

function variablesOf({ spec, settingsFile }: Program): Record<string, string> {
  const given = Object.entries(spec.env).map(([name, value]) => {
    if (value !== null) return [name, value];
    const isKey = ([other, key]: [string, unknown]): boolean =>
      PROVIDER_KEY.test(other) && other.endsWith("_KEY") && Boolean(key) && key === process.env[name];
    if (PROVIDER_KEY.test(name) || Object.entries(process.env).some(isKey))
      refuse(`${settingsFile} passes on ${name}, but a program gets only butfor's proxy.`);
    return [name, process.env[name] ?? refuse(`${settingsFile} passes on ${name}, which is not set.`)];
  });
  return Object.fromEntries(given);
}

function mountsOf({ spec, folder }: Program): string[] {
  return spec.mounts.map((name) => {
    const path = resolve(folder, name);
    if (!existsSync(path)) refuse(`"mounts" lists ${name}, but there is no ${path}.`);
    if (isWithin(folder, path)) refuse(`"mounts" lists ${name}, which would show the program your tasks and keys.`);
    return path;
  });
}

/** Whatever they are called, so that no prompt which shows one is stored with it. */
function passedKeys({ spec }: Program): object[] {
  const names = Object.keys(spec.env).filter((name) => spec.env[name] === null && /KEY|TOKEN|SECRET|PASS/i.test(name));
  return names.map((name) => ({ API_KEY: process.env[name] }));
}

async function openStage({ engine, settings: { world } }: Setup, program: Program): Promise<Stage> {
  const { spec, folder } = program;
  const warn = (message: string): void => engine.emit({ type: "warning", message });
  const onHost = world.sandbox === "host";
  const bwrap = onHost ? undefined : (findOnPath("bwrap") ?? refuse(`A program needs bubblewrap. ${HOST_ADVICE}`));
  const mounts = mountsOf(program);
  const common = {
    bwrap,
    mounts,
    folder,
    env: variablesOf(program),
    loopback: world.web === "live" && world.allowHosts.some((host) => /^(localhost|127\.)/.test(host)),
  };
  const installationOf = ({ command: [name = ""], files }: Bundle): ReturnType<typeof findInstallation> =>
    findInstallation(name, folder, [...files.keys()].map(placeOf).includes(join(name)) && name.includes("/"));
  const [installation, checking, authority] = await Promise.all([
    installationOf(program),
    program.check && installationOf(program.check),
    createAuthority(),
  ]);
  const checks = (spec.check?.files ?? []).map((name) => resolve(folder, name));
  if (bwrap) checkHides(shownPaths({ installation, mounts }), [...engine.worlds.secrets, ...checks]);
  const data = dataIn([...installation.modules, ...installation.copies, ...mounts]);
  const checkGold = goldCheckOf([...program.files, ...data]);
  const hidden = new Set<string>();

  const shared = await makeFolder();
  await writeFile(join(shared, "ca.pem"), authority.pem);
  await writeFile(join(shared, "hosts"), "127.0.0.1 localhost sandbox\n");
  await writeFile(
    join(shared, "passwd"),
    `agent:x:${process.getuid?.()}:${process.getgid?.()}::/butfor/home:/bin/sh\n`,
  );
  const site = { ...common, installation, shared };
  const canFork = !onHost && isPython(installation.executable) && /^(-m$|[^-])/.test(program.command[1] ?? "-");
  if (spec.importOnce && !canFork) warn("importOnce takes bubblewrap, and python SCRIPT or python -m MODULE.");
  if (onHost)
    warn(
      `On the host, whatever ${program.name} and its agents do to your files and network is done again in each replay.`,
    );
  const given = [program.command.join(" "), ...program.files.values()];
  if (!given.some((text) => /\{question\}|BUTFOR_QUESTION|\.question/.test(text.toString())))
    warn(`${program.name} does not seem to be given the task. Add {question} to its command, or read BUTFOR_QUESTION.`);
  if (program.leftOut.length > 0) {
    const names = program.leftOut.join(", ");
    warn(
      `${program.name} names ${names}, which its runs do not get. List what it reads under "files" in ${program.settingsFile}.`,
    );
  }
  const cells = spec.importOnce && canFork ? warmCells(site) : freshCells(site);
  return {
    site,
    checkSite: checking && { ...site, installation: checking },
    cells,
    authority,
    freeze: createFreezer(engine.store.contents),
    redact: createRedactor(passedKeys(program)),
    checkHidesGold(task) {
      if (!hidden.has(task.key)) checkGold(task);
      hidden.add(task.key);
    },
    close: () => cells.close().finally(() => removeFolder(shared)),
  };
}

export function stageFor(setup: Setup, program: Program): Promise<Stage> {
  const key = digest("program", program.folder, program.spec, setup.settings.world);
  return setup.engine.worlds.keep(key, () => openStage(setup, program));
}
