// The temporary folder of a run: `work`, `home`, `tmp` and `outside`, which the program sees, and ours beside them.

import { lstat, mkdir, open, readdir, realpath, rm, symlink, truncate } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { makeFolder, pinTimes, writeTree } from "../../../world/sandbox/native/folder.js";
import { isWithin } from "../../../world/sandbox/native/path.js";
import type { Tree } from "../../../world/sandbox/sandbox.js";

export const SHOWN = ["work", "home", "tmp", "outside"] as const;
export const OUTPUTS = ["stdout", "stderr"];
const TAIL_BYTES = 2 ** 20;

export async function makeRoot(): Promise<string> {
  const root = await makeFolder();
  await Promise.all(SHOWN.map((name) => mkdir(join(root, name))));
  return root;
}

/** What is mounted from the user's folder is also found by its relative path. */
export async function fill(
  root: string,
  files: Tree,
  { mounts, folder }: { mounts: readonly string[]; folder: string },
): Promise<void> {
  await writeTree(root, files);
  for (const path of mounts.filter((mount) => isWithin(mount, folder))) {
    const link = join(root, "work", relative(folder, path));
    await mkdir(dirname(link), { recursive: true });
    await symlink(path, link);
    await pinTimes(link);
  }
  await pinTimes(join(root, "work"));
}

export async function clearOutput(root: string): Promise<void> {
  await Promise.all(OUTPUTS.map((name) => truncate(join(root, name))));
}

/** The end of a file, or "" if there is none. A link that the program made does not lead out of `root`. */
export async function readTail(root: string, name: string): Promise<string> {
  const path = await realpath(join(root, name)).catch(() => undefined);
  const stat = path !== undefined && isWithin(path, root) ? await lstat(path) : undefined;
  if (path === undefined || !stat?.isFile()) return "";
  const file = await open(path);
  try {
    const length = Math.min(stat.size, TAIL_BYTES);
    return (await file.read(Buffer.alloc(length), 0, length, stat.size - length)).buffer.toString();
  } finally {
    await file.close();
  }
}

/** Removes all that is not in `kept`, and never follows a link. */
export async function empty(folder: string, kept: ReadonlySet<string>): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (!kept.has(path)) await rm(path, { recursive: true });
    else if (entry.isDirectory()) await empty(path, kept);
  }
}
