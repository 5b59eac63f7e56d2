import { BadRecord, type FileRecord, isBlank, keysNamed, quote } from "../files/records/record.js";
import { scoreAnswer } from "../scoring/score.js";
import type { Json } from "../trajectory/json.js";
import type { Scorer } from "../trajectory/task.js";
import { NAMES } from "./fields.js";
import { gsm8kAnswer } from "./formats.js";

/** GAIA's hidden answers, and a spreadsheet's errors. */
const PLACEHOLDER = /^(?:\?|#N\/A|#(?:REF|VALUE|NUM|NULL|DIV\/0)!|#NAME\?)$/;
const GROUPED_NUMBER = /^-?[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d+)?|(?:[.\s']\d{3})+,\d+)$/u;
const SPACED_NUMBER = /^-?[1-9]\d{0,2}(?:[ \u202f']\d{3})+\.\d+$/;
const POINT_GROUPED = /^[-−]?\p{Sc}? ?[1-9]\d{0,2}(?:\.\d{3})+ ?[%\p{Sc}]?$/u;
const DECIMAL_COMMA = /^[-−]?\d+,\d+ ?[%\p{Sc}]?$/u;
const ACCOUNTANTS_NEGATIVE = /^(?:\(\p{Sc}?[\d.,]+\)|[\d.,]+-)$/u;
const ROUNDED_BY_SPREADSHEET = /^-?\d(?:[.,]\d+)?E\+(?:1[1-9]|[2-9]\d)$/;

const CODE_LINE =
  /^[ \t]*(?:```|diff --git |#include ?[<"]|(?:async |pub |export )?(?:def|function|fn|func) \w+ ?\(|class \w+.*[:{]$|from [\w.]+ import |import [\w.]+;?$|(?:for|if|while) .*[:{]\n[ \t]+\S|print\(.*\)$|SELECT .+\sFROM )|^[ \t]+return\b|^return .*[-+*/%([]/m;

/** Right programs differ in their text, so comparing it would fail nearly every run, and those would be labelled. */
export const isProgram = (gold: string): boolean => CODE_LINE.test(gold);
export const PROGRAM_GOLD =
  "is a program, which no comparison of text can score. Give --scorer a module that tests it, or judge.";

const asText = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));

export function readGold({ place, fields }: FileRecord, task: string, scorer: Scorer): string {
  const keys = keysNamed(fields, NAMES.gold).filter((key) => !isBlank(fields[key]));
  const [value = null, ...others] = keys.map((key) => gsm8kAnswer(fields[key]) ?? fields[key] ?? null);
  if (others.some((other) => asText(other).trim() !== asText(value).trim())) {
    throw new BadRecord(
      place,
      `${task} has different answers in ${keys.map(quote).join(" and ")}. Rename all but one.`,
    );
  }
  const isList = Array.isArray(value) && scorer.name === "assistantbench";
  const gold = (isList ? value.map(asText).join("\n") : asText(value ?? "")).trim();
  if (scorer.name === "check") return gold;
  if (gold === "" || PLACEHOLDER.test(gold)) {
    const found = gold === "" ? "" : ` (only ${quote(gold)})`;
    throw new BadRecord(
      place,
      `${task} has no gold answer${found}, so its runs cannot be scored. Give it an "answer", remove it, or use the benchmark's validation split.`,
    );
  }
  if (typeof value === "object" && ["match", "exact", "numeric", "quantity", "gaia"].includes(scorer.name)) {
    throw new BadRecord(place, `the answer of ${task} is a list or an object. Write it as one text, such as "a, b".`);
  }
  return gold;
}

/** Whether some answer gets full marks. AssistantBench wants the lines of a list as a JSON array. */
function canBeMet(gold: string, scorer: Scorer): boolean {
  if (scorer.name === "judge" || scorer.name === "module" || scorer.name === "check") return true;
  const { name } = scorer;
  const list = JSON.stringify(gold.split("\n").filter((line) => line.trim() !== ""));
  return scoreAnswer(name, gold, gold) === 1 || (name === "assistantbench" && scoreAnswer(name, list, gold) === 1);
}

/** A gold answer that no run can meet would turn every run into a failure. */
export function checkScorable(place: string, task: string, gold: string, scorer: Scorer): void {
  if (canBeMet(gold, scorer)) return;
  const cause = ["numeric", "quantity"].includes(scorer.name)
    ? "is not one number"
    : "is matched by no answer, not even itself";
  throw new BadRecord(
    place,
    `for the ${scorer.name} scorer, the answer ${quote(gold)} of ${task} ${cause}. Change the answer or the scorer.`,
  );
}

/** Where nobody chose a scorer, refuses numbers that the default one would misread. */
export function checkUnambiguous(place: string, task: string, gold: string, delimiter: string | undefined): void {
  const inTable = delimiter !== undefined;
  const subject = `the answer ${quote(gold)} of ${task}`;
  if (GROUPED_NUMBER.test(gold) || SPACED_NUMBER.test(gold) || (inTable && DECIMAL_COMMA.test(gold))) {
    throw new BadRecord(
      place,
      `${subject} could be a number or a list. Write a number as 1080.5 and a list as "1, 80", or name a scorer.`,
    );
  }
  // Semicolons are the mark of a spreadsheet whose decimal sign is the comma.
  if (delimiter === ";" && POINT_GROUPED.test(gold)) {
    const fix = `Write thousands as ${gold.replaceAll(".", "")}, or name a scorer to keep the point.`;
    throw new BadRecord(
      place,
      `${subject} is ambiguous: in a table with semicolons, a point may mark thousands. ${fix}`,
    );
  }
  if (inTable && ACCOUNTANTS_NEGATIVE.test(gold)) {
    throw new BadRecord(place, `${subject} could be a negative number. Write that as -7.25, or name a scorer.`);
  }
  if (inTable && ROUNDED_BY_SPREADSHEET.test(gold)) {
    throw new BadRecord(place, `${subject} looks rounded by a spreadsheet. Write out its digits, or name a scorer.`);
  }
}
