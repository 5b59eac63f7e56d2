import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, parse, relative, resolve } from "node:path";
import { z } from "zod";
import { readValueFile } from "../../files/value-file.js";
import { createRedactor } from "../../models/secrets.js";
import { parseInput, refuse } from "../../trajectory/errors.js";
import { digest, hashContent } from "../../trajectory/hash.js";
import { isPlainObject } from "../../trajectory/json.js";
import { isWithin } from "../../world/sandbox/native/path.js";
import { type Bundle, bundle, SOURCE } from "./files.js";
import { type ProgramSpec, programSchema } from "./spec.js";

/** Where a command that was typed finds its other settings, if there is one in its folder. */
const SETTINGS_FILE = "butfor.yaml";

/** What each run keeps of its program. */
export const storedSchema = z.strictObject({
  command: z.array(z.string()),
  check: z.array(z.string()).optional(),
  /** Their hashes, by path. */
  files: z.record(z.string(), z.string()),
});
export type Stored = z.infer<typeof storedSchema>;

/** A program with its files, as they were when it was loaded. */
export interface Program extends Bundle {
  name: string;
  /** Masks and limits are no part of it, so that a run which was paid for can be replayed under better ones. */
  version: string;
  stored: Stored;
  spec: ProgramSpec;
  folder: string;
  /** Where its settings are, or would go, for messages. */
  settingsFile: string;
  check: Bundle | undefined;
}

export const isTeamFile = (path: string): boolean => /\.(ya?ml|json)$/i.test(path);

function nameOf({ name, command }: ProgramSpec): string {
  const script = command.find((word, index) => SOURCE.test(word) || command[index - 1] === "-m");
  return name ?? basename(script ?? command[0] ?? "").replace(SOURCE, "");
}

/** A mount is too large to read, but this is where keys are kept. */
function envFileIn(mount: string): [string, Buffer][] {
  const path = basename(mount) === ".env" ? mount : join(mount, ".env");
  return existsSync(path) && statSync(path).isFile() ? [[path, readFileSync(path)]] : [];
}

/** Whether a run gets this file of the user's, as a copy or in a mount. */
export function shows({ files, folder, spec }: Program, path: string): boolean {
  const shown = [...files.keys(), ...spec.mounts].map((name) => resolve(folder, name)).filter(existsSync);
  return shown.some((place) => isWithin(realpathSync(path), realpathSync(place)));
}

export function programOf(input: unknown, folder: string, file?: string): Program {
  const spec = parseInput(programSchema, input, file ?? "The program");
  const stray = spec.command.find((word) => /^\{\w+\}$/.test(word) && word !== "{question}");
  if (stray)
    refuse(`The command has ${stray}, which would reach the program as it stands. Only {question} is filled in.`);
  const check = spec.check && bundle(folder, spec.check.command, spec.check.files);
  const withheld = new Set([
    ...(check?.files.keys() ?? []),
    ...[...spec.mounts, file ?? []].flat().map((path) => relative(folder, resolve(folder, path))),
  ]);
  const own = bundle(folder, spec.command, spec.files, withheld);
  const files = [...own.files, ...(check?.files ?? [])];
  const redact = createRedactor();
  const mounts = spec.mounts.map((name) => resolve(folder, name));
  // A mount of the whole folder has a refusal of its own.
  const given: [string, Buffer | string][] = [
    ...files,
    ["The command", [...spec.command, ...(spec.check?.command ?? [])].join(" ")],
    ['"env"', Object.values(spec.env).join(" ")],
    ...mounts.filter((mount) => !isWithin(folder, mount)).flatMap(envFileIn),
  ];
  const [keyed] = given.find(([, content]) => redact.content(content.toString()) !== content.toString()) ?? [];
  if (keyed) refuse(`${keyed} holds one of your keys, which a program must never get. Take the key out of it.`);
  const stored = {
    command: spec.command,
    ...(spec.check && { check: spec.check.command }),
    files: Object.fromEntries(files.map(([path, content]) => [path, hashContent(content)])),
  };
  const version = digest(stored, spec.env, spec.answer, spec.agents).slice(0, 8);
  const settingsFile = file ?? "the program's settings";
  return { ...own, name: nameOf(spec), version, stored, spec, folder, settingsFile, check };
}

/** `path` is a team file, or the folder in which `command` was typed. */
export function loadProgram(path: string, command: readonly string[] = []): Program {
  if (!existsSync(path)) refuse(`There is no ${path}. If the program has moved, set BUTFOR_SYSTEM to where it is.`);
  if (statSync(path).isFile()) {
    const input = readValueFile(path);
    const { name } = parse(path);
    return programOf(isPlainObject(input) && name !== "butfor" ? { name, ...input } : input, dirname(path), path);
  }
  const file = join(path, SETTINGS_FILE);
  const settings = (existsSync(file) && readValueFile(file)) || {};
  return programOf(isPlainObject(settings) ? { ...settings, command } : settings, path, file);
}
