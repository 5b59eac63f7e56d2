import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, relative, resolve, sep } from "node:path";

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** `spawn` would search the program's PATH, not the user's. An absolute path is only checked. */
export function findOnPath(command: string): string | undefined {
  const folders = isAbsolute(command) ? ["/"] : (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, command)).find(isExecutable);
}

export function isWithin(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
