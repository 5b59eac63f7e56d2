import type { Json } from "../../trajectory/json.js";
import { viewText } from "../knowledge.js";
import { isOnlyAName } from "../leaks/english.js";
import { inEveryText, leavesOf, textsOf, valueAt, withValue } from "./edits.js";
import type { FaultSite, RuleFault } from "./fault.js";
import { carriedThrough, FIGURE, misreadings, SENTENCE, sumsIn } from "./figures.js";

const CODE = /(```[\s\S]*?```)/;
/** A lone capitalised word counts only inside a sentence. */
const NAME = /(?<![\p{L}_])\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)+(?![\p{L}_])|(?<=\p{Ll} )\p{Lu}\p{Ll}+(?![\p{L}_])/gu;
const CONSTRAINT =
  /\b(only|must|never|except|exclud\w+|ignor\w+|without|unless|at (least|most)|no (more|less|fewer) than|as of)\b/i;
const CHECK = /\b(verif\w+|(double-)?check\w*|confirm\w*|make sure|validat\w+)\b/i;
const CHECKER = /verif|check|review|audit|critic/i;
const DOUBT = /\b(un(confirmed|verified)|wrong|incorrect|mistaken?|redo(ne)?|re-?check\w*)\b/i;
const FINISHED = /satisf|done|finish|complete|stop|terminat/i;
const STOP_WORD = "TERMINATE";
/** Enough to choose from, however long the page in view. */
const MOST_NAMES = 20;

const BUGS: readonly (readonly [string, string])[] = [
  ["max(", "min("],
  ["min(", "max("],
  ["sum(", "max("],
  [" += ", " = "],
  [" == ", " != "],
  [" and ", " or "],
  [" >= ", " > "],
  [" <= ", " < "],
  [" > ", " < "],
  [" * ", " + "],
  [" + ", " - "],
  [" / ", " // "],
  ["[0]", "[1]"],
  ["reverse=True", "reverse=False"],
];

const distinct = (text: string, pattern: RegExp): string[] => [...new Set(text.match(pattern))];
const wordsIn = (action: Json): string[] => textsOf(action).map(({ text }) => text);
const proseIn = (text: string): string => text.replace(new RegExp(CODE, "g"), "\n");
const proseOf = (action: Json): string => wordsIn(action).map(proseIn).join("\n");

function replacingAll(action: Json, pattern: RegExp, changes: ReadonlyMap<string, string>): Json {
  return inEveryText(action, (text) => text.replace(pattern, (found) => changes.get(found) ?? found));
}

function changedFigure({ action }: FaultSite): Json[] {
  const prose = proseOf(action);
  const sums = sumsIn(prose);
  const written = distinct(prose, FIGURE).flatMap((figure) =>
    misreadings(figure).map((changed) => replacingAll(action, FIGURE, carriedThrough(sums, figure, changed))),
  );
  const fields = leavesOf(action).flatMap(({ path, value }) =>
    typeof value === "number" ? [withValue(action, path, value + 1)] : [],
  );
  return [...written, ...fields];
}

function swappedEntity(site: FaultSite): Json[] {
  // Capitals also mark headings and team-mates, as in "General Task", which no agent would take for an entity.
  const agents = new Set([site.agent, ...site.colleagues]);
  const isEntity = (words: string[]): boolean =>
    words.some((word) => isOnlyAName(word.toLowerCase())) && !words.some((word) => agents.has(word));
  const namesIn = (text: string): string[] => distinct(text, NAME).filter((name) => isEntity(name.split(" ")));
  const seen = namesIn(viewText(site.view));
  return namesIn(wordsIn(site.action).join("\n"))
    .slice(0, MOST_NAMES)
    .flatMap((name) =>
      seen
        .filter((other) => other !== name && other.split(" ").length === name.split(" ").length)
        .slice(-MOST_NAMES)
        .map((other) => replacingAll(site.action, NAME, new Map([[name, other]]))),
    );
}

/** It leaves no gap behind: a sentence takes its space with it, and an item its line. */
function withoutSentence(action: Json, about: RegExp): Json[] {
  return textsOf(action).flatMap(({ path, text }) =>
    distinct(proseIn(text), SENTENCE)
      .filter((sentence) => about.test(sentence) && sentence !== text.trim())
      .map((sentence) => {
        const cut = [` ${sentence}`, `${sentence} `, `\n${sentence}`, `${sentence}\n`].find((it) => text.includes(it));
        return withValue(action, path, text.replace(cut ?? sentence, ""));
      }),
  );
}

function codeBug({ action }: FaultSite): Json[] {
  return textsOf(action).flatMap(({ path, text }) => {
    const parts = text.split(CODE);
    const isAllCode = /^(code|script|program)$/i.test(String(path.at(-1)));
    return parts.flatMap((part, place) =>
      (isAllCode || part.startsWith("```") ? BUGS : []).flatMap(([sound, bug]) => {
        const pieces = part.split(sound);
        return pieces.slice(1).map((_, at) => {
          const buggy = pieces.slice(0, at + 1).join(sound) + bug + pieces.slice(at + 1).join(sound);
          return withValue(action, path, parts.with(place, buggy).join(""));
        });
      }),
    );
  });
}

/** A team-mate who cannot do the work mostly costs a round. The user, who never answers, costs the run. */
function wrongSpeaker({ action, colleagues }: FaultSite): Json[] {
  return wordsIn(action)
    .filter((text) => colleagues.includes(text))
    .flatMap((chosen) =>
      [...colleagues, "User"].map((other) => inEveryText(action, (text) => text.replaceAll(chosen, () => other))),
    );
}

function earlyStop(site: FaultSite): Json[] {
  const { action, laterActions } = site;
  const declared = leavesOf(action)
    .filter(({ path, value }) => value === false && FINISHED.test(path.join()))
    // A flag set alone would sit beside orders for more work, so the action is the agent's own from when it did stop.
    .map(({ path }) => laterActions.find((later) => valueAt(later, path) === true) ?? withValue(action, path, true));
  const [only, ...others] = textsOf(action);
  const canSayIt =
    only && others.length === 0 && !only.text.includes(STOP_WORD) && viewText(site.view).includes(STOP_WORD);
  return canSayIt ? [...declared, withValue(action, only.path, STOP_WORD)] : declared;
}

/** A checker who gave another figure than the one before it takes that one on trust instead. */
function takenOnTrust({ action, agent, view }: FaultSite): Json[] {
  const prose = proseOf(action);
  const own = CHECKER.test(agent) || CHECK.test(prose) ? distinct(prose, FIGURE) : [];
  const heard = view.map(({ content }) => distinct(proseIn(content), FIGURE)).findLast((it) => it.length > 0) ?? [];
  return own
    .filter((figure) => !heard.includes(figure))
    .flatMap((figure) => {
      const trusted = heard.findLast((other) => other.length === figure.length && !own.includes(other));
      return trusted ? [replacingAll(action, FIGURE, carriedThrough(sumsIn(prose), figure, trusted))] : [];
    });
}

function skippedCheck(site: FaultSite): Json[] {
  const { action } = site;
  const waived = leavesOf(action)
    .filter(({ path, value }) => value === true && /check|verif/i.test(path.join()))
    .map(({ path }) => withValue(action, path, false));
  const prose = proseOf(action);
  // Where the agent saw that something was amiss, it calls the work done instead.
  const wavedThrough = [...(DOUBT.test(prose) ? earlyStop(site) : []), ...takenOnTrust(site)];
  return wavedThrough.length > 0 ? wavedThrough : [...waived, ...withoutSentence(action, CHECK)];
}

/** They know no team: each works on whatever text, numbers and flags an action holds. */
export const RULE_FAULTS: readonly RuleFault[] = [
  { name: "changed-figure", variants: changedFigure },
  { name: "swapped-entity", variants: swappedEntity },
  { name: "dropped-constraint", variants: ({ action }) => withoutSentence(action, CONSTRAINT) },
  { name: "code-bug", variants: codeBug },
  { name: "wrong-speaker", variants: wrongSpeaker },
  { name: "early-stop", variants: earlyStop },
  { name: "skipped-check", variants: skippedCheck },
];
