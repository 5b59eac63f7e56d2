import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { decode } from "../../files/decode-text.js";
import { refuse } from "../../trajectory/errors.js";
import { JSON_ANSWERS, type Task } from "../../trajectory/task.js";
import { MEBIBYTE } from "../../world/sandbox/sandbox.js";
import { SOURCE } from "./files.js";

type Files = readonly (readonly [path: string, content: Buffer])[];

/** What tasks, logs and stores are kept in. */
const DATA = /\.(jsonl?|ndjson|[ct]sv|ya?ml)$|store\.db(-wal)?$/i;
const MOST_BYTES = 64 * MEBIBYTE;
/** A shorter question could occur anywhere. */
const FEWEST_LETTERS = 8;

/** The data files in these places, as far as they fit. A mount may be too large to read. */
export function dataIn(places: readonly string[]): Files {
  const files: [string, Buffer][] = [];
  let room = MOST_BYTES;
  function visit(path: string): void {
    try {
      const stat = statSync(path);
      if (stat.isDirectory()) {
        for (const entry of readdirSync(path, { withFileTypes: true }))
          if (entry.isDirectory() || DATA.test(entry.name)) visit(join(path, entry.name));
      } else if (stat.isFile() && DATA.test(path) && stat.size <= room) {
        files.push([path, readFileSync(path)]);
        room -= stat.size;
      }
    } catch {
      // What cannot be read here cannot be read in the sandbox.
    }
  }
  places.forEach(visit);
  return files;
}

/** What is left of a text however it is quoted, escaped or folded. */
const lettersOf = (text: string): string =>
  text
    .replace(/\\u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .normalize()
    .replace(/[^\p{L}\p{N}]+/gu, "");

/** Most of it, and what it asks. A corpus in which to look the answer up may hold its names and quotations. */
function holdsQuestion(letters: string, question: string): boolean {
  const sentences = question.replace(JSON_ANSWERS, "").split(/(?<=[\n\t.:!?。：！？])/);
  const found = sentences.filter((sentence) => letters.includes(lettersOf(sentence)));
  const [held, whole] = [found, sentences].map((some) => lettersOf(some.join("")).length) as [number, number];
  const asks = (sentence: string): boolean => /[?？]$/.test(sentence);
  return held >= FEWEST_LETTERS && 2 * held > whole && (found.some(asks) || !sentences.some(asks));
}

/** A copy of the task file is known by what it holds, whatever it is called and however the tasks came. */
export function goldCheckOf(files: Files): (task: Pick<Task, "question" | "gold">) => void {
  const texts = files.flatMap(([path, content]) =>
    SOURCE.test(path) ? [] : { path, letters: lettersOf(decode(content).text) },
  );
  return ({ question, gold }) => {
    const copy =
      gold && texts.find(({ letters }) => letters.includes(lettersOf(gold)) && holdsQuestion(letters, question));
    if (copy)
      refuse(`${copy.path} holds a task's question and its gold answer, so the program must not get it. Move it away.`);
  };
}
