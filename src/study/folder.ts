import { accessSync, constants, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { jsonIn } from "../files/parse-json.js";
import { writeWhole } from "../files/write-whole.js";
import { ButforError, type ErrorCode, messageOf, refuse } from "../trajectory/errors.js";
import { figuresOf } from "./report/figures.js";
import type { StudyResult } from "./result.js";
import { tablesOf, toCsv, toJsonLines } from "./tables.js";

const SUMMARY = "study.json";
const PLOTS = "plots";
const STUDY_FORMAT = 1;
export const REPORT = "report.html";

function guarded<T>(folder: string, code: ErrorCode, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if (cause instanceof ButforError) throw cause;
    const message = `Cannot write a study to ${folder}: ${messageOf(cause)}. Name another folder with -o.`;
    throw new ButforError(code, message, { cause });
  }
}

function studyIn(folder: string): unknown {
  const path = join(folder, SUMMARY);
  const { butforStudy, id }: Record<string, unknown> = Object(existsSync(path) && jsonIn(readFileSync(path, "utf8")));
  return butforStudy === STUDY_FORMAT ? id : undefined;
}

/** Refuses a folder that holds anything but this same study. Hidden files, such as those of git, do not count. */
export function checkFolder(folder: string, id: string): void {
  guarded(folder, "input", () => {
    if (!existsSync(folder) || readdirSync(folder).every((name) => name.startsWith("."))) return;
    const held = studyIn(folder);
    if (held === id) return;
    const what = held === undefined ? "files that are not a study's" : "a study of other runs, interventions or seed";
    refuse(`${folder} holds ${what}, and is left as it is. Name an empty or new folder with -o.`);
  });
}

/** Finds out before anything is spent whether the results can be written. */
export function openFolder(folder: string, id: string): void {
  checkFolder(folder, id);
  guarded(folder, "input", () => {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  });
}

/** What `--json` prints: all but the single replays, which can run to millions. */
export function summaryOf({ replays, ...summary }: StudyResult): Omit<StudyResult, "replays"> {
  return summary;
}

/** Each file appears whole or not at all. The summary goes first, since it marks the folder as this study's. */
export function writeFolder(folder: string, result: StudyResult, report: string): void {
  openFolder(folder, result.id);
  const write = (name: string, content: string): void => writeWhole(join(folder, name), content);
  guarded(folder, "fatal", () => {
    write(SUMMARY, `${JSON.stringify({ butforStudy: STUDY_FORMAT, ...summaryOf(result) }, null, 2)}\n`);
    for (const [name, rows] of Object.entries(tablesOf(result))) {
      for (const [extension, format] of Object.entries({ csv: toCsv, jsonl: toJsonLines })) {
        if (rows.length > 0) write(`${name}.${extension}`, format(rows));
        else rmSync(join(folder, `${name}.${extension}`), { force: true });
      }
    }
    for (const [name, svg] of figuresOf(result)) {
      mkdirSync(join(folder, PLOTS), { recursive: true });
      write(join(PLOTS, name), svg);
    }
    write(REPORT, report);
  });
}
