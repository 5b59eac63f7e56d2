import { accessSync, constants, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, refuse } from "../trajectory/errors.js";
import { Database } from "./database.js";
import { formatOf, prepareToWrite } from "./format.js";

export const STORE_FILE = "store.db";

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    refuse(`Cannot use ${folder} as a store (${messageOf(error)}). Name a folder with --store.`);
  }
}

/** SQLite makes a log beside the file even to read it, unless it is told that nobody writes. One that is there holds rows. */
const readOnlyAddress = (path: string): string =>
  `${pathToFileURL(path)}?${existsSync(`${path}-wal`) ? "mode=ro" : "immutable=1"}`;

export function openDatabase(folder: string, create: boolean): Database {
  const path = join(folder, STORE_FILE);
  const exists = existsSync(path);
  if (create) makeFolder(folder);
  const readOnly = exists && !(isWritable(folder) && isWritable(path));
  const database = new Database(path, readOnly ? readOnlyAddress(path) : exists || create ? path : ":memory:");
  try {
    const format = formatOf(database);
    database.beforeFirstWrite(() => {
      if (!readOnly) return prepareToWrite(database);
      const advice = "Copy its folder to a disk that you can write to, and name the copy with --store.";
      refuse(`The store ${path} is read-only, and this command adds to it. ${advice}`);
    });
    if (format === 0) database.transaction(() => {});
  } catch (error) {
    database.close();
    throw error;
  }
  return database;
}
