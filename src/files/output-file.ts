import { constants, existsSync } from "node:fs";
import { access, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { ButforError, messageOf, refuse } from "../trajectory/errors.js";
import { readBytes } from "./records/file.js";
import { writeWhole } from "./write-whole.js";

/** A kind of file that a job writes with `-o`. It replaces only its own kind: another tool's results are in no store. */
export interface OutputKind {
  /** As in "a prediction file". */
  name: string;
  isOurs(text: string, path: string): boolean;
}

/** Finds out, before anything is spent, whether the file may and can be written. */
export async function checkOutput(path: string, { name, isOurs }: OutputKind): Promise<void> {
  if (/[\\/]$|^$/.test(path)) refuse(`-o ${path} is not an ordinary file. Name ${name} to write.`);
  const earlier = existsSync(path) ? await readBytes(path).then(String, () => null) : "";
  if (earlier === null || (earlier !== "" && !isOurs(earlier, path))) {
    refuse(`${path} is not ${name} that butfor wrote, so it is left alone. Choose another -o.`);
  }
  await mkdir(dirname(path), { recursive: true })
    .then(() => access(dirname(path), constants.W_OK))
    .catch((error: unknown) => refuse(`Cannot write ${path}: ${messageOf(error)}. Choose another -o.`));
}

export async function writeOutput(path: string, kind: OutputKind, text: string): Promise<void> {
  await checkOutput(path, kind);
  try {
    writeWhole(path, text);
  } catch (cause) {
    const message = `Cannot write ${path}: ${messageOf(cause)}. The work is kept, so repeating the command is free.`;
    throw new ButforError("fatal", message, { cause });
  }
}
