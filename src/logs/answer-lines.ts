// "Agent Name: X" and "Step Number: 3", as models write them: in replies, and so in prediction files.

import { stripVTControlCharacters } from "node:util";

const DECORATION = String.raw`[*_\x60"'“”]{0,4}`;
const NEXT_LABEL = /\b(?:agent[ _]?name|step[ _]?number|reason(?: for mistake)?)[*_`"' ]{0,4}[:：]/i;
const NOBODY = /^(?:none|null|n\/?a|unknown|nobody|no agent|your prediction)$/i;

/** Without the colour codes of a captured console, or the odd spaces of a web page. */
export const plainText = (text: string): string => stripVTControlCharacters(text).replace(/(?! )\p{Zs}/gu, " ");

/** The pattern of `label:` with any Markdown around it, in any letter case. */
export function labelled(label: string): RegExp {
  return new RegExp(String.raw`(?<![\p{L}\p{N}])(?:${label})${DECORATION} ?[:：]`, "gimu");
}

export const LABELS = {
  agent: "agent[ _]?name",
  step: "step[ _]?number",
  reason: "reason(?:[ _]for[ _](?:the )?mistake| provided by llm)?",
};

/** What follows each occurrence of a label: the rest of its line, or else the next line, up to any other label. */
export function valuesAfter(text: string, label: string): string[] {
  return [...text.matchAll(labelled(label))].map((match) => {
    const start = match.index + match[0].length;
    const [line = ""] = text
      .slice(start, start + 500)
      .replace(/^[\s*]+/, "")
      .split("\n", 1);
    return line.split(NEXT_LABEL, 1)[0] ?? "";
  });
}

/** All that follows the label of the reason. */
export function reasonIn(text: string): string {
  const match = labelled(LABELS.reason).exec(text);
  if (match === null) return "";
  const rest = text.slice(match.index + match[0].length);
  return rest.replace(/^[\s*]+/, "").trim();
}

/** The name without brackets, Markdown, or a remark such as "(thought)". Null if it names nobody. */
export function agentIn(value: string): string | null {
  const [name = ""] = value.replace(/^[\s*_`"'“‘([<-]+/, "").split(/[*`"“”()[\]<>,;:|\n]|\s[-–—]\s|\.\s/, 1);
  const bare = name.replace(/(?<![\s_'’.])[\s_'’.]+$/, "");
  return bare === "" || NOBODY.test(bare) ? null : bare;
}

const STEP = /^(?:(?:step|entry)(?: number)?:?\s*)?(\d{1,9})(?:\.0+)?(?![\p{L}\d])(.*)/isu;
const ANOTHER_STEP = /^(?:\.|\s*(?:[-–,/&]|(?:, )?(?:or|and|to)\b)\s*(?:step\s*)?)\d+\b/i;

/** Null unless the value is one step: a range, a list or a fraction is not. */
export function stepIn(value: string): number | null {
  const bare = value.normalize("NFKC").replace(/[*_`"'“”()[\]<>#]/g, " ");
  const [, digits, rest = ""] = STEP.exec(bare.trim()) ?? [];
  return digits === undefined || ANOTHER_STEP.test(rest) ? null : Number(digits);
}
