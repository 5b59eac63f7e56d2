import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { refuse } from "../../trajectory/errors.js";
import type { Task } from "../../trajectory/task.js";
import { MEBIBYTE } from "../../world/sandbox/sandbox.js";
import { SOURCE } from "./files.js";

type Files = readonly (readonly [path: string, content: Buffer])[];

/** What tasks, logs and stores are kept in. */
const DATA = /\.(jsonl?|ndjson|[ct]sv|ya?ml)$|store\.db(-wal)?$/i;
const MOST_BYTES = 64 * MEBIBYTE;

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

/** A copy of the task file is known by what it holds, whatever it is called and however the tasks came. */
export function checkHidesGold(files: Files, { question, gold }: Pick<Task, "question" | "gold">): void {
  const longestPlain = (text: string): string =>
    text.split(/[^\w ]+/).reduce((longest, part) => (part.length > longest.length ? part : longest), "");
  const [asked, answer] = [question, gold].map((text) => longestPlain(text).trim()) as [string, string];
  if (asked.length < 8 || gold === "") return;
  for (const [path, content] of files) {
    if (SOURCE.test(path) || !content.includes(asked) || !content.includes(answer)) continue;
    refuse(`${path} holds a task's question and its gold answer, so the program must not get it. Move it away.`);
  }
}
