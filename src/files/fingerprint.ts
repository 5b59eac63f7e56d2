import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import tokensOf from "js-tokens";
import { digest, hashContent } from "../trajectory/hash.js";
import { dataNamedIn } from "./data-files.js";

const OURS = ["src", "systems", "scenarios"].map((part) => fileURLToPath(new URL(`../../${part}/`, import.meta.url)));
const ENDINGS = ["", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", "/index.ts", "/index.js"];
const IDLE = /Comment$|^WhiteSpace$|^LineTerminatorSequence$/;
const MOST_HASHED_BYTES = 64 * 2 ** 20;

const isUsersFile = (path: string): boolean =>
  isAbsolute(path) &&
  !path.includes(`${sep}node_modules${sep}`) &&
  !OURS.some((folder) => path.startsWith(folder)) &&
  existsSync(path) &&
  statSync(path).isFile();

/** The files of the stack on which `error` was made, innermost first. */
export function filesOf(error: unknown): string[] {
  const frames = String(Object(error).stack).matchAll(/^\s+at (?:async )?(?:.*? \()?(.+?):\d+:\d+\)?$/gm);
  return Array.from(frames, ([, file = ""]) => (file.startsWith("file:") ? fileURLToPath(file) : file));
}

function importedBy(file: string, words: readonly string[]): string[] {
  return words.flatMap((word, index) => {
    const isImport = /(?:^| )(?:from|import|(?:import|require) \()$/.test(
      words.slice(Math.max(0, index - 2), index).join(" "),
    );
    if (!/^["']\.\.?\//.test(word) || !isImport) return [];
    const path = resolve(dirname(file), word.slice(1, -1));
    return [...ENDINGS.map((ending) => path + ending), path.replace(/js$/, "ts")].find(isUsersFile) ?? [];
  });
}

/** A file that is too large to read each time is known by its size and date. */
export function hashOfFile(path: string): string {
  const { size, mtimeMs } = statSync(path);
  return size > MOST_HASHED_BYTES ? digest(size, mtimeMs) : hashContent(readFileSync(path));
}

/** A hash for each of these files, and then for each that they import or read by path. */
function hashesFrom(roots: readonly string[]): string[] {
  const files = new Set(roots);
  const data: ReturnType<typeof dataNamedIn>[] = [];
  const hashes: string[] = [];
  for (const file of files) {
    const tokens = [...tokensOf(readFileSync(file, "utf8").replaceAll("\r\n", "\n"))];
    const words = tokens.filter(({ type }) => !IDLE.test(type)).map(({ value }) => value);
    hashes.push(digest(words));
    for (const imported of importedBy(file, words)) files.add(imported);
    data.push(dataNamedIn(file, words));
  }
  // Neither a cache that the code keeps nor a new key makes it other code.
  const outputs = new Set(data.flatMap(({ written }) => written));
  const isInput = (path: string): boolean => !outputs.has(path) && !basename(path).startsWith(".env");
  const inputs = data.flatMap(({ read }) => read).filter((path) => isInput(path) && isUsersFile(path));
  return [...hashes, ...new Set([...new Set(inputs)].map(hashOfFile))];
}

/** A hash for each of the files that a module imports or reads by path, directly or not. It runs nothing. */
export const hashesOfImports = (path: string): string[] => hashesFrom([resolve(path)]).slice(1);

/**
 * A hash of the user's files that led to this call, and of those that they import or read by path. Comments, layout and the
 * files' places do not count.
 */
export function callersFingerprint(): string | undefined {
  const hashes = hashesFrom(filesOf(new Error()).filter(isUsersFile));
  return hashes.length > 0 ? digest(hashes.sort()) : undefined;
}
