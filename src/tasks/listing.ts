import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { cannotRead } from "../files/records/file.js";
import { refuse } from "../trajectory/errors.js";

const MAX_FOLDER_DEPTH = 20;
const MAX_FOLDER_FILES = 100_000;
const SYSTEM_FILE = /^(?:\.|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$)/i;

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

/** The names in a folder, without hidden ones, in an order that is the same everywhere and puts 2 before 10. */
export async function namesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(cannotRead(folder));
  const sortKey = (name: string): string => `${name.replace(/\d+/g, (digits) => digits.padStart(20, "0"))}\0${name}`;
  return names.filter((name) => !SYSTEM_FILE.test(name)).sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}

/** The files under a folder, as relative paths with "/". */
export async function filesUnder(root: string): Promise<string[]> {
  const files: string[] = [];
  const walk = async (parts: readonly string[]): Promise<void> => {
    if (parts.length > MAX_FOLDER_DEPTH || files.length > MAX_FOLDER_FILES) {
      const limits = `${MAX_FOLDER_FILES} files or ${MAX_FOLDER_DEPTH} levels`;
      refuse(`${root} has more than ${limits}. Remove some, and any link that loops.`);
    }
    for (const name of await namesIn(join(root, ...parts))) {
      if (await isFolder(join(root, ...parts, name))) await walk([...parts, name]);
      else files.push([...parts, name].join("/"));
    }
  };
  await walk([]);
  return files;
}
