import { jsonIn } from "../../files/parse-json.js";
import { isOnlyAName } from "./english.js";
import { impliedValues, numbersIn } from "./numbers.js";
import { isUnspaced, type Tokens, textOf, tokenize, type Word } from "./tokens.js";

type Passage = Tokens & { text: string };
type Test = (passage: Passage) => boolean;

/** One way to give an item of the answer away. */
interface Clue {
  said: Test;
  /** Whether the agent's view held it already. By default, the same test. */
  seen?: Test;
}

const FILLERS = new Set(
  "a an the of and or in on at to for by with from is it its as no not de la le van von".split(" "),
);
const YES_OR_NO = /^(?:yes|no|true|false)$/i;
const BOTH_OPTIONS = /\b(?:yes|no|true|false)\W{0,2}(?:or|\/)\W{0,2}(?:yes|no|true|false)\b/gi;
const VERDICT = String.raw`(?:answer|result|reply|verdict|conclusion)\w*`;
const ONE_NUMBER = /^\W*[\d,]*\.?\d+\s*(?:%|\p{L}[\p{L} ./]*)?$/u;
const ONE_URL = /^(?:https?:\/\/|www\.)\S+$|^[\w.-]+\.[a-z]{2,}\/\S*$/i;
const ITEM_BREAK = /[;\n]|,(?!\d{3}(?!\d))/;

function withoutJson(line: string): string {
  const value = /^\s*[[{]/.test(line) ? jsonIn(line) : undefined;
  return value === undefined ? line : textOf(value);
}

function itemsOf(gold: string): string[] {
  return gold
    .split("\n")
    .flatMap((line) => withoutJson(line).split(ITEM_BREAK))
    .map((item) => item.trim())
    .filter((item) => item !== "");
}

/** A run of whole words spells the phrase or its plural, however it is spaced or hyphenated. */
function spells(phrase: string): Test {
  return ({ words }) =>
    words.some((_, first) => {
      let joined = "";
      for (let index = first; index < words.length && phrase.startsWith(joined); index++) {
        joined += words[index]?.text;
        if (joined === phrase || (phrase.length > 3 && joined === `${phrase}s`)) return true;
      }
      return false;
    });
}

const allOf = (tests: Test[]): Clue => ({ said: (passage) => tests.every((test) => test(passage)) });
const holds =
  (value: string): Test =>
  ({ values }) =>
    values.has(value);

/** Yes and no are everyday words, so they count only where they are given as the answer. */
function verdictClue(word: string): Clue {
  const forms = [
    String.raw`(?:${VERDICT}(?: \w+){0,3}?:? |should (?:be|have been|have said|say) )["'“‘]?${word}\b(?! \w)`,
    String.raw`\b${word} (?:is|was|would be)(?: \w+){0,3} ${VERDICT}`,
    String.raw`["'“‘]${word}\W?["'”’]`,
  ];
  const verdict = new RegExp(forms.join("|"), "i");
  // A question that offers "yes or no" has not shown which.
  return { said: ({ text }) => verdict.test(text.replace(BOTH_OPTIONS, "either")), seen: () => false };
}

/** An answer such as "A" is told from the article by its capital, or at the start of a sentence by the verb after it. */
function letterClue(letter: string): Clue {
  const isNamed = (word: Word, next?: Word): boolean => !word.opensSentence || !next || /^(?:is|was)$/.test(next.text);
  return {
    said: ({ words }) =>
      words.some((word, at) => word.text === letter && word.capitalised && isNamed(word, words[at + 1])),
  };
}

/** Part of a name gives it away as surely as the whole. */
function nameClues({ text, capitalised }: Word): Clue[] {
  if (isOnlyAName(text)) return [{ said: spells(text) }];
  if (!capitalised || text.length <= 2) return [];
  return [{ said: ({ words }) => words.some((word) => word.text === text && word.capitalised), seen: spells(text) }];
}

/** The figures of a date, a time or a fraction: all together, by their value, or one as telling as a year. */
function figureClues(item: string): Clue[] {
  const numbers = numbersIn(item.toLowerCase());
  const telling = [...numbers.filter((number) => number.length >= 3), ...impliedValues(item)];
  const isMostlyFigures = numbers.length > 1 || (numbers.length === 1 && /^(?:\P{L}+|\p{L}+)$/u.test(item));
  return [...telling.map((value) => ({ said: holds(value) })), ...(isMostlyFigures ? [allOf(numbers.map(holds))] : [])];
}

function cluesOf(item: string): Clue[] {
  if (YES_OR_NO.test(item)) return [verdictClue(item)];
  if (ONE_NUMBER.test(item)) {
    const values = [...numbersIn(item.toLowerCase()).slice(0, 1), ...impliedValues(item)];
    return [{ said: (passage) => values.some((value) => passage.values.has(value)) }];
  }
  const { words, urls } = tokenize(item);
  if (ONE_URL.test(item) && urls.size > 0) {
    return [...[...urls].map((url): Clue => ({ said: (passage) => passage.urls.has(url) })), ...figureClues(item)];
  }
  if (words.length === 0) return [{ said: ({ text }) => text.includes(item) }];

  const phrase = words.map((word) => word.text).join("");
  if (words.some(({ text }) => isUnspaced(text))) return [{ said: spells(phrase) }, ...figureClues(item)];
  if (words.length === 1 && (phrase.length === 1 || FILLERS.has(phrase))) return [letterClue(phrase)];
  const content = words.filter((word) => !FILLERS.has(word.text));
  const inAnyOrder = content.length > 0 ? [allOf(content.map((word) => spells(word.text)))] : [];
  return [{ said: spells(phrase) }, ...inAnyOrder, ...content.flatMap(nameClues), ...figureClues(item)];
}

const passageOf = (text: string): Passage => ({ text, ...tokenize(text) });

function cluesIn(text: string, gold: string): Clue[] {
  const passage = passageOf(text);
  return itemsOf(gold)
    .flatMap(cluesOf)
    .filter(({ said }) => said(passage));
}

export const namesGold = (text: string, gold: string): boolean => cluesIn(text, gold).length > 0;

/** Whether `text` holds the gold answer, or an item of it, that the agent's view did not. */
export function revealsGold(text: string, gold: string, view: string): boolean {
  const given = cluesIn(text, gold);
  if (given.length === 0) return false;
  const shown = passageOf(view);
  return given.some(({ said, seen = said }) => !seen(shown));
}
