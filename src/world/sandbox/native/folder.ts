// The temporary folder on the host that one program runs in.

import type { Stats } from "node:fs";
import { chmod, lstat, lutimes, mkdir, mkdtemp, readdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { CLOCK_START, type Finished, LIMITS, modeOf, outgrows, type Places, type Tree } from "../sandbox.js";
import { isWithin } from "./path.js";

export const makeFolder = async (): Promise<string> => realpath(await mkdtemp(join(tmpdir(), "butfor-")));

export const pinTimes = (path: string): Promise<void> => lutimes(path, CLOCK_START / 1000, CLOCK_START / 1000);

export async function withFolder<T>(files: Tree, support: Tree, use: (places: Places) => Promise<T>): Promise<T> {
  const root = await makeFolder();
  const places = {
    workspace: join(root, "workspace"),
    support: join(root, "butfor"),
    notes: join(root, "notes"),
    temporary: join(root, "tmp"),
  };
  try {
    await Promise.all([mkdir(places.workspace), mkdir(places.temporary), writeFile(places.notes, "")]);
    await writeTree(places.workspace, files);
    await writeTree(places.support, support);
    return await use(places);
  } finally {
    await removeFolder(root);
  }
}

export async function removeFolder(root: string): Promise<void> {
  const remove = (): Promise<void> => rm(root, { recursive: true, force: true, maxRetries: 3 });
  // A folder that cannot be removed is no reason to lose the result.
  await remove()
    .catch(() => unlock(root).then(remove))
    .catch(() => {});
}

/** Times are pinned, the folders' too, since a listing shows them. */
export async function writeTree(root: string, tree: Tree): Promise<void> {
  const written = new Set<string>();
  for (const [name, content] of tree) {
    const path = join(root, name);
    if (!isWithin(path, root)) throw new Error(`The file ${name} lies outside the run's folder.`);
    await mkdir(name.endsWith("/") ? path : dirname(path), { recursive: true });
    if (!name.endsWith("/")) await writeFile(path, content, { mode: modeOf(content) });
    for (let up = path; up.length >= root.length; up = dirname(up)) written.add(up);
  }
  await Promise.all([...written].map(pinTimes));
}

/** Never follows a link. What cannot be looked at, such as a name that is not UTF-8, comes without `Stats`. */
async function* walk(root: string, folder = ""): AsyncGenerator<[string, Stats | undefined]> {
  for (const name of await readdir(join(root, folder)).catch(() => [])) {
    const path = folder + name;
    const stat = await lstat(join(root, path)).catch(() => undefined);
    yield [stat?.isDirectory() ? `${path}/` : path, stat];
    if (stat?.isDirectory()) yield* walk(root, `${path}/`);
  }
}

/** Gives us back what the program made unreadable. Only once it has ended, or it could swap in a link. */
async function unlock(root: string): Promise<void> {
  if (!(await lstat(root).catch(() => undefined))?.isDirectory()) return;
  await chmod(root, 0o700);
  for await (const [path, stat] of walk(root))
    if (stat?.isDirectory() ? (stat.mode & 0o700) !== 0o700 : stat?.isFile() && !(stat.mode & 0o400))
      await chmod(join(root, path), 0o700);
}

export async function isOvergrown(folder: string): Promise<boolean> {
  let [files, bytes] = [0, 0];
  for await (const [, stat] of walk(folder)) {
    files++;
    bytes += stat?.isFile() ? stat.size : 0;
    if (outgrows(files, bytes)) return true;
  }
  return false;
}

/** What the program left behind, or undefined if that is too much. */
export async function collect(places: Places): Promise<Pick<Finished, "files" | "dropped" | "notes"> | undefined> {
  await unlock(places.workspace);
  if ((await isOvergrown(places.workspace)) || (await isOvergrown(places.temporary))) return undefined;
  const files: Tree = new Map();
  const dropped: string[] = [];
  for await (const [path, stat] of walk(places.workspace)) {
    if (stat?.isDirectory()) files.set(path, new Uint8Array());
    else if (stat?.isFile()) files.set(path, await readFile(join(places.workspace, path)));
    else dropped.push(path);
  }
  const notes = await lstat(places.notes).catch(() => undefined);
  if (notes && notes.size > LIMITS.workspaceBytes) return undefined;
  return { files, dropped, notes: notes?.isFile() ? await readFile(places.notes, "utf8") : "" };
}
