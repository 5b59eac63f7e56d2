import { readFile, stat } from "node:fs/promises";
import { messageOf, refuse } from "../../trajectory/errors.js";
import { decodeText } from "../decode-text.js";
import { MAX_FILE_MB, MB } from "./record.js";

/** To catch the error of reading `path` with. */
export const cannotRead =
  (path: string) =>
  (error: NodeJS.ErrnoException): never => {
    const { code = messageOf(error) } = error;
    const cause = code === "ENOENT" || code === "ENOTDIR" ? "there is no such file or folder" : code;
    refuse(`Cannot read ${path}: ${cause}. Check the path and its permissions.`);
  };

export async function readBytes(path: string): Promise<Buffer> {
  const info = await stat(path).catch(cannotRead(path));
  if (!info.isFile()) refuse(`${path} is not an ordinary file. Name a file on disk.`);
  if (info.size > MAX_FILE_MB * MB) refuse(`${path} is over the limit of ${MAX_FILE_MB} MB. Split the file.`);
  const bytes = await readFile(path).catch(cannotRead(path));
  if (bytes.toString("latin1", 0, 24) === "version https://git-lfs.") {
    refuse(`${path} is a Git LFS pointer, not the file itself. Run "git lfs pull".`);
  }
  return bytes;
}

export const readText = async (path: string, formats?: string): Promise<string> =>
  decodeText(await readBytes(path), path, formats);
