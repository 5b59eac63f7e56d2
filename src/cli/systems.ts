import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { captainAgent, magenticOne } from "../../systems/index.js";
import { isTeamFile } from "../drivers/program/load.js";
import { isProgram, program, storedProgram } from "../drivers/program/system.js";
import { checkedSystem, isSystem } from "../drivers/turns/define.js";
import { isModulePath, loadUserModule, missingPackages } from "../files/load-module.js";
import type { Team } from "../job/options.js";
import type { System } from "../replay/system.js";
import { type Consent, moduleNeed } from "../store/consent.js";
import { refuse } from "../trajectory/errors.js";
import type { SystemRef } from "../trajectory/run.js";

export const BUILT_IN_SYSTEMS: readonly System[] = [magenticOne, captainAgent];

/** Names the module of a stored run's system, if it has moved or the run was made through the library. */
const MODULE_VARIABLE = "BUTFOR_SYSTEM";
const LENT_PACKAGE = /^(zod|langchain|@langchain\/(core|langgraph))(\/|$)/;

const loaded = new Map<string, Promise<System>>();

/** What the module may import without installing it. A zod or LangChain of its own is preferred to ours. */
async function packagesFor(path: string): Promise<Record<string, unknown>> {
  const packages: Record<string, unknown> = {
    butfor: await import("../index.js"),
    "butfor/systems": await import("../../systems/index.js"),
  };
  for (const specifier of await missingPackages(path)) {
    const ours = LENT_PACKAGE.test(specifier) && (await import(specifier).catch(() => undefined));
    if (ours) packages[specifier] = ours;
  }
  return packages;
}

async function evaluate(path: string): Promise<System> {
  const exported = await loadUserModule(path, await packagesFor(path));
  if (!isSystem(exported)) {
    refuse(`${path} does not export a system. End it with: export default defineSystem({ … })`);
  }
  return checkedSystem(exported);
}

function loadSystem(path: string): Promise<System> {
  const system = loaded.get(path) ?? evaluate(path);
  loaded.set(path, system);
  return system;
}

async function systemAt(path: string | undefined, name: string): Promise<System | undefined> {
  const system = path === undefined ? undefined : await loadSystem(resolve(path));
  return system?.name === name ? system : undefined;
}

/** The system of a stored run. */
export async function findSystem(
  { name, version, path, options }: Pick<SystemRef, "name"> & Partial<SystemRef>,
  consent: Consent,
): Promise<System> {
  const isThere = path !== undefined && existsSync(path);
  if (version !== undefined && isProgram(options)) {
    const moved = process.env[MODULE_VARIABLE];
    return storedProgram({ name, version, options, path: !isThere && moved ? resolve(moved) : path });
  }
  const isNamed = isThere && consent.has(moduleNeed(path));
  const system =
    (path === undefined ? BUILT_IN_SYSTEMS.find((builtIn) => builtIn.name === name) : undefined) ??
    (await systemAt(isNamed ? path : undefined, name)) ??
    (await systemAt(process.env[MODULE_VARIABLE] || undefined, name));
  if (isNamed || (isThere && !system)) consent.require(`The system "${name}"`, [moduleNeed(path)]);
  if (system) return system;
  const gone = isThere ? "which now defines another system" : "which has moved or gone";
  const where = path === undefined ? "is not built in" : `was loaded from ${path}, ${gone}`;
  refuse(`The system "${name}" ${where}. Set ${MODULE_VARIABLE} to the path of its module.`);
}

/** What `--system` names. */
export async function chooseSystem(text: string): Promise<Team> {
  if (isModulePath(text)) return { system: await loadSystem(resolve(text)), path: resolve(text) };
  if (isTeamFile(text)) return { system: program(text), path: resolve(text) };
  if (/\.py$/i.test(text)) refuse(`Give a Python program as a command, at the end: -- python ${text} {question}`);
  const system = BUILT_IN_SYSTEMS.find(({ name }) => name === text);
  if (system) return { system, path: undefined };
  const names = BUILT_IN_SYSTEMS.map(({ name }) => name).join(", ");
  refuse(`There is no system "${text}". Choose ${names}, a .yaml team file, or your own .ts or .js module.`);
}

/** The user's systems come before the built-in ones. */
export function withBuiltIn(own: readonly Team[] = []): Team[] {
  return [...own, ...BUILT_IN_SYSTEMS.map((system) => ({ system }))];
}
