import { transcriptOf, wordsOf } from "../../models/conversation.js";
import { digest } from "../../trajectory/hash.js";
import type { Program } from "./load.js";
import type { Mask } from "./masks.js";
import type { Request } from "./wire/request.js";

/** As in "You are the Planner." and "You are a careful fact checker who…". */
const INTRODUCTION =
  /^\W*you(?: are|'re) (?!(?:given|asked|provided|tasked|going|part|to) )(an? |the )?([\p{L}\p{N}_-]+(?: [\p{L}\p{N}_-]+){0,3}?)(?=\s*(?:[.,:;!\n]|$)| (?:who|that|which|and|with|in|for|of|on|\p{L}+ing)\b)/iu;

/** Many agents of one team may begin so, and only then say who they are. */
const STOCK_OPENING = /^\s*you(?: are|'re) an? (?:helpful |AI )+assistant[.!]\s*(?=\S)/i;

/** Who&When's name for it. */
export const usualName = (name: string): string => (name === "MagenticOneOrchestrator" ? "Orchestrator" : name);

const LONGEST_PROMPT_FILE = 2 ** 20;
/** A shorter question could occur in a prompt's own words. */
const SHORTEST_QUESTION = 8;

/** Only in such a line does a number tell agents apart. Elsewhere it counts rounds and the like. */
const SAYS_WHO = /\byou(?: are|'re|r (?:name|id|number|role))\b/i;

const wordsIn = (text: string): string[] => text.toLowerCase().match(/\p{Script=Han}|\p{L}+/gu) ?? [];
const vocabularies = new WeakMap<Program["files"], Set<string>>();

/** The lines that are made of the words of the program's own files, and so are no task's or run's. */
function fixedLines(lines: readonly string[], files: Program["files"]): string[] {
  const texts = [...files.values()].filter(({ length }) => length <= LONGEST_PROMPT_FILE);
  const known =
    vocabularies.get(files) ?? new Set(texts.flatMap((text) => wordsIn(`${text}`.replace(/\\[nrt]/g, " "))));
  vocabularies.set(files, known);
  return lines.filter((line) => /\p{L}/u.test(line) && wordsIn(line).every((word) => known.has(word)));
}

/** By the first that applies: the user's rules, the framework, the prompt's own words, a name made of the prompt. */
export function agentOf(request: Request, { spec, files }: Program, question: string, mask: Mask): string {
  const rules = spec.agents;
  if (rules.length > 0) {
    const text = transcriptOf(request)
      .map(({ content }) => content)
      .join("\n");
    for (const { name, pattern } of rules) {
      const match = new RegExp(pattern).exec(text);
      if (match) return name.replace(/\$(\d)/g, (_, group) => match[Number(group)] ?? "");
    }
  }
  if (request.caller) return usualName(request.caller);
  const [first] = request.messages;
  const opening = first ? mask(wordsOf(first)).replace(STOCK_OPENING, "") : "";
  const [, article = "", introduced] = INTRODUCTION.exec(opening) ?? [];
  // Several agents may each be "a member of the team".
  if (introduced && /^the |^\p{Lu}/u.test(article.toLowerCase() + introduced)) return introduced;
  const lines = (question.length < SHORTEST_QUESTION ? opening : opening.replaceAll(mask(question), "")).split("\n");
  const fixed = fixedLines(lines, files);
  // Of a system prompt that comes from elsewhere, no part is known to vary.
  const own = new Set(first?.role === "system" && fixed[0] !== lines.find((line) => line.trim()) ? lines : fixed);
  if (own.size <= (introduced ? 1 : 0)) return introduced ?? "agent";
  const steady = [...own].map((line, index) => (index === 0 || SAYS_WHO.test(line) ? line : line.replace(/\d+/g, "")));
  // A number would depend on the order of the calls, and so differ between branches.
  return `${introduced ?? "agent"}-${digest(steady).slice(0, 4)}`;
}
