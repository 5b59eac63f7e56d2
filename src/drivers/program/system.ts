import { resolve } from "node:path";
import type { System } from "../../replay/system.js";
import { parseInput, refuse } from "../../trajectory/errors.js";
import type { JsonObject } from "../../trajectory/json.js";
import type { SystemRef } from "../../trajectory/run.js";
import { programDriver } from "./driver.js";
import { loadProgram, type Program, programOf, type Stored, shows, storedSchema } from "./load.js";
import type { ProgramInput } from "./spec.js";

export const isProgram = (options: JsonObject | undefined): options is JsonObject =>
  storedSchema.safeParse(options).success;

type Ref = Pick<SystemRef, "name" | "version" | "path">;

function systemOf({ name, version, path }: Ref, stored: Stored, load: () => Program): System {
  const driver = programDriver(name, stored, load);
  return {
    name,
    version,
    program: { path, options: stored as JsonObject, shows: (file) => shows(load(), file) },
    driver: () => driver,
  };
}

const loadedSystem = (loaded: Program, path: string): System =>
  systemOf({ ...loaded, path }, loaded.stored, () => loaded);

/** A command that speaks the OpenAI protocol, as a system: the path of a team file, or what one holds. */
export function program(given: string | (ProgramInput & { folder?: string })): System {
  if (typeof given === "string") return loadedSystem(loadProgram(resolve(given)), resolve(given));
  const { folder = ".", ...input } = given;
  return loadedSystem(programOf(input, resolve(folder)), resolve(folder));
}

/** A command that was typed in the working folder. */
export const typedProgram = (command: readonly string[]): System =>
  loadedSystem(loadProgram(process.cwd(), command), process.cwd());

function whatChanged(was: Stored, { stored: now }: Program): string {
  const paths = [...new Set([...Object.keys(was.files), ...Object.keys(now.files)])];
  const changed = paths.filter((path) => was.files[path] !== now.files[path]);
  return changed.length > 0 ? changed.slice(0, 5).join(", ") : "its command, check, env, answer or agents";
}

/** The program of a stored run. Its files are read only when it is to run, and must then be as they were. */
export function storedProgram(ref: SystemRef): System {
  const { name, version, path } = ref;
  const stored = parseInput(storedSchema, ref.options, `The program ${name}`);
  let loaded: Program | undefined;
  return systemOf(ref, stored, () => {
    if (path === undefined)
      refuse(
        `That takes the program ${name}, version ${version}. If you trust it, name it with --system, or after --.`,
      );
    loaded ??= loadProgram(path, stored.command);
    if (loaded.version === version) return loaded;
    return refuse(
      `The program ${name} has changed since the run was made: ${whatChanged(stored, loaded)}. ` +
        "Record the task again, or go back to the earlier files.",
    );
  });
}
