/**
 * What follows the last `FINAL ANSWER:`, up to a blank line. A reply without that mark is the answer itself. A closing
 * `TERMINATE` is how agents sign off, and no part of either.
 */
export function answerIn(text: string, signOff: RegExp | string = /(?<=\s)\**TERMINATE[*.]*\s*$/): string {
  const parts = text.split(/final answer\**\s*:\**/i);
  const last = (parts.at(-1) ?? "").trim();
  const [stated = ""] = parts.length === 1 ? [last] : last.split(/\n\s*\n/);
  const answer = stated.replace(signOff, "").trim();
  return parts.length === 1 ? answer : answer.replace(/^\*\*|\*\*$/g, "");
}
