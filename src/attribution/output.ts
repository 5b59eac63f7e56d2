import { constants } from "node:fs";
import { access, mkdir, open, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { writeWhole } from "../files/write-whole.js";
import { PROVENANCE_MARK, readPredictions } from "../logs/predictions.js";
import { ButforError, messageOf, refuse } from "../trajectory/errors.js";

const causeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? messageOf(error);

async function isOurs(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(PROVENANCE_MARK.length) });
    return bytesRead === 0 || buffer.toString() === PROVENANCE_MARK;
  } finally {
    await file.close();
  }
}

/** Another tool's predictions were paid for too and are in no journal, so only our own are replaced. */
export async function checkOutput(path: string): Promise<void> {
  const info = await stat(path).catch(() => undefined);
  try {
    if (/[\\/]$|^$/.test(path) || (info && !info.isFile())) {
      refuse(`-o ${path} is not an ordinary file. Name the prediction file to write.`);
    }
    if (info && !(await isOurs(path))) {
      const message = `${path} is not a prediction file that butfor wrote, so it is left alone. Choose another -o.`;
      refuse(message);
    }
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.W_OK);
  } catch (error) {
    if (error instanceof ButforError) throw error;
    refuse(`Cannot write ${path}: ${causeOf(error)}. Choose another -o.`);
  }
}

/** How many logs an earlier file has judged. In an unfinished one, a block that names nobody may be an error's. */
export async function judgedIn(path: string): Promise<number> {
  const earlier = await readPredictions(path).catch(() => undefined);
  if (!earlier) return 0;
  const { predictions, provenance } = earlier;
  return predictions.filter(({ agent, step }) => provenance?.complete || agent !== null || step !== null).length;
}

export async function writeOutput(path: string, text: string): Promise<void> {
  await checkOutput(path);
  try {
    writeWhole(path, text);
  } catch (error) {
    const message = `Cannot write ${path}: ${causeOf(error)}. The replies are kept, so repeating the command is free.`;
    throw new ButforError("fatal", message, { cause: error });
  }
}
